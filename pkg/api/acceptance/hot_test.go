package acceptance

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/kudos-kv/kudos/pkg/client"
)

// listed reports whether a node lists an item as hot, and as pinned or not.
func (w *world) listed(node *client.Client, item string, pinned bool) bool {
	w.Helper()
	keys, err := node.HotKeys(w.Context())
	w.must(err)
	return slices.ContainsFunc(keys, func(k client.HotKey) bool { return k.Space == w.space && k.Item == item && k.Pinned == pinned })
}

func hotItem(w *world) {
	w.must(w.writer.Pin(w.Context(), w.space, "pinned"))
	want := likes{}
	for _, item := range []string{"pinned", "detected"} {
		w.eventually(item+" to be hot", func() bool {
			w.together(100, func(int) error {
				_, err := w.reader.Item(w.Context(), w.space, item, "")
				return err
			})
			return w.listed(w.writer, item, item == "pinned")
		})
		w.sees("a", item, 0, false)
		w.like(item, "a")
		w.sees("a", item, 1, true)
		want[pair{item, "a"}], want[pair{item, "b"}] = "like", none
		w.holds(want)

		viewers := []string{"a", "b", ""}
		for _, viewer := range slices.Repeat(viewers, 20) {
			w.sees(viewer, item, 1, viewer == "a")
		}
		w.together(150, func(i int) error {
			viewer := viewers[i%len(viewers)]
			got, err := w.reader.Item(w.Context(), w.space, item, viewer)
			if err == nil && (got.Count != 1 || got.Liked != (viewer == "a")) {
				err = fmt.Errorf("viewer %q sees %+v", viewer, got)
			}
			return err
		})
	}
	w.must(w.writer.Evict(w.Context(), w.space, "pinned"))
}

func pins(w *world) {
	w.must(w.writer.Pin(w.Context(), w.space, "p"))
	w.must(w.writer.Pin(w.Context(), w.space, "q"))
	w.inForce("p")
	w.must(w.reader.Evict(w.Context(), w.space, "q"))
	w.restart()
	w.inForce("p")
	w.equal("the evicted item is pinned", w.listed(w.writer, "q", true), "false")
}

var hotHits = regexp.MustCompile(`(?m)^kudos_cache_reads_total\{result="hit",tier="hot"\} .*`)

// inForce demands that the reading node lists a pin, and serves the item from its own memory.
func (w *world) inForce(item string) {
	w.Helper()
	hits := func() string {
		metrics, err := w.reader.Metrics(w.Context())
		w.must(err)
		return string(hotHits.Find(metrics))
	}
	if w.backends != nil { // an embedded node has everything in its memory
		before := hits()
		w.eventually("a read from memory", func() bool {
			time.Sleep(200 * time.Millisecond) // too seldom for the detector
			w.sees("", item, 0, false)
			w.sees("", item, 0, false)
			return hits() != before
		})
	}
	w.equal("pinned", w.listed(w.reader, item, true), "true")
}
