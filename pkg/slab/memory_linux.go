package slab

import "golang.org/x/sys/unix"

func reserve(bytes int) []byte {
	memory, err := unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		panic("out of memory: " + err.Error()) // as make would
	}
	// Only hints. One spares each lookup a page walk, and the other spares the first requests the faults.
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	_ = unix.Madvise(memory, unix.MADV_POPULATE_WRITE)
	return memory
}

func release(memory []byte) { _ = unix.Munmap(memory) }
