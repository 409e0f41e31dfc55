// Package access decides what a caller may do: scoped keys, the file that holds their hashes, and
// a rate limit for each.
package access

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"
)

// A Scope is what a key may do, or what a route needs. Each includes the ones before it.
type Scope int

// The scopes. Open is for routes that need no key; no key has it.
const (
	Open Scope = iota
	Read
	Write
	Admin
)

var scopeNames = []string{"open", "read", "write", "admin"}

func (s Scope) String() string {
	if s < Open || s > Admin {
		return fmt.Sprintf("Scope(%d)", int(s))
	}
	return scopeNames[s]
}

// MarshalText returns the scope's name.
func (s Scope) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a scope that a key can have.
func (s *Scope) UnmarshalText(text []byte) error {
	scope := Scope(slices.Index(scopeNames, string(text)))
	if scope < Read {
		return fmt.Errorf("scope %.40q is not known; choose read, write or admin", text)
	}
	*s = scope
	return nil
}

// A Key is a caller's rights. It holds nothing secret, and does not change once it is in use.
type Key struct {
	Name    string    `json:"name"`
	Scope   Scope     `json:"scope"`
	Spaces  []string  `json:"spaces,omitzero"` // nil for every space
	Created time.Time `json:"created,omitzero"`

	limiter *rate.Limiter // nil for no limit
}

// Unlimited reports whether the key has no limit of spaces.
func (k *Key) Unlimited() bool { return k.Spaces == nil }

// Allows reports whether the key may be used in a space.
func (k *Key) Allows(space string) bool { return k.Unlimited() || slices.Contains(k.Spaces, space) }

// Take counts one request against the key's rate limit. A refused request is not counted, and
// retryAfter is how long until the next would pass.
func (k *Key) Take() (ok bool, retryAfter time.Duration) {
	if k.limiter == nil {
		return true, 0
	}
	now := time.Now()
	if k.limiter.AllowN(now, 1) {
		return true, 0
	}
	seconds := (1 - k.limiter.TokensAt(now)) / float64(k.limiter.Limit())
	return false, max(time.Duration(seconds*float64(time.Second)), time.Millisecond)
}
