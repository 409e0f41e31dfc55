//go:build !linux

package slab

func reserve(bytes int) []byte { return make([]byte, bytes) }

func release([]byte) {}
