package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
)

// A model is what the rows must come to. It is told each write once, in the order of the log, and
// shares no code with the fold.
type model struct {
	pairs  map[like.Pair]state
	erased map[like.Row]bool
}

type state struct {
	kind       string
	live       bool        // set by a live write or an erasure, which no history overrides
	at         like.Micros // of the history event that set it
	userErased bool        // set by the erasure of its user
}

func newModel() model { return model{pairs: map[like.Pair]state{}, erased: map[like.Row]bool{}} }

func (m model) write(p like.Pair, kind string) { m.pairs[p] = state{kind: kind, live: true} }

func (m model) backfill(p like.Pair, kind string, at like.Micros) {
	switch old, known := m.pairs[p]; {
	case old.live:
	case m.erased[p.UserRow()] || m.erased[p.ItemRow()]:
		m.pairs[p] = state{live: true}
	case !known || at > old.at || at == old.at && kind < old.kind:
		m.pairs[p] = state{kind: kind, at: at}
	}
}

func (m model) erase(row like.Row) {
	m.erased[row] = true
	for p, old := range m.pairs {
		if p.UserRow() == row || p.ItemRow() == row {
			m.pairs[p] = state{live: true, userErased: row.IsUser() || old.userErased}
		}
	}
}

func pairOf(item, user int) like.Pair {
	return like.Pair{Space: []string{"posts", "films"}[item%2], Item: fmt.Sprint("i", item), User: fmt.Sprint("u", user)}
}

func (w *world) somePair() like.Pair { return pairOf(w.dice.IntN(w.items), w.dice.IntN(w.users)) }

func (w *world) someRow(p like.Pair) like.Row { return pick(w, []like.Row{p.UserRow(), p.ItemRow()}) }

func (w *world) event(p like.Pair) like.Event {
	kind := pick(w, []string{"like", "like", "love", like.None, like.None})
	if w.chance(w.history) {
		at := like.Micros(w.dice.IntN(3)) * 1e6 // few times, so that they tie; 0 is none
		w.model.backfill(p, kind, at)
		return like.History(p, kind, at)
	}
	w.model.write(p, kind)
	return like.Event{Pair: p, Edge: like.Edge{Kind: kind, At: like.Micros(1e9 + w.step)}, Timed: w.chance(.1)}
}

// write logs one group commit. Like the real log, it names a pair once and keeps a fence alone.
func (w *world) write() {
	var commit like.Envelope
	if w.chance(w.fence) {
		row := w.someRow(w.somePair())
		w.model.erase(row)
		commit.Fences = []like.Fence{{Row: row, At: like.MicrosOf(time.Now().Truncate(time.Hour))}}
	}
	for n := 1 + w.dice.IntN(3); n > 0 && len(commit.Fences) == 0; n-- {
		if p := w.somePair(); !slices.ContainsFunc(commit.Events, func(e like.Event) bool { return e.Pair == p }) {
			commit.Events = append(commit.Events, w.event(p))
		}
	}
	w.commit(commit)
}

// gather logs the crowd's likes.
func (w *world) gather() {
	var crowd like.Envelope
	for i := 1; i <= w.crowd; i++ {
		for _, p := range []like.Pair{pairOf(0, i), pairOf(i, 0)} {
			w.model.write(p, "like")
			crowd.Events = append(crowd.Events, like.Event{Pair: p, Edge: like.Edge{Kind: "like", At: like.Micros(i)}})
		}
	}
	if !crowd.Empty() {
		w.commit(crowd)
	}
}

func (w *world) commit(envelope like.Envelope) {
	w.last++
	w.note("message %d is %+v", w.last-like.FirstLiveVersion, envelope)
	w.log = append(w.log, &message{payload: envelope.Encode(), sequence: w.last})
}
