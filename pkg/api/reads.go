package api

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/service"
)

const (
	maxQueryIDs    = 200 // at their longest, they fit maxHeaderBytes
	maxPage        = 1000
	defaultPage    = 50
	defaultChanges = 100
	maxPoll        = time.Minute
)

func (c *call) getItem() error {
	pair, pathErr := c.path()
	viewer, viewerErr := optionalID("user", c.query.get("viewer"))
	if err := cmp.Or(pathErr, viewerErr); err != nil {
		return err
	}
	summary := &c.service.Summaries(c.Request.Context(), pair.Space, []string{pair.Item}, viewer)[0]
	if summary.Unknown {
		return service.ErrUnknown
	}
	return c.send(http.StatusOK, c.begin().summary(summary))
}

func (c *call) getItems() error {
	pair, pathErr := c.path()
	viewer, viewerErr := optionalID("user", c.query.get("viewer"))
	items, itemsErr := c.queryIDs("id", "item")
	if err := cmp.Or(pathErr, viewerErr, itemsErr); err != nil {
		return err
	}
	return c.summaries(pair.Space, items, viewer)
}

func (c *call) queryIDs(name, role string) ([]string, error) {
	ids := c.query.all(name)
	if len(ids) > maxQueryIDs {
		return nil, like.Invalidf("too_many", "%s is given %d times; the limit is %d", name, len(ids), maxQueryIDs)
	}
	for _, id := range ids {
		if err := like.CheckID(role, id); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

func (c *call) lookupItems() error {
	pair, err := c.path()
	if err != nil {
		return err
	}
	var body struct {
		IDs    list[id] `json:"ids"`
		Viewer id       `json:"viewer"`
	}
	if err := c.body(&body); err != nil {
		return err
	}
	if body.IDs == nil {
		return like.Invalidf("invalid_json", `the body has no ids; send {"ids":["A","B"]}`)
	}
	viewer, err := body.Viewer.checkOptional("user")
	items := make([]string, len(body.IDs))
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = body.IDs[i].check("item")
	}
	if err != nil {
		return err
	}
	return c.summaries(pair.Space, items, viewer)
}

func (c *call) summaries(space string, items []string, viewer string) error {
	o := c.begin().array("items")
	if len(items) > 0 {
		summaries := c.service.Summaries(c.Request.Context(), space, items, viewer)
		for i := range summaries {
			o = o.item().summary(&summaries[i]).end()
		}
	}
	return c.send(http.StatusOK, o.endArray())
}

func (c *call) pageQuery(rowOf func(like.Pair) like.Row, defaultLimit int) (service.PageQuery, error) {
	pair, pathErr := c.path()
	limit, limitErr := c.query.limit(defaultLimit)
	since, sinceErr := c.query.bound("since")
	until, untilErr := c.query.bound("until")
	return service.PageQuery{
		List: like.List{Row: rowOf(pair), Space: pair.Space}, Cursor: c.query.get("cursor"), Since: since, Until: until, Limit: limit,
	}, cmp.Or(pathErr, limitErr, sinceErr, untilErr)
}

func (c *call) listItemLikes() error {
	if !c.query.has("user") {
		return c.list(like.Pair.ItemRow, "user")
	}
	q, queryErr := c.pageQuery(like.Pair.ItemRow, maxQueryIDs)
	users, usersErr := c.queryIDs("user", "user")
	if err := cmp.Or(queryErr, usersErr); err != nil {
		return err
	}
	if q.Cursor != "" {
		return like.Invalidf("invalid_cursor", "a list of named users has one page; leave out the cursor")
	}
	page, err := c.service.Among(c.Request.Context(), q, users)
	return c.page("user", page, err)
}

func (c *call) listUserLikes() error { return c.list(like.Pair.UserRow, "item") }

func (c *call) list(rowOf func(like.Pair) like.Row, peer string) error {
	q, err := c.pageQuery(rowOf, defaultPage)
	if err != nil {
		return err
	}
	page, err := c.service.List(c.Request.Context(), q)
	return c.page(peer, page, err)
}

func (c *call) page(peer string, page service.Page, err error) error {
	if err != nil {
		return err
	}
	o := c.begin().array("likes")
	for _, entry := range page.Entries {
		o = o.item().text(peer, entry.Peer).reaction(entry.Kind, entry.At).end()
	}
	if o = o.endArray(); page.Next != "" {
		o = o.text("next", page.Next)
	}
	return c.send(http.StatusOK, o.mark("stale", page.Stale))
}

func (c *call) getUser() error {
	pair, err := c.path()
	if err != nil {
		return err
	}
	head, stale, err := c.service.Totals(c.Request.Context(), pair.User)
	if err != nil {
		return err
	}
	head.Counts = slices.DeleteFunc(slices.Clone(head.Counts), func(count like.Count) bool { return !c.allows(count.Name) })
	return c.send(http.StatusOK, c.begin().text("user", pair.User).counts("spaces", head).mark("stale", stale))
}

func (c *call) listChanges() error {
	only, spaceErr := c.optionalSpace()
	limit, limitErr := c.query.limit(defaultChanges)
	if err := cmp.Or(spaceErr, limitErr); err != nil {
		return err
	}
	wait, err := time.ParseDuration(cmp.Or(c.query.get("wait"), "0s"))
	if err != nil || wait < 0 || wait > maxPoll {
		return invalidQuery("wait is %.40q; give a duration from 0s to 60s", c.query.get("wait"))
	}
	match := func(space string) bool { return (only == "" || space == only) && c.allows(space) }
	changes, next, err := c.service.Changes(c.Request.Context(), c.query.get("cursor"), match, limit, wait)
	if err != nil {
		return err
	}
	o := c.begin().array("changes")
	for _, e := range changes {
		o = o.item().pair(e.Pair).bool("liked", e.Liked()).reaction(e.Kind, e.At).number("version", e.Version).end()
	}
	return c.send(http.StatusOK, o.endArray().text("next", next))
}

func (c *call) getInfo() error {
	return c.reply(http.StatusOK, struct {
		Version string   `json:"version"`
		Kinds   []string `json:"kinds"`
		Spaces  []string `json:"spaces,omitzero"`
	}{
		c.api.Version, c.service.Kinds,
		slices.DeleteFunc(slices.Clone(c.service.Spaces), func(space string) bool { return !c.allows(space) }),
	}, nil)
}
