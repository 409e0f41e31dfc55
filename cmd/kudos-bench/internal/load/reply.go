package load

import (
	"bytes"
	"fmt"
	"strconv"
)

var (
	lineEnd     = []byte("\r\n")
	headEnd     = []byte("\r\n\r\n")
	unknownMark = []byte(`unknown":true`)
)

type reply struct {
	status int
	body   []byte // with its chunk sizes, if it came in chunks
	last   bool   // the server will close the connection
}

func (r reply) served() bool { return r.status/100 == 2 && !bytes.Contains(r.body, unknownMark) }

func (r reply) String() string { return fmt.Sprintf("%d %.200q", r.status, r.body) }

// parseReply reports whether data holds a whole HTTP/1.1 reply.
func parseReply(data []byte) (r reply, whole bool) {
	head, body, found := bytes.Cut(data, headEnd)
	if !found {
		return reply{}, false
	}
	line, head, _ := bytes.Cut(head, lineEnd)
	if _, code, _ := bytes.Cut(line, []byte(" ")); len(code) >= 3 {
		r.status, _ = strconv.Atoi(string(code[:3]))
	}
	r.body, whole = body, true
	for len(head) > 0 {
		line, head, _ = bytes.Cut(head, lineEnd)
		if value, ok := header(line, "content-length:"); ok {
			length, _ := strconv.Atoi(string(value))
			whole = len(body) >= length
		} else if _, ok := header(line, "transfer-encoding:"); ok {
			whole = chunksEnd(body)
		} else if value, ok := header(line, "connection:"); ok {
			r.last = bytes.EqualFold(value, []byte("close"))
		}
	}
	if !whole {
		return reply{}, false
	}
	return r, true
}

func header(line []byte, name string) (value []byte, ok bool) {
	if len(line) < len(name) || line[len(name)-1] != ':' || !bytes.EqualFold(line[:len(name)], []byte(name)) {
		return nil, false
	}
	return bytes.TrimSpace(line[len(name):]), true
}

func chunksEnd(body []byte) bool {
	for {
		line, rest, found := bytes.Cut(body, lineEnd)
		size, _ := strconv.ParseUint(string(line), 16, 30)
		if !found || len(rest) < int(size)+len(lineEnd) {
			return false
		}
		if size == 0 {
			return true
		}
		body = rest[int(size)+len(lineEnd):]
	}
}
