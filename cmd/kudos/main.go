// Command kudos serves likes, and calls a server that does.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/kudos-kv/kudos/pkg/client"
)

// Exit statuses.
const (
	exitFailure = 1 // a failure or a finding
	exitUsage   = 2 // a wrong call
)

// commands is the command line. Each command has its own file, and a method Run(context.Context) error.
type commands struct {
	Version kong.VersionFlag `env:"-" help:"Print the version."`

	Serve    serveCommand    `cmd:"" help:"Serve likes."`
	Like     likeCommand     `cmd:"" help:"Like an item, or react to it."`
	Unlike   unlikeCommand   `cmd:"" help:"Remove a like."`
	Get      getCommand      `cmd:"" help:"Show the counts of items."`
	Likers   likersCommand   `cmd:"" help:"List who likes an item."`
	Likes    likesCommand    `cmd:"" help:"List what a user likes."`
	Changes  changesCommand  `cmd:"" help:"Print the change feed."`
	Status   statusCommand   `cmd:"" help:"Show the backlog and the health of log, store and cache."`
	Hotkeys  hotkeysCommand  `cmd:"" help:"List, pin and evict hot items."`
	Failures failuresCommand `cmd:"" help:"List, replay and drop writes that the store rejected."`
	Audit    auditCommand    `cmd:"" help:"Recount every row, and repair what differs."`
	Erase    eraseCommand    `cmd:"" help:"Erase every like of a user or an item."`
	Import   importCommand   `cmd:"" help:"Load likes from a file or a MySQL table, and follow its binlog."`
	Diff     diffCommand     `cmd:"" help:"Compare a file or a MySQL table with Kudos, and repair what differs."`
	Export   exportCommand   `cmd:"" help:"Write likes out, or keep a MySQL table or another Kudos current."`
	Backup   backupCommand   `cmd:"" help:"Write a backup while the server runs."`
	Restore  restoreCommand  `cmd:"" help:"Restore a backup into an empty store."`
	Keys     keysCommand     `cmd:"" help:"Add, list and remove API keys."`
}

const description = `Exact, durable likes and reactions over REST.

Examples:

	kudos serve
	kudos like posts 42 alice
	kudos get posts 42 --viewer alice`

// usageError is a wrong call.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills
	err := dispatch(ctx, args)
	if err == nil {
		return 0
	}
	message := err.Error() + advice(err)
	if ctx.Err() != nil {
		message = strings.ReplaceAll(message, context.Canceled.Error(), "interrupted")
	}
	for line := range strings.SplitSeq("kudos: "+message, "\n") {
		notef("%s", line)
	}
	if errors.As(err, &usageError{}) || errors.Is(err, client.ErrInvalid) {
		return exitUsage
	}
	return exitFailure
}

func dispatch(ctx context.Context, args []string) error {
	forgetEmptyVariables()
	call, err := newParser().Parse(withAliases(args))
	if err != nil {
		return wrongCall(err)
	}
	call.BindTo(ctx, (*context.Context)(nil))
	return call.Run()
}
