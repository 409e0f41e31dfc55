// Package survey times every route, client call and command against one preloaded deployment, to
// show where the next hour of tuning should go.
package survey

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/load"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/table"
	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/like"
)

const (
	space       = "posts"
	connections = 32
	longSteps   = 8 // in a measurement that needs more than a step to mean anything
)

// Options are the flags of a survey.
type Options struct {
	rig.Options
	Likes   int           `default:"100000" help:"Import this many likes first."`
	IDBytes int           `name:"id-bytes" help:"Pad every id to this length."`
	Only    []string      `placeholder:"SECTION" help:"Run only these sections: ${sections}."`
	Step    time.Duration `default:"250ms" help:"How long each route or call is timed."`
	Erased  int           `default:"100000" help:"Likes of the user that the erase section erases."`
	Likers  int           `default:"200000" help:"Likers of the large item in the depth section."`
}

type section struct {
	name string
	run  func(*surveyor, context.Context) ([][]string, error)
}

// Those that write much come last, so that the others meet the size that was asked for.
var sections = []section{
	{"bulk", (*surveyor).bulk}, {"reads", (*surveyor).reads}, {"routes", (*surveyor).otherRoutes},
	{"client", (*surveyor).clientCalls}, {"commands", (*surveyor).commands}, {"hot", (*surveyor).hotKey},
	{"events", (*surveyor).events}, {"fresh", (*surveyor).freshness}, {"erase", (*surveyor).erasure}, {"depth", (*surveyor).depth},
}

// Sections lists the sections.
func Sections() string {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	return strings.Join(names, ", ")
}

// Validate refuses a wrong call before anything starts.
func (o Options) Validate() error {
	for _, name := range o.Only {
		if !slices.ContainsFunc(sections, func(s section) bool { return s.name == name }) {
			return fmt.Errorf("there is no section %q; choose from %s", name, Sections())
		}
	}
	if min(o.Likes, o.Erased, o.Likers) < minLikes || o.Step <= 0 || o.IDBytes > like.MaxIDBytes {
		return fmt.Errorf("--likes, --erased and --likers must be at least %d, --step positive, and --id-bytes at most %d", minLikes, like.MaxIDBytes)
	}
	return nil
}

const minLikes = 1000

type surveyor struct {
	Options
	load.Traffic
	rig    *rig.Rig
	node   *rig.Node
	client *client.Client
	source string // the file of the first likes
	pairs  int    // how many distinct likes it holds
	seed   uint64
	peak   uint64 // the server's resident memory, over its restarts in this section
}

// Run prints a table for each section. One that fails does not stop the others.
func Run(ctx context.Context, o Options, out io.Writer) (err error) {
	if err := o.Prepare(ctx); err != nil {
		return err
	}
	defer os.RemoveAll(o.Dir)
	s := &surveyor{Options: o, Traffic: load.Traffic{Space: space, IDBytes: o.IDBytes}}
	if s.rig, err = rig.Start(ctx, o.Options, rig.Shape{}); err != nil {
		return err
	}
	defer s.rig.Stop()
	s.node = s.rig.Nodes[0]
	if s.client, err = client.New(s.node.URL); err != nil {
		return err
	}
	if err := s.print(ctx, out, section{"import", (*surveyor).preload}); err != nil {
		return err
	}
	for _, part := range sections {
		if ctx.Err() == nil && (len(o.Only) == 0 || slices.Contains(o.Only, part.name)) {
			err = errors.Join(err, s.print(ctx, out, part))
		}
	}
	return errors.Join(err, ctx.Err())
}

func (s *surveyor) print(ctx context.Context, out io.Writer, part section) error {
	began := time.Now()
	s.peak = 0
	rig.ResetPeak(s.node.PID())
	rows, err := part.run(s, ctx)
	s.notePeak()
	fmt.Fprintf(out, "%s: took %s; the server's memory peaked at %s\n\n", part.name, table.Time(time.Since(began)), table.Bytes(s.peak))
	if len(rows) > 1 {
		table.Write(out, rows)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", part.name, err)
	}
	return nil
}

func (s *surveyor) notePeak() {
	_, peak := rig.Memory(s.node.PID())
	s.peak = max(s.peak, peak)
}

// plan returns one step of a script, with random choices that no earlier plan had.
func (s *surveyor) plan(script load.Script) load.Plan {
	s.seed++
	return load.Plan{Target: load.Target{URL: s.node.URL}, Script: script, Connections: connections, Duration: s.Step, Seed: s.seed}
}

// send runs a plan, counting the time to apply what it wrote. A failed request is an error.
func (s *surveyor) send(ctx context.Context, plan load.Plan) (*load.Result, error) {
	result, err := load.Run(ctx, plan)
	if err == nil && result.Failed > 0 {
		err = fmt.Errorf("%d of %d requests failed; the first: %s", result.Failed, result.Failed+result.Served, result.Failure)
	}
	sent := time.Now()
	err = errors.Join(err, rig.Drain(ctx, s.client))
	result.Elapsed += time.Since(sent)
	return result, err
}

// alongside runs a plan for as long as work takes.
func alongside(ctx context.Context, plan load.Plan, work func() error) (*load.Result, error) {
	ctx, stop := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() { done <- work(); stop() }()
	plan.Duration = 0
	result, err := load.Run(ctx, plan)
	if errors.Is(err, context.Canceled) {
		err = nil
	}
	return result, errors.Join(err, <-done)
}

func quantiles(h *load.Histogram) []string {
	return []string{table.Time(h.Quantile(0.5)), table.Time(h.Quantile(0.99))}
}

func figures(r *load.Result) []string {
	return append([]string{table.Number(r.Rate())}, quantiles(&r.Latency)...)
}

func line(name string, cells ...[]string) []string {
	return append([]string{name}, slices.Concat(cells...)...)
}
