package migrate

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"os"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

const (
	fanOut           = 64 // files that one set of records is spread over
	spillBufferBytes = 32 << 10
)

// A side says where a record came from.
type side byte

const (
	inSource side = iota
	inKudos
	unknownInSource // a refused row: the source's state of this pair is not known
)

// A record is a like on disk: side, time, and the lengths and bytes of space, item, user and kind.
type record struct {
	side side
	layout.Like
}

const recordHeaderBytes = 1 + 8 + 4*2

// A spill is a temporary file of records. Where the system allows, it has no name, so that even a
// kill leaves nobody's likes behind.
type spill struct {
	file  *os.File
	out   *bufio.Writer
	bytes int64
}

func newSpill() (*spill, error) {
	file, err := os.CreateTemp("", "kudos-diff-")
	if err != nil {
		return nil, spillError(err)
	}
	_ = os.Remove(file.Name()) // close tries again
	return &spill{file: file, out: bufio.NewWriterSize(file, spillBufferBytes)}, nil
}

func spillError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; set TMPDIR to a folder with room for both sides' likes", err)
}

func (s *spill) add(r record) error {
	texts := [...]string{r.Space, r.Item, r.User, r.Kind}
	b := binary.LittleEndian.AppendUint64(append(s.out.AvailableBuffer(), byte(r.side)), uint64(r.At))
	for _, text := range texts {
		b = binary.LittleEndian.AppendUint16(b, uint16(len(text))) // ids and kinds have been checked
	}
	for _, text := range texts {
		b = append(b, text...)
	}
	s.bytes += int64(len(b))
	_, err := s.out.Write(b)
	return spillError(err)
}

// each yields the records in the order in which they were added.
func (s *spill) each(yield func(record) error) error {
	if err := s.out.Flush(); err != nil {
		return spillError(err)
	}
	in := bufio.NewReaderSize(io.NewSectionReader(s.file, 0, s.bytes), spillBufferBytes)
	for {
		r, err := readRecord(in)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = yield(r)
		}
		if err != nil {
			return err
		}
	}
}

func readRecord(in *bufio.Reader) (r record, err error) {
	header, err := in.Peek(recordHeaderBytes)
	if err != nil {
		return r, err
	}
	r.side, r.At = side(header[0]), like.Micros(binary.LittleEndian.Uint64(header[1:]))
	var ends [4]int
	size := 0
	for i := range ends {
		size += int(binary.LittleEndian.Uint16(header[9+2*i:]))
		ends[i] = size
	}
	whole, err := in.Peek(recordHeaderBytes + size)
	if err != nil {
		return r, io.ErrUnexpectedEOF
	}
	text := string(whole[recordHeaderBytes:])
	r.Space, r.Item, r.User, r.Kind = text[:ends[0]], text[ends[0]:ends[1]], text[ends[1]:ends[2]], text[ends[2]:]
	_, err = in.Discard(len(whole))
	return r, err
}

func (s *spill) close() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}

// partitions spread records over files so that all those of one pair share a file.
type partitions struct {
	seed  maphash.Seed
	files [fanOut]*spill // made when first needed
}

func newPartitions() *partitions { return &partitions{seed: maphash.MakeSeed()} }

func (p *partitions) add(r record) (err error) {
	i := maphash.Comparable(p.seed, r.Pair) % fanOut
	if p.files[i] == nil {
		if p.files[i], err = newSpill(); err != nil {
			return err
		}
	}
	return p.files[i].add(r)
}

// drain yields files of at most maxBytes, spreading larger ones again. A file that stays larger
// is mostly repeats of one pair, which take no memory.
func (p *partitions) drain(maxBytes, before int64, yield func(*spill) error) error {
	for i, file := range p.files {
		if file == nil {
			continue
		}
		var err error
		if file.bytes <= maxBytes || file.bytes == before {
			err = yield(file)
		} else {
			finer := newPartitions()
			if err = file.each(finer.add); err == nil {
				err = finer.drain(maxBytes, file.bytes, yield)
			}
			finer.close()
		}
		file.close()
		if p.files[i] = nil; err != nil {
			return err
		}
	}
	return nil
}

func (p *partitions) close() {
	for _, file := range p.files {
		if file != nil {
			file.close()
		}
	}
}
