package acceptance

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/kudos-kv/kudos/pkg/client"
)

const (
	// sampled is how many items and users of a space have their lists read. The counts and the
	// export cover all of them.
	sampled = 12
	// catchUp is for copies of hot items and for news of a cache failure. It is below the life of
	// any cached value, so that a wrong one cannot pass by expiring.
	catchUp = 15 * time.Second

	none = "" // the kind of a pair that must not be liked
)

type pair struct{ item, user string }

// likes holds the kind of each pair in a space.
type likes map[pair]string

// standing returns the pairs that are liked and pass the filter.
func (l likes) standing(keep func(pair) bool) likes {
	kept := likes{}
	for p, kind := range l {
		if kind != none && keep(p) {
			kept[p] = kind
		}
	}
	return kept
}

func every(pair) bool { return true }

// within reports a like of l that other lacks.
func (l likes) within(other likes) error {
	for p, kind := range l.standing(every) {
		if other[p] != kind {
			return fmt.Errorf("%q by %q is %q, and not %q", p.item, p.user, other[p], kind)
		}
	}
	return nil
}

func (l likes) same(got likes) error {
	if err := l.within(got); err != nil {
		return fmt.Errorf("a like is lost: %w", err)
	}
	if err := got.within(l); err != nil {
		return fmt.Errorf("a like is extra, since in truth %w", err)
	}
	return nil
}

// holds demands that once the writes are applied, the test's space has exactly these likes,
// whichever way it is read.
func (w *world) holds(want likes) {
	w.Helper()
	w.settle()
	w.agrees(w.space, want)
	w.checked[w.space] = maps.Clone(want)
}

func (w *world) agrees(space string, want likes) {
	w.Helper()
	for start := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		late := time.Since(start) > catchUp
		err := w.compare(space, want)
		if err == nil {
			return
		}
		if late {
			w.Fatalf("space %s: %v", space, err)
		}
	}
}

func (w *world) compare(space string, want likes) error {
	itemSet, userSet := map[string]bool{}, map[string]bool{}
	for p := range want {
		itemSet[p.item], userSet[p.user] = true, true
	}
	items, users := slices.Sorted(maps.Keys(itemSet)), slices.Sorted(maps.Keys(userSet))
	err := cmp.Or(want.same(w.export(space)), w.compareSummaries(space, items, "", want))
	for _, item := range sample(items) {
		list := w.reader.Likers(w.Context(), space, item, client.ListQuery{Limit: 500})
		err = cmp.Or(err, compareList(list, want.standing(func(p pair) bool { return p.item == item })))
	}
	for _, user := range sample(users) {
		own := want.standing(func(p pair) bool { return p.user == user })
		err = cmp.Or(err, compareList(w.reader.Likes(w.Context(), space, user, client.ListQuery{}), own),
			w.compareTotals(space, user, len(own)), w.compareSummaries(space, sample(items), user, want))
	}
	return err
}

func sample(ids []string) (some []string) {
	for i := 0; i < len(ids); i += (len(ids) + sampled - 1) / sampled {
		some = append(some, ids[i])
	}
	return some
}

func (w *world) compareSummaries(space string, items []string, viewer string, want likes) error {
	counts, totals := map[string]map[string]int64{}, map[string]int64{}
	for _, item := range items {
		counts[item] = map[string]int64{}
	}
	for p, kind := range want {
		if kind != none && counts[p.item] != nil {
			counts[p.item][kind]++
			totals[p.item]++
		}
	}
	summaries, err := w.reader.Items(w.Context(), space, items, viewer)
	for i, got := range summaries {
		item, kind := items[i], want[pair{items[i], viewer}]
		right := client.Summary{Item: item, Count: totals[item], Kinds: counts[item], Liked: kind != none, Kind: kind}
		if fmt.Sprint(got) != fmt.Sprint(right) {
			return fmt.Errorf("viewer %q sees %+v, want %+v", viewer, got, right)
		}
	}
	return err
}

func (w *world) compareTotals(space, user string, want int) error {
	totals, err := w.reader.User(w.Context(), user)
	var sum int64
	for _, count := range totals.Spaces {
		sum += count
	}
	if err == nil && (totals.Spaces[space] != int64(want) || totals.Count != sum || totals.Stale || totals.Erasing) {
		return fmt.Errorf("the totals are %+v, want %d in this space", totals, want)
	}
	return err
}

func compareList(list iter.Seq2[client.Like, error], want likes) error {
	got, walk, err := collect(list)
	if !slices.IsSortedFunc(walk, func(a, b client.Like) int { return b.At.Compare(a.At) }) {
		err = errors.New("it is not newest first")
	}
	if err = cmp.Or(err, want.same(got)); err != nil {
		return fmt.Errorf("in a list: %w", err)
	}
	return nil
}

// collect reads a list to its end, and refuses a pair that comes twice.
func collect(list iter.Seq2[client.Like, error]) (got likes, walk []client.Like, _ error) {
	got = likes{}
	for l, err := range list {
		if err == nil && got[pair{l.Item, l.User}] != none {
			err = fmt.Errorf("%+v comes twice", l)
		}
		if err != nil {
			return nil, nil, err
		}
		got[pair{l.Item, l.User}], walk = l.Kind, append(walk, l)
	}
	return got, walk, nil
}

func (w *world) export(space string) likes {
	w.Helper()
	export, err := w.reader.Export(w.Context(), client.ExportQuery{Space: space})
	w.must(err)
	got, _, err := collect(export.Likes())
	w.must(err)
	return got
}

// view returns the first answer that is not marked stale.
func (w *world) view(item, viewer string) (summary client.Summary) {
	w.Helper()
	w.eventually("an answer that is not stale", func() bool {
		var err error
		summary, err = w.reader.Item(w.Context(), w.space, item, viewer)
		w.must(err)
		return !summary.Stale
	})
	return summary
}

// sees demands a count and a viewer's state, without waiting for the store.
func (w *world) sees(viewer, item string, count int64, liked bool) {
	w.Helper()
	if got := w.view(item, viewer); got.Count != count || got.Liked != liked {
		w.Errorf("viewer %q sees %+v, want count %d and liked %v", viewer, got, count, liked)
	}
}

// allHolds checks earlier tests' spaces again, and has an audit compare every row.
func (w *world) allHolds(spaces map[string]likes) {
	w.Helper()
	w.settle()
	for space, want := range spaces {
		w.agrees(space, want)
	}
	report, err := w.writer.StartAudit(w.Context(), true)
	w.must(err)
	report, err = w.reader.AwaitAudit(w.Context(), report.ID)
	if err != nil || report.Rows == 0 || report.Differences != 0 || report.Error != "" {
		w.Errorf("the audit reports %+v, %v", report, err)
	}
}
