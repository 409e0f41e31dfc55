package pebble

import (
	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// The store's memory, which does not grow with its data.
const (
	memtableBytes = 32 << 20
	blockBytes    = 128 << 20 // blocks and memtables together
	recordBytes   = 112 << 20 // some two million records
	filterBytes   = 32 << 20  // of use up to some forty million keys
)

func options(fs vfs.FS) *pebble.Options {
	o := &pebble.Options{
		FS: fs, Logger: logger{}, FormatMajorVersion: pebble.FormatTableFormatV6,
		CacheSize: blockBytes, MemTableSize: memtableBytes, MemTableStopWritesThreshold: 3,
		// Every flush overlaps all of the level below, so eight of them go down together.
		L0CompactionThreshold: 16, L0StopWritesThreshold: 48, LBaseMaxBytes: 256 << 20,
	}
	o.Experimental.ReadSamplingMultiplier = -1 // few reads reach Pebble; compactions for them are waste
	o.TargetFileSizes[0] = 8 << 20
	o.Levels[0] = pebble.LevelOptions{
		BlockSize: 4 << 10, IndexBlockSize: 32 << 10, FilterPolicy: bloom.FilterPolicy(10),
		Compression: func() *sstable.CompressionProfile { return sstable.MinLZCompression },
	}
	// Pebble reads a file's filter whole, so one that is not cached costs far more than it saves.
	// Only the two top levels are sure to stay small.
	o.Levels[2].FilterPolicy = pebble.NoFilterPolicy
	return o
}
