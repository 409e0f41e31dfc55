package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kudos-kv/kudos/pkg/cache"
)

const (
	pollEvery = 100 * time.Millisecond
	// feedEvery can be slow, since every read and write looks at the canaries of its own shards.
	feedEvery = time.Second
	// epochIDLength gives 50 random bits. Every key pays for each character.
	epochIDLength = 10
)

// A watcher keeps a tier's belief true, ends an epoch that Redis has broken, and begins the next.
type watcher struct {
	*Tier
	fed       time.Time
	evictions uint64 // the masters' count, as far as the belief covers it
	reported  bool   // that the tier is down
}

func (w *watcher) run(ctx context.Context) {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		w.report()
		select {
		case <-ctx.Done():
		case <-ticker.C:
			_ = w.poll(ctx) // what went wrong shows in the belief
		}
	}
}

// poll goes on without the Board, so that cached heads can still be served, marked stale.
func (w *watcher) poll(ctx context.Context) error {
	boardErr := w.refresh(ctx)
	s := w.belief.now()
	masters, err := w.server.inspect(ctx, s.keys)
	switch {
	case err != nil:
	case s.epoch.live():
		err = w.check(ctx, s, masters)
	case boardErr == nil && time.Now().After(s.renewAt):
		err = w.begin(ctx, s.epoch, masters)
	}
	if err != nil && ctx.Err() == nil {
		w.fail(err)
	}
	return errors.Join(err, boardErr)
}

// check compares Redis with the epoch.
func (w *watcher) check(ctx context.Context, s stance, masters census) (err error) {
	if !slices.Equal(masters.runIDs, s.epoch.Masters) {
		err = errNewMasters
	} else if s.trouble != nil || time.Since(w.fed) > feedEvery {
		w.fed, err = time.Now(), w.server.feedCanaries(ctx, s.keys)
	}
	if errors.Is(err, errNewMasters) || errors.Is(err, errDataLost) {
		w.belief.alarm(err)
		w.logger.Warn("ending the cache epoch", "epoch", s.epoch.ID, "cause", err)
		_, _ = w.consult(ctx, func(id string) bool { return id == s.epoch.ID }) // or else the next poll will
	}
	if err != nil {
		return err
	}
	w.boundDoubt(ctx, s.epoch, masters.evicted)
	w.belief.allClear(s)
	return nil
}

func (w *watcher) begin(ctx context.Context, none epoch, masters census) error {
	next := epoch{ID: rand.Text()[:epochIDLength], Masters: masters.runIDs, Doubt: cache.Forever, Began: time.Now(), Pause: none.Pause}
	keys := w.belief.keysOf(next.ID)
	if err := w.server.plantCanaries(ctx, keys); err != nil {
		return err
	}
	// An epoch in which scripts are refused would only last until the first write.
	trial := batch{keys: keys, rounds: []round{{0: newScriptCall(keys, 0)}}}
	if err := w.server.write(&trial); err != nil {
		return err
	}
	ctx, cancel := w.boardContext(ctx)
	defer cancel()
	won, err := none.replace(ctx, w.board, next)
	if won {
		w.metrics.CacheEpochs.Inc()
		w.logger.Info("began a cache epoch", "epoch", next.ID)
	}
	return err
}

// boundDoubt asks the log how far the doubt of a new epoch, or of evictions, reaches. Until that
// succeeds, it is Forever.
func (w *watcher) boundDoubt(ctx context.Context, e epoch, evictions uint64) {
	unbounded, evicting := e.Doubt == cache.Forever, evictions != w.evictions
	if !unbounded && !evicting {
		return
	}
	ctx, cancel := w.boardContext(ctx)
	defer cancel()
	last, err := w.log.Last(ctx)
	if err != nil {
		last = cache.Forever
	} else {
		w.evictions = evictions
	}
	if evicting {
		w.belief.setEvicted(last)
	}
	if unbounded && err == nil {
		bounded := e
		bounded.Doubt = last
		if _, err := e.replace(ctx, w.board, bounded); err == nil {
			_ = w.refresh(ctx) // or else the next poll will
		}
	}
}

// start polls until the tier is in use, which takes two polls if it has to begin an epoch.
func (w *watcher) start(ctx context.Context) error {
	for range 3 {
		err := w.poll(ctx)
		if fix := misconfigured(err); fix != nil {
			return fmt.Errorf("connect to Redis: %w", fix)
		}
		if err != nil || w.Health() == nil {
			break
		}
	}
	return ctx.Err()
}

// report logs when the tier goes down or comes back.
func (w *watcher) report() {
	err := w.Health()
	switch {
	case err != nil && !w.reported:
		w.logger.Warn("the Redis cache is not in use", "cause", err)
	case err == nil && w.reported:
		w.logger.Info("the Redis cache is in use")
	}
	w.reported = err != nil
}
