// Package faults runs clients against Kudos while its processes are killed, frozen and cut off, and
// checks the promises against what the clients saw.
//
// A run is a series of rounds. Each has users and items of its own, meets one or two faults under
// load, waits for Kudos to heal, and is then checked and forgotten, so memory stays flat.
package faults

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"time"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
)

const (
	fullNodes = 2
	healLimit = 3 * time.Minute // from the end of a fault until Kudos must be whole again
	healPoll  = 100 * time.Millisecond
)

// Options are the flags of a run.
type Options struct {
	rig.Options
	Seed     uint64        `help:"Repeat the faults and calls of the run that printed this seed."`
	Duration time.Duration `help:"Go on this long. Without it, each fault happens once."`
	Faults   []string      `placeholder:"NAME" help:"Use only these faults: ${faults}."`
	Freeze   time.Duration `default:"3s" help:"How long a freeze or a cut lasts."`
	Rate     int           `default:"100" help:"Client actions a second, each of one to three calls."`
}

// A run is the deployment, and what outlives a round.
type run struct {
	Options
	rig    *rig.Rig
	nodes  []*node
	out    io.Writer
	stock  stock
	ledger ledger
	splits int
}

// Run prints a line for each round, and stops after the first with findings, which it returns.
// Unless all is well, it keeps the servers' data and logs.
func Run(ctx context.Context, o Options, out io.Writer) (found []Finding, err error) {
	chosen, err := choose(o.Faults, o.Full())
	if err != nil {
		return nil, err
	}
	if o.Seed == 0 {
		o.Seed = 1 + rand.Uint64N(1e9)
	}
	if err := o.Prepare(ctx); err != nil {
		return nil, err
	}
	defer func() {
		if len(found) > 0 || err != nil && ctx.Err() == nil {
			fmt.Fprintf(out, "Data and logs are in %s. Repeat with --seed %d.\n", o.Dir, o.Seed)
		} else {
			_ = os.RemoveAll(o.Dir)
		}
	}()
	fmt.Fprintf(out, "Seed %d, %s stack.\n", o.Seed, o.Stack)
	r := &run{Options: o, out: out}
	if r.rig, err = rig.Start(ctx, o.Options, rig.Shape{Nodes: fullNodes, Flags: []string{"--kinds", kindsFlag()}, Cuttable: true}); err != nil {
		return nil, err
	}
	defer r.rig.Stop()
	if err := r.prepare(ctx); err != nil {
		return nil, err
	}
	found, err = r.play(ctx, chosen)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for _, finding := range found {
		fmt.Fprintln(out, finding)
	}
	return found, err
}

func (r *run) prepare(ctx context.Context) error {
	for i, started := range r.rig.Nodes {
		front, err := r.rig.LinkTo(started.Addr)
		if err != nil {
			return err
		}
		r.nodes = append(r.nodes, newNode(i, started, front))
	}
	if err := r.stock.fill(ctx, r.nodes[0].client()); err != nil {
		return err
	}
	if r.Full() { // so that the stock is cold
		_, err := r.rig.Redis(ctx, "FLUSHALL")
		return err
	}
	return nil
}

func (r *run) play(ctx context.Context, chosen []fault) ([]Finding, error) {
	began, total, n := time.Now(), tally{}, 0
	for faults := range schedule(chosen, r.Seed) {
		if r.Duration == 0 && n == len(chosen) || r.Duration > 0 && time.Since(began) >= r.Duration {
			break
		}
		n++
		round := newRound(r, n, faults)
		if err := round.play(ctx); err != nil {
			return round.findings, fmt.Errorf("round %d (%s): %w", n, round.name(), err)
		}
		fmt.Fprintln(r.out, round.summary())
		if len(round.findings) > 0 {
			return round.findings, nil
		}
		total.add(round.tally)
	}
	found, rows, err := r.review(ctx)
	if err == nil && len(found) == 0 {
		fmt.Fprintf(r.out, "Every promise held for %d rounds in %s: %s. An audit of %d rows found nothing.\n",
			n, time.Since(began).Round(time.Second), total, rows)
	}
	return found, err
}
