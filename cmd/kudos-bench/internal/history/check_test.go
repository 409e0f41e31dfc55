package history

import (
	"testing"
	"time"
)

func TestOnlyHistoriesThatBreakAPromiseAreRefused(t *testing.T) {
	a, b := Only(1), Only(2)
	wrote := func(value Set, version uint64, from, to time.Duration) Op {
		return Op{Outcome: Acknowledged, Value: value, Version: version, Call: from, Return: to}
	}
	tried := func(value Set, at time.Duration) Op {
		return Op{Outcome: Unknown, Value: value, Call: at, Return: at + 1}
	}
	read := func(value Set, at time.Duration) Op { return Op{Value: value, Call: at, Return: at + 1} }
	elsewhere := func(op Op) Op { op.Node = 1; return op }

	for name, c := range map[string]struct {
		ops   []Op
		grace time.Duration
		legal bool // otherwise the last op is the culprit
	}{
		"a write is read":                     {ops: []Op{read(None, 0), wrote(a, 1, 10, 20), read(a, 30), read(Liked, 40)}, legal: true},
		"a write in flight comes and goes":    {ops: []Op{wrote(a, 1, 10, 90), read(a, 20), read(None, 30)}, legal: true},
		"an unknown write lands late":         {ops: []Op{tried(b, 0), wrote(a, 1, 10, 20), read(a, 30), read(b, 40), read(a, 50)}, legal: true},
		"one message holds two writes":        {ops: []Op{wrote(a, 1, 10, 20), wrote(b, 1, 11, 21), read(a, 30)}, legal: true},
		"another node has its grace":          {ops: []Op{wrote(a, 1, 10, 20), elsewhere(read(None, 30))}, grace: 15, legal: true},
		"a write is missed":                   {ops: []Op{wrote(a, 1, 10, 20), read(None, 30)}},
		"a write is read before it is sent":   {ops: []Op{tried(a, 50), read(a, 30)}},
		"the lower version wins":              {ops: []Op{wrote(a, 2, 10, 20), wrote(b, 1, 11, 21), read(b, 30)}},
		"a later write has the lower version": {ops: []Op{wrote(a, 2, 10, 20), wrote(b, 1, 30, 40)}},
		"an unknown write lands twice":        {ops: []Op{tried(b, 0), read(b, 5), wrote(a, 1, 10, 20), read(b, 30)}},
		"a node takes grace on its own write": {ops: []Op{wrote(a, 1, 10, 20), read(None, 30)}, grace: 15},
		"the grace is over":                   {ops: []Op{wrote(a, 1, 10, 20), elsewhere(read(None, 40))}, grace: 15},
	} {
		v := Check(c.ops, c.grace)
		if c.legal && v != nil || !c.legal && (v == nil || v.Culprit != c.ops[len(c.ops)-1]) {
			t.Errorf("%s: legal is %v, but the check says %+v", name, c.legal, v)
		}
	}
}

func TestReadsHeldUpByAnOutageDoNotSwampTheSearch(t *testing.T) {
	ops := []Op{{Outcome: Acknowledged, Value: Only(1), Version: 1, Call: 0, Return: 1}}
	for n := range time.Duration(200) {
		ops = append(ops, Op{Value: Only(1), Call: 10 + n, Return: 1000 + n})
	}
	wrong := Op{Value: None, Call: 2000, Return: 2001}
	if v := Check(append(ops, wrong), 0); v == nil || v.Undecided || v.Culprit != wrong {
		t.Errorf("the check says %+v", v)
	}
}
