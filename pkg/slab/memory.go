// Package slab has a cache and a filter of fixed size, for lookups that are too frequent to afford
// more than one trip to main memory. They hold no pointers and live outside the collected heap.
package slab

import (
	"runtime"
	"unsafe"
)

// carve returns zeroed values, at least one, that are freed once their owner is unreachable.
// T must hold no pointers.
func carve[T, Owner any](owner *Owner, bytes int) []T {
	size := int(unsafe.Sizeof(*new(T)))
	n := max(bytes/size, 1)
	memory := reserve(n * size)
	runtime.AddCleanup(owner, release, memory)
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(memory))), n)
}
