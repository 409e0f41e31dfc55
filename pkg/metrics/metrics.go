// Package metrics names everything that a node counts. No label takes a value from a request.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Set is the metrics of one node.
type Set struct {
	Registry *prometheus.Registry

	Requests *prometheus.HistogramVec // by route and status class

	Logged, Commits, Applied, Parked, LostSwaps prometheus.Counter
	StaleAnswers, UnknownAnswers                prometheus.Counter
	CacheErrors, CacheEpochs, StoreErrors       prometheus.Counter
	AuditDifferences, AuditRepairs              prometheus.Counter
	RefusedConnections                          prometheus.Counter

	Hot, Shared Tier

	Backlog, Lag, LogUsed, Retrying, Failed, Erasing, AuditFinished prometheus.Gauge
	Up                                                              *prometheus.GaugeVec // by part
}

// Tier counts the reads that one cache tier could and could not answer.
type Tier struct{ Hits, Misses prometheus.Counter }

// Count adds the outcome of one lookup of many values.
func (t Tier) Count(hits, misses int) {
	if hits > 0 {
		t.Hits.Add(float64(hits))
	}
	if misses > 0 {
		t.Misses.Add(float64(misses))
	}
}

// New returns a set with a registry of its own.
func New() *Set {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return auto.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string) prometheus.Gauge {
		return auto.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	reads := auto.NewCounterVec(prometheus.CounterOpts{
		Name: "kudos_cache_reads_total", Help: "Values asked of a cache tier (hot or shared), by result (hit or miss).",
	}, []string{"tier", "result"})
	tier := func(name string) Tier {
		return Tier{Hits: reads.WithLabelValues(name, "hit"), Misses: reads.WithLabelValues(name, "miss")}
	}
	return &Set{
		Registry: registry,
		Requests: auto.NewHistogramVec(prometheus.HistogramOpts{
			Name: "kudos_request_duration_seconds", Help: "Time to answer, by route (its OpenAPI operation id) and status class (2xx, 4xx, 5xx).",
			Buckets: []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5},
		}, []string{"route", "status"}),

		Logged:             counter("kudos_events_logged_total", "Events that the log acknowledged."),
		Commits:            counter("kudos_group_commits_total", "Log messages written."),
		Applied:            counter("kudos_events_applied_total", "Events applied to both of their rows."),
		Parked:             counter("kudos_events_retried_total", "Events sent to the retry queue."),
		LostSwaps:          counter("kudos_lost_swaps_total", "Swaps that found a newer revision and were folded again."),
		StaleAnswers:       counter("kudos_stale_answers_total", "Reads answered with a stale mark."),
		UnknownAnswers:     counter("kudos_unknown_answers_total", "Items that could not be read."),
		CacheErrors:        counter("kudos_cache_errors_total", "Calls to Redis that failed."),
		CacheEpochs:        counter("kudos_cache_epochs_total", "Cache epochs that this node began."),
		StoreErrors:        counter("kudos_store_errors_total", "Rows that the store could not read or swap."),
		AuditDifferences:   counter("kudos_audit_differences_total", "Differences that audits found."),
		AuditRepairs:       counter("kudos_audit_repairs_total", "Differences that audits repaired."),
		RefusedConnections: counter("kudos_refused_connections_total", "Connections past the limit."),

		Hot: tier("hot"), Shared: tier("shared"),

		Backlog:       gauge("kudos_backlog_messages", "Log messages above the acknowledgement floor."),
		Lag:           gauge("kudos_backlog_age_seconds", "Age of the oldest unapplied log message."),
		LogUsed:       gauge("kudos_log_used_ratio", "Share of the log's size limit in use."),
		Retrying:      gauge("kudos_retrying_messages", "Messages in the retry queue."),
		Failed:        gauge("kudos_failed_messages", "Messages in the failure stream."),
		Erasing:       gauge("kudos_erasing_rows", "Erasures whose sweep has not ended."),
		AuditFinished: gauge("kudos_audit_finished_timestamp_seconds", "When the latest audit ended; 0 if none has."),
		Up: auto.NewGaugeVec(prometheus.GaugeOpts{
			Name: "kudos_up", Help: "1 while a part (log, store or cache) is in order.",
		}, []string{"part"}),
	}
}
