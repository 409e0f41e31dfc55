package layout

import (
	"errors"
	"fmt"

	"github.com/kudos-kv/kudos/pkg/like"
)

// A Like is the state of one pair, as a source or Kudos has it.
type Like struct {
	like.Pair
	Kind string // like.None for an unlike
	At   like.Micros
}

// Liked reports whether l counts.
func (l Like) Liked() bool { return l.Kind != like.None }

// Outranks reports whether l wins over another row of its pair when both go in as history.
func (l Like) Outranks(o Like) bool {
	return like.History(l.Pair, l.Kind, l.At).Compare(like.History(o.Pair, o.Kind, o.At).Edge) > 0
}

// A Row is what one line or table row turned out to be.
type Row struct {
	Like
	Place   Place
	Off     bool  // its op column says that it is no like
	Deleted bool  // soft-deleted, and so to be left out
	Refused error // why it cannot go in; Pair is set only if it is valid
	Garbled bool  // refused without telling its fields apart, so it may hide any pair
}

// Unclear returns the row's refusal, with its place, if a flag would settle it.
func (r Row) Unclear() error {
	if _, ok := errors.AsType[*Unclear](r.Refused); ok {
		return fmt.Errorf("%s: %w", r.Place, r.Refused)
	}
	return nil
}

// A Place tells a person where to find a row.
type Place struct {
	Source string
	Line   int    // in a file
	Key    string // in a table
}

func (p Place) String() string {
	switch {
	case p.Line > 0:
		return fmt.Sprintf("%s line %d", p.Source, p.Line)
	case p.Key != "":
		return fmt.Sprintf("%s row %.200q", p.Source, p.Key)
	}
	return p.Source
}
