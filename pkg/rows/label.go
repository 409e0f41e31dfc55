package rows

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/store"
)

// labelKey is no item's or user's key, since it has no zero after its hash.
const labelKey = "\x00\x00\x00\x00label"

// A Label is what a store says of itself.
type Label struct {
	Format uint64 `json:"format"`
	Store  string `json:"store"`         // its identity; empty in a new store
	Log    string `json:"log,omitempty"` // the identity of the log that feeds it
	// Mark is a recent last sequence of that log. The store holds no version far above it.
	Mark uint64 `json:"mark"`
	// Restoring is the checksum of a backup whose restore has begun and not ended.
	Restoring string `json:"restoring,omitempty"`

	revision uint64
}

// Label reads the store's label, and refuses a store of a newer format.
func (t *Table) Label(ctx context.Context) (Label, error) {
	row := t.store.Read(ctx, []store.Query{{Key: labelKey, Names: []string{headName}}})[0]
	if row.Err != nil || row.Values[0] == nil {
		return Label{revision: row.Revision}, row.Err
	}
	label := Label{revision: row.Revision}
	if err := json.Unmarshal(row.Values[0], &label); err != nil {
		return label, fmt.Errorf("%w in the store's label: %w", like.ErrDamaged, err)
	}
	return label, like.CheckFormat("the store", label.Format)
}

// Relabel stores a label that was read and changed, unless another node has stored one since.
func (t *Table) Relabel(ctx context.Context, label Label) (won bool, err error) {
	label.Format = like.Format
	value, err := json.Marshal(label)
	if err != nil {
		return false, err
	}
	outcome := t.store.Swap(ctx, []store.Change{{Key: labelKey, Revision: label.revision, Columns: []store.Column{{Name: headName, Value: value}}}})[0]
	return outcome.Won, outcome.Err
}

// Empty reports whether the store has no row but its label.
func (t *Table) Empty(ctx context.Context) (bool, error) {
	keys, err := t.store.Keys(ctx, "", 2)
	return len(keys) == 0 || len(keys) == 1 && keys[0] == labelKey, err
}
