package redis

import (
	"context"

	goredis "github.com/redis/go-redis/v9"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

// A trip asks Redis for many reads at once: two commands for each viewer, one for each list, and
// for each shard one MGET of its canary and of every head that anyone wants, once.
//
// Viewers go first. Put drops a pending event last, so a reader that no longer finds the event is
// sure to find the heads and edges that include it. And a canary that is still there afterwards
// shows that the event was not flushed away.
type trip struct {
	keys    keyspace
	words   *words
	reads   []*read
	replies []replies // by read

	shards map[int]*shardGet
	places map[like.Row]int // in heads
	heads  []cache.Head
	raw    []string // the heads as they came
	wanted []int    // the place of each row of each read, in order
}

type replies struct {
	pending        *goredis.MapStringStringCmd
	edges, members *goredis.StringSliceCmd
	firstRow       int // in wanted
}

type shardGet struct {
	args   []any
	places []int // of each key after the canary
	reply  *goredis.StringSliceCmd
}

func newTrip(keys keyspace, reads []*read) *trip {
	rows, edges := 0, 0
	for _, r := range reads {
		rows, edges = rows+max(len(r.lookup.Rows), 1), edges+len(r.lookup.Edges)
	}
	t := &trip{
		keys: keys, words: newWords(rows + edges), reads: reads, replies: make([]replies, len(reads)),
		shards: map[int]*shardGet{}, places: make(map[like.Row]int, rows), wanted: make([]int, 0, rows),
	}
	for i, r := range reads {
		t.replies[i].firstRow = len(t.wanted)
		for _, row := range r.lookup.Rows {
			t.want(row)
		}
		if r.count > 0 {
			t.want(r.list.Row)
		}
		if r.lookup.Viewer != "" {
			t.shardOf(like.Row{ID: r.lookup.Viewer})
		}
	}
	return t
}

func (t *trip) want(row like.Row) {
	place, known := t.places[row]
	if !known {
		place = len(t.places)
		t.places[row] = place
		get := t.shardOf(row)
		get.args, get.places = append(get.args, t.keys.headIn(t.words, row)), append(get.places, place)
	}
	t.wanted = append(t.wanted, place)
}

func (t *trip) shardOf(row like.Row) *shardGet {
	shard := t.keys.shard(row)
	get := t.shards[shard]
	if get == nil {
		expected := cap(t.wanted)/len(t.keys.prefixes) + 1
		get = &shardGet{args: append(make([]any, 0, 2+expected), "mget", t.keys.canary(shard)), places: make([]int, 0, expected)}
		t.shards[shard] = get
	}
	return get
}

func (t *trip) run(ctx context.Context, client goredis.UniversalClient) error {
	pipe := client.Pipeline()
	t.askViewers(ctx, pipe)
	if t.keys.spread() {
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
	}
	for _, get := range t.shards {
		get.reply = askStrings(ctx, pipe, get.args)
	}
	for i, r := range t.reads {
		if r.count > 0 { // the header, and one entry more to tell whether the list goes on
			t.replies[i].members = pipe.ZRange(ctx, t.keys.list(r.list), 0, int64(r.count)+1)
		}
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	return t.decodeHeads()
}

func (t *trip) askViewers(ctx context.Context, pipe goredis.Pipeliner) {
	for i, r := range t.reads {
		q := &r.lookup
		if q.Viewer == "" {
			continue
		}
		t.replies[i].pending = pipe.HGetAll(ctx, t.keys.pending(q.Viewer))
		args := append(make([]any, 0, 3+len(q.Edges)), "hmget", t.keys.edges(q.Viewer), coverField)
		for _, item := range q.Edges {
			args = append(args, pairFieldIn(t.words, item))
		}
		t.replies[i].edges = askStrings(ctx, pipe, args)
	}
}

// askStrings gives "" for what is absent, and unlike MGet and HMGet does not box each value.
func askStrings(ctx context.Context, pipe goredis.Pipeliner, args []any) *goredis.StringSliceCmd {
	cmd := goredis.NewStringSliceCmd(ctx, args...)
	cmd.SetFirstKeyPos(1)
	_ = pipe.Process(ctx, cmd) // it only queues
	return cmd
}

func (t *trip) decodeHeads() error {
	t.heads, t.raw = make([]cache.Head, len(t.places)), make([]string, len(t.places))
	for _, get := range t.shards {
		values := get.reply.Val()
		if len(values) != 1+len(get.places) || values[0] == "" {
			return errDataLost
		}
		for i, place := range get.places {
			t.raw[place], t.heads[place] = values[1+i], decodeHead(values[1+i])
		}
	}
	return nil
}

// answer fills in one read.
func (t *trip) answer(i int) {
	r, got := t.reads[i], t.replies[i]
	places := t.wanted[got.firstRow:]
	for j := range r.view.Heads {
		r.view.Heads[j] = t.heads[places[j]]
	}
	if got.pending != nil {
		answerPending(&r.view, r.lookup.Viewer, got.pending.Val())
		answerEdges(&r.view, got.edges.Val())
	}
	if got.members != nil {
		r.top, r.hit = answerTop(t.raw[places[0]], got.members.Val(), r.count)
	}
}

func answerPending(view *cache.View, viewer string, fields map[string]string) {
	for field, value := range fields {
		if doubt, _, ok := cutNumber(value); ok && field == doubtField {
			view.Doubt = max(view.Doubt, doubt)
		} else if event, ok := decodePending(viewer, field, value); ok {
			view.Pending = append(view.Pending, event)
		} else {
			view.Doubt = cache.Forever
		}
	}
}

func answerEdges(view *cache.View, values []string) {
	if len(values) != 1+len(view.Edges) {
		return
	}
	cover := values[0]
	view.Piecemeal = cover == coverMany
	for i, value := range values[1:] {
		if value == "" {
			view.Edges[i].Known = cover == coverAll
		} else {
			view.Edges[i] = decodeEdge(value)
		}
	}
}

// answerTop trusts a list only if its row's head is there to show that no write has passed it by.
func answerTop(head string, members []string, n int) (cache.Top, bool) {
	current, _, hasHead := cutNumber(head)
	if !hasHead || len(members) == 0 {
		return cache.Top{}, false
	}
	revision, extent, ok := cutNumber(members[0])
	members = members[1:]
	if !ok || revision < current || extent != listWhole && len(members) < n {
		return cache.Top{}, false
	}
	top := cache.Top{Revision: revision, Whole: extent == listWhole && len(members) <= n}
	top.Entries = make([]like.Entry, min(n, len(members)))
	// A list that was filled with newer entries than its revision can hold a peer twice, until
	// the patches have caught up with them.
	listed := make(map[string]bool, len(top.Entries))
	for i := range top.Entries {
		entry, ok := decodeEntry(members[i])
		if !ok || listed[entry.Peer] {
			return cache.Top{}, false
		}
		top.Entries[i], listed[entry.Peer] = entry, true
	}
	return top, true
}
