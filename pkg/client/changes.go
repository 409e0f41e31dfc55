package client

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
)

// Now is the cursor of the end of the change feed.
const Now = "now"

const (
	defaultPoll     = 30 * time.Second // under the minute after which proxies commonly cut a request
	fullChangesPage = 1000
)

// A Change is a pair's state after a live write or an erasure. Changes may repeat and may come
// out of order: for each pair, keep the one with the highest Version.
type Change struct {
	Space   string    `json:"space"`
	Item    string    `json:"item"`
	User    string    `json:"user"`
	Liked   bool      `json:"liked"`
	Kind    string    `json:"kind,omitempty"`
	At      time.Time `json:"at,omitzero"`
	Version uint64    `json:"version"`
	// Cursor is where to resume once this change is handled. It misses nothing, and may repeat
	// part of a page.
	Cursor string `json:"cursor,omitempty"`
}

// MarshalJSON writes the time as the server does.
func (c Change) MarshalJSON() ([]byte, error) {
	type fields Change
	return json.Marshal(struct {
		fields
		At string `json:"at,omitempty"`
	}{fields(c), formatTime(c.At, like.TimeLayout)})
}

// A ChangesQuery selects part of the change feed.
type ChangesQuery struct {
	Cursor string        // empty for the oldest change kept, [Now], or a saved cursor
	Space  string        // empty for all
	Limit  int           // per page, at most 1,000, which is what the iterators use by default
	Wait   time.Duration // how long the server may wait for a change, at most a minute
	Follow bool          // makes the iterators wait for more at the end of the feed
}

// A ChangePage is part of the feed. It may be empty and still advance Next.
type ChangePage struct {
	Changes []Change `json:"changes"`
	Next    string   `json:"next"`
}

// ChangesPage returns one page of the feed.
func (c *Client) ChangesPage(ctx context.Context, q ChangesQuery) (ChangePage, error) {
	r := get("/v1/changes", params("cursor", q.Cursor, "space", q.Space, "limit", formatLimit(q.Limit)))
	if q.Wait > 0 {
		r.hold = q.Wait
		r.query.Set("wait", q.Wait.String())
	}
	page, err := fetch[ChangePage](ctx, c, r)
	for i := range page.Changes {
		page.Changes[i].Cursor = q.Cursor
	}
	if last := len(page.Changes) - 1; last >= 0 {
		page.Changes[last].Cursor = page.Next
	}
	return page, err
}

// ChangePages walks the feed by pages, empty ones too: save each Next after handling its page.
// Without Follow it ends at the end of the feed, or at an error. With Follow, a loop that goes on
// after a [Temporary] error resumes where it was, after a pause; any other error ends it.
func (c *Client) ChangePages(ctx context.Context, q ChangesQuery) iter.Seq2[ChangePage, error] {
	return func(yield func(ChangePage, error) bool) {
		q := q
		q.Limit = cmp.Or(q.Limit, fullChangesPage)
		for {
			page, err := c.ChangesPage(ctx, q.poll())
			if !yield(page, err) {
				return
			}
			switch {
			case err != nil && q.Follow && Temporary(err) && ctx.Err() == nil:
				_ = sleep(ctx, longestPause) // the next call reports a cancellation
			case err != nil, !q.Follow && len(page.Changes) == 0 && page.Next == q.Cursor:
				return
			default:
				q.Cursor = page.Next
			}
		}
	}
}

// poll never waits on Now, which must become a real cursor before a retry can move it.
func (q ChangesQuery) poll() ChangesQuery {
	if q.Cursor == Now {
		q.Wait = 0
	} else if q.Follow {
		q.Wait = cmp.Or(q.Wait, defaultPoll)
	}
	return q
}

// Changes is [Client.ChangePages] one change at a time.
func (c *Client) Changes(ctx context.Context, q ChangesQuery) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		for page, err := range c.ChangePages(ctx, q) {
			if err != nil && !yield(Change{}, err) {
				return
			}
			for _, change := range page.Changes {
				if !yield(change, nil) {
					return
				}
			}
		}
	}
}
