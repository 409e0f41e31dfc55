package hot

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/kudos-kv/kudos/pkg/cache"
)

func (n node) top(size int) cache.Top {
	top, err := n.Top(n.Context(), likers, size)
	if err != nil {
		n.Error(err)
	}
	return top
}

// heatList leaves the viral item hot, with a copy of its first page that was fetched just now.
func (n node) heatList() {
	n.heat(viral)
	n.top(1)
	synctest.Wait()
	n.top(1)
	n.below.counted()
}

func TestOneCopyOfAListServesEveryPageSize(t *testing.T) {
	alone(t, func(n node) {
		n.below.set(func(s *state) { s.revision = 30 })
		n.heatList()
		n.top(5).Entries[0].Peer = "changed by a caller"
		for _, size := range []int{1, 29, 30, cache.MaxTop} {
			if top := n.top(size); len(top.Entries) != min(size, 30) || top.Whole != (size >= 30) || top.Entries[0].Peer != "30" {
				n.Errorf("a page of %d is %+v", size, top)
			}
		}
		if calls, _ := n.below.counted(); calls != 0 {
			n.Errorf("%d calls to the source", calls)
		}
		time.Sleep(maxAge)
		n.below.set(func(s *state) { s.down = true })
		if top, err := n.Top(n.Context(), likers, 5); err == nil {
			n.Errorf("an expired list was served: %+v", top)
		}
	})
}

func TestShortPageReadWhileColdDoesNotCutALongerOne(t *testing.T) {
	alone(t, func(n node) {
		n.below.set(func(s *state) { s.revision = 30 })
		n.heatList()
		n.detector.Forget(viral.Space, viral.ID)
		n.below.like()
		n.top(2)
		n.heat(viral)
		if top := n.top(10); len(top.Entries) != 10 || top.Revision != 31 {
			n.Errorf("got %+v", top)
		}
	})
}

func TestDirectTierObservesButNeverCopies(t *testing.T) {
	alone(t, func(n node) {
		n.config.Direct = true
		n.heatList()
		n.below.like()
		if v := n.read(viral); v.Heads[0].Revision != 2 || v.HotSince != 0 || n.top(5).Revision != 2 {
			n.Errorf("got %+v and %+v", v, n.top(5))
		}
		if keys := merge(n.detector.Top(), nil); len(keys) != 1 || keys[0].Item != viral.ID {
			n.Errorf("the hot keys are %v", keys)
		}
	})
}
