package client

import (
	"cmp"
	"context"
	"iter"
	"net/http"
	"strconv"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
)

const failuresPath = "/v1/admin/failures"

// A Failure holds acknowledged events that the store kept rejecting.
type Failure struct {
	ID       string        `json:"id"`
	Cause    string        `json:"cause"`
	Attempts int           `json:"attempts"`
	FailedAt time.Time     `json:"failed_at"`
	Events   []FailedEvent `json:"events"`
}

// A FailedEvent keeps its version, so that a replay never undoes a later write. An [OpErase] has
// only a User, or only a Space and an Item.
type FailedEvent struct {
	Event
	Version uint64 `json:"version"`
}

// A FailureFilter selects the failures that hold a matching event. Empty fields match anything.
type FailureFilter struct {
	Space string `json:"space,omitempty"`
	Item  string `json:"item,omitempty"`
	User  string `json:"user,omitempty"`
}

func (f FailureFilter) check() error {
	err := cmp.Or(checkOptional("item", f.Item), checkOptional("user", f.User))
	if f.Space != "" {
		err = cmp.Or(err, checkIn(f.Space, ""))
	}
	return err
}

// A FailurePage is part of the failure stream.
type FailurePage struct {
	Failures []Failure `json:"failures"`
	Next     string    `json:"next,omitempty"` // empty on the last page
}

// FailuresPage returns one page of failures. The cursor may be empty, and the limit 0.
func (c *Client) FailuresPage(ctx context.Context, f FailureFilter, cursor string, limit int) (FailurePage, error) {
	if err := f.check(); err != nil {
		return FailurePage{}, err
	}
	return fetch[FailurePage](ctx, c, get(failuresPath,
		params("space", f.Space, "item", f.Item, "user", f.User, "cursor", cursor, "limit", formatLimit(limit))))
}

// Failures walks the failure stream. An error ends the walk.
func (c *Client) Failures(ctx context.Context, f FailureFilter) iter.Seq2[Failure, error] {
	return walk("", func(cursor string) ([]Failure, string, error) {
		page, err := c.FailuresPage(ctx, f, cursor, 0)
		return page.Failures, page.Next, err
	})
}

// A Replay selects failures to apply again. Its zero value selects all.
type Replay struct {
	IDs []string `json:"ids,omitempty"`
	FailureFilter
	DryRun bool `json:"dry_run,omitempty"` // only count them
}

// ReplayFailures sends failures back to the appliers, and returns how many.
func (c *Client) ReplayFailures(ctx context.Context, replay Replay) (replayed int, err error) {
	if err := cmp.Or(replay.check(), checkFailureIDs(replay.IDs...)); err != nil {
		return 0, err
	}
	r := post(failuresPath+"/replay", replay)
	r.write = !replay.DryRun
	reply, err := fetch[struct{ Replayed int }](ctx, c, r)
	return reply.Replayed, err
}

// DropFailure discards a failure and its events for good.
func (c *Client) DropFailure(ctx context.Context, id string) error {
	if err := checkFailureIDs(id); err != nil {
		return err
	}
	_, err := c.call(ctx, request{method: http.MethodDelete, path: failuresPath + "/" + id, write: true}, nil)
	return err
}

func checkFailureIDs(ids ...string) error {
	for _, id := range ids {
		if _, err := strconv.ParseUint(id, 10, 64); err != nil {
			return refuse(like.Invalidf("invalid_path", "failure id %.40q must be a number from the list of failures", id))
		}
	}
	return nil
}
