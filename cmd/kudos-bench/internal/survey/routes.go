package survey

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/load"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/table"
	"github.com/kudos-kv/kudos/pkg/client"
)

const (
	lookupIDs   = 200
	friends     = 20
	maxErasures = 100 // each leaves a sweep to do
)

type route struct {
	name   string
	script load.Script
	limit  int // requests
}

// then returns the script with more added to its path.
func then(script load.Script, more string) load.Script {
	return func(r *load.Request) { script(r); r.Path = append(r.Path, more...) }
}

func as(method string, script load.Script) load.Script {
	return func(r *load.Request) { script(r); r.Method = method }
}

func path(p string) load.Script { return func(r *load.Request) { r.Path = append(r.Path, p...) } }

func (s *surveyor) anyItem(r *load.Request) { r.Path = s.Item(s.Path(r, "/items/"), r.Rand) }

func (s *surveyor) anyUser(before string) load.Script {
	return func(r *load.Request) { r.Path = s.User(append(r.Path, before...), r.Rand) }
}

func (s *surveyor) spare(before string) load.Script {
	return func(r *load.Request) { r.Path = s.ID(append(r.Path, before...), "spare", r.N) }
}

func (s *surveyor) lookup(r *load.Request) {
	r.Method, r.Path = "POST", s.Path(r, "/lookup")
	r.Body = append(s.Viewer(append(r.Body, `{"viewer":"`...), r.Rand), `","ids":[`...)
	for range lookupIDs {
		r.Body = append(s.Item(append(r.Body, '"'), r.Rand), `",`...)
	}
	r.Body = append(r.Body[:len(r.Body)-1], "]}"...)
}

func (s *surveyor) friendsWhoLiked(r *load.Request) {
	then(s.anyItem, "/likes?")(r)
	for range friends {
		r.Path = append(s.User(append(r.Path, "user="...), r.Rand), '&')
	}
	r.Path = r.Path[:len(r.Path)-1]
}

// reads times each cached route just after the caches were emptied, and then the same requests again.
func (s *surveyor) reads(ctx context.Context) (rows [][]string, failures error) {
	rows = [][]string{{"Route", "Cold, per second", "p50", "p99", "Warm, per second", "p50", "p99"}}
	for _, r := range []route{
		{name: "getItem", script: s.anyItem},
		{name: "getItem, with a viewer", script: func(r *load.Request) { s.anyItem(r); r.Path = s.Viewer(append(r.Path, "?viewer="...), r.Rand) }},
		{name: "getItems, 20", script: s.Feed},
		{name: fmt.Sprint("lookupItems, ", lookupIDs), script: s.lookup},
		{name: "listItemLikes", script: then(s.anyItem, "/likes")},
		{name: fmt.Sprint("listItemLikes, of ", friends, " users"), script: s.friendsWhoLiked},
		{name: "listUserLikes", script: then(s.anyUser("/v1/spaces/"+space+"/users/"), "/likes")},
		{name: "getUser", script: s.anyUser("/v1/users/")},
	} {
		if err := s.chill(ctx); err != nil {
			return rows, err
		}
		plan := s.plan(r.script)
		cold, coldErr := s.send(ctx, plan)
		plan.Cycle = cold.Served
		warm, warmErr := s.send(ctx, plan)
		rows, failures = append(rows, line(r.name, figures(cold), figures(warm))), errors.Join(failures, blame(r.name, coldErr, warmErr))
	}
	return rows, failures
}

func blame(name string, errs ...error) error {
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// chill empties Redis, or restarts the embedded server. The caches of HBase and the kernel stay warm.
func (s *surveyor) chill(ctx context.Context) (err error) {
	s.notePeak()
	if s.Full() {
		_, err = s.rig.Redis(ctx, "FLUSHALL")
	} else {
		err = s.node.Restart(ctx)
	}
	if err != nil {
		return err
	}
	return rig.Until(ctx, time.Minute, 20*time.Millisecond, func() error {
		summary, err := s.client.Item(ctx, space, "probe", "probe")
		if err == nil && summary.Stale {
			return errors.New("reads are still stale")
		}
		return err
	})
}

func (s *surveyor) otherRoutes(ctx context.Context) (rows [][]string, failures error) {
	rows = [][]string{{"Route", "Per second", "p50", "p99"}}
	const admin = "/v1/admin/"
	for _, r := range []route{
		{name: "like", script: s.Like}, {name: "like, with wait", script: then(s.Like, "?wait=true")}, {name: "unlike", script: as("DELETE", s.Like)},
		{name: "sendEvents, 10", script: s.sendEvents(10)}, {name: "listChanges, 100", script: path("/v1/changes")},
		{"eraseUser", as("DELETE", s.spare("/v1/users/")), maxErasures},
		{"eraseItem", as("DELETE", s.spare("/v1/spaces/"+space+"/items/")), maxErasures},
		{name: "getInfo", script: path("/v1/info")}, {name: "getHealth", script: path("/healthz")}, {name: "getReady", script: path("/readyz")},
		{name: "getMetrics", script: path("/metrics")}, {name: "getOpenAPI", script: path("/openapi.json")}, {name: "getConsole", script: path("/console/")},
		{name: "getStatus", script: path(admin + "status")}, {name: "listHotKeys", script: path(admin + "hotkeys")},
		{"pinHotKey", as("PUT", s.spare(admin+"hotkeys/"+space+"/")), connections},
		{"evictHotKey", as("DELETE", s.spare(admin+"hotkeys/"+space+"/")), connections},
		{name: "listFailures", script: path(admin + "failures")}, {name: "replayFailures", script: as("POST", path(admin+"failures/replay"))},
		{name: "getAudit", script: path(admin + "audit")}, {name: "export, one user", script: s.anyUser(admin + "export?user=")},
		{name: "getProfile", script: path("/debug/pprof/goroutine")},
	} {
		plan := s.plan(r.script)
		plan.Requests = r.limit
		if r.name == "export, one user" || r.name == "replayFailures" {
			plan.Connections = 1 // nobody runs these side by side
		}
		got, err := s.send(ctx, plan)
		rows, failures = append(rows, line(r.name, figures(got))), errors.Join(failures, blame(r.name, err))
	}
	return rows, failures
}

func (s *surveyor) sendEvents(n int) load.Script {
	return func(r *load.Request) {
		r.Method, r.Path, r.Body = "POST", append(r.Path, "/v1/events"...), append(r.Body, `{"events":[`...)
		for range n {
			r.Body = s.Item(append(r.Body, `{"space":"`+space+`","item":"`...), r.Rand)
			r.Body = append(s.User(append(r.Body, `","user":"`...), r.Rand), `"},`...)
		}
		r.Body = append(r.Body[:len(r.Body)-1], "]}"...)
	}
}

// events waits for each call, or the log would take minutes of the store's work in seconds.
func (s *surveyor) events(ctx context.Context) ([][]string, error) {
	plan := s.plan(then(s.sendEvents(client.MaxEvents), "?wait=true"))
	plan.Connections, plan.Duration = 16, longSteps*s.Step
	got, err := s.send(ctx, plan)
	return [][]string{
		{"Route", "Likes applied per second", "p50", "p99"},
		line("sendEvents, 1000, with wait", []string{table.Number(got.Rate() * client.MaxEvents)}, quantiles(&got.Latency)),
	}, err
}
