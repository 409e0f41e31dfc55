package client

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Info is what a server accepts.
type Info struct {
	Version string   `json:"version"`
	Kinds   []string `json:"kinds"`            // the first is the default
	Spaces  []string `json:"spaces,omitempty"` // empty if any is allowed
}

// Info returns the server's version, kinds and spaces.
func (c *Client) Info(ctx context.Context) (Info, error) {
	return fetch[Info](ctx, c, get("/v1/info", nil))
}

// Healthy returns nil if the server's process lives. It asks once.
func (c *Client) Healthy(ctx context.Context) error { return c.probe(ctx, "/healthz") }

// Ready returns nil if the server can do its role. It asks once.
func (c *Client) Ready(ctx context.Context) error { return c.probe(ctx, "/readyz") }

func (c *Client) probe(ctx context.Context, path string) error {
	ctx, cancel := c.bound(ctx, 0)
	defer cancel()
	_, err := c.exchange(ctx, get(path, nil), nil)
	return err
}

// Metrics returns the server's metrics in Prometheus's text format.
func (c *Client) Metrics(ctx context.Context) ([]byte, error) {
	return fetch[[]byte](ctx, c, get("/metrics", nil))
}

// OpenAPI returns the server's OpenAPI document.
func (c *Client) OpenAPI(ctx context.Context) ([]byte, error) {
	return fetch[[]byte](ctx, c, get("/openapi.json", nil))
}

// Status is the state of the work between the log and the store, over all nodes.
type Status struct {
	Backlog        int64   `json:"backlog"`
	Retrying       int64   `json:"retrying"`
	Failed         int64   `json:"failed"`
	Erasing        int64   `json:"erasing"`
	LagMS          float64 `json:"lag_ms"`
	LogUsedPercent float64 `json:"log_used_percent"`
	Log            string  `json:"log"`   // "ok", "full" or "down"
	Store          string  `json:"store"` // "ok" or "down"
	Cache          string  `json:"cache"` // "ok" or "down"
}

// Settled reports whether every acknowledged write is in the store.
func (s Status) Settled() bool {
	return s.Log != "down" && s.Backlog == 0 && s.Retrying == 0 && s.Failed == 0 && s.Erasing == 0
}

// Status returns the server's status.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return fetch[Status](ctx, c, get("/v1/admin/status", nil))
}

// A HotKey is an item that nodes serve from their own memory.
type HotKey struct {
	Space          string  `json:"space"`
	Item           string  `json:"item"`
	ReadsPerSecond float64 `json:"reads_per_second"`
	Pinned         bool    `json:"pinned"`
}

// HotKeys lists the hot keys of all nodes, hottest first.
func (c *Client) HotKeys(ctx context.Context) ([]HotKey, error) {
	reply, err := fetch[struct{ Keys []HotKey }](ctx, c, get("/v1/admin/hotkeys", nil))
	return reply.Keys, err
}

// Pin keeps an item hot on all nodes, until [Client.Evict].
func (c *Client) Pin(ctx context.Context, space, item string) error {
	return c.setHotKey(ctx, http.MethodPut, space, item)
}

// Evict unpins an item and drops it from every node's memory.
func (c *Client) Evict(ctx context.Context, space, item string) error {
	return c.setHotKey(ctx, http.MethodDelete, space, item)
}

func (c *Client) setHotKey(ctx context.Context, method, space, item string) error {
	if err := checkIn(space, "item", item); err != nil {
		return err
	}
	_, err := c.call(ctx, request{method: method, path: "/v1/admin/hotkeys/" + space + "/" + url.PathEscape(item)}, nil)
	return err
}

const (
	auditPath    = "/v1/admin/audit"
	pollInterval = 100 * time.Millisecond
)

// An Audit is the report of one pass over every row.
type Audit struct {
	ID          uint64    `json:"id"` // 0 if none ever ran
	Running     bool      `json:"running"`
	DryRun      bool      `json:"dry_run"`
	Rows        int64     `json:"rows"`
	Differences int64     `json:"differences"`
	Repaired    int64     `json:"repaired"`
	Skipped     int64     `json:"skipped"`
	StartedAt   time.Time `json:"started_at,omitzero"`
	FinishedAt  time.Time `json:"finished_at,omitzero"`
	Error       string    `json:"error,omitempty"`    // why it stopped early
	Findings    []Finding `json:"findings,omitempty"` // the first hundred
}

// A Finding is one difference that an audit saw.
type Finding struct {
	What  string `json:"what"`
	Space string `json:"space,omitempty"`
	Item  string `json:"item,omitempty"`
	User  string `json:"user,omitempty"`
}

// StartAudit asks for an audit, which repairs what it finds unless dryRun is set. If one is
// running already, it returns that one's report.
func (c *Client) StartAudit(ctx context.Context, dryRun bool) (Audit, error) {
	return fetch[Audit](ctx, c, post(auditPath, map[string]bool{"dry_run": dryRun}))
}

// LatestAudit returns the report of the running audit, or of the last one.
func (c *Client) LatestAudit(ctx context.Context) (Audit, error) {
	return fetch[Audit](ctx, c, get(auditPath, nil))
}

// AwaitAudit returns the report of the audit with this id, or of a later one, once it has ended.
func (c *Client) AwaitAudit(ctx context.Context, id uint64) (Audit, error) {
	for {
		report, err := c.LatestAudit(ctx)
		if err != nil || report.ID >= id && !report.Running {
			return report, err
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return report, err
		}
	}
}
