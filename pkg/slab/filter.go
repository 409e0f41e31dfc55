package slab

import (
	"runtime"
	"sync/atomic"
)

// A Filter is a Bloom filter that keeps each key in one word. It is safe for concurrent use.
// At a key to 2 bytes it is wrong about 1 absent key in 200, and at a key to a byte about 1 in 30.
type Filter struct {
	words []atomic.Uint64
}

// NewFilter returns an empty filter of about that size.
func NewFilter(bytes int) *Filter {
	f := new(Filter)
	f.words = carve[atomic.Uint64](f, bytes)
	return f
}

func (f *Filter) place(key []byte) (word *atomic.Uint64, mask uint64) {
	h := HashOf(key)
	return &f.words[h.below(len(f.words))], 1<<(h&63) | 1<<(h>>6&63) | 1<<(h>>12&63) | 1<<(h>>18&63)
}

// Add adds a key for good.
func (f *Filter) Add(key []byte) {
	word, mask := f.place(key)
	word.Or(mask)
	runtime.KeepAlive(f)
}

// MayHold is true of every key that was added, and of few others.
func (f *Filter) MayHold(key []byte) bool {
	word, mask := f.place(key)
	held := word.Load()&mask == mask
	runtime.KeepAlive(f)
	return held
}

// Warm fetches the words of many keys from main memory at once.
func (f *Filter) Warm(hashes []Hash) {
	var sum uint64
	for _, h := range hashes {
		sum += f.words[h.below(len(f.words))].Load()
	}
	use(sum)
	runtime.KeepAlive(f)
}
