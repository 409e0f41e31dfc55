package load

import (
	"math"
	"time"
)

const (
	bucketsPerDoubling = 32 // a bucket is 2% wide
	doublings          = 40 // from a nanosecond to 18 minutes
)

// A Histogram counts durations in fixed memory.
type Histogram struct {
	buckets [bucketsPerDoubling * doublings]int
	total   int
}

// Add counts one duration.
func (h *Histogram) Add(d time.Duration) {
	bucket := int(math.Log2(float64(max(d, 1))) * bucketsPerDoubling)
	h.buckets[min(bucket, len(h.buckets)-1)]++
	h.total++
}

// Quantile returns a duration that the share q of all did not exceed; 0 if there are none.
func (h *Histogram) Quantile(q float64) time.Duration {
	left := q * float64(h.total)
	for bucket, n := range h.buckets {
		if left -= float64(n); n > 0 && left <= 0 {
			return time.Duration(math.Exp2(float64(bucket+1) / bucketsPerDoubling))
		}
	}
	return 0
}
