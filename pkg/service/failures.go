package service

import (
	"slices"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/retryqueue"
)

// A FailureFilter picks messages of the failure stream. Empty fields match anything.
type FailureFilter struct {
	IDs []uint64
	like.Pair
}

// Match reports whether the failure has one of the ids, and an event or erasure that fits the rest.
func (f FailureFilter) Match(failure retryqueue.Failure) bool {
	if f.IDs != nil && !slices.Contains(f.IDs, failure.ID) {
		return false
	}
	fits := func(want, have string) bool { return want == "" || want == have }
	return f.Pair == like.Pair{} || slices.ContainsFunc(FailedEvents(failure), func(e like.Event) bool {
		return fits(f.Space, e.Space) && fits(f.Item, e.Item) && fits(f.User, e.User)
	})
}

// FailedEvents returns what a failure holds. An erasure comes as an event with no item or no user.
// A payload that cannot be read holds nothing, and its cause says why.
func FailedEvents(failure retryqueue.Failure) []like.Event {
	message, err := like.DecodeEnvelope(failure.Payload)
	if err != nil {
		return nil
	}
	for _, f := range message.Fences {
		message.Events = append(message.Events, like.Restate(f.Row.Pair("", ""), like.Edge{Version: f.Version}))
	}
	return message.Events
}
