package redis

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

// Every value starts with its guard, a revision or version in decimal, which is all that the
// script reads of it:
//
//	head         REVISION:<like.AppendHead>, or REVISION alone if only that is known
//	edge         USER-ROW-REVISION:VERSION:KIND
//	pending      VERSION:AT:TIMED:KIND
//	list header  REVISION:whole or REVISION:cut
//
// A list's other members are <inverted time>PEER\0KIND. They sort in the list's own order, and
// after the header, whose first byte is a digit.

// Words that write.lua knows too. No pair's field starts with #, since no space does.
const (
	coverField = "#cover"
	doubtField = "#doubt"
	coverAll   = "all"
	coverMany  = "many"
	listWhole  = "whole"
	listCut    = "cut"
)

const timeBytes = 8

func decimal(n uint64) string { return strconv.FormatUint(n, 10) }

// cutNumber splits off the number that a value starts with.
func cutNumber(value string) (n uint64, rest string, ok bool) {
	if value == "" { // the usual miss, for which ParseUint would allocate an error
		return 0, "", false
	}
	digits, rest, _ := strings.Cut(value, ":")
	n, err := strconv.ParseUint(digits, 10, 64)
	return n, rest, err == nil
}

func pairField(space, item string) string { return space + ":" + item }

// pairFieldIn is pairField without garbage.
func pairFieldIn(w *words, item like.Row) *string { return w.join(item.Space, ":", item.ID) }

func encodeHead(h like.Head) []byte {
	guard := strconv.AppendUint(make([]byte, 0, 48), h.Revision, 10)
	return like.AppendHead(append(guard, ':'), h)
}

func decodeHead(value string) cache.Head {
	_, body, found := strings.Cut(value, ":")
	if !found {
		return cache.Head{}
	}
	head, err := like.DecodeHead([]byte(body))
	return cache.Head{Head: head, Known: err == nil}
}

func encodeEdge(revision string, e like.Edge) string {
	return revision + ":" + decimal(e.Version) + ":" + e.Kind
}

func decodeEdge(value string) cache.Edge {
	_, body, _ := strings.Cut(value, ":")
	version, kind, ok := cutNumber(body)
	return cache.Edge{Kind: kind, Version: version, Known: ok}
}

func encodePending(e like.Event) string {
	timed := ":0:"
	if e.Timed {
		timed = ":1:"
	}
	return decimal(e.Version) + ":" + strconv.FormatInt(int64(e.At), 10) + timed + e.Kind
}

func decodePending(user, field, value string) (like.Event, bool) {
	space, item, hasItem := strings.Cut(field, ":")
	version, rest, hasVersion := cutNumber(value)
	at, rest, hasTime := cutNumber(rest)
	timed, kind, hasKind := cutNumber(rest)
	return like.Event{
		Pair:  like.Pair{Space: space, Item: item, User: user},
		Edge:  like.Edge{Kind: kind, Version: version, At: like.Micros(at)},
		Timed: timed == 1,
	}, hasItem && hasVersion && hasTime && hasKind
}

func encodeHeader(top *cache.Top) string {
	if top.Whole {
		return decimal(top.Revision) + ":" + listWhole
	}
	return decimal(top.Revision) + ":" + listCut
}

func encodeEntry(e like.Entry) string {
	var inverted [timeBytes]byte
	binary.BigEndian.PutUint64(inverted[:], uint64(math.MaxInt64-e.At))
	return string(inverted[:]) + e.Peer + "\x00" + e.Kind
}

func decodeEntry(member string) (like.Entry, bool) {
	if len(member) < timeBytes {
		return like.Entry{}, false
	}
	inverted := like.Micros(binary.BigEndian.Uint64([]byte(member[:timeBytes])))
	peer, kind, ok := strings.Cut(member[timeBytes:], "\x00")
	return like.Entry{Peer: peer, Kind: kind, At: math.MaxInt64 - inverted}, ok
}
