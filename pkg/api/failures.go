package api

import (
	"cmp"
	"net/http"
	"strconv"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/service"
	"github.com/kudos-kv/kudos/retryqueue"
)

// failureFilter checks only the form of a space: one that --spaces no longer allows may have failures.
func failureFilter(space string, item, user id) (filter service.FailureFilter, err error) {
	var itemErr, userErr error
	if filter.Space = space; space != "" {
		err = like.CheckSpace(space)
	}
	filter.Item, itemErr = item.checkOptional("item")
	filter.User, userErr = user.checkOptional("user")
	return filter, cmp.Or(err, itemErr, userErr)
}

func (c *call) listFailures() error {
	filter, filterErr := failureFilter(c.query.get("space"), id{text: c.query.get("item")}, id{text: c.query.get("user")})
	limit, limitErr := c.query.limit(defaultPage)
	if err := cmp.Or(filterErr, limitErr); err != nil {
		return err
	}
	after, err := strconv.ParseUint(cmp.Or(c.query.get("cursor"), "0"), 10, 53)
	if err != nil {
		return like.Invalidf("invalid_cursor", "the cursor is malformed; pass the `next` of the previous page")
	}
	failures, next, err := c.service.Retries.Failures(c.Request.Context(), after, limit, filter.Match)
	if err != nil {
		return err
	}
	o := c.begin().array("failures")
	for _, failure := range failures {
		o = o.item().failure(failure).end()
	}
	if o = o.endArray(); next != 0 {
		o = o.text("next", strconv.FormatUint(next, 10))
	}
	return c.send(http.StatusOK, o)
}

func (o object) failure(f retryqueue.Failure) object {
	o = o.text("id", strconv.FormatUint(f.ID, 10)).text("cause", f.Cause).number("attempts", uint64(f.Attempts)).
		text("failed_at", f.FailedAt.UTC().Format(like.TimeLayout)).array("events")
	for _, e := range service.FailedEvents(f) {
		switch o = o.item(); {
		case e.Item == "":
			o = o.text("user", e.User).text("op", "erase")
		case e.User == "":
			o = o.text("space", e.Space).text("item", e.Item).text("op", "erase")
		case e.Liked():
			o = o.pair(e.Pair).text("op", "like").reaction(e.Kind, e.At)
		default:
			o = o.pair(e.Pair).text("op", "unlike")
		}
		o = o.number("version", e.Version).end()
	}
	return o.endArray()
}

func (c *call) dropFailure() error {
	number, err := strconv.ParseUint(c.Param("id"), 10, 53)
	if err != nil {
		return retryqueue.ErrNotFound
	}
	return c.done(c.service.Retries.Drop(c.Request.Context(), number))
}

func (c *call) replayFailures() error {
	var body struct {
		IDs    list[id] `json:"ids"`
		Space  string   `json:"space"`
		Item   id       `json:"item"`
		User   id       `json:"user"`
		DryRun bool     `json:"dry_run"`
	}
	if err := c.body(&body); err != nil {
		return err
	}
	filter, err := failureFilter(body.Space, body.Item, body.User)
	if err != nil {
		return err
	}
	if body.IDs != nil { // an empty list names none, and not all
		filter.IDs = make([]uint64, len(body.IDs))
	}
	for i, text := range body.IDs {
		if filter.IDs[i], err = strconv.ParseUint(text.text, 10, 53); err != nil {
			return like.Invalidf("invalid_json", "%.40q is not the id of a failure; `kudos failures list` shows them", text.text)
		}
	}
	replayed, err := c.service.Retries.Replay(c.Request.Context(), filter.Match, body.DryRun)
	return c.reply(http.StatusOK, map[string]int{"replayed": replayed}, err)
}
