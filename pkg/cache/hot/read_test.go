package hot

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

func TestKeyThatJumpsToAThousandReadsASecondIsLocalWithin100ms(t *testing.T) {
	for _, start := range []time.Duration{0, window - 30*time.Millisecond} {
		alone(t, func(n node) {
			time.Sleep(start)
			for range 100 {
				if n.read(viral).HotSince != 0 {
					return
				}
				time.Sleep(time.Millisecond)
			}
			n.Errorf("starting at %v, the key was not served locally", start)
		})
	}
}

func TestHotItemIsReadUnder50TimesASecondWhoeverViewsIt(t *testing.T) {
	for _, latency := range []time.Duration{time.Millisecond, 40 * time.Millisecond, 200 * time.Millisecond} {
		alone(t, func(n node) {
			n.heat(viral)
			n.below.takes(latency)
			var readers sync.WaitGroup
			for i := range 1000 {
				time.Sleep(time.Millisecond)
				readers.Go(func() {
					viewer := strconv.Itoa(i)
					v := n.Read(n.Context(), cache.Lookup{Rows: []like.Row{viral}, Viewer: viewer, Edges: []like.Row{viral}})
					if !v.Heads[0].Known || v.Edges[0].Kind != "by "+viewer || v.Pending[0].User != viewer || v.Doubt != 7 || !v.Piecemeal {
						n.Errorf("viewer %s got %+v", viewer, v)
					}
				})
			}
			readers.Wait()
			if calls, reads := n.below.counted(); calls != 1000 || reads[viral] >= 50 {
				n.Errorf("at a latency of %v: %d calls, %d reads of the item", latency, calls, reads[viral])
			}
		})
	}
}

func TestOnlyColdRowsAndUsersGoToTheSourceAndInOneCall(t *testing.T) {
	alone(t, func(n node) {
		user := like.Row{ID: "ann"}
		n.heat(viral)
		n.heat(user)
		n.below.like()
		v := n.read(cold, viral, user, viral)
		calls, reads := n.below.counted()
		got := fmt.Sprint(v.Heads[0].Revision, v.Heads[1].Revision, v.Heads[2].Revision, v.Heads[3].Revision, v.HotSince)
		if got != "2 1 2 1 1" || calls != 1 || reads[viral] != 0 {
			n.Errorf("revisions and HotSince %s, in %d calls that read %v", got, calls, reads)
		}
		time.Sleep(maxAge)
		n.read(viral, viral)
		n.read(viral)
		if calls, reads := n.below.counted(); calls != 1 || reads[viral] != 1 {
			n.Errorf("a repeated row and a further read took %d calls that read %v", calls, reads)
		}
	})
}

func TestReadersDoNotWaitForARefresh(t *testing.T) {
	alone(t, func(n node) {
		n.heat(viral)
		time.Sleep(refreshAge)
		n.below.like()
		n.slowRead(10 * time.Millisecond)
		n.wantRevision(1)
		time.Sleep(11 * time.Millisecond)
		n.wantRevision(2)
	})
}

func TestHotSinceIsTheOldestVersionSettledBeforeAFetch(t *testing.T) {
	alone(t, func(n node) {
		n.heat(viral)
		time.Sleep(refreshAge)
		n.slowRead(5 * time.Millisecond)
		n.below.like() // settles while the refresh is on its way back
		n.heat(cold)
		time.Sleep(6 * time.Millisecond)
		if both, one := n.read(cold, viral).HotSince, n.read(cold).HotSince; both != 1 || one != 2 {
			n.Errorf("HotSince is %d and %d, want 1 and 2", both, one)
		}
	})
}

func TestSlowRefillNeverBringsBackAnOlderCount(t *testing.T) {
	alone(t, func(n node) {
		n.heat(viral)
		time.Sleep(refreshAge)
		n.slowRead(60 * time.Millisecond) // takes revision 1
		n.below.like()
		time.Sleep(maxAge)
		n.wantRevision(2) // takes over
		time.Sleep(15 * time.Millisecond)
		n.wantRevision(2)
	})
}

func TestHeadReadPastTheTierIsNeverUndone(t *testing.T) {
	alone(t, func(n node) {
		n.heat(viral)
		time.Sleep(refreshAge)
		n.slowRead(5 * time.Millisecond)
		n.below.like()
		n.Offer(viral, n.below.answer().head())
		n.wantRevision(2)
		time.Sleep(6 * time.Millisecond)
		n.wantRevision(2)
	})
}

func TestReadWhileAKeyIsColdIsNeverUndoneWhenItTurnsHot(t *testing.T) {
	alone(t, func(n node) {
		n.heat(viral)
		n.detector.Forget(viral.Space, viral.ID) // cold, with a young copy of revision 1
		n.below.like()
		n.wantRevision(2)
		n.heat(viral)
		n.wantRevision(2)
	})
}

func TestRepairOfTheSameRevisionIsTaken(t *testing.T) {
	alone(t, func(n node) {
		n.heat(viral)
		n.below.set(func(s *state) { s.kind = "repaired" })
		time.Sleep(refreshAge)
		n.read(viral)
		if v := n.read(viral); v.Heads[0].Counts[0].Name != "repaired" || v.HotSince == 0 {
			n.Errorf("got %+v", v)
		}
	})
}

func TestStaleIsCarriedAndUnknownIsNotCached(t *testing.T) {
	alone(t, func(n node) {
		n.below.set(func(s *state) { s.stale = true })
		n.heat(viral)
		n.below.set(func(s *state) { s.stale, s.down = false, true })
		time.Sleep(refreshAge)
		if v := n.read(viral); !v.Heads[0].Known || !v.Stale {
			n.Errorf("a failed refresh of a young copy gave %+v", v)
		}
		time.Sleep(maxAge - refreshAge)
		if v := n.read(viral); v.Heads[0].Known {
			n.Errorf("an expired copy was served: %+v", v)
		}
		n.below.set(func(s *state) { s.down = false })
		if v := n.read(viral); !v.Heads[0].Known || v.Stale {
			n.Errorf("after the outage: %+v", v)
		}
	})
}

func TestRefresherThatHangsUpFailsNoOtherReader(t *testing.T) {
	alone(t, func(n node) {
		n.heat(viral)
		time.Sleep(maxAge)
		n.below.takes(5 * time.Millisecond)
		ctx, hangUp := context.WithCancel(n.Context())
		go n.Read(ctx, cache.Lookup{Rows: []like.Row{viral}})
		synctest.Wait()
		hangUp()
		n.wantRevision(1)
	})
}

func TestRefresherThatIsStuckHoldsOthersUpOnlyBriefly(t *testing.T) {
	alone(t, func(n node) {
		n.heat(viral)
		time.Sleep(maxAge)
		n.slowRead(time.Minute)
		began := time.Now()
		if n.wantRevision(1); time.Since(began) > maxWait {
			n.Errorf("the read took %v", time.Since(began))
		}
		time.Sleep(time.Minute)
	})
}

// Readers meet random latencies, evictions, cooling and lost slots, while a like lands every millisecond.
func TestNoReaderSeesARevisionGoBackOrAnOldCopy(t *testing.T) {
	for seed := range uint64(10) {
		alone(t, func(n node) {
			random := rand.New(rand.NewPCG(seed, 0))
			n.below.set(func(s *state) {
				s.latency = func() time.Duration { return time.Duration(random.ExpFloat64() * float64(15*time.Millisecond)) }
			})
			reads := []func() uint64{n.revision, func() uint64 { return n.top(3).Revision }}
			var seen [2]atomic.Uint64
			var readers sync.WaitGroup
			for i := range 2000 {
				time.Sleep(time.Millisecond)
				n.below.like()
				switch {
				case i%331 == 0:
					n.forget(viral)
				case i%173 == 0:
					n.detector.Forget(viral.Space, viral.ID)
				case i%41 == 0:
					n.heads.drop(viral)
					n.lists.drop(viral)
				}
				for kind, read := range reads {
					readers.Go(func() {
						floor, latest := seen[kind].Load(), n.below.Settled()
						got := read()
						if got < floor || got+uint64(maxAge.Milliseconds()) < latest {
							n.Errorf("seed %d: read revision %d after another read %d, with %d applied", seed, got, floor, latest)
						}
						for old := floor; old < got && !seen[kind].CompareAndSwap(old, got); {
							old = seen[kind].Load()
						}
					})
				}
			}
			readers.Wait()
		})
	}
}

func TestScanOfAMillionColdKeysNeitherEvictsAHotKeyNorGrowsMemory(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	alone(t, func(n node) {
		n.heat(viral)
		n.heat(viral) // well over the threshold
		rows, before := make([]like.Row, 100), heap()
		for i := range 1_000_000 {
			if rows[i%100] = (like.Row{Space: "scan", ID: strconv.Itoa(i)}); i%100 == 99 {
				n.read(rows...)
			}
		}
		if grown := heap() - before; grown > 1<<20 {
			n.Errorf("the heap grew by %d bytes", grown)
		}
		if n.read(viral).HotSince == 0 {
			n.Error("the hot key is no longer served locally")
		}
	})
}

func TestKeyCoolsDown(t *testing.T) {
	alone(t, func(n node) {
		n.heat(viral)
		time.Sleep(2*window + time.Millisecond)
		if n.read(viral); n.read(viral).HotSince != 0 {
			n.Error("the key is still served locally")
		}
	})
}

func TestCloseDuringReadsIsSafe(t *testing.T) {
	alone(t, func(n node) {
		var readers sync.WaitGroup
		for r := range 4 {
			readers.Go(func() {
				for i := range 5000 {
					if r == 0 && i == 2000 {
						n.Close()
					}
					if !n.read(like.Row{Space: "posts", ID: strconv.Itoa(i / 100)}).Heads[0].Known {
						n.Error("a read failed")
					}
				}
			})
		}
		readers.Wait()
	})
}
