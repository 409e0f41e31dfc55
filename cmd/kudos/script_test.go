package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/stack"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

// TestScripts plays the stories in testdata with the real binary. Beside testscript's own commands:
//
//	kudos ARGS              run it, and demand the exit status 0
//	exits N kudos ARGS      demand the status N
//	serve FLAGS             start a server, and point KUDOS_SERVER at it
//	serve-failed CAUSE USER…  the same, with KUDOS_KEY, and a failed like of posts/42 by each user
//	halt                    stop the latest server
//	settle                  wait until its store has every write
//	capture VAR FILE REGEXP set a variable to the first group of the match
//	await FILE REGEXP       wait until a file matches
//	quoted VAR "GO STRING"  set a variable to text that a script cannot hold
func TestScripts(t *testing.T) {
	path := filepath.Dir(stacktest.Binary(t)) + string(os.PathListSeparator) + os.Getenv("PATH")
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", path)
			env.Setenv("KUDOS_SERVER", "none") // never the default, which may be somebody's real server
			env.Values[storyKey{}] = &story{t: env.T().(testing.TB)}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"kudos": step((*story).kudos), "exits": step((*story).exits),
			"serve": step((*story).serve), "serve-failed": step((*story).serveFailed),
			"halt": step((*story).halt), "settle": step((*story).settle),
			"capture": step((*story).capture), "await": step((*story).await), "quoted": step((*story).quoted),
		},
	})
}

// A story is one running script.
type story struct {
	*testscript.TestScript
	t      testing.TB
	server *stack.Kudos
}

type storyKey struct{}

func step(do func(*story, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("say which status it must have, with exits")
		}
		s := ts.Value(storyKey{}).(*story)
		s.TestScript = ts
		do(s, args)
	}
}

func (s *story) kudos(args []string) { s.Check(s.Exec("kudos", args...)) }

func (s *story) exits(args []string) {
	err := s.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		s.Fatalf("got the error %v, want exit status %s", err, args[0])
	}
}

func (s *story) serve(flags []string) {
	s.server = stacktest.Kudos(s.t, flags...)
	s.Setenv("KUDOS_SERVER", s.server.URL)
}

func (s *story) serveFailed(args []string) {
	var events []like.Event
	for _, user := range args[1:] {
		events = append(events, like.History(like.Pair{Space: "posts", Item: "42", User: user}, "like", 0))
	}
	node := apitest.Start(s.t, nil)
	node.Fail(args[0], events...)
	s.server = node.Kudos
	s.Setenv("KUDOS_SERVER", node.URL)
	s.Setenv("KUDOS_KEY", node.As("admin").Key)
}

func (s *story) halt([]string) { s.Check(s.server.Stop()) }

func (s *story) settle([]string) {
	kudos, err := connection{Server: s.server.URL, Key: s.Getenv("KUDOS_KEY")}.client(client.WithTimeout(apitest.Patience))
	s.Check(err)
	defer kudos.Close()
	apitest.Eventually(s.t, "the store to catch up", func() bool {
		status, err := kudos.Status(s.t.Context())
		s.Check(err)
		return status.Backlog+status.Retrying+status.Erasing == 0
	})
}

func (s *story) capture(args []string) {
	match := regexp.MustCompile("(?m)" + args[2]).FindStringSubmatch(s.ReadFile(args[1]))
	if match == nil {
		s.Fatalf("no match for %#q in %s", args[2], args[1])
	}
	s.Setenv(args[0], match[1])
}

func (s *story) await(args []string) {
	pattern := regexp.MustCompile("(?m)" + args[1])
	apitest.Eventually(s.t, args[1]+" in "+args[0], func() bool {
		text, _ := os.ReadFile(s.MkAbs(args[0])) // it may not exist yet
		return pattern.Match(text)
	})
}

func (s *story) quoted(args []string) {
	text, err := strconv.Unquote(args[1])
	s.Check(err)
	s.Setenv(args[0], text)
}
