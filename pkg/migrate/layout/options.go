// Package layout understands the columns of a like table or file, and turns its rows into likes.
// It does no I/O. Where a source could be read in two ways it does not guess: it returns an
// *Unclear that names the flag which settles it.
package layout

import (
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // containers often have no zone files

	"github.com/kudos-kv/kudos/pkg/like"
)

// Options are what the user said about a source. The zero value leaves everything to its header.
type Options struct {
	Space     string
	Columns   Columns
	Zone      *time.Location // of times that carry none
	DateOrder string         // "dmy" or "mdy"
	TimeUnit  string         // of times that are numbers: "s", "ms", "us", "ns", "excel" or "ymd"
	KindMap   Map
	OpMap     Map

	// Kinds and Spaces are what the server takes; nil allows any. The first kind is the default.
	Kinds, Spaces []string
}

// Check finds options that the server would refuse on every row.
func (o Options) Check() error {
	for _, entry := range o.KindMap {
		if _, err := o.knownKind(entry.To); err != nil {
			return fmt.Errorf("--kind-map: %w", err)
		}
	}
	if o.Space == "" {
		return nil
	}
	return o.checkSpace(o.Space)
}

func (o Options) checkSpace(space string) error {
	if o.Spaces != nil && !slices.Contains(o.Spaces, space) {
		return fmt.Errorf("space %q is not one of the server's --spaces %s", space, strings.Join(o.Spaces, ","))
	}
	return nil
}

func (o Options) knownKind(text string) (string, error) {
	if slices.Contains(o.Kinds, text) {
		return text, nil
	}
	kind := like.NormalKind(text)
	if o.Kinds != nil && !slices.Contains(o.Kinds, kind) {
		return "", fmt.Errorf("kind %.70q is not one of the server's --kinds %s; add it there, or map it to one with --kind-map",
			text, strings.Join(o.Kinds, ","))
	}
	return kind, nil
}

// Unclear is a source that cannot be read without a guess.
type Unclear struct{ message string }

func (e *Unclear) Error() string { return e.message }

// Unclearf returns an *Unclear. Its message should name the flag that settles the matter.
func Unclearf(format string, args ...any) error { return &Unclear{fmt.Sprintf(format, args...)} }

// A Map translates a source's values into ours. It keeps its order, so that it can be reversed.
type Map []struct{ From, To string }

// ParseMap reads "1=up,-1=down". The value NULL stands for a missing one.
func ParseMap(text string) (Map, error) {
	if text == "" {
		return nil, nil
	}
	var m Map
	for entry := range strings.SplitSeq(text, ",") {
		from, to, _ := strings.Cut(entry, "=")
		from, to = strings.TrimSpace(from), strings.TrimSpace(to)
		if strings.EqualFold(from, "null") {
			from = ""
		}
		if _, repeated := m.lookup(from); repeated || to == "" {
			return nil, fmt.Errorf("%q must be VALUE=MEANING, with each value once", entry)
		}
		m = append(m, Map{{from, to}}...)
	}
	return m, nil
}

func (m Map) lookup(from string) (string, bool) {
	for _, entry := range m {
		if strings.EqualFold(entry.From, from) {
			return entry.To, true
		}
	}
	return "", false
}

// ParseZone reads a zone's name, such as Asia/Shanghai, or an offset, such as +08:00.
func ParseZone(name string) (*time.Location, error) {
	if name == "" {
		return nil, nil
	}
	if at, err := time.Parse("Z07:00", name); err == nil {
		_, offset := at.Zone()
		return time.FixedZone(name, offset), nil
	}
	if strings.EqualFold(name, "utc") {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("%q is not a zone; give UTC, a name such as Asia/Shanghai, or an offset such as +08:00", name)
	}
	return zone, nil
}
