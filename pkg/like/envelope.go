package like

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
)

// Format is the version of everything that Kudos stores: rows, messages and backups.
const Format = 1

// ErrNewerFormat refuses data that only a later Kudos understands.
var ErrNewerFormat = errors.New("written by a newer Kudos; upgrade this one")

// CheckFormat refuses any format but today's.
func CheckFormat(what string, format uint64) error {
	switch {
	case format > Format:
		return fmt.Errorf("%s has format %d, %w", what, format, ErrNewerFormat)
	case format < Format:
		return fmt.Errorf("%w in %s", ErrDamaged, what)
	}
	return nil
}

// An Envelope is the unit of the log, the retry queue, the change feed and a backup.
type Envelope struct {
	Fences []Fence
	Events []Event
}

const (
	timedFlag = 1 << iota
	spaceFlag // the space differs from the previous event's, and follows
	kindFlag  // likewise the kind
)

// Empty reports whether the envelope holds nothing.
func (v Envelope) Empty() bool { return len(v.Fences)+len(v.Events) == 0 }

// Size bounds the bytes that the event adds to an encoded envelope.
func (e Event) Size() int { return len(e.Space) + len(e.Item) + len(e.User) + len(e.Kind) + 24 }

// Split yields envelopes of about maxBytes at most that together hold the same: first each fence
// by itself, then the events.
func (v Envelope) Split(maxBytes int) iter.Seq[Envelope] {
	return func(yield func(Envelope) bool) {
		for i := range v.Fences {
			if !yield(Envelope{Fences: v.Fences[i : i+1]}) {
				return
			}
		}
		start, size := 0, 0
		for i, e := range v.Events {
			if size += e.Size(); size >= maxBytes || i == len(v.Events)-1 {
				if !yield(Envelope{Events: v.Events[start : i+1]}) {
					return
				}
				start, size = i+1, 0
			}
		}
	}
}

// Stamp gives a log message's sequence to everything in it that has no version of its own.
func (v Envelope) Stamp(sequence uint64) {
	for i := range v.Fences {
		if v.Fences[i].Version == 0 {
			v.Fences[i].Version = sequence
		}
	}
	for i := range v.Events {
		if v.Events[i].Version == 0 {
			v.Events[i].Version = sequence
		}
	}
}

// Encode returns the envelope's bytes. An event's Changed is not among them: the fold derives it.
func (v Envelope) Encode() []byte {
	b := AppendUints(make([]byte, 0, 64+32*len(v.Events)), Format, uint64(len(v.Fences)))
	for _, f := range v.Fences {
		b = AppendUints(AppendText(AppendText(b, f.Row.Space), f.Row.ID), f.Version, uint64(f.At))
	}
	b = binary.AppendUvarint(b, uint64(len(v.Events)))
	var last Event
	for _, e := range v.Events {
		flags := len(b)
		b = append(b, 0)
		if e.Timed {
			b[flags] |= timedFlag
		}
		if e.Space != last.Space {
			b[flags] |= spaceFlag
			b = AppendText(b, e.Space)
		}
		if e.Kind != last.Kind {
			b[flags] |= kindFlag
			b = AppendText(b, e.Kind)
		}
		b = AppendUints(AppendText(AppendText(b, e.Item), e.User), e.Version, uint64(e.At))
		last = e
	}
	return b
}

// DecodeEnvelope reads what Encode wrote.
func DecodeEnvelope(b []byte) (Envelope, error) {
	d := NewDecoder(b)
	if err := CheckFormat("a message", d.Uint()); err != nil {
		return Envelope{}, err
	}
	var v Envelope
	for n := d.Len(); n > 0 && !d.failed; n-- {
		v.Fences = append(v.Fences, Fence{Row: Row{Space: d.Text(), ID: d.Text()}, Version: d.Uint(), At: Micros(d.Uint())})
	}
	const leastEventBytes = 5
	n := d.Len()
	v.Events = make([]Event, 0, min(n, len(b)/leastEventBytes))
	for e := (Event{}); n > 0 && !d.failed; n-- {
		flags := d.Uint()
		if flags&spaceFlag != 0 {
			e.Space = d.Text()
		}
		if flags&kindFlag != 0 {
			e.Kind = d.Text()
		}
		e.Item, e.User, e.Version, e.At, e.Timed = d.Text(), d.Text(), d.Uint(), Micros(d.Uint()), flags&timedFlag != 0
		v.Events = append(v.Events, e)
	}
	return v, d.End("a message")
}
