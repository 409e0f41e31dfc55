package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
)

const fencesPerFrame = 512

// Write copies every parked message, then every fence and every user-row edge. Parked messages go
// first because one that leaves its queue meanwhile is in the rows by then. Heads, lists and item
// rows are left out: a restore rebuilds them.
func Write(ctx context.Context, w io.Writer, header Header, table *rows.Table, eachParked func(context.Context, func([]byte) error) error) error {
	body, err := json.Marshal(header)
	if err != nil {
		return err
	}
	out := newFrameWriter(w)
	if err := out.frame(headerFrame, body); err != nil {
		return err
	}
	if err := eachParked(ctx, func(payload []byte) error { return out.frame(parkedFrame, payload) }); err != nil {
		return fmt.Errorf("copy the retry queue and the failure stream: %w", err)
	}
	var fences, edges like.Envelope
	size := 0
	flush := func(kind byte, message *like.Envelope) error {
		if message.Empty() {
			return nil
		}
		body := message.Encode()
		message.Fences, message.Events = message.Fences[:0], message.Events[:0]
		return out.frame(kind, body)
	}
	err = table.Scan(ctx, rows.WithEdges, rows.HeadOnly, func(page rows.Page) (err error) {
		if page.First && page.Head.Fence != 0 {
			if fences.Fences = append(fences.Fences, like.Fence{Row: page.Row, Version: page.Head.Fence, At: page.Head.FencedAt}); len(fences.Fences) == fencesPerFrame {
				err = flush(fencesFrame, &fences)
			}
		}
		for i := 0; i < len(page.Edges) && err == nil; i++ {
			edges.Events = append(edges.Events, page.Edges[i])
			if size += page.Edges[i].Size(); size >= frameBytes {
				size, err = 0, flush(edgesFrame, &edges)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := errors.Join(flush(fencesFrame, &fences), flush(edgesFrame, &edges)); err != nil {
		return err
	}
	return out.end()
}
