package hotkey_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	aegis "github.com/go-kratos/aegis/hotkey"

	"github.com/kudos-kv/kudos/hotkey"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

// zipf draws keys log-uniformly out of a million, which is close to Zipf's law with exponent 1.
func zipf(n int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	keys := make([]string, n)
	for i := range keys {
		keys[i] = "p" + strconv.Itoa(int(math.Pow(1e6, random.Float64())))
	}
	return keys
}

func newAegis(t testing.TB, k int) *aegis.HotKeyWithCache {
	rival, err := aegis.NewHotkey(&aegis.Option{HotKeyCnt: k})
	if err != nil {
		t.Fatal(err)
	}
	return rival
}

// recall is the share of the true top k of requests that is named. Keys tied with the kth count too.
func recall(requests, named []string, k int) float64 {
	counts := map[string]int{}
	for _, key := range requests {
		counts[key]++
	}
	kth := slices.Sorted(maps.Values(counts))[len(counts)-k]
	named = slices.DeleteFunc(named, func(key string) bool { return counts[key] < kth })
	return float64(len(named)) / float64(k)
}

// aegisRecall fades once after each block, as aegis is meant to be used, or starts afresh for each.
func aegisRecall(t *testing.T, blocks [][]string, k int, afresh bool) (mean float64) {
	rival := newAegis(t, k)
	for _, block := range blocks {
		for _, key := range block {
			rival.Add(key, 1)
		}
		var named []string
		for _, item := range rival.List() {
			named = append(named, item.Key)
		}
		mean += recall(block, named, k) / float64(len(blocks))
		if rival.Fading(); afresh {
			rival = newAegis(t, k)
		}
	}
	return mean
}

// checkRecall plays each block in one window of a single detector, and reads Top as the window ends.
func checkRecall(t *testing.T, requests []string, blockSize, k int, want float64) {
	blocks := slices.Collect(slices.Chunk(requests[:len(requests)/blockSize*blockSize], blockSize))
	var ours float64
	withDetector(t, hotkey.Config{K: k}, func(_ *testing.T, d *hotkey.Detector) {
		for _, block := range blocks {
			for part := range slices.Chunk(block, blockSize/100) {
				time.Sleep(time.Millisecond)
				for _, key := range part {
					d.Observe(key)
				}
				time.Sleep(9*time.Millisecond - time.Nanosecond)
			}
			var named []string
			for _, key := range d.Top() {
				named = append(named, key.Name)
			}
			ours += recall(block, named, k) / float64(len(blocks))
		}
	})
	fading, afresh := aegisRecall(t, blocks, k, false), aegisRecall(t, blocks, k, true)
	t.Logf("recall of the top %d: %.3f; aegis %.3f with fading, %.3f afresh for each block", k, ours, fading, afresh)
	if ours < want || ours < fading-1e-9 {
		t.Errorf("want at least %.2f, and no less than aegis", want)
	}
}

func TestRecallOnAShopsRequests(t *testing.T) {
	trace, err := os.ReadFile(stacktest.Shared(t, "data/cache2k-web07.keys.txt"))
	if err != nil {
		t.Fatal(err)
	}
	checkRecall(t, strings.Fields(string(trace)), 10_000, 20, 0.90)
}

func TestRecallOnZipfTraffic(t *testing.T) {
	block := stacktest.Size(50_000, 1_000_000)
	checkRecall(t, zipf(2*block), block, 100, 0.98)
}

// BenchmarkObserve is meant to be run with -cpu 2.
func BenchmarkObserve(b *testing.B) {
	for _, traffic := range []struct {
		name string
		keys []string
	}{{"zipf", zipf(1 << 20)}, {"viral", slices.Repeat([]string{"p1"}, 1<<20)}} {
		run := func(b *testing.B, observe func(string) bool) {
			var threads atomic.Int64
			b.ReportAllocs()
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for i := threads.Add(1) * 300_007; pb.Next(); i++ {
					observe(traffic.keys[i%(1<<20)])
				}
			})
		}
		b.Run(traffic.name+"/hotkey", func(b *testing.B) {
			d := hotkey.New(hotkey.Config{K: 1000})
			defer d.Close()
			run(b, d.Observe)
		})
		b.Run(traffic.name+"/aegis", func(b *testing.B) {
			rival := newAegis(b, 1000)
			run(b, func(key string) bool { return rival.Add(key, 1) })
		})
	}
}
