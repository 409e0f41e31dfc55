package access

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// reloadEvery bounds how long a removed key goes on working. The file is read, not watched: file
// times are coarse, and notifications miss network mounts and the links that Kubernetes swaps.
const reloadEvery = time.Second

// Keys is the keys that a server accepts, kept in step with their file.
type Keys struct {
	path      string
	perSecond float64
	log       *slog.Logger

	current atomic.Pointer[map[digest]*Key] // replaced whole, never changed
	text    []byte                          // what current was parsed from
}

// Load reads a key file. Each key may make perSecond requests a second, in bursts of one second's
// worth; 0 is no limit.
func Load(path string, perSecond float64, log *slog.Logger) (*Keys, error) {
	if !(perSecond >= 0 && perSecond <= math.MaxInt32) {
		return nil, fmt.Errorf("--rate-limit %v is not a number of requests a second; 0 turns it off", perSecond)
	}
	keys := &Keys{path: path, perSecond: perSecond, log: log}
	if err := keys.reload(); err != nil {
		return nil, err
	}
	return keys, nil
}

// Find returns the key that has this secret, or nil. It neither locks nor allocates.
func (k *Keys) Find(secret string) *Key {
	if len(secret) > maxSecretBytes {
		return nil
	}
	return (*k.current.Load())[digestOf(secret)]
}

// Run follows the file until ctx ends. While it is broken or missing the last good keys stay in
// force; an empty one denies everybody.
func (k *Keys) Run(ctx context.Context) {
	ticker := time.NewTicker(reloadEvery)
	defer ticker.Stop()
	var logged string
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := k.reload(); err == nil {
			logged = ""
		} else if err.Error() != logged {
			logged = err.Error()
			k.log.Error("keeping the old keys", "error", err)
		}
	}
}

func (k *Keys) reload() error {
	text, err := readText(k.path)
	if err != nil {
		return err
	}
	old := k.current.Load()
	if old != nil && bytes.Equal(text, k.text) {
		return nil
	}
	entries, err := parse(k.path, text)
	if err != nil {
		return err
	}
	next := make(map[digest]*Key, len(entries))
	for _, e := range entries {
		e.limiter = k.limiterFor(e.Digest, old)
		next[e.Digest] = &e.Key
	}
	k.current.Store(&next)
	k.text = text
	if len(next) == 0 {
		k.log.Warn("no keys, so every caller is refused; see kudos keys add", "file", k.path)
	} else {
		k.log.Info("keys loaded", "file", k.path, "count", len(next))
	}
	return nil
}

// limiterFor carries a key's limiter over a reload, so that editing the file refills nobody.
func (k *Keys) limiterFor(d digest, old *map[digest]*Key) *rate.Limiter {
	switch {
	case k.perSecond == 0:
		return nil
	case old != nil && (*old)[d] != nil:
		return (*old)[d].limiter
	}
	return rate.NewLimiter(rate.Limit(k.perSecond), int(math.Ceil(k.perSecond)))
}
