package api

import (
	"net/http"
	"net/http/pprof"
	"strings"

	"github.com/kudos-kv/kudos/pkg/api/openapi"
	"github.com/kudos-kv/kudos/pkg/like"
)

func (c *call) getHealth() error { return c.send(http.StatusOK, c.begin().text("status", "ok")) }

// getReady is open to anybody, so it names the part and not the cause.
func (c *call) getReady() error {
	var part string
	switch log := c.service.Log; {
	case c.api.ApplierOnly && !c.service.Store.Healthy():
		part = "store"
	case log.Health() != nil && (!c.api.ApplierOnly || !log.Full()):
		part = "log"
	default:
		return c.getHealth()
	}
	return problemf(http.StatusServiceUnavailable, "unavailable", "the %s takes no writes; see `kudos status`", part)
}

func (c *call) getOpenAPI() error {
	c.Data(http.StatusOK, jsonType[0], openapi.JSON())
	return nil
}

func (c *call) getConsole() error {
	c.api.console.ServeHTTP(c.Writer, c.Request)
	return nil
}

func (c *call) getMetrics() error {
	c.service.Gauge(c.Request.Context())
	c.api.metrics.ServeHTTP(c.Writer, c.Request)
	return nil
}

// getProfile leaves out pprof's cmdline, which would show passwords that were given as flags.
func (c *call) getProfile() error {
	switch strings.TrimPrefix(c.Param("profile"), "/") {
	case "profile":
		pprof.Profile(c.Writer, c.Request)
	case "trace":
		pprof.Trace(c.Writer, c.Request)
	default:
		pprof.Index(c.Writer, c.Request)
	}
	return nil
}

func (c *call) getStatus() error {
	status, err := c.service.Status(c.Request.Context())
	if err != nil {
		return problemf(http.StatusServiceUnavailable, "unavailable", "the log is down, so its counts are unknown: %v", err)
	}
	return c.reply(http.StatusOK, status, nil)
}

func (c *call) listHotKeys() error {
	keys, err := c.service.Hot.Keys(c.Request.Context())
	type key struct {
		Space          string  `json:"space"`
		Item           string  `json:"item"`
		ReadsPerSecond float64 `json:"reads_per_second"`
		Pinned         bool    `json:"pinned"`
	}
	shown := make([]key, len(keys))
	for i, k := range keys {
		shown[i] = key{k.Space, k.Item, k.ReadsPerSecond, k.Pinned}
	}
	return c.reply(http.StatusOK, map[string]any{"keys": shown}, err)
}

func (c *call) pinHotKey() error {
	return c.onItem(func(row like.Row) error { return c.service.Hot.Pin(c.Request.Context(), row) })
}

func (c *call) evictHotKey() error {
	return c.onItem(func(row like.Row) error { return c.service.Hot.Evict(c.Request.Context(), row) })
}

func (c *call) onItem(act func(like.Row) error) error {
	pair, err := c.path()
	if err != nil {
		return err
	}
	return c.done(act(pair.ItemRow()))
}

func (c *call) done(err error) error {
	if err == nil {
		c.Status(http.StatusNoContent)
	}
	return err
}

func (c *call) startAudit() error {
	var body struct {
		DryRun bool `json:"dry_run"`
	}
	if err := c.body(&body); err != nil {
		return err
	}
	report, err := c.service.Audits.Request(c.Request.Context(), body.DryRun)
	return c.reply(http.StatusAccepted, report, err)
}

func (c *call) getAudit() error {
	report, err := c.service.Audits.Report(c.Request.Context())
	return c.reply(http.StatusOK, report, err)
}
