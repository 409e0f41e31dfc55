package survey

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/load"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/table"
)

const (
	commandRuns = 3
	memoryPoll  = 5 * time.Millisecond
)

// command runs kudos, discarding its results. The kernel's own figure for a child's peak memory
// includes ours, so we watch it instead.
func (s *surveyor) command(ctx context.Context, args ...string) (took time.Duration, peak uint64, err error) {
	var stderr strings.Builder
	cmd := s.Command(ctx, s.node.URL, "", args...)
	cmd.Stderr = &stderr
	began, done := time.Now(), make(chan error)
	if err := cmd.Start(); err != nil {
		return 0, 0, err
	}
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			if err != nil {
				err = fmt.Errorf("kudos %s: %w: %s", args[0], err, stderr.String())
			}
			return time.Since(began), peak, err
		case <-time.After(memoryPoll):
			_, now := rig.Memory(cmd.Process.Pid)
			peak = max(peak, now)
		}
	}
}

var bulkHead = []string{"Command", "Likes per second", "Time", "Its peak memory"}

func (s *surveyor) bulkLine(ctx context.Context, name string, likes int, args ...string) ([]string, error) {
	took, peak, err := s.command(ctx, args...)
	if err != nil {
		return []string{name, "failed"}, err
	}
	return []string{name, table.Number(float64(likes) / took.Seconds()), table.Time(took), table.Bytes(peak)}, nil
}

func sourceArgs(command, file string) []string {
	return []string{command, file, "--space", space, "--columns", load.CSVColumns}
}

// importRows imports likes that a section needs.
func (s *surveyor) importRows(ctx context.Context, likes int, row func([]byte, int, *rand.Rand) []byte) error {
	file := filepath.Join(s.Dir, "more.csv")
	defer os.Remove(file)
	if err := load.WriteCSV(file, likes, row); err != nil {
		return err
	}
	_, _, err := s.command(ctx, sourceArgs("import", file)...)
	return errors.Join(err, rig.Drain(ctx, s.client))
}

func (s *surveyor) preload(ctx context.Context) ([][]string, error) {
	s.source = filepath.Join(s.Dir, "likes.csv")
	hashes, seed := make([]uint64, 0, s.Likes), maphash.MakeSeed()
	if err := load.WriteCSV(s.source, s.Likes, func(to []byte, n int, r *rand.Rand) []byte {
		to = s.Row(to, n, r)
		hashes = append(hashes, maphash.Bytes(seed, to))
		return to
	}); err != nil {
		return nil, err
	}
	slices.Sort(hashes)
	s.pairs = len(slices.Compact(hashes))
	imported, err := s.bulkLine(ctx, fmt.Sprintf("import of %d rows, %d distinct", s.Likes, s.pairs), s.Likes, sourceArgs("import", s.source)...)
	rows := [][]string{append(slices.Clone(bulkHead), "Bytes per like"), imported}
	for _, dir := range s.dataFolders() {
		if size := diskUse(dir); size >= int64(s.pairs) {
			name, _ := filepath.Rel(s.Dir, dir)
			rows = append(rows, []string{"on disk: " + name, "", "", "", table.Number(float64(size) / float64(s.pairs))})
		}
	}
	return rows, err
}

func (s *surveyor) dataFolders() []string {
	if b := s.rig.Backends; b != nil {
		folders, _ := filepath.Glob(filepath.Join(b.HBase.Dir, "hbase", "*"))
		return append(folders, b.NATS.Nodes[0].Dir)
	}
	folders, _ := filepath.Glob(filepath.Join(s.node.Data, "*"))
	return folders
}

// diskUse leaves out files that vanish during the walk.
func diskUse(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
}

func (s *surveyor) bulk(ctx context.Context) (rows [][]string, failures error) {
	backup, restored := filepath.Join(s.Dir, "backup"), filepath.Join(s.Dir, "restored")
	defer os.RemoveAll(restored)
	restore := []string{"restore", backup, "--data", restored}
	if b := s.rig.Backends; b != nil {
		restore = append(restore, "--hbase", b.HBase.Addr, "--hbase-table", "restored")
	}
	rows = [][]string{bulkHead}
	for _, args := range [][]string{{"export"}, sourceArgs("diff", s.source), {"audit", "--dry-run"}, {"backup", backup}, restore} {
		row, err := s.bulkLine(ctx, args[0], s.pairs, args...)
		rows, failures = append(rows, row), errors.Join(failures, err)
	}
	return rows, failures
}

func (s *surveyor) commands(ctx context.Context) (rows [][]string, failures error) {
	item, user, spare := s.Name("p", 1), s.Name("u", 1), s.Name("spare", 1)
	rows = [][]string{{"Command", "Median time"}}
	for _, c := range []struct {
		name string
		args []string
	}{
		{"like", []string{space, item, user}}, {"get", []string{space, item, "--viewer", user}},
		{"likers", []string{space, item}}, {"likes", []string{space, user}}, {"export --user", []string{user}},
		{"unlike", []string{space, item, user}}, {"changes --cursor now", nil}, {"status", nil},
		{"hotkeys", nil}, {"hotkeys pin", []string{space, spare}}, {"hotkeys evict", []string{space, spare}},
		{"failures list", nil}, {"failures replay --dry-run", nil},
		{"erase user", []string{spare}}, {"erase item", []string{space, spare}},
	} {
		var times []time.Duration
		for range commandRuns {
			took, _, err := s.command(ctx, append(strings.Fields(c.name), c.args...)...)
			if times = append(times, took); err != nil {
				failures = errors.Join(failures, err)
				break
			}
		}
		slices.Sort(times)
		rows = append(rows, []string{c.name, table.Time(times[len(times)/2])})
	}
	return rows, failures
}
