package like_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kudos-kv/kudos/pkg/like"
)

var (
	head     = like.Head{Revision: 300, Counts: []like.Count{{Name: "like", N: 2}, {Name: "❤", N: 1}}, Fence: 7, FencedAt: 8, Swept: 6}
	edge     = like.Edge{Kind: "like", Version: 300, Changed: 298, At: 9}
	envelope = like.Envelope{
		Fences: []like.Fence{{Row: pair.UserRow(), Version: 7, At: 8}},
		Events: []like.Event{event("like", 0, 5), like.History(pair, "like", 1000), event(like.None, live, 0)},
	}
)

// The bytes of format 1 are on users' disks. To change them, raise like.Format and keep reading these.
const (
	storedHead     = "\xac\x02\x07\x08\x06\x02" + "\x04like\x02" + "\x03❤\x01"
	storedEdge     = "\x04like\xac\x02\x02\x09"
	storedEnvelope = "\x01" + "\x01\x00\x03ann\x07\x08" + "\x03" +
		"\x06\x05posts\x04like\x0242\x03ann\x00\x05" +
		"\x01\x0242\x03ann\x01\xe8\x07" +
		"\x04\x00\x0242\x03ann\x80\x80\x80\x80\x80\x80\x40\x00"
)

func same(a, b like.Envelope) bool {
	return slices.Equal(a.Fences, b.Fences) && slices.Equal(a.Events, b.Events)
}

func TestFormat1NeverChanges(t *testing.T) {
	for want, got := range map[string][]byte{
		storedHead: like.AppendHead(nil, head), storedEdge: like.AppendEdge(nil, edge), storedEnvelope: envelope.Encode(),
	} {
		if string(got) != want {
			t.Errorf("wrote %q, want %q", got, want)
		}
	}
	gotHead, headErr := like.DecodeHead([]byte(storedHead))
	gotEdge, edgeErr := like.DecodeEdge([]byte(storedEdge))
	gotEnvelope, envelopeErr := like.DecodeEnvelope([]byte(storedEnvelope))
	if err := errors.Join(headErr, edgeErr, envelopeErr); err != nil || !gotHead.Equal(head) || gotEdge != edge || !same(gotEnvelope, envelope) {
		t.Errorf("read %+v, %+v, %+v, %v", gotHead, gotEdge, gotEnvelope, err)
	}
}

func TestCutOrPaddedBytesAreDamage(t *testing.T) {
	for stored, decode := range map[string]func([]byte) error{
		storedHead:     func(b []byte) error { _, err := like.DecodeHead(b); return err },
		storedEdge:     func(b []byte) error { _, err := like.DecodeEdge(b); return err },
		storedEnvelope: func(b []byte) error { _, err := like.DecodeEnvelope(b); return err },
	} {
		padded := []byte(stored + "\x00")
		for n := range len(padded) + 1 {
			if err := decode(padded[:n]); errors.Is(err, like.ErrDamaged) == (n == len(stored)) {
				t.Errorf("%q: %v", padded[:n], err)
			}
		}
	}
}

func TestNewerMessageAsksForAnUpgrade(t *testing.T) {
	if _, err := like.DecodeEnvelope([]byte{like.Format + 1, 0, 0}); !errors.Is(err, like.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}

func TestSplitKeepsEverythingAndEachFenceAlone(t *testing.T) {
	id := strings.Repeat("x", like.MaxIDBytes)
	longest := like.Restate(like.Pair{Space: id[:like.MaxSpaceBytes], Item: id, User: id},
		like.Edge{Kind: id[:like.MaxKindBytes], Version: like.MaxVersion, At: math.MaxInt64})
	whole := like.Envelope{Fences: slices.Repeat(envelope.Fences, 2), Events: slices.Repeat(append(envelope.Events[:3:3], longest), 20)}
	const limit = 2000
	var joined like.Envelope
	for part := range whole.Split(limit) {
		if part.Empty() || len(part.Encode()) > limit+longest.Size() || len(part.Fences) > 0 && len(part.Fences)+len(part.Events) > 1 {
			t.Errorf("a part has %d fences and %d events in %d bytes", len(part.Fences), len(part.Events), len(part.Encode()))
		}
		joined.Fences, joined.Events = append(joined.Fences, part.Fences...), append(joined.Events, part.Events...)
	}
	if !same(joined, whole) {
		t.Error("the parts do not add up to the whole")
	}
}

func TestStampLeavesGivenVersionsAlone(t *testing.T) {
	v := like.Envelope{Fences: []like.Fence{{}, {Version: 7}}, Events: []like.Event{event("like", 0, 0), event("like", 7, 0)}}
	v.Stamp(live)
	if got := []uint64{v.Fences[0].Version, v.Fences[1].Version, v.Events[0].Version, v.Events[1].Version}; !slices.Equal(got, []uint64{live, 7, live, 7}) {
		t.Errorf("got %v", got)
	}
}

// fuzz demands that whatever decodes is the same after another round trip.
func fuzz[T any](f *testing.F, seed string, decode func([]byte) (T, error), encode func(T) []byte, equal func(a, b T) bool) {
	f.Add([]byte(seed))
	f.Fuzz(func(t *testing.T, b []byte) {
		if first, err := decode(b); err == nil {
			if second, err := decode(encode(first)); err != nil || !equal(first, second) {
				t.Errorf("%+v came back as %+v, %v", first, second, err)
			}
		}
	})
}

func FuzzEnvelope(f *testing.F) {
	fuzz(f, storedEnvelope, like.DecodeEnvelope, like.Envelope.Encode, same)
}

func FuzzHead(f *testing.F) {
	fuzz(f, storedHead, like.DecodeHead, func(h like.Head) []byte { return like.AppendHead(nil, h) }, like.Head.Equal)
}

func FuzzEdge(f *testing.F) {
	fuzz(f, storedEdge, like.DecodeEdge, func(e like.Edge) []byte { return like.AppendEdge(nil, e) }, func(a, b like.Edge) bool { return a == b })
}
