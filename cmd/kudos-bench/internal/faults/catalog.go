package faults

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
)

const (
	logStream   = "KUDOS_LOG"
	maxDowntime = 3 * time.Second // between a kill and the restart
	maxSplits   = 2               // each doubles the regions
)

// A part is what a fault strikes. Two faults overlap only on different parts.
type part int

const (
	kudos part = iota
	hbase
	redis
	nats
)

// A fault breaks something, waits, and repairs it.
type fault struct {
	name     string
	part     part
	embedded bool // it needs no backends
	cache    bool // it makes the cache fail
	do       func(scene, context.Context) error
}

var catalog = []fault{
	{name: "kill-node", part: kudos, embedded: true, do: scene.killNode},
	{name: "freeze-node", part: kudos, embedded: true, do: scene.freezeNode},
	{name: "cut-clients", part: kudos, embedded: true, do: scene.cutClients},
	{name: "cut-node", part: kudos, cache: true, do: scene.cutNode},
	{name: "kill-hbase", part: hbase, do: scene.killHBase},
	{name: "freeze-hbase", part: hbase, do: scene.freezeHBase},
	{name: "cut-hbase", part: hbase, do: scene.cutHBase},
	{name: "split-region", part: hbase, do: scene.splitRegion},
	{name: "kill-redis", part: redis, cache: true, do: scene.killRedis},
	{name: "freeze-redis", part: redis, cache: true, do: scene.freezeRedis},
	{name: "cut-redis", part: redis, cache: true, do: scene.cutRedis},
	{name: "flush-redis", part: redis, cache: true, do: scene.flushRedis},
	{name: "rewind-redis", part: redis, cache: true, do: scene.rewindRedis},
	{name: "kill-nats", part: nats, do: scene.killNATS},
	{name: "freeze-nats", part: nats, do: scene.freezeNATS},
	{name: "cut-nats", part: nats, do: scene.cutNATS},
}

// Names lists every fault.
func Names() string { return names(catalog, ", ") }

func names(faults []fault, separator string) string {
	var all []string
	for _, f := range faults {
		all = append(all, f.name)
	}
	return strings.Join(all, separator)
}

// Validate refuses a wrong call before anything starts.
func (o Options) Validate() error {
	if o.Rate < 1 || o.Freeze <= 0 || o.Duration < 0 {
		return fmt.Errorf("--rate, --freeze and --duration must be positive")
	}
	_, err := choose(o.Faults, o.Full())
	return err
}

func choose(wanted []string, full bool) ([]fault, error) {
	possible := slices.DeleteFunc(slices.Clone(catalog), func(f fault) bool { return !full && !f.embedded })
	if len(wanted) == 0 {
		return possible, nil
	}
	var chosen []fault
	for _, name := range wanted {
		i := slices.IndexFunc(possible, func(f fault) bool { return f.name == name })
		if i < 0 {
			return nil, fmt.Errorf("this --stack has no fault %q; choose from %s", name, names(possible, ", "))
		}
		chosen = append(chosen, possible[i])
	}
	return chosen, nil
}

// schedule yields each round's faults, for ever: first each alone, then at random, some in pairs.
func schedule(chosen []fault, seed uint64) iter.Seq[[]fault] {
	return func(yield func([]fault) bool) {
		random := rand.New(rand.NewPCG(seed, 0))
		for _, i := range random.Perm(len(chosen)) {
			if !yield([]fault{chosen[i]}) {
				return
			}
		}
		for {
			next := []fault{pick(random, chosen)}
			if second := pick(random, chosen); second.part != next[0].part && random.IntN(2) == 0 {
				next = append(next, second)
			}
			if !yield(next) {
				return
			}
		}
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// A scene is one fault's turn in a round.
type scene struct {
	*round
	random *rand.Rand
}

func (s scene) killNode(ctx context.Context) error {
	n := pick(s.random, s.nodes)
	s.down(ctx, n.Kill)
	// A node refuses to start while another fault hides a backend.
	return rig.Until(ctx, healLimit+s.Freeze, time.Second, func() error { return n.Restart(ctx) })
}

func (s scene) freezeNode(ctx context.Context) error {
	n := pick(s.random, s.nodes)
	defer n.silence()()
	return s.freeze(ctx, n)
}

func (s scene) cutClients(ctx context.Context) error {
	n := pick(s.random, s.nodes)
	defer n.silence()()
	n.viaFront.Store(true)
	defer n.viaFront.Store(false)
	return s.cut(ctx, n.front)
}

// cutNode leaves a node with its clients and the store, but no log and no cache.
func (s scene) cutNode(ctx context.Context) error {
	n := pick(s.random, s.nodes)
	return s.cut(ctx, append([]*rig.Link{n.ToRedis}, n.ToNATS...)...)
}

func (s scene) killHBase(ctx context.Context) error {
	s.down(ctx, s.rig.Backends.HBase.Kill)
	return s.rig.Backends.HBase.Restart(ctx)
}

func (s scene) freezeHBase(ctx context.Context) error { return s.freeze(ctx, s.rig.Backends.HBase) }

func (s scene) cutHBase(ctx context.Context) error { return s.cut(ctx, s.rig.ToHBase) }

// splitRegion splits every region. Once there are enough, it closes and opens them, as a move does.
func (s scene) splitRegion(ctx context.Context) (err error) {
	b := s.rig.Backends
	change := b.HBase.Split
	if s.splits++; s.splits > maxSplits {
		change = b.HBase.Reopen
	}
	s.strike(ctx, func() { err = change(ctx, b.Table) })
	return err
}

func (s scene) killRedis(ctx context.Context) error {
	s.down(ctx, s.rig.Backends.Redis.Kill)
	return s.rig.Backends.Redis.Restart(ctx)
}

func (s scene) freezeRedis(ctx context.Context) error { return s.freeze(ctx, s.rig.Backends.Redis) }

// cutRedis hides Redis from one node, while the others go on using it.
func (s scene) cutRedis(ctx context.Context) error {
	return s.cut(ctx, pick(s.random, s.nodes).ToRedis)
}

func (s scene) flushRedis(ctx context.Context) (err error) {
	s.strike(ctx, func() { _, err = s.rig.Redis(ctx, "FLUSHALL") })
	return err
}

// rewindRedis brings Redis back at once, with the round's keys as they were a moment before.
func (s scene) rewindRedis(ctx context.Context) error {
	if _, err := s.rig.Redis(ctx, "SAVE"); err != nil {
		return err
	}
	defer s.rig.ForgetSnapshot()
	_ = rig.Sleep(ctx, time.Second) // Restart reports a cancellation
	s.strike(ctx, s.rig.Backends.Redis.Kill)
	return s.rig.Backends.Redis.Restart(ctx)
}

func (s scene) killNATS(ctx context.Context) error {
	leader, err := s.rig.Backends.NATS.Leader(ctx, logStream)
	if err != nil {
		return err
	}
	s.down(ctx, leader.Kill)
	return leader.Restart(ctx)
}

func (s scene) freezeNATS(ctx context.Context) error {
	leader, err := s.rig.Backends.NATS.Leader(ctx, logStream)
	if err != nil {
		return err
	}
	return s.freeze(ctx, leader)
}

// cutNATS hides the log's leader from every node. It still leads, and its peers still reach it.
func (s scene) cutNATS(ctx context.Context) error {
	leader, err := s.rig.Backends.NATS.Leader(ctx, logStream)
	if err != nil {
		return err
	}
	var links []*rig.Link
	for _, n := range s.nodes {
		links = append(links, n.ToNATS[slices.Index(s.rig.Backends.NATS.Nodes, leader)])
	}
	return s.cut(ctx, links...)
}

func (s scene) down(ctx context.Context, kill func()) {
	s.strike(ctx, kill)
	_ = rig.Sleep(ctx, time.Duration(s.random.Int64N(int64(maxDowntime)))) // the restart reports a cancellation
}

type freezable interface {
	Freeze()
	Thaw()
}

func (s scene) freeze(ctx context.Context, process freezable) error {
	s.strike(ctx, process.Freeze)
	defer process.Thaw()
	return rig.Sleep(ctx, s.Freeze)
}

func (s scene) cut(ctx context.Context, links ...*rig.Link) error {
	s.strike(ctx, func() {
		for _, link := range links {
			link.Cut()
		}
	})
	err := rig.Sleep(ctx, s.Freeze)
	drop := s.random.IntN(2) == 0
	for _, link := range links {
		link.Mend(drop)
	}
	return err
}
