// Package hotkey finds the keys that take most of a stream of requests, as they come.
//
// A Detector counts in fixed memory over a window that slides with time, so keys cool down by
// themselves. An observation touches one cache line, allocates nothing, takes no shared lock, and
// says at once whether its key is hot.
//
// It follows HeavyKeeper (Gong and others, 2018) in how keys compete for counters: a key that has
// none wears down the weakest in its bucket, with odds that fall exponentially as that count grows.
// So a flood of cold keys displaces only other cold keys, and counts err on the low side.
package hotkey

import (
	"cmp"
	"hash/maphash"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	minBuckets = 1024 // a small K still has to tell its keys from thousands of others
	fadeSteps  = 8    // in which the previous window loses its weight
)

// Config describes a detector. A value of zero or less stands for the default.
type Config struct {
	K         int           // the most keys that Top returns; default 100
	Window    time.Duration // how far back observations count; default 1 s, at least 1 ms
	Threshold int           // observations within a window that make a key hot; default 100
	// MaxKeyBytes is the room for a key's group and name together; default 128. A longer key is
	// counted like any other, but Top cuts it short.
	MaxKeyBytes int
}

// A Detector is safe for concurrent use. It has 8 to 16 counters for each of K keys, and at least
// 8,192. Each takes MaxKeyBytes plus about 50 bytes, and counts up to 4 million in a window.
type Detector struct {
	config              Config
	groupSeed, nameSeed maphash.Seed
	buckets             []bucket
	labels              []label       // one for each counter
	weight              atomic.Uint32 // of the previous window, in fadeSteps

	mu      sync.Mutex // keeps Top out of a half-turned window; observations never take it
	began   time.Time  // the current window
	stop    func()
	running sync.WaitGroup
}

// A Key is one entry of Top.
type Key struct {
	Group, Name string
	Rate        float64 // observations per second over the last window
	Hot         bool
}

// New starts a detector. Close stops the goroutine that moves its window.
func New(config Config) *Detector {
	config.K = cmp.Or(max(config.K, 0), 100)
	config.Window = max(cmp.Or(max(config.Window, 0), time.Second), time.Millisecond)
	config.Threshold = min(cmp.Or(max(config.Threshold, 0), 100), maxCount)
	config.MaxKeyBytes = cmp.Or(max(config.MaxKeyBytes, 0), 128)
	buckets := 1 << bits.Len(uint(max(config.K, minBuckets)-1))
	stopped := make(chan struct{})
	d := &Detector{
		config: config, groupSeed: maphash.MakeSeed(), nameSeed: maphash.MakeSeed(),
		buckets: make([]bucket, buckets), labels: newLabels(buckets*ways, config.MaxKeyBytes),
		began: time.Now(), stop: sync.OnceFunc(func() { close(stopped) }),
	}
	d.running.Go(func() { d.slide(stopped) })
	return d
}

// Close stops the window. The other methods stay safe to call, but keys no longer cool down.
func (d *Detector) Close() {
	d.stop()
	d.running.Wait()
}

// Observe counts one use of a key, and reports whether the key is hot.
func (d *Detector) Observe(name string) bool { return d.ObserveIn("", name) }

// ObserveIn is Observe for a key of two parts, such as a table and an id. It keeps neither string.
func (d *Detector) ObserveIn(group, name string) bool {
	index, tag := d.locate(group, name)
	weight := d.weight.Load()
	way, c := d.buckets[index].add(tag, weight)
	if c.current() == labelAt {
		d.labels[index*ways+way].write(&d.buckets[index][way], tag, group, name)
	}
	return int(c.estimate(weight)) >= d.config.Threshold
}

// Forget makes a key cold. Its group is empty if it was counted by Observe.
func (d *Detector) Forget(group, name string) {
	index, tag := d.locate(group, name)
	d.buckets[index].remove(tag)
}

func (d *Detector) locate(group, name string) (index int, tag uint32) {
	hash := maphash.String(d.groupSeed, group) ^ maphash.String(d.nameSeed, name)
	return int(hash>>33) & (len(d.buckets) - 1), max(uint32(hash&maxTag), 1)
}

// Top returns up to K keys, the most observed first, hot or not. A key is not listed until it has
// been observed twice in a window.
func (d *Detector) Top() []Key {
	d.mu.Lock()
	defer d.mu.Unlock()
	window, weight := d.config.Window.Seconds(), d.weight.Load()
	share := max(1-time.Since(d.began).Seconds()/window, 0) // of the previous window that still counts
	var keys []Key
	for index := range d.buckets {
		for way, c := range d.buckets[index].counters() {
			count := float64(c.current()) + float64(c.previous())*share
			if count < 1 {
				continue
			}
			if group, name, ok := d.labels[index*ways+way].read(c.tag()); ok {
				keys = append(keys, Key{Group: group, Name: name, Rate: count / window, Hot: int(c.estimate(weight)) >= d.config.Threshold})
			}
		}
	}
	slices.SortFunc(keys, func(a, b Key) int {
		return cmp.Or(cmp.Compare(b.Rate, a.Rate), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name))
	})
	return keys[:min(len(keys), d.config.K)]
}

// slide spares observations a look at the clock.
func (d *Detector) slide(stopped <-chan struct{}) {
	ticker := time.NewTicker(d.config.Window / fadeSteps)
	defer ticker.Stop()
	for {
		select {
		case <-stopped:
			return
		case <-ticker.C:
			d.fade()
		}
	}
}

// fade goes by the clock rather than by ticks, which a busy or paused process misses.
func (d *Detector) fade() {
	d.mu.Lock()
	defer d.mu.Unlock()
	elapsed := time.Since(d.began)
	if whole := elapsed.Truncate(d.config.Window); whole > 0 {
		for range min(whole/d.config.Window, 2) {
			for i := range d.buckets {
				d.buckets[i].turn()
			}
		}
		d.began = d.began.Add(whole)
		elapsed -= whole
	}
	d.weight.Store(uint32(fadeSteps - 1 - elapsed*fadeSteps/d.config.Window))
}
