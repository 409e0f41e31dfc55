// Package speed runs the same loads on Kudos and on the usual designs, one after another, and
// reports each one's rate, latency and correctness.
package speed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/designs"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/load"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/table"
	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/like"
)

// Options are the flags of a run.
type Options struct {
	rig.Options
	Designs     []string `enum:"gin,check,lock,unique,redis,kudos" default:"gin,check,lock,unique,redis,kudos" help:"What to measure."`
	Loads       []string `enum:"like,viral,count,feed,client,import" default:"like,viral,count,feed,client,import" help:"The loads. Only Kudos has client and import."`
	Seconds     float64  `default:"5" help:"Length of each load. From 30 up, the report shows rate and memory over time."`
	Connections int      `default:"256" help:"Connections, or goroutines of the client load."`
	Rate        float64  `help:"Measure latency at this many requests a second, not at half the Redis design's top rate."`
	Warm        bool     `help:"Send a read load's requests once before timing it."`
	Keys        bool     `help:"Also measure Kudos with API keys."`
	Latency     bool     `default:"true" negatable:"" help:"Measure latency at a fixed arrival rate."`
	Correctness bool     `default:"true" negatable:"" help:"Count repeated likes, and likes lost to kill -9."`

	Server string `placeholder:"URL" help:"Load this deployment, and start nothing. The likes stay there."`
	Key    string `env:"KUDOS_KEY" help:"A key with write scope for --server."`
	Space  string `default:"kudos-bench" help:"The only space written on --server. It also starts every id."`
}

// Validate refuses a wrong call before anything starts.
func (o Options) Validate() error {
	if o.Seconds <= 0 || o.Connections < 1 || o.Rate < 0 {
		return errors.New("--seconds, --connections and --rate must be positive")
	}
	if o.Server == "" {
		return nil
	}
	if o.Keys || o.Full() {
		return errors.New("--keys and --stack are for servers that kudos-bench starts; leave out them or --server")
	}
	_, err := client.New(o.Server)
	return errors.Join(err, like.CheckSpace(o.Space))
}

func (o Options) duration() time.Duration { return time.Duration(o.Seconds * float64(time.Second)) }

// contenders returns the designs in the order of the report.
func (o Options) contenders() []string {
	if o.Server != "" {
		return []string{named}
	}
	all := []string{designs.Gin, designs.Check, designs.Lock, designs.Unique, designs.Redis, kudos}
	all = slices.DeleteFunc(all, func(name string) bool { return !slices.Contains(o.Designs, name) })
	if o.Keys {
		all = append(all, keyed)
	}
	return all
}

// Run measures, and tells progress of each figure as it comes. The report is never nil.
func Run(ctx context.Context, o Options, progress io.Writer) (*Report, error) {
	report := &Report{options: o}
	for _, name := range o.contenders() {
		report.rows = append(report.rows, &row{design: name, title: title(name, o), cells: map[string]*cell{}})
	}
	if err := o.Prepare(ctx); err != nil {
		return report, err
	}
	defer os.RemoveAll(o.Dir)
	order := slices.Clone(report.rows)
	if i := slices.Index(order, report.row(designs.Redis)); i > 0 {
		order[0], order[i] = order[i], order[0] // it sets the others' arrival rates
	}
	for _, r := range order {
		if err := report.measure(ctx, o, r, progress); err != nil {
			return report, fmt.Errorf("%s: %w", r.title, err)
		}
	}
	return report, nil
}

func (report *Report) measure(ctx context.Context, o Options, r *row, progress io.Writer) error {
	c, err := start(ctx, o, r.design)
	if err != nil {
		return err
	}
	defer c.stop()
	for _, name := range o.Loads {
		if !slices.Contains([]string{kudos, keyed, named}, r.design) && scripts(load.Traffic{})[name] == nil {
			continue
		}
		got, err := c.topRate(ctx, name)
		if err != nil {
			return fmt.Errorf("%s load: %w", name, err)
		}
		r.cells[name] = got
		if o.Latency {
			if err := c.latency(ctx, name, cmp.Or(o.Rate, report.baseline(name)/2, got.rate/2), got); err != nil {
				return fmt.Errorf("latency of the %s load: %w", name, err)
			}
		}
		fmt.Fprintf(progress, "%-30s %-6s %9s/s  %s\n", r.title, name, table.Number(got.rate), got.latencyText())
	}
	if !o.Correctness || r.design == designs.Gin {
		return nil
	}
	if r.repeated, err = c.countRepeats(ctx); err == nil && c.crash != nil {
		r.lost, err = c.countLost(ctx)
	}
	return err
}
