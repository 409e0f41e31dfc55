package pebble

import "encoding/binary"

const (
	recordPrefix = 'r' // then the row key
	columnPrefix = 'c' // then the row key's length, the row key, and the column's name
	// maxPacked is the size up to which a row is one key. Larger records would crowd each other out
	// of memory, and each swap reads and rewrites all of one.
	maxPacked = 128
	// firstName, the lowest name there is, stays in the record of a wide row, since a column that
	// goes with every read and swap is best kept beside the revision.
	firstName = "\x01"
)

// A record is a row's own key: its revision and whether it is wide, then columns in order.
type record struct {
	revision uint64
	wide     bool
	columns  packed
}

// packed is a series of names and values, each after its length.
type packed []byte

// decodeRecord trusts its input, which Pebble has checksummed.
func decodeRecord(b []byte) record {
	header, n := binary.Uvarint(b)
	return record{revision: header >> 1, wide: header&1 != 0, columns: b[n:]}
}

func (r record) encode(b []byte) []byte {
	header := r.revision << 1
	if r.wide {
		header |= 1
	}
	return append(binary.AppendUvarint(b, header), r.columns...)
}

func (p packed) next() (name, value []byte, rest packed) {
	name, p = p.field()
	value, p = p.field()
	return name, value, p
}

func (p packed) field() ([]byte, packed) {
	size, n := binary.Uvarint(p)
	end := n + int(size)
	return p[n:end:end], p[end:]
}

func (p packed) find(name string) []byte {
	for len(p) > 0 {
		var have, value []byte
		if have, value, p = p.next(); string(have) >= name {
			if string(have) == name {
				return value
			}
			break
		}
	}
	return nil
}

func pack(p packed, name string, value []byte) packed {
	p = append(binary.AppendUvarint(p, uint64(len(name))), name...)
	return append(binary.AppendUvarint(p, uint64(len(value))), value...)
}

func recordKey(b []byte, key string) []byte { return append(append(b[:0], recordPrefix), key...) }

func columnKey[Name string | []byte](b []byte, key string, name Name) []byte {
	b = binary.AppendUvarint(append(b[:0], columnPrefix), uint64(len(key)))
	return append(append(b, key...), name...)
}
