package layout

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Columns is the --columns flag: a role for every position, or roles for some names.
type Columns struct {
	roles []Role
	names []string // nil if by position
}

// ParseColumns reads "user,item,-,at" or "user=uid,item=post_id,-=status".
func ParseColumns(text string) (c Columns, err error) {
	if text == "" {
		return c, nil
	}
	for entry := range strings.SplitSeq(text, ",") {
		word, name, named := strings.Cut(entry, "=")
		role := Role(slices.Index(roleNames, strings.ToLower(strings.TrimSpace(word))))
		switch {
		case role < 0:
			return c, fmt.Errorf("%q is not one of %s", word, strings.Join(roleNames, ", "))
		case role != ignored && slices.Contains(c.roles, role):
			return c, fmt.Errorf("%s is given twice", role)
		case named:
			c.names = append(c.names, strings.TrimSpace(name))
		}
		c.roles = append(c.roles, role)
	}
	if c.names != nil && len(c.names) != len(c.roles) {
		return c, errors.New("give every column by position (user,item,-,at) or every one by name (user=uid,item=post_id)")
	}
	if c.names == nil && (!slices.Contains(c.roles, User) || !slices.Contains(c.roles, Item)) {
		return c, errors.New("a user and an item column are needed")
	}
	return c, nil
}

// Positions is the number of columns given by position, or 0 if they go by name.
func (c Columns) Positions() int {
	if c.names != nil {
		return 0
	}
	return len(c.roles)
}

// Recognises reports whether a line names at least two columns, as a header does and a row does not.
func (c Columns) Recognises(fields []string) bool {
	known := 0
	for _, field := range fields {
		if _, usual := roleIn(usualNames, field); usual || indexOfName(c.names, field) >= 0 {
			known++
		}
	}
	return known >= 2
}

func indexOfName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 || Fold(name) == "" {
		return i
	}
	return slices.IndexFunc(names, func(n string) bool { return Fold(n) == Fold(name) })
}

// assign returns the role of each column of a header.
func (c Columns) assign(header []string) ([]Role, error) {
	if n := c.Positions(); n > 0 {
		if n != len(header) {
			return nil, Unclearf("--columns lists %d columns, but there are %d; write - for each one to leave out", n, len(header))
		}
		return c.roles, nil
	}
	const open Role = -1
	roles := slices.Repeat([]Role{open}, len(header))
	for n, name := range c.names {
		i := indexOfName(header, name)
		if i < 0 && c.roles[n] == ignored {
			continue
		}
		if i < 0 || roles[i] != open {
			return nil, Unclearf("--columns must name each column once, out of %.300q; %q does not fit", header, name)
		}
		roles[i] = c.roles[n]
	}
	for i, name := range header {
		if roles[i] != open {
			continue
		}
		role, usual := roleIn(usualNames, name)
		if maybe, weighty := weightyRole(name); weighty && !slices.Contains(c.roles, maybe) {
			return nil, Unclearf("column %q may change what a row means; pass --columns %q to use it, or --columns %q to leave it out",
				name, maybe.String()+"="+name, "-="+name)
		}
		if slices.Contains(c.roles, role) {
			role = ignored
		} else if other := slices.Index(roles, role); usual && other >= 0 {
			return nil, Unclearf("%q and %q could both be the %s column; choose with --columns %s=NAME", header[other], name, role, role)
		}
		roles[i] = role
	}
	return roles, nil
}

// mentions reports whether the user has said what a column is.
func (c Columns) mentions(name string) bool {
	return c.Positions() > 0 || indexOfName(c.names, name) >= 0
}
