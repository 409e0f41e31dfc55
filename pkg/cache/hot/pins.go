package hot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/kudos-kv/kudos/pkg/like"
)

const (
	// MaxPins keeps all pins within one value on the board.
	MaxPins = 256

	pinsKey     = "pins"
	maxPinRaces = 32 // each lost race is another operator's change that went through
)

// ErrTooManyPins means that MaxPins items are pinned already.
var ErrTooManyPins = fmt.Errorf("%d items are pinned, which is the limit; evict one first", MaxPins)

// A pin is an item as the board and the nodes' messages name it.
type pin struct {
	Space string `json:"space"`
	Item  string `json:"item"`
}

func pinOf(row like.Row) pin { return pin{Space: row.Space, Item: row.ID} }

func (p pin) row() like.Row { return like.Row{Space: p.Space, ID: p.Item} }

// A pinSet is replaced, never changed, so readers need no lock.
type pinSet map[like.Row]bool

// Pin makes every node serve an item from memory however seldom it is read, until it is evicted.
func (t *Tier) Pin(ctx context.Context, row like.Row) error {
	if err := like.CheckSpace(row.Space); err != nil {
		return err
	}
	if err := like.CheckID("item", row.ID); err != nil {
		return err
	}
	if err := t.setPinned(ctx, pinOf(row), true); err != nil {
		return err
	}
	return t.announce(pinnedTopic, pinOf(row))
}

// Evict unpins an item, and makes every node forget its copies and its reads. An item that is still
// read often turns hot again.
func (t *Tier) Evict(ctx context.Context, row like.Row) error {
	if err := t.setPinned(ctx, pinOf(row), false); err != nil {
		return err
	}
	t.forget(row)
	return t.announce(evictedTopic, pinOf(row))
}

func (t *Tier) forget(row like.Row) {
	t.detector.Forget(row.Space, row.ID)
	t.heads.drop(row)
	t.lists.drop(row)
}

func (t *Tier) setPinned(ctx context.Context, p pin, pinned bool) error {
	for range maxPinRaces {
		pins, revision, err := t.loadPins(ctx)
		switch i := slices.Index(pins, p); {
		case err != nil || pinned == (i >= 0):
			return err
		case !pinned:
			pins = slices.Delete(pins, i, i+1)
		case len(pins) >= MaxPins:
			return ErrTooManyPins
		default:
			pins = append(pins, p)
		}
		// Won or lost, the next turn reads the board again, and so brings this node up to date.
		value, err := json.Marshal(pins)
		if err == nil {
			_, err = t.config.Board.Set(ctx, pinsKey, value, revision)
		}
		if err != nil {
			return fmt.Errorf("store the pins: %w", err)
		}
	}
	return errors.New("the pins keep changing; try again")
}

// loadPins reads the pins from the board, and puts them in force.
func (t *Tier) loadPins(ctx context.Context) (pins []pin, revision uint64, err error) {
	t.loading.Lock()
	defer t.loading.Unlock()
	value, revision, err := t.config.Board.Get(ctx, pinsKey)
	if err == nil && revision != 0 {
		err = json.Unmarshal(value, &pins)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("read the pins: %w", err)
	}
	set := make(pinSet, len(pins))
	for _, p := range pins {
		set[p.row()] = true
	}
	t.pins.Store(&set)
	return pins, revision, nil
}
