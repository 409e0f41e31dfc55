package redis

import (
	"slices"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

const (
	// maxRoundArgs keeps a script to about two milliseconds, since reads wait behind it.
	maxRoundArgs = 4000
	// maxEdgeFields leaves a user whose edges were all cached room to go on liking. Twice this
	// must stay under the 8,000 values that Lua can unpack.
	maxEdgeFields = 2 * cache.MaxEdges
	// maxPatchRemovals is where refilling a list becomes cheaper than patching it.
	maxPatchRemovals = 1000
	// maxIdleSpaces is the most spaces a user may have for a write in one to keep the lists of the others.
	maxIdleSpaces = 8
)

// A batch turns writes into steps of write.lua. Its rounds run one after another, and the steps
// of one shard in the order they were added.
type batch struct {
	keys   keyspace
	rounds []round
	room   int // arguments that the last round still takes
}

// A round is one script call for each shard that it touches.
type round map[int]*scriptCall

type scriptCall struct {
	keys []string
	args []any
}

func newScriptCall(keys keyspace, shard int) *scriptCall {
	return &scriptCall{keys: []string{keys.canary(shard)}, args: []any{ttlSeconds()}}
}

func (b *batch) step(row like.Row, key string, args ...any) {
	if b.room <= 0 {
		b.rounds, b.room = append(b.rounds, round{}), maxRoundArgs
	}
	b.room -= len(args)
	last, shard := b.rounds[len(b.rounds)-1], b.keys.shard(row)
	call := last[shard]
	if call == nil {
		call = newScriptCall(b.keys, shard)
		last[shard] = call
	}
	call.keys = append(call.keys, key)
	call.args = append(call.args, args...)
}

// barrier makes later steps run after all earlier ones, whatever their shards.
func (b *batch) barrier() {
	if b.keys.spread() {
		b.room = 0
	}
}

func (b *batch) put(rows []like.Folded, applied []like.Event) {
	for i := range rows {
		f := &rows[i]
		if f.From != f.Head.Revision {
			b.patchLists(f) // before the head, so that no reader finds a list behind it
		}
		b.row(f, cache.SomeEdges)
	}
	b.barrier()
	for _, e := range applied {
		if e.Live() {
			b.step(e.UserRow(), b.keys.pending(e.User), "applied", pairField(e.Space, e.Item), e.Version)
		}
	}
}

func (b *batch) fill(f *cache.Fill) {
	for i := range f.Rows {
		b.row(&f.Rows[i], f.Cover)
	}
	if f.Top == nil {
		return
	}
	args := append(make([]any, 0, 3+len(f.Top.Entries)), "list", 1+len(f.Top.Entries), encodeHeader(f.Top))
	for _, e := range f.Top.Entries {
		args = append(args, encodeEntry(e))
	}
	b.step(f.List.Row, b.keys.list(f.List), args...)
	b.step(f.List.Row, b.keys.head(f.List.Row), "witness", f.Top.Revision)
}

func (b *batch) record(events []like.Event, settled uint64) {
	byUser := make(map[string][]any, len(events))
	for _, e := range events {
		byUser[e.User] = append(byUser[e.User], pairField(e.Space, e.Item), encodePending(e))
	}
	for user, fields := range byUser {
		args := append([]any{"record", settled, cache.MaxPending, len(fields) / 2}, fields...)
		b.step(like.Row{ID: user}, b.keys.pending(user), args...)
	}
}

func (b *batch) forget(rows []like.Folded) {
	for i := range rows {
		f := &rows[i]
		b.step(f.Row, b.keys.head(f.Row), "forgetHead", f.Head.Revision)
		if f.Row.IsUser() {
			b.step(f.Row, b.keys.edges(f.Row.ID), "forgetEdges", f.Head.Revision, "")
		}
		for _, space := range listSpaces(f, true) {
			b.step(f.Row, b.keys.list(like.List{Row: f.Row, Space: space}), "forgetList")
		}
	}
}

var coverWords = [...]string{cache.SomeEdges: "", cache.AllEdges: coverAll, cache.TooManyEdges: coverMany}

// row writes a head, and the edges of a user.
func (b *batch) row(f *like.Folded, cover cache.Cover) {
	b.step(f.Row, b.keys.head(f.Row), "head", encodeHead(f.Head))
	n := len(f.Moves)
	if !f.Row.IsUser() || n == 0 && cover == cache.SomeEdges {
		return
	}
	key, revision := b.keys.edges(f.Row.ID), decimal(f.Head.Revision)
	if n > maxEdgeFields {
		b.step(f.Row, key, "forgetEdges", revision, coverMany)
		return
	}
	args := append(make([]any, 0, 5+2*n), "edges", revision, coverWords[cover], maxEdgeFields, n)
	for _, m := range f.Moves {
		args = append(args, pairField(m.Space, m.Item))
	}
	for _, m := range f.Moves {
		args = append(args, encodeEdge(revision, m.New))
	}
	b.step(f.Row, key, args...)
}

// patchLists takes a row's cached lists to its new revision, also those in which nothing moved.
func (b *batch) patchLists(f *like.Folded) {
	for _, space := range listSpaces(f, len(f.Head.Counts) <= maxIdleSpaces) {
		removed, added := listChanges(f, space)
		if len(removed) > maxPatchRemovals {
			continue
		}
		args := append(make([]any, 0, 6+len(removed)+len(added)),
			"patch", f.From, f.Head.Revision, cache.MaxTop, len(removed), len(added))
		for _, e := range append(removed, added...) {
			args = append(args, encodeEntry(e))
		}
		b.step(f.Row, b.keys.list(like.List{Row: f.Row, Space: space}), args...)
	}
}

// listSpaces names the spaces of a row's lists: those with moves, and if idle is set, those with counts.
func listSpaces(f *like.Folded, idle bool) []string {
	if !f.Row.IsUser() {
		return []string{f.Row.Space}
	}
	var spaces []string
	for _, m := range f.Moves {
		spaces = append(spaces, m.Space)
	}
	if idle {
		for _, c := range f.Head.Counts {
			spaces = append(spaces, c.Name)
		}
	}
	slices.Sort(spaces)
	return slices.Compact(spaces)
}

// listChanges keeps one more addition than a list holds: enough to mark it as cut.
func listChanges(f *like.Folded, space string) (removed, added []like.Entry) {
	for _, m := range f.Moves {
		if m.Space != space || m.Old.Kind == m.New.Kind && m.Old.At == m.New.At {
			continue
		}
		peer := f.Row.Peer(m.Pair)
		if m.Old.Liked() {
			removed = append(removed, like.Entry{Peer: peer, Kind: m.Old.Kind, At: m.Old.At})
		}
		if m.New.Liked() {
			added = append(added, like.Entry{Peer: peer, Kind: m.New.Kind, At: m.New.At})
		}
	}
	if len(added) > cache.MaxTop {
		slices.SortFunc(added, like.Entry.Compare)
		added = added[:cache.MaxTop+1]
	}
	return removed, added
}
