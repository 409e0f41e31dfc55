package slab

import "syscall"

func reserve(bytes int) []byte {
	memory, err := syscall.Mmap(-1, 0, bytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANONYMOUS)
	if err != nil {
		panic("out of memory: " + err.Error()) // as make would
	}
	_ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) // only a hint; it spares each lookup a page walk
	return memory
}

func release(memory []byte) { _ = syscall.Munmap(memory) }
