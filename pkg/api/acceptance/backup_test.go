package acceptance

import (
	"maps"
	"path/filepath"

	"github.com/kudos-kv/kudos/pkg/stack"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

// A backup is a file, and what its source held.
type backup struct {
	file, space   string
	before, after likes            // in that space, which was being written to
	quiet         map[string]likes // the other spaces
}

func backUpUnderLoad(w *world) backup {
	b := backup{file: filepath.Join(w.TempDir(), "backup"), space: w.space, quiet: maps.Clone(w.checked)}
	others := w.startCrowd()
	w.like("p", "stays", "leaves", "unliked", "erased")
	w.like("gone", "stays")
	w.unlike("p", "unliked")
	w.ack(w.writer.EraseUser(w.Context(), "erased"))
	w.ack(w.writer.EraseItem(w.Context(), w.space, "gone"))
	b.before = others.acknowledged()
	w.kudos(0, "Backed up", "", "backup", b.file, "--server", w.reader.Server())
	b.after = others.stop()
	for _, l := range []likes{b.before, b.after} {
		l[pair{"p", "stays"}], l[pair{"p", "leaves"}] = "like", "like"
	}
	return b
}

func (b backup) intoPebble(w *world) { b.restore(w, "--data", w.TempDir()) }

func (b backup) intoHBase(w *world) {
	h := stacktest.HBase(w.T)
	target := stack.Backends{HBase: h.HBase, Table: h.Table, Redis: stacktest.Redis(w.T), NATS: stacktest.NATSWith(w.T, stack.NATSOptions{})}
	b.restore(w, target.Flags()...)
}

func (b backup) restore(source *world, storage ...string) {
	restore := append([]string{"restore", b.file}, storage...)
	source.kudos(0, "Restored", "", restore...)
	w := deploy(source.T, 1, storage...)
	w.space = b.space

	restored := w.export(w.space)
	w.must(b.before.within(restored))
	w.must(restored.within(b.after))
	w.allHolds(b.quiet)

	w.importRows("unliked,p,1700000000", "erased,p,1700000000", "erased,q,1700000000", "stays,gone,1700000000", "imported,p,1700000000")
	maps.Copy(restored, likes{{"p", "unliked"}: none, {"p", "erased"}: none, {"gone", "stays"}: none, {"p", "imported"}: "like"})
	w.holds(restored)

	w.unlike("p", "leaves")
	w.like("p", "unliked", "erased")
	maps.Copy(restored, likes{{"p", "leaves"}: none, {"p", "unliked"}: "like", {"p", "erased"}: "like"})
	w.holds(restored)

	w.must(w.nodes[0].Stop())
	w.kudos(1, "not empty", "", restore...)
}
