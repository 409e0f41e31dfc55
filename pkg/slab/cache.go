package slab

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"sync"
)

const (
	pageEntries = 28
	pageRoom    = 920 // with the rest of a page and a stamp of two words, 1 KiB
	keyLength   = 2   // bytes that lead an entry
	locks       = 1 << 10
	// MaxEntry is the most that a key and its value may measure together.
	MaxEntry = pageRoom - keyLength
)

// A Cache maps keys to small values. Each key has one page, which drops its oldest entries to make
// room. A page also has a Stamp, free of pointers, that outlives them: there a user notes what it
// needs to turn away a late value for a key that is gone.
//
// General caches cost a map lookup and then a trip to the value, and append on every overwrite.
type Cache[Stamp any] struct {
	seed  maphash.Seed
	pages []page[Stamp]
	locks [locks]sync.Mutex
}

// A page holds entries back to back, oldest first: the key's length, the key, the value.
type page[Stamp any] struct {
	stamp Stamp
	count uint16
	tags  [pageEntries]byte       // a byte of each key's hash
	edges [pageEntries + 1]uint16 // entry i runs from edges[i] to edges[i+1]
	room  [pageRoom]byte
}

// NewCache returns an empty cache of about that size.
func NewCache[Stamp any](bytes int) *Cache[Stamp] {
	c := &Cache[Stamp]{seed: maphash.MakeSeed()}
	c.pages = carve[page[Stamp]](c, bytes)
	return c
}

// A Slot is a key's place in the cache, locked. It is of no use after Unlock.
type Slot[Stamp any] struct {
	page *page[Stamp]
	lock *sync.Mutex // inside the Cache, which it keeps alive
	key  []byte
	tag  byte
}

// Lock returns the key's slot. Hold one at a time.
func (c *Cache[Stamp]) Lock(key []byte) Slot[Stamp] {
	h := maphash.Bytes(c.seed, key)
	i, _ := bits.Mul64(h, uint64(len(c.pages)))
	s := Slot[Stamp]{page: &c.pages[i], lock: &c.locks[i%locks], key: key, tag: byte(h)}
	s.lock.Lock()
	return s
}

// Unlock lets others at the slot.
func (s *Slot[Stamp]) Unlock() { s.lock.Unlock() }

// Stamp returns the stamp of the slot's page.
func (s *Slot[Stamp]) Stamp() *Stamp { return &s.page.stamp }

// Get returns the value, which is valid until the next Set, Delete or Unlock.
func (s *Slot[Stamp]) Get() (value []byte, found bool) {
	i, value := s.find()
	return value, i >= 0
}

func (s *Slot[Stamp]) find() (index int, value []byte) {
	p := s.page
	for i, tag := range p.tags[:p.count] {
		if tag != s.tag {
			continue
		}
		entry := p.room[p.edges[i]:p.edges[i+1]]
		if end := keyLength + int(binary.LittleEndian.Uint16(entry)); bytes.Equal(entry[keyLength:end], s.key) {
			return i, entry[end:]
		}
	}
	return -1, nil
}

// Set stores a copy of the value. Past MaxEntry it only deletes the old one.
func (s *Slot[Stamp]) Set(value []byte) {
	p, size := s.page, keyLength+len(s.key)+len(value)
	if i, old := s.find(); i >= 0 && len(old) == len(value) {
		copy(old, value)
		return
	} else if i >= 0 {
		p.cut(i, i+1)
	}
	if size > pageRoom {
		return
	}
	oldest := 0
	for int(p.count)-oldest == pageEntries || int(p.edges[p.count]-p.edges[oldest])+size > pageRoom {
		oldest++
	}
	if oldest > 0 {
		p.cut(0, oldest)
	}
	start := p.edges[p.count]
	_ = append(append(binary.LittleEndian.AppendUint16(p.room[:start], uint16(len(s.key))), s.key...), value...)
	p.tags[p.count] = s.tag
	p.count++
	p.edges[p.count] = start + uint16(size)
}

// Delete removes the key.
func (s *Slot[Stamp]) Delete() {
	if i, _ := s.find(); i >= 0 {
		s.page.cut(i, i+1)
	}
}

// cut removes the entries from i up to j.
func (p *page[Stamp]) cut(i, j int) {
	gap := p.edges[j] - p.edges[i]
	copy(p.room[p.edges[i]:], p.room[p.edges[j]:p.edges[p.count]])
	copy(p.tags[i:], p.tags[j:p.count])
	for n, edge := range p.edges[j : p.count+1] {
		p.edges[i+n] = edge - gap
	}
	p.count -= uint16(j - i)
}
