package migrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

const (
	// Calls in flight. Each waits for the store, so together they are all the backlog that an
	// import puts ahead of a live write.
	fewestCalls, mostCalls = 2, 16
	// slowReply means that this backlog has grown too long, so the window narrows.
	slowReply = 400 * time.Millisecond
)

// A batch is the events of one call, and where each came from.
type batch struct {
	events []client.Event
	places []layout.Place
}

func (b *batch) add(row layout.Row) {
	if b.events == nil {
		b.events, b.places = make([]client.Event, 0, client.MaxEvents), make([]layout.Place, 0, client.MaxEvents)
	}
	b.events, b.places = append(b.events, eventOf(row.Like)), append(b.places, row.Place)
}

type reply struct {
	took time.Duration
	err  error
}

// A sender packs rows into calls. History goes in several calls at once, and counts as sent when
// it can be read. Live events go one call at a time, in order, and count as sent once on disk.
// One goroutine uses it, and ends with flush.
type sender struct {
	job     Job
	mode    client.Mode
	count   *counter
	filling batch
	started bool // a call has been made

	window, flying int
	replies        chan reply
	err            error // the first
}

func (j Job) newSender(mode client.Mode, count *counter) *sender {
	return &sender{job: j, mode: mode, count: count, window: fewestCalls, replies: make(chan reply, mostCalls)}
}

// add counts a row and queues it, unless it is refused or left out.
func (s *sender) add(ctx context.Context, row layout.Row) error {
	if s.count.admit(row) {
		s.filling.add(row)
	}
	if len(s.filling.events) == client.MaxEvents {
		s.launch(ctx)
	}
	return s.err
}

// sendRows is add and flush.
func (s *sender) sendRows(ctx context.Context, rows []layout.Row) error {
	for _, row := range rows {
		if s.add(ctx, row) != nil {
			break // flush returns that error
		}
	}
	return s.flush(ctx)
}

// flush returns once every row so far has been sent, or every call has ended.
func (s *sender) flush(ctx context.Context) error {
	s.launch(ctx)
	s.land(0)
	return s.err
}

func (s *sender) launch(ctx context.Context) {
	b := s.filling
	s.filling = batch{}
	if s.mode == client.Live {
		s.window = 1
	}
	s.land(s.window - 1)
	if s.err != nil || len(b.events) == 0 {
		return
	}
	s.started = true
	s.flying++
	go func() {
		start := time.Now()
		err := s.deliver(ctx, b)
		s.replies <- reply{time.Since(start), err}
	}()
}

// land waits until at most n calls are in flight, and fits the window to their pace.
func (s *sender) land(n int) {
	for ; s.flying > n; s.flying-- {
		r := <-s.replies
		if s.err == nil {
			s.err = r.err
		}
		if r.took > slowReply {
			s.window = max(s.window-1, fewestCalls)
		} else {
			s.window = min(s.window+1, mostCalls)
		}
	}
}

func (s *sender) deliver(ctx context.Context, b batch) error {
	for {
		err := s.job.persist(ctx, func() error {
			receipt, err := s.job.Kudos.Send(ctx, b.events, s.mode, true)
			if err == nil && !receipt.Applied && s.mode == client.History {
				return errBehind // sending it again is the one way to wait that needs no admin key
			}
			return err
		})
		if err == nil {
			s.count.accept(len(b.events))
			return nil
		}
		sent := len(b.events)
		if b = s.withoutRefused(b, err); len(b.events) == sent {
			return err
		}
	}
}

// withoutRefused drops the events that the server named, such as a time ahead of its own clock.
func (s *sender) withoutRefused(b batch, err error) (rest batch) {
	refusal, ok := errors.AsType[*client.Error](err)
	if !ok {
		return b
	}
	causes := map[int]string{}
	for _, e := range refusal.Events {
		causes[e.Index] = e.Detail
	}
	for i, place := range b.places {
		if cause, refused := causes[i]; refused {
			if place.Source == "" {
				place.Source = fmt.Sprintf("user %q, item %q", b.events[i].User, b.events[i].Item)
			}
			s.count.refuse(place, errors.New(cause))
		} else {
			rest.events, rest.places = append(rest.events, b.events[i]), append(rest.places, place)
		}
	}
	return rest
}
