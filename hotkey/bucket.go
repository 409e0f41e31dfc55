package hotkey

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
)

const (
	ways      = 8 // counters in a bucket, which fill one cache line
	countBits = 22
	maxCount  = 1<<countBits - 1
	maxTag    = 1<<(64-2*countBits) - 1

	wearBase = 1.08 // a count of n is worn down with odds of wearBase^-n, as in the paper

	// Past sampleFrom, one observation in sampleStep is counted, that many times. Processors then
	// mostly read a viral key's cache line instead of fighting over it, for an error of about 2%.
	sampleFrom = 8192
	sampleStep = 16
)

// wearOdds[n] is the chance, out of 2^32, that a count of n is worn down. Higher counts are safe.
var wearOdds = func() (odds [256]uint32) {
	for n := range odds {
		odds[n] = uint32(math.MaxUint32 * math.Pow(wearBase, -float64(n)))
	}
	return odds
}()

// A counter packs a key's tag (bits of its hash, never 0) with its counts in the previous and the
// current window, so that one compare-and-swap changes all three. The zero counter is free.
type counter uint64

func pack(tag, previous, current uint32) counter {
	return counter(tag)<<(2*countBits) | counter(previous)<<countBits | counter(current)
}

func (c counter) tag() uint32      { return uint32(c >> (2 * countBits) & maxTag) }
func (c counter) previous() uint32 { return uint32(c >> countBits & maxCount) }
func (c counter) current() uint32  { return uint32(c & maxCount) }

// estimate is the count over the last window's length, if the previous window's traffic was even.
func (c counter) estimate(weight uint32) uint32 { return c.current() + c.previous()*weight/fadeSteps }

func (c counter) raised() counter {
	switch n := c.current(); {
	case n < sampleFrom:
		return c + 1
	case n > maxCount-sampleStep || rand.Uint32()%sampleStep != 0:
		return c
	}
	return c + sampleStep
}

func (c counter) worn() counter {
	if c.current() > 0 {
		return c - 1
	}
	return c - 1<<countBits
}

// A bucket holds the counters of the keys that hash to it.
type bucket [ways]atomic.Uint64

func (b *bucket) load(way int) counter { return counter(b[way].Load()) }

func (b *bucket) swap(way int, old, next counter) bool {
	return old == next || b[way].CompareAndSwap(uint64(old), uint64(next))
}

// add counts one observation and returns the key's counter, which is zero if it did not get one.
func (b *bucket) add(tag, weight uint32) (way int, c counter) {
	for {
		way, old := b.find(tag, weight)
		next := old
		switch n := old.estimate(weight); {
		case old.tag() == tag:
			next = old.raised()
		case n <= 1:
			next = pack(tag, 0, 1)
		case int(n) < len(wearOdds) && rand.Uint32() < wearOdds[n]:
			next = old.worn()
		}
		if !b.swap(way, old, next) {
			continue
		}
		if next.tag() != tag {
			return 0, 0
		}
		return way, next
	}
}

// find returns the counter with the tag, or else the weakest.
func (b *bucket) find(tag, weight uint32) (int, counter) {
	for way := range b {
		if c := b.load(way); c.tag() == tag {
			return way, c
		}
	}
	least := uint32(math.MaxUint32) // an estimate with its way in the low bits, so that min needs no branch
	for way := range uint32(ways) {
		least = min(least, b.load(int(way)).estimate(weight)*ways+way)
	}
	way := int(least % ways)
	return way, b.load(way)
}

// counters yields those in use. If a race gave one key two, it yields the first, as find does.
func (b *bucket) counters() iter.Seq2[int, counter] {
	return func(yield func(int, counter) bool) {
		var tags [ways]uint32
		for way := range b {
			c := b.load(way)
			tags[way] = c.tag()
			if c != 0 && !slices.Contains(tags[:way], c.tag()) && !yield(way, c) {
				return
			}
		}
	}
}

// turn begins a new window, and frees the counters of keys that the last one did not see.
func (b *bucket) turn() {
	b.change(func(c counter) counter {
		if c.current() == 0 {
			return 0
		}
		return pack(c.tag(), c.current(), 0)
	})
}

func (b *bucket) remove(tag uint32) {
	b.change(func(c counter) counter {
		if c.tag() == tag {
			return 0
		}
		return c
	})
}

func (b *bucket) change(to func(counter) counter) {
	for way := range b {
		c := b.load(way)
		for !b.swap(way, c, to(c)) {
			c = b.load(way)
		}
	}
}
