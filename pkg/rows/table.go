package rows

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/metrics"
	"github.com/kudos-kv/kudos/pkg/store"
)

// maxSwaps bounds the tries at one row. Each loss is another applier's win, so only a crowd
// reaches it, and then the retry queue takes over.
const maxSwaps = 16

var errContended = fmt.Errorf("%w: other appliers won %d swaps of the row in turn", store.ErrUnavailable, maxSwaps)

// A Table is the likes in a store.
type Table struct {
	store   store.Store
	metrics *metrics.Set
}

// New returns the table in a store.
func New(s store.Store, m *metrics.Set) *Table { return &Table{store: s, metrics: m} }

// A Job is the work on one row. The caller sets Row and the Pair of each move, each pair once.
type Job struct {
	like.Folded
	Err error
}

// NewJob returns a job for some of a row's pairs.
func NewJob(row like.Row, pairs ...like.Pair) Job {
	job := Job{Folded: like.Folded{Row: row, Moves: make([]like.Move, len(pairs))}}
	for i, p := range pairs {
		job.Moves[i].Pair = p
	}
	return job
}

// Read fills in each job's head and edges, all of one revision, or its error.
func (t *Table) Read(ctx context.Context, jobs []Job) { t.read(ctx, jobs, upTo(len(jobs))) }

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func (t *Table) read(ctx context.Context, jobs []Job, which []int) []store.Query {
	total := len(which)
	for _, i := range which {
		total += len(jobs[i].Moves)
	}
	a, queries, names := newArena(24*total), make([]store.Query, len(which)), make([]string, 0, total)
	for n, i := range which {
		first := len(names)
		names = append(names, headName)
		for m := range jobs[i].Moves {
			names = append(names, a.edgeName(jobs[i].Row, jobs[i].Moves[m].Pair))
		}
		queries[n] = store.Query{Key: a.key(jobs[i].Row), Names: names[first:len(names):len(names)]}
	}
	for n, row := range t.store.Read(ctx, queries) {
		job := &jobs[which[n]]
		job.Err = t.count(job.load(row))
	}
	return queries
}

func (j *Job) load(row store.Row) (err error) {
	if row.Err != nil {
		return row.Err
	}
	j.From = row.Revision
	j.Head, err = parseHead(row.Revision, row.Values[0])
	for m := 0; m < len(j.Moves) && err == nil; m++ {
		var edge like.Edge
		if value := row.Values[1+m]; value != nil {
			edge, err = like.DecodeEdge(value)
		}
		j.Moves[m].Old, j.Moves[m].New = edge, edge
	}
	return err
}

func (t *Table) count(err error) error {
	if err != nil && !errors.Is(err, context.Canceled) {
		t.metrics.StoreErrors.Inc()
	}
	return err
}

// Update reads each row, lets fold change its head and its new edges, and swaps in the result.
// After a lost swap it reads and folds again. A zero edge removes its column.
func (t *Table) Update(ctx context.Context, jobs []Job, fold func(i int, row *like.Folded)) {
	open := upTo(len(jobs))
	for try := 0; try < maxSwaps && len(open) > 0; try++ {
		if try > 1 { // break step with whoever keeps winning
			time.Sleep(rand.N(time.Duration(try) * time.Millisecond))
		}
		open = t.try(ctx, jobs, open, fold)
		t.metrics.LostSwaps.Add(float64(len(open)))
	}
	for _, i := range open {
		jobs[i].Err = errContended
	}
}

func (t *Table) try(ctx context.Context, jobs []Job, open []int, fold func(int, *like.Folded)) (lost []int) {
	queries := t.read(ctx, jobs, open)
	room := 0
	for _, q := range queries {
		room += 2*len(q.Names) - 1
	}
	a, columns := newArena(32*room), make([]store.Column, 0, room)
	changes, changed := make([]store.Change, 0, len(open)), make([]int, 0, len(open))
	var counts []like.Count
	for n, i := range open {
		row := &jobs[i].Folded
		if jobs[i].Err != nil {
			continue
		}
		counts = append(counts[:0], row.Head.Counts...)
		before := row.Head
		before.Counts = counts
		fold(i, row)
		if row.Head.Equal(before) && !slices.ContainsFunc(row.Moves, func(m like.Move) bool { return m.Old != m.New }) {
			continue
		}
		row.Head.Revision++
		first := len(columns)
		columns = appendColumns(columns, a, row, queries[n].Names[1:])
		changes = append(changes, store.Change{Key: queries[n].Key, Revision: row.From, Columns: columns[first:len(columns):len(columns)]})
		changed = append(changed, i)
	}
	if len(changes) == 0 {
		return nil
	}
	for n, outcome := range t.store.Swap(ctx, changes) {
		if jobs[changed[n]].Err = t.count(outcome.Err); outcome.Err == nil && !outcome.Won {
			lost = append(lost, changed[n])
		}
	}
	return lost
}

// appendColumns appends what a fold changed: the head, then edges, then the list.
func appendColumns(columns []store.Column, a *arena, row *like.Folded, edgeNames []string) []store.Column {
	columns = append(columns, store.Column{Name: headName, Value: a.head(row.Head)})
	for i := range row.Moves {
		switch m := &row.Moves[i]; m.New {
		case m.Old:
		case like.Edge{}:
			columns = append(columns, store.Column{Name: edgeNames[i]})
		default:
			columns = append(columns, store.Column{Name: edgeNames[i], Value: a.edge(m.New)})
		}
	}
	for i := range row.Moves {
		m := &row.Moves[i]
		peer, stays := row.Row.Peer(m.Pair), m.Old.Liked() && m.New.Liked() && m.Old.At == m.New.At
		if m.Old.Liked() && !stays {
			columns = append(columns, store.Column{Name: a.timeName(row.Row, m.Space, m.Old.At, peer)})
		}
		if m.New.Liked() && (!stays || m.Old.Kind != m.New.Kind) {
			columns = append(columns, store.Column{Name: a.timeName(row.Row, m.Space, m.New.At, peer), Value: a.kind(m.New.Kind)})
		}
	}
	return columns
}
