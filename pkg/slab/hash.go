package slab

import (
	"hash/maphash"
	"math/bits"
)

var seed = maphash.MakeSeed()

// A Hash places a key in any Cache or Filter of this process.
type Hash uint64

// HashOf returns the hash of a key.
func HashOf(key []byte) Hash { return Hash(maphash.Bytes(seed, key)) }

// below picks one of n places by the high bits, which leaves the low ones for other choices.
func (h Hash) below(n int) uint64 {
	i, _ := bits.Mul64(uint64(h), uint64(n))
	return i
}

// use keeps the compiler from dropping the loads that made up a sum.
//
//go:noinline
func use(uint64) {}
