package rpc

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed means that a reply does not fit the protocol or the request.
var ErrMalformed = errors.New("malformed reply")

// A Cell is one column of a row. Its slices share the memory of the whole reply.
type Cell struct {
	Row, Name, Value []byte
}

// decodeCells reads HBase's KeyValueCodec, in which a cell is
//
//	size:4 keySize:4 valueSize:4 | rowSize:2 row familySize:1 family name timestamp:8 type:1 | value
func decodeCells(block []byte) ([]Cell, error) {
	const timestampAndType = 9
	var cells []Cell
	for r := (reader{rest: block}); len(r.rest) > 0; {
		cell := reader{rest: r.take(r.number(4))}
		keySize, valueSize := cell.number(4), cell.number(4)
		key := reader{rest: cell.take(keySize)}
		row := key.take(key.number(2))
		key.take(key.number(1))
		cells = append(cells, Cell{Row: row, Name: key.take(len(key.rest) - timestampAndType), Value: cell.take(valueSize)})
		if r.short || cell.short || key.short {
			return nil, ErrMalformed
		}
	}
	return cells, nil
}

type reader struct {
	rest  []byte
	short bool
}

func (r *reader) take(n int) []byte {
	if n < 0 || n > len(r.rest) {
		r.short = true
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) number(size int) int {
	var padded [4]byte
	copy(padded[4-size:], r.take(size))
	return int(binary.BigEndian.Uint32(padded[:]))
}

// Cut splits off the n cells that a reply counts as one result's.
func Cut(cells []Cell, n int) (result, rest []Cell, err error) {
	if n < 0 || n > len(cells) {
		return nil, nil, ErrMalformed
	}
	return cells[:n], cells[n:], nil
}
