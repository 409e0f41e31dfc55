package rows

import (
	"context"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/store"
)

// A Window is a part of a list. The zero Window is all of it.
type Window struct {
	After *like.Entry // only entries listed after this one
	// Since is inclusive and Until exclusive; 0 is no bound. Either one leaves out likes with no time.
	Since, Until like.Micros
}

// Holds reports whether an entry is in the window.
func (w Window) Holds(e like.Entry) bool {
	return (w.After == nil || w.After.Compare(e) < 0) && e.At >= w.oldest() && (w.Until == 0 || e.At < w.Until)
}

func (w Window) oldest() like.Micros {
	if w.Until != 0 {
		return max(w.Since, 1)
	}
	return w.Since
}

// List returns the first limit entries in a window, newest first.
func (t *Table) List(ctx context.Context, list like.List, w Window, limit int) ([]like.Entry, error) {
	a := newArena(128)
	from := string(appendFamily(nil, TimeFamily, list.Row, list.Space))
	if w.Until != 0 {
		from = a.timeName(list.Row, list.Space, w.Until-1, "")
	}
	if w.After != nil {
		from = max(from, a.timeName(list.Row, list.Space, w.After.At, w.After.Peer+"\x00"))
	}
	to := a.timeName(list.Row, list.Space, w.oldest()-1, "")
	if from >= to {
		return nil, nil
	}
	run := t.store.Range(ctx, []store.Span{{Key: a.key(list.Row), From: from, To: to, Limit: limit}})[0]
	entries := make([]like.Entry, len(run.Columns))
	for i := 0; i < len(entries) && run.Err == nil; i++ {
		_, entries[i], run.Err = parseTime(list.Row, run.Columns[i].Name, run.Columns[i].Value)
	}
	return entries, t.count(run.Err)
}
