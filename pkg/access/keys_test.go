package access_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kudos-kv/kudos/pkg/access"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "keys.json") }

func add(t testing.TB, path, name string, spaces ...string) string {
	t.Helper()
	secret, err := access.Add(t.Context(), path, access.Key{Name: name, Scope: access.Write, Spaces: spaces})
	must(t, err)
	return secret
}

func load(t testing.TB, path string, perSecond float64) *access.Keys {
	t.Helper()
	keys, err := access.Load(path, perSecond, slog.New(slog.DiscardHandler))
	must(t, err)
	return keys
}

// tick lets Run see the file once, on synctest's clock.
func tick() {
	time.Sleep(time.Second)
	synctest.Wait()
}

func TestOnlyTheExactSecretFindsItsKey(t *testing.T) {
	path := newPath(t)
	web, ops := add(t, path, "web", "posts"), add(t, path, "ops")
	keys := load(t, path, 0)
	if k := keys.Find(web); k.Name != "web" || k.Scope != access.Write || k.Unlimited() || !k.Allows("posts") || k.Allows("post") || k.Allows("") {
		t.Errorf("web is %+v", k)
	}
	if k := keys.Find(ops); !k.Unlimited() || !k.Allows("anything") {
		t.Errorf("ops is %+v", k)
	}
	for _, wrong := range []string{"", "web", web[:len(web)-1], web + "\x00", strings.ToLower(web), web + strings.Repeat("x", 1000)} {
		if k := keys.Find(wrong); k != nil {
			t.Errorf("%q found %s", wrong, k.Name)
		}
	}
	if allocs := testing.AllocsPerRun(100, func() { keys.Find(web).Take() }); allocs != 0 {
		t.Errorf("checking a key allocates %v times", allocs)
	}
}

func TestFileIsPrivateAndHoldsNoSecret(t *testing.T) {
	path := newPath(t)
	secret := add(t, path, "web")
	text, err := os.ReadFile(path)
	must(t, err)
	info, err := os.Stat(path)
	must(t, err)
	if bytes.Contains(text, []byte(strings.TrimPrefix(secret, "kudos_"))) || info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v, text %s", info.Mode(), text)
	}
}

func TestConcurrentAddsLoseNoKey(t *testing.T) {
	path := newPath(t)
	secrets := make([]string, 16)
	var adding sync.WaitGroup
	for i := range secrets {
		adding.Go(func() {
			var err error
			if secrets[i], err = access.Add(t.Context(), path, access.Key{Name: fmt.Sprint("k", i), Scope: access.Read}); err != nil {
				t.Error(err)
			}
		})
	}
	adding.Wait()
	keys := load(t, path, 0)
	for i, secret := range secrets {
		if keys.Find(secret) == nil {
			t.Errorf("k%d is lost", i)
		}
	}
}

func TestEditThroughALinkChangesItsTarget(t *testing.T) {
	path, link := newPath(t), newPath(t)
	secret := add(t, path, "web")
	must(t, os.Symlink(path, link))
	must(t, access.Remove(t.Context(), link, "web"))
	if load(t, path, 0).Find(secret) != nil {
		t.Error("the removed key still works")
	}
}

func TestDamagedFileIsNeitherLoadedNorOverwritten(t *testing.T) {
	hash := `"sha256":"` + strings.Repeat("ab", 32) + `"`
	file := func(keys string) string { return `{"version":1,"keys":[` + keys + `]}` }
	for text, want := range map[string]string{
		`{"version":1,"keys":[`:                                            "unexpected EOF",
		`{"version":2,"future":true}`:                                      "upgrade Kudos",
		`{"keys":[]}`:                                                      "version",
		file("") + file(""):                                                "follows its end",
		file(`{"name":"a","scope":"read"}`):                                "no sha256",
		file(`{"name":"a",` + hash + `}`):                                  "no scope",
		file(`{"name":"a","scope":"open",` + hash + `}`):                   "read, write or admin",
		file(`{"name":"a\n","scope":"read",` + hash + `}`):                 "key name",
		file(`{"name":"a","scope":"read","sha256":"kudos_PASTED"}`):        "64 hex digits",
		file(`{"name":"a","scope":"read","space":["posts"],` + hash + `}`): "unknown field",
		file(`{"name":"a","scope":"read","spaces":[],` + hash + `}`):       "empty list",
		file(`{"name":"a","scope":"read",` + hash + `},{"name":"b","scope":"admin",` + hash + `}`): "repeats",
	} {
		path := newPath(t)
		must(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := access.Load(path, 0, slog.Default())
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "PASTED") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
		if _, err := access.Add(t.Context(), path, access.Key{Name: "new", Scope: access.Read}); err == nil {
			t.Errorf("%s was overwritten", text)
		}
	}
}

func TestRunFollowsTheFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := newPath(t)
		old := add(t, path, "old")
		var log bytes.Buffer
		keys, err := access.Load(path, 0, slog.New(slog.NewTextHandler(&log, nil)))
		must(t, err)
		go keys.Run(t.Context())

		fresh := add(t, path, "fresh")
		must(t, access.Remove(t.Context(), path, "old"))
		if tick(); keys.Find(old) != nil || keys.Find(fresh) == nil {
			t.Error("the edit was not picked up")
		}

		must(t, os.WriteFile(path, []byte("{broken"), 0o600))
		tick()
		tick()
		must(t, os.Remove(path))
		if tick(); keys.Find(fresh) == nil || strings.Count(log.String(), "keeping the old keys") != 2 {
			t.Errorf("a broken and then a missing file must keep the keys, and be logged once each:\n%s", &log)
		}

		must(t, os.WriteFile(path, nil, 0o600))
		if tick(); keys.Find(fresh) != nil {
			t.Error("an emptied file must deny all")
		}
	})
}

func TestRateLimitIsPerKeyAndSurvivesAReload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := newPath(t)
		busy, calm := add(t, path, "busy"), add(t, path, "calm")
		keys := load(t, path, 0.25)
		go keys.Run(t.Context())
		expect := func(secret string, wantWait time.Duration) {
			t.Helper()
			if ok, wait := keys.Find(secret).Take(); ok != (wantWait == 0) || wait != wantWait {
				t.Errorf("got %v, %v; want a wait of %v", ok, wait, wantWait)
			}
		}
		expect(busy, 0)
		expect(busy, 4*time.Second)
		expect(calm, 0)
		add(t, path, "third")
		tick()
		expect(busy, 3*time.Second)
		time.Sleep(3 * time.Second)
		expect(busy, 0)
	})
}

func TestLoadNamesTheFix(t *testing.T) {
	path := newPath(t)
	if _, err := access.Load(path, 0, slog.Default()); err == nil || !strings.Contains(err.Error(), "kudos keys add") {
		t.Errorf("a missing file gave %v", err)
	}
	for _, perSecond := range []float64{-1, math.NaN(), math.Inf(1)} {
		if _, err := access.Load(path, perSecond, slog.Default()); err == nil || !strings.Contains(err.Error(), "--rate-limit") {
			t.Errorf("a rate of %v gave %v", perSecond, err)
		}
	}
}
