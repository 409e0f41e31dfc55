package service

import (
	"context"
	"math"
)

// Status says how far behind the store is, and which parts work.
type Status struct {
	Backlog        uint64  `json:"backlog"`
	Retrying       uint64  `json:"retrying"`
	Failed         uint64  `json:"failed"`
	Erasing        uint64  `json:"erasing"`
	LagMillis      int64   `json:"lag_ms"`
	LogUsedPercent float64 `json:"log_used_percent"`
	Log            string  `json:"log"`
	Store          string  `json:"store"`
	Cache          string  `json:"cache"`
}

// Status asks the log for its counts. If it does not answer they are unknown, which is an error.
// It also brings the metrics' gauges up to date.
func (s *Service) Status(ctx context.Context) (Status, error) {
	log, err := s.Log.Status(ctx)
	var erasing uint64
	if err == nil {
		erasing, err = s.Sweeps.Len(ctx)
	}
	if err == nil && erasing == 0 { // a sweep that ended just now may have parked its last page
		var retrying, failed uint64
		retrying, failed, err = s.Retries.Counts(ctx)
		log.Retrying, log.Failed = max(log.Retrying, retrying), max(log.Failed, failed)
	}
	status := Status{
		Backlog: log.Last - log.Floor, Retrying: log.Retrying, Failed: log.Failed, Erasing: erasing,
		LagMillis: log.Lag.Milliseconds(), LogUsedPercent: math.Round(log.Used*1000) / 10,
		Log:   s.part("log", err == nil && s.Log.Health() == nil),
		Store: s.part("store", s.Store.Healthy()),
		Cache: s.part("cache", s.Tier.Health() == nil),
	}
	if err != nil {
		return Status{}, err
	}
	if s.Log.Full() {
		status.Log = "full"
	}
	s.Metrics.Backlog.Set(float64(status.Backlog))
	s.Metrics.Lag.Set(log.Lag.Seconds())
	s.Metrics.LogUsed.Set(log.Used)
	s.Metrics.Retrying.Set(float64(status.Retrying))
	s.Metrics.Failed.Set(float64(status.Failed))
	s.Metrics.Erasing.Set(float64(status.Erasing))
	return status, nil
}

func (s *Service) part(name string, ok bool) string {
	if ok {
		s.Metrics.Up.WithLabelValues(name).Set(1)
		return "ok"
	}
	s.Metrics.Up.WithLabelValues(name).Set(0)
	return "down"
}

// Gauge brings all gauges up to date. Those that cannot be read keep their value, and kudos_up says so.
func (s *Service) Gauge(ctx context.Context) {
	if _, err := s.Status(ctx); err != nil {
		return
	}
	if report, err := s.Audits.Report(ctx); err == nil && !report.FinishedAt.IsZero() && report.Error == "" {
		s.Metrics.AuditFinished.Set(float64(report.FinishedAt.Unix()))
	}
}
