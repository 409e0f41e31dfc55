package api

import (
	"encoding/json"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/service"
)

var jsonType = []string{"application/json"}

// An object is JSON under construction, for the replies that are too frequent or too long for
// reflection. Each method adds a member, whose name must need no escaping.
type object []byte

// begin starts the reply in the call's own buffer.
func (c *call) begin() object { return append(c.out[:0], '{') }

// send closes the object and replies with it.
func (c *call) send(status int, o object) error {
	c.out = append(o.end(), '\n')
	header := c.Writer.Header()
	header["Content-Type"] = jsonType
	const chunked = 2048 // net/http measures shorter replies by itself
	if len(c.out) >= chunked {
		header.Set("Content-Length", strconv.Itoa(len(c.out)))
	}
	c.Writer.WriteHeader(status)
	_, _ = c.Writer.Write(c.out) // if the caller has gone, there is nobody to tell
	return nil
}

// reply sends a struct, unless there is an error.
func (c *call) reply(status int, v any, err error) error {
	if err != nil {
		return err
	}
	body, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return c.send(status, body[:len(body)-1])
}

// next separates what follows from what came before, if anything did.
func (o object) next() object {
	if last := o[len(o)-1]; last != '{' && last != '[' {
		return append(o, ',')
	}
	return o
}

func (o object) name(name string) object {
	return append(append(append(o.next(), '"'), name...), '"', ':')
}

func (o object) quote(text string) object {
	o, _ = jsontext.AppendQuote(o, text) // it replaces invalid UTF-8, which no stored text has
	return o
}

func (o object) text(name, value string) object { return o.name(name).quote(value) }

func (o object) number(name string, n uint64) object { return strconv.AppendUint(o.name(name), n, 10) }

func (o object) bool(name string, value bool) object { return strconv.AppendBool(o.name(name), value) }

// mark adds a member only if it is true.
func (o object) mark(name string, value bool) object {
	if value {
		return o.bool(name, true)
	}
	return o
}

// array starts an array of objects, each between item and end.
func (o object) array(name string) object { return append(o.name(name), '[') }
func (o object) item() object             { return append(o.next(), '{') }
func (o object) end() object              { return append(o, '}') }
func (o object) endArray() object         { return append(o, ']') }

func (o object) counts(name string, head like.Head) object {
	o = append(o.number("count", uint64(head.Total())).name(name), '{')
	for _, count := range head.Counts {
		o = strconv.AppendInt(append(o.next().quote(count.Name), ':'), count.N, 10)
	}
	return o.end().mark("erasing", head.Erasing())
}

// reaction adds the kind and time of a like, as far as it has them.
func (o object) reaction(kind string, at like.Micros) object {
	if kind == like.None {
		return o
	}
	if o = o.text("kind", kind); at == 0 {
		return o
	}
	return append(at.Time().AppendFormat(append(o.name("at"), '"'), like.TimeLayout), '"')
}

func (o object) pair(p like.Pair) object {
	return o.text("space", p.Space).text("item", p.Item).text("user", p.User)
}

func (o object) summary(s *service.Summary) object {
	if o = o.text("item", s.Item); s.Unknown {
		return o.bool("unknown", true)
	}
	if o = o.counts("kinds", s.Head); s.Viewed {
		o = o.bool("liked", s.Kind != like.None).reaction(s.Kind, 0)
	}
	return o.mark("stale", s.Stale)
}
