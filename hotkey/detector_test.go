package hotkey_test

import (
	"math"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kudos-kv/kudos/hotkey"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

// withDetector runs a test on a clock that moves only when the test sleeps.
func withDetector(t *testing.T, config hotkey.Config, test func(*testing.T, *hotkey.Detector)) {
	synctest.Test(t, func(t *testing.T) {
		d := hotkey.New(config)
		defer d.Close()
		test(t, d)
	})
}

func observe(d *hotkey.Detector, name string, times int) (hot bool) {
	for range times {
		hot = d.Observe(name)
	}
	return hot
}

func TestKeyTurnsHotAtTheThresholdAndCoolsByItself(t *testing.T) {
	withDetector(t, hotkey.Config{Threshold: 50}, func(t *testing.T, d *hotkey.Detector) {
		if observe(d, "k", 49) || !d.Observe("k") {
			t.Fatal("the key did not turn hot at its 50th observation")
		}
		observe(d, "k", 5000)
		time.Sleep(2*time.Second + time.Millisecond)
		if top := d.Top(); len(top) != 0 || d.Observe("k") {
			t.Fatalf("two windows later the key is still known: %v", top)
		}
	})
}

func TestSteadyKeyStaysHotAtItsTrueRate(t *testing.T) {
	withDetector(t, hotkey.Config{Threshold: 150}, func(t *testing.T, d *hotkey.Detector) {
		for i := range 1000 {
			time.Sleep(5 * time.Millisecond)
			synctest.Wait()
			if hot := d.Observe("k"); i > 200 && !hot {
				t.Fatalf("cold at observation %d", i)
			}
			if i > 200 && i%37 == 0 && math.Abs(d.Top()[0].Rate-200) > 3 {
				t.Fatalf("at observation %d: %v, want 200 a second", i, d.Top())
			}
		}
	})
}

func TestScanOfColdKeysEvictsNoHotKeyAndMakesNoneHot(t *testing.T) {
	withDetector(t, hotkey.Config{K: 500}, func(t *testing.T, d *hotkey.Detector) {
		for i := range 500 {
			observe(d, "hot"+strconv.Itoa(i), 110)
		}
		mistaken := 0
		scan := stacktest.Size(100_000, 1_000_000)
		for i := range scan {
			if d.ObserveIn("cold", strconv.Itoa(i)) {
				mistaken++
			}
			if i%(scan/200) == 0 {
				d.Observe("rising")
			}
		}
		if mistaken > 10 { // one cold key in two million shares a hot key's tag
			t.Errorf("%d cold keys were called hot", mistaken)
		}
		top := d.Top()
		if len(top) != 500 || top[0].Name != "rising" {
			t.Fatalf("%d keys led by %v, want 500 led by the one that rose during the scan", len(top), top[0])
		}
		for _, key := range top {
			if key.Group == "cold" || !key.Hot {
				t.Fatalf("after the scan the top holds %v", key)
			}
		}
	})
}

func TestObservingAllocatesNothing(t *testing.T) {
	d := hotkey.New(hotkey.Config{})
	defer d.Close()
	keys := zipf(20_000)
	if n := testing.AllocsPerRun(2, func() {
		for _, key := range keys {
			d.ObserveIn("posts", key)
		}
	}); n != 0 {
		t.Fatalf("%v allocations", n)
	}
}

func TestConcurrentObservationsAreAllCounted(t *testing.T) {
	withDetector(t, hotkey.Config{}, func(t *testing.T, d *hotkey.Detector) {
		var observers sync.WaitGroup
		for range 8 {
			observers.Go(func() {
				observe(d, "busy", 1000)
				d.Top()
				observe(d, "viral", 50_000)
			})
		}
		observers.Wait()
		if top := d.Top(); len(top) != 2 || math.Abs(top[0].Rate/400_000-1) > 0.05 || top[1].Rate != 8000 {
			t.Fatalf("got %v, want about 400,000 (sampled) and exactly 8,000", top)
		}
	})
}

func TestPartsOfAKeyStayApart(t *testing.T) {
	withDetector(t, hotkey.Config{MaxKeyBytes: 8, Threshold: 3}, func(t *testing.T, d *hotkey.Detector) {
		long := strings.Repeat("x", 100)
		for _, key := range [][2]string{{"ab", "c"}, {"a", "bc"}, {"c", "ab"}, {"g", long + "1"}, {"g", long + "2"}} {
			if d.ObserveIn(key[0], key[1]); d.ObserveIn(key[0], key[1]) {
				t.Errorf("%q was counted with another key", key)
			}
		}
		d.Forget("c", "ab")
		var got []string
		for _, key := range d.Top() {
			got = append(got, key.Group+"/"+key.Name)
		}
		if want := "a/bc ab/c g/xxxxxxx g/xxxxxxx"; strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	})
}
