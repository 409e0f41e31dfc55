package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	garbageBytes      = 48 << 20
	minGarbagePercent = 25
	pacingInterval    = 100 * time.Millisecond
)

// paceCollector lets about the same amount of garbage gather whatever the size of the live heap,
// until ctx ends. Go's fixed ratio would collect a small heap many times a second, and would double
// a large one, such as Pebble's cache in a build without cgo. GOGC overrules it.
func paceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	const leastLive = 8 << 20 // Go also scales its smallest heap, 4 MB, by the percentage
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for last := uint64(0); ; {
		metrics.Read(live)
		percent := max(100*garbageBytes/max(live[0].Value.Uint64(), leastLive), minGarbagePercent)
		if percent > last+last/8 || percent < last-last/8 { // each change stops the world
			debug.SetGCPercent(int(percent))
			last = percent
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pacingInterval):
		}
	}
}
