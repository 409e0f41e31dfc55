package layout

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
)

// A Layout reads the rows of one source. It is not safe for concurrent use.
type Layout struct {
	Ops     Ops
	options Options
	header  []string
	roles   []Role
	index   [roleCount]int // -1 for a role that no column has
	clock   clock
	now     time.Time
}

// New finds the role of each column. A source with no header passes empty names.
func New(header []string, options Options) (*Layout, error) {
	roles, err := options.Columns.assign(header)
	if err != nil {
		return nil, err
	}
	l := &Layout{options: options, header: header, roles: roles}
	l.clock = clock{zone: options.Zone, order: options.DateOrder, unit: options.TimeUnit}
	for role := range roleCount {
		l.index[role] = slices.Index(roles, role)
	}
	if l.Has(Op) {
		l.Ops = opsOf(header[l.index[Op]], options.OpMap)
	}
	return l, l.checkComplete()
}

func (l *Layout) checkComplete() error {
	for _, role := range []Role{User, Item} {
		if !l.Has(role) {
			return Unclearf("none of %.300q is known as the %s column; name it with --columns %s=NAME", l.header, role, role)
		}
	}
	switch {
	case !l.Has(Space) && l.options.Space == "":
		return Unclearf("no column names the space; pass --space, such as --space posts")
	case !l.Has(Op) && l.options.OpMap != nil:
		return Unclearf("--op-map has no column to read; name it with --columns op=NAME")
	case !l.Has(Kind) && l.options.KindMap != nil:
		return Unclearf("--kind-map has no column to read; name it with --columns kind=NAME")
	case l.Has(At):
		return nil
	}
	// Times would be lost without a word if their column merely had a name that we do not know.
	for i, name := range l.header {
		if l.roles[i] == ignored && soundsLikeTime(name) && !l.options.Columns.mentions(name) {
			return Unclearf("column %q may be the time of the like; pass --columns %q to use it, or --columns %q to leave it out",
				name, "at="+name, "-="+name)
		}
	}
	return nil
}

// Index returns the position of the column that has a role, or -1.
func (l *Layout) Index(role Role) int { return l.index[role] }

// Has reports whether a column has the role.
func (l *Layout) Has(role Role) bool { return l.index[role] >= 0 }

// Uses reports whether the column at a position is read.
func (l *Layout) Uses(position int) bool { return l.roles[position] != ignored }

// SetZone replaces the zone of times that carry none, for a column whose type settles it.
func (l *Layout) SetZone(zone *time.Location) { l.clock.zone = zone }

// Read turns one field for each column into a row. An empty field is a missing value.
func (l *Layout) Read(fields []string) (row Row) {
	row.Pair = like.Pair{Space: strings.ToLower(strings.TrimSpace(l.field(fields, Space))), Item: l.field(fields, Item), User: l.field(fields, User)}
	if row.Space == "" {
		row.Space = l.options.Space
	}
	row.Refused = l.read(fields, &row)
	return row
}

func (l *Layout) field(fields []string, role Role) string {
	if !l.Has(role) {
		return ""
	}
	return fields[l.index[role]]
}

func (l *Layout) read(fields []string, row *Row) (err error) {
	if err := l.checkPair(row.Pair); err != nil {
		row.Pair = like.Pair{}
		return err
	}
	if l.Has(Op) {
		liked, err := l.Ops.likes(strings.TrimSpace(l.field(fields, Op)))
		if row.Off = !liked; err != nil {
			return err
		}
	}
	if row.Deleted = row.Off && l.Ops.SoftDelete; row.Deleted {
		return nil
	}
	if row.At, err = l.time(strings.TrimSpace(l.field(fields, At))); err != nil || row.Off {
		return err
	}
	row.Kind, err = l.kind(strings.TrimSpace(l.field(fields, Kind)))
	return err
}

func (l *Layout) checkPair(p like.Pair) error {
	if err := p.Check(); err != nil {
		return err
	}
	if l.options.Space != "" && p.Space != l.options.Space {
		return Unclearf("the row is in space %q, not %q; leave out --space to keep each row's own, or pass --columns %q",
			p.Space, l.options.Space, "-="+l.header[l.index[Space]])
	}
	return l.options.checkSpace(p.Space)
}

func (l *Layout) time(text string) (like.Micros, error) {
	at, err := l.clock.parse(text)
	if err != nil {
		return 0, err
	}
	if at.After(l.now) { // spares nearly every row a look at the clock
		l.now = time.Now()
	}
	return like.CheckTime(at, l.now)
}

func (l *Layout) kind(text string) (string, error) {
	if mapped, ok := l.options.KindMap.lookup(text); ok {
		text = mapped
	}
	switch {
	case text != "":
		return l.options.knownKind(text)
	case l.options.Kinds == nil:
		return "like", nil
	}
	return l.options.Kinds[0], nil
}

// KindValue returns how the source writes a kind.
func (l *Layout) KindValue(kind string) string {
	for _, entry := range l.options.KindMap {
		if like.NormalKind(entry.To) == kind {
			return entry.From
		}
	}
	return kind
}

// String says how the columns were understood.
func (l *Layout) String() string {
	var parts, unused []string
	if !l.Has(Space) {
		parts = append(parts, "space "+l.options.Space)
	}
	for i, role := range l.roles {
		name := fmt.Sprintf("%.64q", l.header[i])
		if l.header[i] == "" {
			name = fmt.Sprintf("column %d", i+1)
		}
		switch {
		case role == ignored:
			unused = append(unused, name)
		case role == Op:
			parts = append(parts, fmt.Sprintf("op = %s (%s)", name, l.Ops))
		case role == At && l.clock.zone != nil:
			parts = append(parts, fmt.Sprintf("at = %s (%s unless it says otherwise)", name, l.clock.zone))
		default:
			parts = append(parts, fmt.Sprintf("%s = %s", role, name))
		}
	}
	if !l.Has(At) {
		parts = append(parts, "no times")
	}
	if unused != nil {
		return strings.Join(parts, ", ") + "; left out: " + strings.Join(unused, ", ")
	}
	return strings.Join(parts, ", ")
}

// Width is the number of columns.
func (l *Layout) Width() int { return len(l.roles) }
