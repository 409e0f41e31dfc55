package slab

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestACacheGivesTheLastValueOrNone(t *testing.T) {
	random, cache, model := rand.New(rand.NewPCG(1, 1)), NewCache(2<<10), map[string][]byte{}
	hits := 0
	for step := range 50_000 {
		key := fmt.Append(nil, random.IntN(80))
		cache.Warm([]Hash{HashOf(key)})
		slot := cache.Lock(key)
		value, found := slot.Get()
		if want, set := model[string(key)]; found && (!set || !bytes.Equal(value, want)) {
			t.Fatalf("step %d: %s is %q, want %q", step, key, value, want)
		} else if found {
			hits++
		}
		if size := []int{-1, 0, 3, 3, 3, random.IntN(60), random.IntN(MaxEntry + 50)}[random.IntN(7)]; size < 0 {
			slot.Delete()
			delete(model, string(key))
		} else {
			model[string(key)] = bytes.Repeat([]byte{byte(step)}, size)
			slot.Set(model[string(key)])
			if _, found := slot.Get(); found != (len(key)+size <= MaxEntry) {
				t.Fatalf("step %d: after setting %d bytes, found = %v", step, size, found)
			}
		}
		slot.Unlock()
	}
	if hits < 5000 {
		t.Errorf("only %d hits", hits)
	}
}

func TestAFullPageDropsItsOldestAndKeepsItsStamp(t *testing.T) {
	cache := NewCache(1)
	for n := range byte(pageEntries + 1) {
		slot := cache.Lock([]byte{n})
		slot.Set(nil)
		slot.Stamp().Latest++
		slot.Unlock()
	}
	for n := range byte(pageEntries + 1) {
		slot := cache.Lock([]byte{n})
		if _, found := slot.Get(); found != (n > 0) || slot.Stamp().Latest != pageEntries+1 {
			t.Errorf("key %d: found = %v, stamp = %d", n, found, slot.Stamp().Latest)
		}
		slot.Unlock()
	}
}

func TestAFilterHoldsWhatWasAddedAndLittleElse(t *testing.T) {
	const keys = 50_000
	filter, wrong := NewFilter(2*keys), 0
	for n := range keys {
		filter.Add(fmt.Append(nil, "in", n))
	}
	for n := range keys {
		if !filter.MayHold(fmt.Append(nil, "in", n)) {
			t.Fatalf("key %d is lost", n)
		}
		if filter.MayHold(fmt.Append(nil, "out", n)) {
			wrong++
		}
	}
	if wrong > keys/100 {
		t.Errorf("%d of %d absent keys pass", wrong, keys)
	}
}
