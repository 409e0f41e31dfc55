package like

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Limits on what a caller may send.
const (
	MaxIDBytes    = 256
	MaxSpaceBytes = 32
	MaxKindBytes  = 64
	MaxKinds      = 64
	MaxEvents     = 1000            // in one call; at their longest they still fit one log message
	MaxClockLead  = 5 * time.Minute // a later time would outrank history that is yet to happen
)

// TimeLayout is how times are shown: RFC 3339 with milliseconds.
const TimeLayout = "2006-01-02T15:04:05.000Z07:00"

// Invalid is a value that breaks a rule. Code is stable, and Detail names the cause and the fix.
type Invalid struct{ Code, Detail string }

func (e *Invalid) Error() string { return e.Detail }

// Invalidf returns an *Invalid.
func Invalidf(code, format string, args ...any) error {
	return &Invalid{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// CheckID checks an item or user id. The role, "item" or "user", goes into the error.
func CheckID(role, id string) error {
	switch {
	case id == "":
		return Invalidf("invalid_"+role, "%s is empty; give an id of 1 to %d bytes", role, MaxIDBytes)
	case len(id) > MaxIDBytes:
		return Invalidf("invalid_"+role, "%s has %d bytes; the limit is %d", role, len(id), MaxIDBytes)
	case id == "." || id == "..":
		return Invalidf("invalid_"+role, "%s %q cannot be part of a URL; choose another id", role, id)
	case !utf8.ValidString(id):
		return Invalidf("invalid_"+role, "%s %q is not UTF-8; encode it, for example as hex", role, id)
	case strings.ContainsFunc(id, unicode.IsControl):
		return Invalidf("invalid_"+role, "%s %q has a control character; remove it", role, id)
	}
	return nil
}

// CheckSpace checks the name of a space.
func CheckSpace(space string) error {
	foreign := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' && r != '-' }
	if space == "" || len(space) > MaxSpaceBytes || strings.ContainsFunc(space, foreign) {
		return Invalidf("invalid_space", "space %.40q must be 1 to %d characters out of a-z, 0-9, _ and -", space, MaxSpaceBytes)
	}
	return nil
}

// Check checks all three parts of the pair.
func (p Pair) Check() error {
	if err := CheckSpace(p.Space); err != nil {
		return err
	}
	if err := CheckID("item", p.Item); err != nil {
		return err
	}
	return CheckID("user", p.User)
}

// NormalKind returns the form in which a kind is compared and stored: lower case, in NFC, and
// without the emoji variation selector.
func NormalKind(kind string) string {
	return norm.NFC.String(strings.ToLower(strings.ReplaceAll(kind, "\uFE0F", "")))
}

// CheckTime checks the time of a like. The first instant of 1970, which tables use for
// "not known", comes back as no time.
func CheckTime(at, now time.Time) (Micros, error) {
	switch {
	case at.After(now.Add(MaxClockLead)):
		return 0, Invalidf("invalid_time", "time %s is more than five minutes ahead; check its zone and unit", at.Format(time.RFC3339))
	case at.Unix() < 0:
		return 0, Invalidf("invalid_time", "time %s is before 1970; leave it out if it is not known", at.Format(time.RFC3339))
	}
	return MicrosOf(at), nil
}
