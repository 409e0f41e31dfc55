package like

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// ErrDamaged means that stored bytes are not what Kudos wrote.
var ErrDamaged = errors.New("damaged data")

// A Decoder reads the fields that binary.AppendUvarint and AppendText wrote. After a failure it
// returns zeros, so callers check End once. The texts it returns share its input.
type Decoder struct {
	rest   string
	failed bool
}

// NewDecoder returns a decoder of a copy of b.
func NewDecoder(b []byte) Decoder { return Decoder{rest: string(b)} }

// Uint reads a number.
func (d *Decoder) Uint() uint64 {
	if d.rest != "" && d.rest[0] < 0x80 { // most numbers are one byte
		v := d.rest[0]
		d.rest = d.rest[1:]
		return uint64(v)
	}
	v, n := binary.Uvarint([]byte(d.rest[:min(len(d.rest), binary.MaxVarintLen64)]))
	if n <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[n:]
	return v
}

// Len reads the number of things that follow, each of at least one byte.
func (d *Decoder) Len() int {
	n := d.Uint()
	if n > uint64(len(d.rest)) {
		d.fail()
		return 0
	}
	return int(n)
}

// Text reads a string.
func (d *Decoder) Text() string {
	n := d.Len()
	text := d.rest[:n]
	d.rest = d.rest[n:]
	return text
}

func (d *Decoder) fail() { d.rest, d.failed = "", true }

// End returns ErrDamaged unless every field was whole and nothing is left.
func (d *Decoder) End(what string) error {
	if d.failed || d.rest != "" {
		return fmt.Errorf("%w in %s", ErrDamaged, what)
	}
	return nil
}

// AppendText appends a string and its length.
func AppendText(b []byte, text string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(text))), text...)
}

// AppendUints appends numbers.
func AppendUints(b []byte, values ...uint64) []byte {
	for _, v := range values {
		b = binary.AppendUvarint(b, v)
	}
	return b
}

// AppendHead appends a head, with its revision.
func AppendHead(b []byte, h Head) []byte {
	b = AppendUints(b, h.Revision, h.Fence, uint64(h.FencedAt), h.Swept, uint64(len(h.Counts)))
	for _, c := range h.Counts {
		b = binary.AppendUvarint(AppendText(b, c.Name), uint64(c.N))
	}
	return b
}

// DecodeHead reads what AppendHead wrote. The head shares nothing with b.
func DecodeHead(b []byte) (Head, error) {
	d := NewDecoder(b)
	h, _ := d.Head(nil)
	return h, d.End("a head")
}

// Head reads a head. Its counts go in the spare capacity of room, of which the rest is returned.
func (d *Decoder) Head(room []Count) (h Head, rest []Count) {
	h = Head{Revision: d.Uint(), Fence: d.Uint(), FencedAt: Micros(d.Uint()), Swept: d.Uint()}
	n := d.Len()
	if n == 0 {
		return h, room
	}
	room = slices.Grow(room, n)
	h.Counts = room[:n:n]
	for i := range h.Counts {
		h.Counts[i] = Count{Name: d.Text(), N: int64(d.Uint())}
	}
	return h, room[n:n]
}

// AppendEdge appends an edge. Changed is kept as a distance from Version, which is mostly 0.
func AppendEdge(b []byte, e Edge) []byte {
	return AppendUints(AppendText(b, e.Kind), e.Version, e.Version-e.Changed, uint64(e.At))
}

// DecodeEdge reads what AppendEdge wrote.
func DecodeEdge(b []byte) (Edge, error) {
	d := NewDecoder(b)
	e := Edge{Kind: d.Text(), Version: d.Uint()}
	e.Changed, e.At = e.Version-d.Uint(), Micros(d.Uint())
	return e, d.End("an edge")
}
