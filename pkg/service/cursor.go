package service

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/kudos-kv/kudos/pkg/journal"
	"github.com/kudos-kv/kudos/pkg/like"
)

// A cursor is a format, a place, and a checksum of both with the name of its list.
const (
	sumBytes  = 8
	feedScope = "changes" // no list's scope, since those have zero bytes
)

var errCursor = like.Invalidf("invalid_cursor", "the cursor is malformed or belongs to another list; pass the `next` of this list's previous page")

func seal(scope string, place []byte) []byte {
	return binary.BigEndian.AppendUint64(place, xxhash.Sum64String(scope+string(place)))
}

func encodeCursor(scope string, a, b uint64, text string) string {
	return base64.RawURLEncoding.EncodeToString(seal(scope, like.AppendText(like.AppendUints(nil, like.Format, a, b), text)))
}

func decodeCursor(scope, cursor string) (a, b uint64, text string, err error) {
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(cursor)
	if err != nil || len(sealed) < sumBytes {
		return 0, 0, "", errCursor
	}
	place := bytes.Clone(sealed[:len(sealed)-sumBytes])
	d := like.NewDecoder(place)
	format, a, b, text := d.Uint(), d.Uint(), d.Uint(), d.Text()
	if !bytes.Equal(seal(scope, place), sealed) || format != like.Format || d.End("a cursor") != nil || len(text) > like.MaxIDBytes {
		return 0, 0, "", errCursor
	}
	return a, b, text, nil
}

func listScope(list like.List) string {
	return list.Row.Space + "\x00" + list.Row.ID + "\x00" + list.Space
}

func listCursor(list like.List, last like.Entry) string {
	return encodeCursor(listScope(list), uint64(last.At), 0, last.Peer)
}

func decodeListCursor(list like.List, cursor string) (*like.Entry, error) {
	at, _, peer, err := decodeCursor(listScope(list), cursor)
	return &like.Entry{At: like.Micros(at), Peer: peer}, err
}

func feedCursor(p journal.Position) string { return encodeCursor(feedScope, p.Sequence, p.Index, "") }

func decodeFeedCursor(cursor string) (journal.Position, error) {
	sequence, index, _, err := decodeCursor(feedScope, cursor)
	return journal.Position{Sequence: sequence, Index: index}, err
}
