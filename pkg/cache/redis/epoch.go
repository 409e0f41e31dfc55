package redis

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/kudos-kv/kudos/pkg/cache"
)

const (
	boardKey = "redis-epoch"
	// maxRaces bounds how often one call may lose to other nodes' changes of the epoch.
	maxRaces = 8

	// An epoch that ends younger than steadyAge doubles the pause before the next. Otherwise one
	// node that cannot reach Redis would have the others begin ten epochs a second.
	steadyAge = 30 * time.Second
	minPause  = 2 * pollEvery
	maxPause  = 10 * time.Second
)

var errRaced = errors.New("the cache epoch keeps changing")

// An epoch is a span of time in which Redis has missed no write and lost nothing. Every key carries
// its id, so ending it discards the cache at once. The Board is the authority on which one stands.
//
// A writer writes under the epoch it knows and reads the Board afterwards. If that shows the same
// epoch or none, any later epoch begins after the write's rows were swapped and its events logged:
// its fills read those rows, and its Doubt covers those events. Reading the Board first would not
// do, since a new epoch could begin, and be filled from the store, between the read and the swap.
type epoch struct {
	ID      string   `json:"id,omitempty"` // empty while no epoch stands
	Masters []string `json:"masters,omitempty"`
	// Doubt is the log's last sequence at some time after the epoch was announced, and
	// cache.Forever until a node has asked.
	Doubt uint64 `json:"doubt,omitempty"`

	// These only pace renewals, so a wrong clock does no harm. They are on the Board since an epoch
	// may end before some nodes have seen it.
	Began time.Time     `json:"began,omitzero"`
	Pause time.Duration `json:"pause,omitempty"` // after the latest ending

	revision uint64 // on the Board
}

func (e epoch) live() bool { return e.ID != "" }

func (e epoch) ended() epoch {
	if time.Since(e.Began) >= steadyAge {
		return epoch{Pause: minPause}
	}
	return epoch{Pause: min(max(2*e.Pause, minPause), maxPause)}
}

func readEpoch(ctx context.Context, board cache.Board) (e epoch, err error) {
	value, revision, err := board.Get(ctx, boardKey)
	if err == nil && revision != 0 {
		err = json.Unmarshal(value, &e)
	}
	if err != nil {
		return epoch{}, fmt.Errorf("read the cache epoch: %w", err)
	}
	e.revision = revision
	return e, nil
}

// replace announces next, unless another node has changed the epoch since e was read.
func (e epoch) replace(ctx context.Context, board cache.Board, next epoch) (won bool, err error) {
	value, err := json.Marshal(next)
	if err == nil {
		won, err = board.Set(ctx, boardKey, value, e.revision)
	}
	if err != nil {
		return false, fmt.Errorf("change the cache epoch: %w", err)
	}
	return won, nil
}

// endEpoch ends the standing epoch for as long as it is a spoiled one, and returns what stands then.
func endEpoch(ctx context.Context, board cache.Board, spoiled func(id string) bool) (epoch, error) {
	for range maxRaces {
		e, err := readEpoch(ctx, board)
		if err != nil || !e.live() || !spoiled(e.ID) {
			return e, err
		}
		if _, err := e.replace(ctx, board, e.ended()); err != nil {
			return epoch{}, err
		}
	}
	return epoch{}, errRaced
}

// Retire ends the standing epoch. A node that starts without Redis calls it before its first write,
// so that what Redis holds from earlier is never used again.
func Retire(ctx context.Context, board cache.Board) error {
	_, err := endEpoch(ctx, board, func(string) bool { return true })
	return err
}
