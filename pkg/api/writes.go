package api

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
)

func (c *call) like() error   { return c.react(true) }
func (c *call) unlike() error { return c.react(false) }

func (c *call) react(liked bool) error {
	pair, pathErr := c.path()
	wait, waitErr := c.query.wait()
	if err := cmp.Or(pathErr, waitErr); err != nil {
		return err
	}
	kind, err := c.kind(liked)
	if err != nil {
		return err
	}
	receipt, err := c.service.Write([]like.Event{{Pair: pair, Edge: like.Edge{Kind: kind}}})
	if err != nil {
		return err
	}
	o := c.begin().number("version", receipt.Version)
	if wait {
		if summary, changed, ok := c.service.Outcome(c.Request.Context(), pair, receipt); ok {
			return c.send(http.StatusOK, o.summary(&summary).bool("changed", changed))
		}
	}
	return c.send(http.StatusAccepted, o)
}

// kind reads the body of a like. An unlike may send the same, and removes any kind.
func (c *call) kind(liked bool) (kind string, err error) {
	if c.Request.ContentLength != 0 {
		var body struct {
			Kind string `json:"kind"`
		}
		err = c.body(&body)
		kind = body.Kind
	}
	if err != nil || !liked {
		return like.None, err
	}
	return c.service.Kind(kind)
}

type eventBody struct {
	Space string `json:"space"`
	Item  id     `json:"item"`
	User  id     `json:"user"`
	Op    string `json:"op"`
	Kind  string `json:"kind"`
	At    string `json:"at"`
}

func (c *call) sendEvents() error {
	wait, err := c.query.wait()
	if err != nil {
		return err
	}
	var body struct {
		Mode   string          `json:"mode"`
		Events list[eventBody] `json:"events"`
	}
	if err := c.body(&body); err != nil {
		return err
	}
	events, err := c.events(body.Mode, body.Events)
	if err != nil {
		return err
	}
	o, status := c.begin().number("accepted", uint64(len(events))), http.StatusAccepted
	if len(events) == 0 {
		if wait {
			status = http.StatusOK
		}
		return c.send(status, o)
	}
	receipt, err := c.service.Write(events)
	if err != nil {
		return err
	}
	if body.Mode != "history" {
		o = o.number("version", receipt.Version)
	}
	if wait && c.service.Await(c.Request.Context(), receipt) {
		status = http.StatusOK
	}
	return c.send(status, o)
}

// events checks all events, and lists every invalid one.
func (c *call) events(mode string, bodies []eventBody) ([]like.Event, error) {
	if mode != "" && mode != "live" && mode != "history" {
		return nil, like.Invalidf("invalid_mode", "mode is %.40q; give live or history", mode)
	}
	if bodies == nil {
		return nil, like.Invalidf("invalid_events", `the body has no events; send {"events":[{"space":…,"item":…,"user":…}]}`)
	}
	events, now := make([]like.Event, len(bodies)), time.Now()
	var faults []eventError
	for i := range bodies {
		if mode == "" && bodies[i].At != "" {
			return nil, like.Invalidf("invalid_mode", `event %d has an at, so say "mode":"history" (the latest at wins) or "mode":"live" (the order sent wins)`, i)
		}
		e, err := c.event(&bodies[i], now)
		if invalid, ok := errors.AsType[*like.Invalid](err); ok {
			faults = append(faults, eventError{Index: i, Code: invalid.Code, Detail: invalid.Detail})
		} else if err != nil {
			return nil, err
		}
		if events[i] = e; mode == "history" {
			events[i] = like.History(e.Pair, e.Kind, e.At)
		}
	}
	if faults != nil {
		p := problemf(http.StatusBadRequest, "invalid_events", "%d of %d events are invalid, so none was written; event %d: %s",
			len(faults), len(bodies), faults[0].Index, faults[0].Detail)
		p.Errors = faults
		return nil, p
	}
	return events, nil
}

func (c *call) event(body *eventBody, now time.Time) (e like.Event, err error) {
	var itemErr, userErr error
	e.Space = body.Space
	e.Item, itemErr = body.Item.check("item")
	e.User, userErr = body.User.check("user")
	if err := cmp.Or(c.checkSpace(e.Space), itemErr, userErr); err != nil {
		return e, err
	}
	switch body.Op {
	case "", "like":
		e.Kind, err = c.service.Kind(body.Kind)
	case "unlike":
	default:
		err = like.Invalidf("invalid_op", "op is %.40q; give like or unlike", body.Op)
	}
	if e.Timed = body.At != ""; err != nil || !e.Timed {
		return e, err
	}
	at, err := parseTime("at", body.At)
	if err == nil {
		e.At, err = like.CheckTime(at, now)
	}
	return e, err
}

func (c *call) eraseUser() error { return c.erase(like.Pair.UserRow) }
func (c *call) eraseItem() error { return c.erase(like.Pair.ItemRow) }

func (c *call) erase(rowOf func(like.Pair) like.Row) error {
	pair, err := c.path()
	if err != nil {
		return err
	}
	version, err := c.service.Erase(rowOf(pair))
	if err != nil {
		return err
	}
	return c.send(http.StatusAccepted, c.begin().number("version", version))
}
