package slab

import (
	"bytes"
	"encoding/binary"
	"runtime"
	"sync"
)

const (
	pageEntries = 21 // their index fills one line of the processor's cache
	// pageRoom makes a page 11 lines. With an even number, indexes would crowd into few of its sets.
	pageRoom   = 10*64 - stampBytes
	stampBytes = 16
	keyLength  = 2 // bytes that lead an entry
	usualEntry = 32
	locks      = 1 << 10
	// MaxEntry is the most that a key and its value may measure together.
	MaxEntry = pageRoom - keyLength
)

// A Cache maps keys to small values. Each key has one page, which drops its oldest entries to make
// room. A page also has a Stamp that outlives them: there a user notes what it
// needs to turn away a late value for a key that is gone.
//
// General caches cost a map lookup and then a trip to the value, and append on every overwrite.
type Cache struct {
	pages []page
	locks [locks]sync.Mutex
}

// A page holds entries back to back, oldest first: the key's length, the key, the value.
type page struct {
	count uint8
	tags  [pageEntries]byte   // a byte of each key's hash
	ends  [pageEntries]uint16 // of each entry in room
	stamp Stamp
	room  [pageRoom]byte
}

// A Stamp is two numbers for the cache's user to keep with a page.
type Stamp struct{ Latest, Before uint64 }

func (p *page) start(i int) uint16 {
	if i == 0 {
		return 0
	}
	return p.ends[i-1]
}

// NewCache returns an empty cache of about that size.
func NewCache(bytes int) *Cache {
	c := new(Cache)
	c.pages = carve[page](c, bytes)
	return c
}

// A Slot is a key's place in the cache, locked. It is of no use after Unlock.
type Slot struct {
	page *page
	lock *sync.Mutex // inside the Cache, which it keeps alive
	key  []byte
	tag  byte
}

// Lock returns the key's slot. Hold one at a time.
func (c *Cache) Lock(key []byte) Slot {
	h := HashOf(key)
	i := h.below(len(c.pages))
	s := Slot{page: &c.pages[i], lock: &c.locks[i%locks], key: key, tag: byte(h)}
	s.lock.Lock()
	return s
}

// Unlock lets others at the slot.
func (s *Slot) Unlock() { s.lock.Unlock() }

// Stamp returns the stamp of the slot's page.
func (s *Slot) Stamp() *Stamp { return &s.page.stamp }

// Get returns the value, which is valid until the next Set, Delete or Unlock.
func (s *Slot) Get() (value []byte, found bool) {
	i, value := s.find()
	return value, i >= 0
}

func (s *Slot) find() (index int, value []byte) {
	p := s.page
	for i, tag := range p.tags[:p.count] {
		if tag != s.tag {
			continue
		}
		entry := p.room[p.start(i):p.ends[i]]
		if end := keyLength + int(binary.LittleEndian.Uint16(entry)); bytes.Equal(entry[keyLength:end], s.key) {
			return i, entry[end:]
		}
	}
	return -1, nil
}

// Set stores a copy of the value. Past MaxEntry it only deletes the old one.
func (s *Slot) Set(value []byte) {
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
	for n := int(p.count); n-oldest == pageEntries || int(p.start(n)-p.start(oldest))+size > pageRoom; {
		oldest++
	}
	if oldest > 0 {
		p.cut(0, oldest)
	}
	start := p.start(int(p.count))
	_ = append(append(binary.LittleEndian.AppendUint16(p.room[:start], uint16(len(s.key))), s.key...), value...)
	p.tags[p.count], p.ends[p.count] = s.tag, start+uint16(size)
	p.count++
}

// Delete removes the key.
func (s *Slot) Delete() {
	if i, _ := s.find(); i >= 0 {
		s.page.cut(i, i+1)
	}
}

// cut removes the entries from i up to j.
func (p *page) cut(i, j int) {
	from, to := p.start(i), p.start(j)
	copy(p.room[from:], p.room[to:p.ends[p.count-1]])
	copy(p.tags[i:], p.tags[j:p.count])
	for n, end := range p.ends[j:p.count] {
		p.ends[i+n] = end - (to - from)
	}
	p.count -= uint8(j - i)
}

// Warm fetches the pages of many keys from main memory at once, where Lock would wait for each in
// turn. It takes no lock, since what it reads decides only what else it reads.
//
//go:norace
func (c *Cache) Warm(hashes []Hash) {
	var sum byte
	for _, h := range hashes {
		p := &c.pages[h.below(len(c.pages))]
		sum += p.count + p.room[0]
	}
	for _, h := range hashes {
		p := &c.pages[h.below(len(c.pages))]
		i := bytes.IndexByte(p.tags[:p.count], byte(h))
		if i < 0 {
			i = min(int(p.count), pageEntries-1) // where Set would put it
		}
		start := min(p.start(i), pageRoom-usualEntry)
		sum += p.room[start] + p.room[start+usualEntry-1]
	}
	use(uint64(sum))
	runtime.KeepAlive(c)
}
