package api

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
)

// maxParams is above what any route takes, and stops the parsing of a longer query.
const maxParams = 256

// A query is the parameters of a request, in order.
type query []struct{ name, value string }

func invalidQuery(format string, args ...any) error {
	return like.Invalidf("invalid_query", format, args...)
}

// parse refuses names that the route does not know, so that a typo is never ignored.
func (q *query) parse(raw string, known []string) error {
	for raw != "" {
		var part string
		if part, raw, _ = strings.Cut(raw, "&"); part == "" {
			continue
		}
		name, value, _ := strings.Cut(part, "=")
		name, nameErr := url.QueryUnescape(name)
		value, valueErr := url.QueryUnescape(value)
		if nameErr != nil || valueErr != nil {
			return invalidQuery("%.80q has a bad percent escape; write %% as %%25", part)
		}
		if err := q.admit(name, known); err != nil {
			return err
		}
		*q = append(*q, struct{ name, value string }{name, value})
	}
	return nil
}

func (q query) admit(name string, known []string) error {
	if len(q) == maxParams {
		return like.Invalidf("too_many", "the query has too many parameters; the limit is %d ids or users", maxQueryIDs)
	}
	for _, k := range known {
		if k, repeats := strings.CutSuffix(k, "*"); k == name {
			if !repeats && q.has(name) {
				return invalidQuery("the parameter %s is given twice; give it once", name)
			}
			return nil
		}
	}
	if len(known) == 0 {
		return invalidQuery("unknown parameter %.80q; this route takes none", name)
	}
	return invalidQuery("unknown parameter %.80q; this route takes %s", name, strings.ReplaceAll(strings.Join(known, ", "), "*", ""))
}

func (q query) find(name string) (value string, found bool) {
	for _, p := range q {
		if p.name == name {
			return p.value, true
		}
	}
	return "", false
}

func (q query) has(name string) bool {
	_, found := q.find(name)
	return found
}

func (q query) get(name string) string {
	value, _ := q.find(name)
	return value
}

func (q query) all(name string) []string {
	values := make([]string, 0, len(q))
	for _, p := range q {
		if p.name == name {
			values = append(values, p.value)
		}
	}
	return values
}

func (q query) wait() (bool, error) {
	switch value, found := q.find("wait"); {
	case !found || value == "false":
		return false, nil
	case value == "true":
		return true, nil
	default:
		return false, invalidQuery("wait is %.40q; give true or false", value)
	}
}

func (q query) limit(fallback int) (int, error) {
	text := q.get("limit")
	if text == "" {
		return fallback, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 || limit > maxPage {
		return 0, invalidQuery("limit is %.40q; give a number from 1 to %d", text, maxPage)
	}
	return limit, nil
}

// bound reads a bound of a list. 0 is none, so a time at or before 1970 comes back just after it.
func (q query) bound(name string) (like.Micros, error) {
	text := q.get(name)
	if text == "" {
		return 0, nil
	}
	t, err := parseTime(name, text)
	return max(like.MicrosOf(t), 1), err
}

func parseTime(name, text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	if err != nil {
		return t, like.Invalidf("invalid_time", "%s is %.60q; give RFC 3339, such as 2024-05-01T12:00:00Z (in a query, + is %%2B)", name, text)
	}
	return t, nil
}

// optionalID reads a user or an item for which empty means absent.
func optionalID(role, id string) (string, error) {
	if id == "" {
		return "", nil
	}
	return id, like.CheckID(role, id)
}

// optionalSpace reads the space parameter of a route that covers all spaces without it.
func (c *call) optionalSpace() (string, error) {
	space := c.query.get("space")
	if space == "" {
		return "", nil
	}
	return space, c.checkSpace(space)
}

// path reads and checks whichever of space, item and user the route's path has.
func (c *call) path() (p like.Pair, err error) {
	for _, param := range c.Params {
		value, err := url.PathUnescape(param.Value)
		if err != nil {
			return p, like.Invalidf("invalid_path", "%s has a bad percent escape; write %% as %%25", param.Key)
		}
		switch param.Key {
		case "space":
			p.Space, err = value, c.checkSpace(value)
		case "item":
			p.Item, err = value, like.CheckID("item", value)
		case "user":
			p.User, err = value, like.CheckID("user", value)
		}
		if err != nil {
			return p, err
		}
	}
	return p, nil
}
