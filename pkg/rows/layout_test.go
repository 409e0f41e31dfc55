package rows

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/store"
)

// The bytes of format 1 are on users' disks. To change them, raise like.Format and keep reading these.
func TestFormat1NeverChanges(t *testing.T) {
	table := newTable()
	for _, row := range []like.Row{ann, post} {
		must(t, put(t, table, row, liked(row, "posts", "é", 258), like.Restate(row.Pair("posts", "gone"), like.Edge{Version: 7, Changed: 7})))
	}
	_, err := table.Relabel(t.Context(), Label{Store: "s", Log: "l", Mark: 7, Restoring: "r"})
	must(t, err)
	keys, err := table.store.Keys(t.Context(), "", 10)
	must(t, err)
	var got strings.Builder
	for _, key := range keys {
		fmt.Fprintf(&got, "%+q\n", key)
		for _, c := range table.store.Range(t.Context(), []store.Span{{Key: key, Limit: 10}})[0].Columns {
			fmt.Fprintf(&got, "\t%+q = %+q\n", c.Name, c.Value)
		}
	}
	if want, err := os.ReadFile("testdata/format1.txt"); err != nil || got.String() != string(want) {
		t.Errorf("the rows differ from testdata/format1.txt (%v):\n%s", err, &got)
	}
}

func FuzzKey(f *testing.F) {
	f.Add(Key(ann))
	f.Add(Key(post))
	f.Add(labelKey)
	f.Fuzz(func(t *testing.T, key string) {
		if row, ok := parseKey(key); ok && (key == labelKey || Key(row)[hashBytes:] != key[hashBytes:]) {
			t.Errorf("%q was read as %q", key, row)
		}
	})
}

func FuzzColumn(f *testing.F) {
	f.Add(true, "eposts\x0042", []byte("\x04like\x05\x00\x01"))
	f.Add(false, "t\x7f\xff\xff\xff\xff\xff\xff\xfeann", []byte("like"))
	f.Add(false, headName, like.AppendHead(nil, like.Head{Counts: []like.Count{{Name: "like", N: 1}}}))
	f.Fuzz(func(t *testing.T, user bool, name string, value []byte) {
		page, a := Page{Row: []like.Row{post, ann}[one(user)]}, newArena(0)
		if name == "" || page.load(store.Run{Columns: []store.Column{{Name: name, Value: value}}}) != nil {
			return // no store has an empty name
		}
		again := name
		for _, e := range page.Edges {
			again = a.edgeName(page.Row, e.Pair)
		}
		for _, e := range page.Times {
			again = a.timeName(page.Row, e.Space, e.At, page.Row.Peer(e.Pair))
		}
		if again != name {
			t.Errorf("%q was read as %q", name, again)
		}
	})
}
