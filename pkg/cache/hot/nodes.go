package hot

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kudos-kv/kudos/hotkey"
	"github.com/kudos-kv/kudos/pkg/like"
)

// Nodes talk on Config.Subject + ".hot." + a topic. A lost message delays a pin until the next poll.
const (
	pinnedTopic  = "pinned"
	evictedTopic = "evicted"
	surveyTopic  = "survey"
	nodeHeader   = "Kudos-Node"

	pinPoll    = 5 * time.Second        // also the time that the board has to answer
	surveyWait = 200 * time.Millisecond // nodes do not know of each other, so a survey takes all of it
	maxInbound = 256                    // messages that wait for this node; more are dropped
)

// A Key is an item that is hot on some node, or pinned.
type Key struct {
	Space, Item    string
	ReadsPerSecond float64 // summed over the nodes
	Pinned         bool
}

// Keys lists the hot and the pinned items of all nodes that answer in time, hottest first.
func (t *Tier) Keys(ctx context.Context) ([]Key, error) {
	pins, _, err := t.loadPins(ctx)
	if err != nil {
		return nil, err
	}
	own := t.detector.Top()
	others, err := t.survey(ctx)
	if err != nil {
		return nil, fmt.Errorf("ask the nodes for their hot keys: %w", err)
	}
	return merge(append(own, others...), pins), nil
}

func merge(reports []hotkey.Key, pins []pin) []Key {
	rates, listed := map[like.Row]float64{}, map[like.Row]Key{}
	for _, r := range reports {
		rates[like.Row{Space: r.Group, ID: r.Name}] += r.Rate
	}
	list := func(row like.Row, pinned bool) {
		listed[row] = Key{Space: row.Space, Item: row.ID, ReadsPerSecond: rates[row], Pinned: pinned}
	}
	for _, r := range reports {
		if r.Hot {
			list(like.Row{Space: r.Group, ID: r.Name}, false)
		}
	}
	for _, p := range pins {
		list(p.row(), true)
	}
	return slices.SortedFunc(maps.Values(listed), func(a, b Key) int {
		return cmp.Or(cmp.Compare(b.ReadsPerSecond, a.ReadsPerSecond), cmp.Compare(a.Space, b.Space), cmp.Compare(a.Item, b.Item))
	})
}

// survey gathers the other nodes' most read keys.
func (t *Tier) survey(ctx context.Context) (reports []hotkey.Key, err error) {
	replies, err := t.config.NATS.SubscribeSync(t.config.NATS.NewInbox())
	if err != nil {
		return nil, err
	}
	defer func() { _ = replies.Unsubscribe() }() // fails only if the connection is closed
	if err := t.send(t.subject(surveyTopic), replies.Subject, struct{}{}); err != nil {
		return nil, err
	}
	waiting, cancel := context.WithTimeout(ctx, surveyWait)
	defer cancel()
	for {
		reply, err := replies.NextMsgWithContext(waiting)
		if errors.Is(err, context.DeadlineExceeded) {
			return reports, ctx.Err()
		}
		if err != nil {
			return nil, err
		}
		var keys []hotkey.Key
		if err := decode(reply, &keys); err != nil {
			return nil, err
		}
		reports = append(reports, keys...)
	}
}

func (t *Tier) subject(topic string) string { return t.config.Subject + ".hot." + topic }

func (t *Tier) announce(topic string, p pin) error {
	if err := t.send(t.subject(topic), "", p); err != nil {
		return fmt.Errorf("tell the other nodes: %w", err)
	}
	return nil
}

// send uses gob, since JSON's escapes could take a node's keys past the size of a message.
func (t *Tier) send(subject, reply string, value any) error {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(value); err != nil {
		return err
	}
	return t.config.NATS.PublishMsg(&nats.Msg{Subject: subject, Reply: reply, Header: nats.Header{nodeHeader: {t.node}}, Data: body.Bytes()})
}

func decode(msg *nats.Msg, value any) error {
	return gob.NewDecoder(bytes.NewReader(msg.Data)).Decode(value)
}

// join subscribes before it loads the pins, so that no change falls between the two.
func (t *Tier) join(ctx context.Context) (err error) {
	inbound := make(chan *nats.Msg, maxInbound)
	if t.listening, err = t.config.NATS.ChanSubscribe(t.subject("*"), inbound); err != nil {
		return fmt.Errorf("listen to the other nodes: %w", err)
	}
	if _, _, err := t.loadPins(ctx); err != nil {
		return err
	}
	ctx, t.stop = context.WithCancel(context.WithoutCancel(ctx))
	t.running.Go(func() { t.listen(ctx, inbound) })
	return nil
}

func (t *Tier) leave() {
	_ = t.listening.Unsubscribe() // fails only if there is nothing left to undo
	if t.stop != nil {
		t.stop()
	}
	t.running.Wait()
}

func (t *Tier) listen(ctx context.Context, inbound <-chan *nats.Msg) {
	poll := time.NewTicker(pinPoll)
	defer poll.Stop()
	for {
		var err error
		select {
		case <-ctx.Done():
			return
		case <-poll.C:
			err = t.reloadPins(ctx)
		case msg := <-inbound:
			err = t.hear(ctx, msg)
		}
		if err != nil && ctx.Err() == nil {
			t.config.Logger.Warn("the hot tier is out of touch with the other nodes", "error", err)
		}
	}
}

func (t *Tier) hear(ctx context.Context, msg *nats.Msg) error {
	if msg.Header.Get(nodeHeader) == t.node {
		return nil
	}
	switch strings.TrimPrefix(msg.Subject, t.subject("")) {
	case surveyTopic:
		return t.send(msg.Reply, "", t.detector.Top())
	case evictedTopic:
		var p pin
		if err := decode(msg, &p); err != nil {
			return err
		}
		defer t.forget(p.row()) // after the unpinning, or the next read would bring it back
	}
	return t.reloadPins(ctx)
}

func (t *Tier) reloadPins(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pinPoll)
	defer cancel()
	_, _, err := t.loadPins(ctx)
	return err
}
