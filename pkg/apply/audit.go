package apply

import (
	"context"
	"hash/maphash"
	"slices"
	"time"

	"github.com/kudos-kv/kudos/pkg/audit"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
)

const (
	sumBuckets = 1 << 20               // 8 MB, however many likes there are
	auditBurst = 10 * time.Millisecond // of work, after which the audit rests for half as long as it worked
)

// An Auditor checks the store against itself, and the cache against the store.
type Auditor struct {
	*Applier
	// Settle waits until every write logged so far is applied or in the failure stream, and
	// returns a version that covers them.
	Settle func(context.Context) (uint64, error)
	// Sweeps counts the sweeps that are queued.
	Sweeps func(context.Context) (uint64, error)
	// Grace is how long an erased user's edges stay. It must be far above any applier's pause.
	Grace time.Duration
}

// An inspection is one audit.
//
// Looking up each pair's other side would cost a random read per edge. Instead one scan adds each
// user-side edge to a bucket's checksum and subtracts each item-side edge. Only pairs in buckets
// that do not end at zero are looked up, by a second scan.
type inspection struct {
	*Auditor
	dryRun  bool
	horizon uint64 // later edges may be on their way between the sides, and are left out
	tally   audit.Tally
	report  func(audit.Tally)
	rested  time.Time

	seed  maphash.Seed
	sums  []uint64
	count recount

	heads    []like.Folded // to compare with the cache
	pairs    []like.Pair   // to compare between the sides
	doubts   []doubt       // to look at again
	unswept  []like.Row
	leftover []like.Pair
}

// A recount sums up the pages of one row.
type recount struct {
	head like.Head
	list uint64 // checksum of the live edges, less that of the list's entries
}

// Audit is an audit.Check.
func (a *Auditor) Audit(ctx context.Context, dryRun bool, report func(audit.Tally)) error {
	in := &inspection{Auditor: a, dryRun: dryRun, report: report, seed: maphash.MakeSeed(), sums: make([]uint64, sumBuckets), rested: time.Now()}
	defer func() { report(in.tally) }()
	var err error
	if in.horizon, err = a.Settle(ctx); err != nil {
		return err
	}
	if err := in.scan(ctx, rows.WithTimes, in.inspect); err != nil {
		return err
	}
	if !slices.ContainsFunc(in.sums, func(sum uint64) bool { return sum != 0 }) {
		return nil
	}
	return in.scan(ctx, rows.WithEdges, in.suspect)
}

func (in *inspection) scan(ctx context.Context, part rows.Part, visit func(context.Context, rows.Page) error) error {
	err := in.Table.Scan(ctx, part, part, func(page rows.Page) error {
		if err := visit(ctx, page); err != nil {
			return err
		}
		if err := in.flush(ctx, auditBatch); err != nil {
			return err
		}
		return in.throttle(ctx)
	})
	if err != nil {
		return err
	}
	return in.flush(ctx, 1)
}

func (in *inspection) throttle(ctx context.Context) error {
	worked := time.Since(in.rested)
	if worked < auditBurst {
		return nil
	}
	in.report(in.tally)
	err := rest(ctx, min(worked/2, time.Second))
	in.rested = time.Now()
	return err
}

func (in *inspection) bucket(p like.Pair) *uint64 {
	return &in.sums[maphash.Comparable(in.seed, p)%sumBuckets]
}

func (in *inspection) inspect(ctx context.Context, page rows.Page) error {
	if page.First {
		in.count = recount{}
	}
	for _, e := range page.Edges {
		in.count.head.Tally(page.Row, e.Space, e.Edge, +1)
		if e.Liked() {
			in.count.list += maphash.Comparable(in.seed, like.Restate(e.Pair, like.Edge{Kind: e.Kind, At: e.At}))
		}
		if e.Version > in.horizon {
			continue
		}
		sum := maphash.Comparable(in.seed, e)
		if !page.Row.IsUser() {
			sum = -sum
		}
		*in.bucket(e.Pair) += sum
		if e.Version < page.Head.Fence && !page.Head.Erasing() {
			in.pairs = append(in.pairs, e.Pair) // its page of the sweep was parked
		}
		if !in.dryRun && page.Row.IsUser() && in.expired(page.Head) && !e.Liked() {
			in.leftover = append(in.leftover, e.Pair)
		}
	}
	for _, e := range page.Times {
		in.count.list -= maphash.Comparable(in.seed, e)
	}
	if page.Next != "" {
		return nil
	}
	in.tally.Rows++
	if page.Head.Erasing() && page.Head.Fence <= in.horizon {
		in.unswept = append(in.unswept, page.Row)
	}
	if slices.Equal(in.count.head.Counts, page.Head.Counts) && in.count.list == 0 {
		in.heads = append(in.heads, like.Folded{Row: page.Row, Head: page.Head})
		return nil
	}
	return in.mend(ctx, page)
}

// mend deals with a row whose pages do not add up. Several pages may just be of different revisions.
func (in *inspection) mend(ctx context.Context, last rows.Page) error {
	what := "the count differs from the edges"
	if in.count.list != 0 {
		what = "the list differs from the edges"
	}
	if !last.First {
		now := []rows.Job{rows.NewJob(last.Row)}
		if in.Table.Read(ctx, now); now[0].Err != nil || now[0].From != last.Head.Revision {
			in.tally.Skipped++
			return now[0].Err
		}
	}
	in.found(what, last.Row.Pair("", ""))
	if in.dryRun {
		return nil
	}
	head := last.Head
	head.Counts = in.count.head.Counts
	mended, won, err := in.Table.Mend(ctx, last.Row, head, in.count.list != 0)
	if err != nil || !won {
		return err
	}
	in.repaired(1)
	return in.recache(ctx, mended, like.Folded{Row: last.Row, Head: last.Head})
}

func (in *inspection) suspect(_ context.Context, page rows.Page) error {
	for _, e := range page.Edges {
		if e.Version <= in.horizon && *in.bucket(e.Pair) != 0 {
			in.pairs = append(in.pairs, e.Pair)
		}
	}
	return nil
}

func (in *inspection) found(what string, where like.Pair) {
	in.tally.Add(what, where)
	in.Metrics.AuditDifferences.Inc()
}

func (in *inspection) repaired(n int) {
	in.tally.Repaired += int64(n)
	in.Metrics.AuditRepairs.Add(float64(n))
}
