package retryqueue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	callTimeout     = 5 * time.Second // a stream whose disk fails never replies
	duplicateWindow = time.Minute     // two nodes that move one message do so within moments
)

// A stream is one of the queue's two. Its only subject is its name.
type stream struct {
	js     jetstream.JetStream
	name   string
	handle jetstream.Stream
}

func openStream(ctx context.Context, js jetstream.JetStream, c Config, suffix string, retention jetstream.RetentionPolicy) (*stream, error) {
	name := c.Name + suffix
	want := jetstream.StreamConfig{
		Name: name, Subjects: []string{name}, Retention: retention, Storage: jetstream.FileStorage, Replicas: c.Replicas,
		MaxBytes: c.MaxBytes, Discard: jetstream.DiscardNew, Duplicates: duplicateWindow,
	}
	handle, err := js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if c.MustExist {
			return nil, fmt.Errorf("%s: %w; restore it, and see the NATS log for why it was not recovered", name, ErrMissing)
		}
		handle, err = js.CreateStream(ctx, want)
	}
	if err != nil {
		return nil, fmt.Errorf("open stream %s: %w", name, err)
	}
	if fix := mismatch(handle.CachedInfo().Config, want); fix != "" {
		return nil, fmt.Errorf("stream %s has settings that could lose messages; it needs %s", name, fix)
	}
	return &stream{js: js, name: name, handle: handle}, nil
}

// mismatch names the settings that must change. The size limit is the operator's to choose.
func mismatch(got, want jetstream.StreamConfig) string {
	var fixes []string
	need := func(ok bool, setting string) {
		if !ok {
			fixes = append(fixes, setting)
		}
	}
	need(slices.Equal(got.Subjects, want.Subjects), "the one subject "+want.Name)
	need(got.Retention == want.Retention, "retention "+want.Retention.String())
	need(got.Storage == want.Storage, "file storage")
	need(got.Replicas >= want.Replicas, fmt.Sprintf("%d replicas", want.Replicas))
	need(got.Discard == want.Discard, "discard new")
	need(got.MaxAge == 0, "no max_age")
	need(got.MaxMsgsPerSubject <= 0, "no max_msgs_per_subject")
	need(got.MaxMsgSize <= 0, "no max_msg_size")
	need(got.PersistMode != jetstream.AsyncPersistMode, "the default persist_mode")
	need(!got.NoAck, "acknowledgements")
	need(!got.DenyDelete, "no deny_delete")
	need(!got.AllowDirect, "no allow_direct") // a replica that is behind would hide messages from Each
	return strings.Join(fixes, ", ")
}

// publish returns nil once the stream has the payload, or has had one with the same non-empty id.
func (s *stream) publish(ctx context.Context, id string, h history, payload []byte) error {
	header, err := json.Marshal(h)
	if err != nil {
		return fmt.Errorf("encode a message's history: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	msg := &nats.Msg{Subject: s.name, Data: payload, Header: nats.Header{historyHeader: {string(header)}}}
	_, err = s.js.PublishMsg(ctx, msg, jetstream.WithMsgID(id))
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && isFull(refusal) {
		err = ErrFull
	}
	if err != nil {
		return fmt.Errorf("publish to %s: %w", s.name, err)
	}
	return nil
}

// isFull goes by the text, since the server gives one code to every failure to store.
func isFull(refusal *jetstream.APIError) bool {
	return refusal.Description == "maximum bytes exceeded" || refusal.Description == "maximum messages exceeded"
}

// state takes a new handle, since Info writes to a shared one without a lock.
func (s *stream) state(ctx context.Context) (jetstream.StreamState, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	handle, err := s.js.Stream(ctx, s.name)
	if err != nil {
		return jetstream.StreamState{}, fmt.Errorf("read the state of %s: %w", s.name, err)
	}
	return handle.CachedInfo().State, nil
}

// from returns the first message at or after a sequence, or ErrNotFound.
func (s *stream) from(ctx context.Context, sequence uint64) (message, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	raw, err := s.handle.GetMsg(ctx, sequence, jetstream.WithGetMsgSubject(s.name))
	switch {
	case errors.Is(err, jetstream.ErrMsgNotFound):
		return message{}, ErrNotFound
	case err != nil:
		return message{}, fmt.Errorf("read %s: %w", s.name, err)
	}
	return newMessage(raw.Sequence, raw.Time, raw.Header, raw.Data), nil
}

// between yields the messages above one sequence and up to another. An error is the last it yields.
func (s *stream) between(ctx context.Context, after, last uint64) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		for after < last {
			m, err := s.from(ctx, after+1)
			if errors.Is(err, ErrNotFound) || m.sequence > last || !yield(m, err) || err != nil {
				return
			}
			after = m.sequence
		}
	}
}

// remove deletes a message, or returns ErrNotFound.
func (s *stream) remove(ctx context.Context, sequence uint64) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := s.handle.DeleteMsg(ctx, sequence)
	if err == nil {
		return nil
	}
	// The client does not say why a deletion failed, so look whether the message is there.
	if m, absent := s.from(ctx, sequence); errors.Is(absent, ErrNotFound) || absent == nil && m.sequence != sequence {
		return ErrNotFound
	}
	return fmt.Errorf("delete from %s: %w", s.name, err)
}
