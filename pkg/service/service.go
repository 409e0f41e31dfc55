// Package service is what Kudos does for its callers, whatever the protocol: it logs writes, and
// answers reads so that each user sees their own.
package service

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/kudos-kv/kudos/pkg/audit"
	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/cache/hot"
	"github.com/kudos-kv/kudos/pkg/journal"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/metrics"
	"github.com/kudos-kv/kudos/pkg/rows"
	"github.com/kudos-kv/kudos/retryqueue"
)

// A Service is safe for concurrent use once its fields are set.
type Service struct {
	Kinds  []string // in normal form; the first is the default
	Spaces []string // nil allows any

	Log     *journal.Log
	Feed    *journal.Feed
	Sweeps  *journal.Sweeps
	Retries *retryqueue.Queue
	Audits  *audit.Desk

	Hot     *hot.Tier
	Through *cache.Through
	Tier    cache.Tier
	Table   *rows.Table
	Store   *rows.Monitor
	Metrics *metrics.Set

	clock atomic.Int64
}

// CheckSpace refuses a space that is malformed or not allowed.
func (s *Service) CheckSpace(space string) error {
	if s.Spaces != nil && !slices.Contains(s.Spaces, space) {
		return like.Invalidf("invalid_space", "space %.40q is not one of those that --spaces allows; GET /v1/info lists them", space)
	}
	return like.CheckSpace(space)
}

// Kind returns the stored form of a kind. The empty kind is the default one.
func (s *Service) Kind(kind string) (string, error) {
	if kind == "" {
		return s.Kinds[0], nil
	}
	i := slices.Index(s.Kinds, kind)
	if i < 0 {
		i = slices.Index(s.Kinds, like.NormalKind(kind))
	}
	if i < 0 {
		return "", like.Invalidf("invalid_kind", "kind %.80q is not one of %s; add it to --kinds", kind, strings.Join(s.Kinds, ", "))
	}
	return s.Kinds[i], nil
}
