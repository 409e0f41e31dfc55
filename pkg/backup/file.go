// Package backup writes and restores copies of all likes that do not depend on the store.
//
// A file is the magic text, a format byte, and frames. A frame is a type byte, a four-byte length
// and a body. The first holds the Header as JSON; the last, the SHA-256 of all before its body;
// each other one, an envelope.
package backup

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
)

const (
	magic         = "KUDOS BACKUP\n"
	frameBytes    = 256 << 10 // at which a frame is closed
	maxFrameBytes = 2 << 20   // a longer one is damage
)

// The types of frames.
const (
	headerFrame = 'H'
	parkedFrame = 'P' // a message of the retry queue or the failure stream
	fencesFrame = 'F'
	edgesFrame  = 'E'
	endFrame    = 'Z'
)

// A Header says when a backup began.
type Header struct {
	CreatedAt time.Time `json:"created_at"`
	// ChangesCursor is where the source's change feed goes on from.
	ChangesCursor string `json:"changes_cursor"`
}

// Contents describes a whole, undamaged backup.
type Contents struct {
	Header
	Checksum string `json:"sha256"`
	Likes    int64  `json:"likes"`
	Unlikes  int64  `json:"unlikes"`
	Erasures int64  `json:"erasures"`
	Parked   int64  `json:"parked"` // events that were waiting for a retry or a replay
	Highest  uint64 `json:"highest_version"`
}

type frameWriter struct {
	w   io.Writer
	sum hash.Hash
	err error
}

func newFrameWriter(w io.Writer) *frameWriter {
	f := &frameWriter{w: w, sum: sha256.New()}
	f.raw(append([]byte(magic), like.Format))
	return f
}

func (f *frameWriter) raw(b []byte) {
	if f.sum.Write(b); f.err == nil {
		_, f.err = f.w.Write(b)
	}
}

func (f *frameWriter) start(kind byte, size int) {
	f.raw(binary.BigEndian.AppendUint32([]byte{kind}, uint32(size)))
}

func (f *frameWriter) frame(kind byte, body []byte) error {
	f.start(kind, len(body))
	f.raw(body)
	return f.err
}

func (f *frameWriter) end() error {
	f.start(endFrame, sha256.Size)
	f.raw(f.sum.Sum(nil))
	return f.err
}

func damaged(cause string) error { return fmt.Errorf("%w: the backup %s", like.ErrDamaged, cause) }

// readFrames visits each frame before the end. A body is valid only during its visit.
func readFrames(r io.Reader, visit func(kind byte, body []byte) error) (checksum string, err error) {
	buffered, sum := bufio.NewReader(r), sha256.New()
	var b []byte
	read := func(n int) error {
		b = slices.Grow(b[:0], n)[:n]
		_, err := io.ReadFull(buffered, b)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return damaged("is cut short")
		}
		sum.Write(b)
		return err
	}
	if err := read(len(magic) + 1); err != nil {
		return "", err
	}
	if string(b[:len(magic)]) != magic {
		return "", errors.New("this is not a Kudos backup; `kudos backup FILE` makes one")
	}
	if err := like.CheckFormat("the backup", uint64(b[len(magic)])); err != nil {
		return "", err
	}
	for {
		if err := read(5); err != nil {
			return "", err
		}
		kind, size, want := b[0], binary.BigEndian.Uint32(b[1:]), sum.Sum(nil)
		if size > maxFrameBytes {
			return "", damaged("has an overlong frame")
		}
		if err := read(int(size)); err != nil {
			return "", err
		}
		if kind == endFrame {
			if _, err := buffered.ReadByte(); !bytes.Equal(b, want) || !errors.Is(err, io.EOF) {
				return "", errors.Join(damaged("does not match its checksum"), ignoreEOF(err))
			}
			return hex.EncodeToString(want), nil
		}
		if err := visit(kind, b); err != nil {
			return "", err
		}
	}
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Verify reads a backup to its end, and refuses one that is cut short or damaged.
func Verify(r io.Reader) (c Contents, err error) {
	c.Checksum, err = readFrames(r, func(kind byte, body []byte) error {
		if kind == headerFrame {
			if json.Unmarshal(body, &c.Header) != nil {
				return damaged("has an unreadable header")
			}
			return nil
		}
		message, err := like.DecodeEnvelope(body)
		if err != nil {
			return damaged("has an unreadable frame")
		}
		c.add(kind, message)
		return nil
	})
	if err == nil && c.Highest > like.MaxVersion {
		err = damaged("has an impossible version")
	}
	return c, err
}

func (c *Contents) add(kind byte, message like.Envelope) {
	for _, f := range message.Fences {
		c.Erasures++
		c.Highest = max(c.Highest, f.Version)
	}
	for _, e := range message.Events {
		switch c.Highest = max(c.Highest, e.Version); {
		case kind == parkedFrame:
			c.Parked++
		case e.Liked():
			c.Likes++
		default:
			c.Unlikes++
		}
	}
}
