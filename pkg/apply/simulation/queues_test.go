package simulation

import (
	"context"
	"slices"

	"github.com/kudos-kv/kudos/pkg/apply"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
)

// A message stays in its queue until it is acknowledged, and may be given to any number of actors.
type message struct {
	payload  []byte
	sequence uint64 // in the log
	attempts int    // in the retry queue
	holders  int
}

func (w *world) open(m *message) like.Envelope {
	envelope, err := like.DecodeEnvelope(m.payload)
	if err != nil {
		w.failf("%v", err)
	}
	envelope.Stamp(m.sequence)
	return envelope
}

func (a *actor) applier() *apply.Applier {
	return apply.New(apply.Config{
		Table: rows.New(faultyStore{&a.store, a}, counters), Cache: faultyCache{a.cache, a}, Metrics: counters,
		Publish: func(_ context.Context, changes []like.Event) error {
			return a.call("publishes", func() { a.consume(like.Envelope{Events: changes}.Encode()) })
		},
		Park: func(_ context.Context, payload []byte, _ error) error {
			return a.call("parks", func() { a.retries = append(a.retries, &message{payload: payload}) })
		},
		QueueSweep: func(_ context.Context, task []byte) error {
			return a.call("queues a sweep", func() { a.sweeps = append(a.sweeps, &message{payload: task}) })
		},
		Probe: func(context.Context) error { return a.call("probes", func() {}) },
	})
}

// consume is a reader of the change feed that keeps the highest version of each pair.
func (w *world) consume(payload []byte) {
	for _, e := range w.open(&message{payload: payload}).Events {
		if e.Version < like.FirstLiveVersion {
			w.failf("history was published: %+v", e)
		}
		if e.Version > w.feed[e.Pair].Version {
			w.feed[e.Pair] = e.Edge
		}
	}
}

// take picks some messages in any order, now and then one that another actor holds.
func (w *world) take(queue []*message, most int) (taken []*message) {
	for i := 0; i < most && len(queue) > 0; i++ {
		if m := pick(w, queue); m.holders == 0 || w.chance(.02) {
			taken = append(taken, m)
		}
	}
	return taken
}

func (w *world) deliver() {
	switch w.dice.IntN(3) {
	case 0:
		batch := w.take(w.log, 1+w.dice.IntN(3))
		if len(batch) > 0 && len(w.acknowledged) > 0 && w.chance(.15) {
			batch = append(batch, pick(w, w.acknowledged))
		}
		w.work("applier", &w.log, batch, func(a *actor) error { return a.handle(batch) })
	case 1:
		task := w.take(w.sweeps, 1)
		w.work("sweeper", &w.sweeps, task, func(a *actor) error { return a.applier().Sweep(a.t.Context(), task[0].payload) })
	case 2:
		parked := w.take(w.retries, 1)
		w.work("retrier", &w.retries, parked, func(a *actor) error { return a.retry(parked[0]) })
	}
}

// work starts an actor that acknowledges the messages if it succeeds.
func (w *world) work(role string, queue *[]*message, messages []*message, do func(*actor) error) {
	if len(messages) == 0 {
		return
	}
	w.spawn(role, func(a *actor) {
		for _, m := range messages {
			m.holders++
			defer func() { m.holders-- }()
		}
		a.pause()
		if do(a) != nil {
			return
		}
		for _, m := range messages {
			_ = a.call("acknowledges", func() {
				if *queue = without(*queue, m); m.sequence != 0 {
					w.acknowledged = append(w.acknowledged, m)
				}
			})
		}
	})
}

func (a *actor) handle(messages []*message) error {
	var batch like.Envelope
	for _, m := range messages {
		envelope := a.open(m)
		batch.Fences, batch.Events = append(batch.Fences, envelope.Fences...), append(batch.Events, envelope.Events...)
		a.note("%s takes message %d", a.id, m.sequence-like.FirstLiveVersion)
	}
	_, err := a.applier().Handle(a.t.Context(), batch)
	return err
}

// retry gives up early, so that the failure stream is often in use.
func (a *actor) retry(m *message) error {
	left, err := a.applier().Retry(a.t.Context(), m.payload)
	if err == nil {
		return nil
	}
	return a.call("parks again", func() {
		if next := (&message{payload: left, attempts: m.attempts + 1}); next.attempts < 2 && a.chance(.3) {
			a.retries = append(a.retries, next)
		} else {
			a.failures, a.excused = append(a.failures, &message{payload: left}), true
		}
	})
}

func (w *world) replay() {
	m := pick(w, w.failures)
	w.note("replay of %+v", w.open(m))
	w.failures, w.retries = without(w.failures, m), append(w.retries, m)
}

// failed reports whether anything in the failure stream matches.
func (w *world) failed(match func(like.Envelope) bool) bool {
	return slices.ContainsFunc(w.failures, func(m *message) bool { return match(w.open(m)) })
}

// settle waits until all that is logged is applied or in the failure stream.
func (a *actor) settle(context.Context) (uint64, error) {
	last := a.last
	for len(a.retries) > 0 || len(a.log) > 0 && a.log[0].sequence <= last {
		a.pause()
	}
	return last, nil
}
