package simulation

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/kudos-kv/kudos/pkg/apply"
	"github.com/kudos-kv/kudos/pkg/audit"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
	"github.com/kudos-kv/kudos/pkg/store"
)

const grace = 24 * time.Hour

// startAudit starts an audit that must find nothing, unless damage was planted or writes are stuck
// in the failure stream.
func (w *world) startAudit() {
	w.auditing, w.excused = true, len(w.failures) > 0 || w.damage > 0
	w.spawn("auditor", func(a *actor) {
		defer func() { w.auditing = false }()
		a.audits = true
		a.pause()
		auditor := apply.Auditor{Applier: a.applier(), Settle: a.settle, Grace: grace, Sweeps: func(context.Context) (uint64, error) {
			a.pause()
			return uint64(len(w.sweeps)), nil
		}}
		var findings []audit.Finding
		_ = auditor.Audit(w.t.Context(), false, func(tally audit.Tally) { findings = tally.Findings })
		if w.aged { // nobody repeats a drop that was cut short, so a cached revision may lag
			findings = slices.DeleteFunc(findings, func(f audit.Finding) bool { return strings.Contains(f.What, "cached") })
		}
		if len(findings) > 0 && !w.excused {
			w.failf("the audit found %+v in normal running", findings)
		}
	})
}

// age lets the grace period pass while no applier is paused and every fence is up, which is what
// its length is for.
func (w *world) age() {
	if !w.failed(func(parked like.Envelope) bool { return len(parked.Fences) > 0 }) {
		w.note("a day passes")
		time.Sleep(grace + time.Hour)
		w.aged = w.aged || w.audit > 0 && len(w.model.erased) > 0
	}
}

// plant damages a row's count or list, or removes one of a pair's two edges.
func (w *world) plant() {
	p := w.somePair()
	row := w.someRow(p)
	run := w.store.Range(w.t.Context(), []store.Span{{Key: rows.Key(row), Limit: 1 << 20}})[0]
	if len(run.Columns) == 0 {
		return
	}
	damage := store.Column{Name: pick(w, run.Columns).Name}
	switch {
	case damage.Name == run.Columns[0].Name:
		head := w.read(row).head
		head.Tally(row, p.Space, like.Edge{Kind: "like"}, +1)
		damage.Value = like.AppendHead(nil, head)
	case isEdge(damage):
		p = w.read(row).edges[slices.IndexFunc(run.Columns, func(c store.Column) bool { return c.Name == damage.Name })-1].Pair
		if w.lost[p] {
			return
		}
		w.lost[p] = true
	}
	w.note("column %q of %s is damaged", damage.Name, row.ID)
	w.broken[row] = true
	w.store.Swap(w.t.Context(), []store.Change{{Key: rows.Key(row), Revision: run.Revision, Columns: []store.Column{damage}}})
}

func isEdge(c store.Column) bool { return c.Name[0] == 'e' }

func touchesEdges(change store.Change) bool { return slices.ContainsFunc(change.Columns, isEdge) }

func rowOf(key string) like.Row {
	space, id, _ := strings.Cut(key[4:], "\x00")
	return like.Row{Space: space, ID: id}
}

// auditAlone runs an audit with no faults and nothing else going on.
func (w *world) auditAlone() {
	defer func(s scenario) { w.scenario = s }(w.scenario)
	w.fault, w.kill, w.sleep = 0, 0, 0
	w.startAudit()
	w.run(0)
}
