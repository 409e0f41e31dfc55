package redis

import "strings"

// words joins the many short arguments of a trip in shared memory. A joined string passed as an
// any costs two allocations, and that would be most of the garbage of a read.
type words struct {
	text strings.Builder
	all  []string
}

func newWords(n int) *words {
	const usualBytes = 32
	w := &words{all: make([]string, 0, n)}
	w.text.Grow(n * usualBytes)
	return w
}

// join returns a pointer, which go-redis writes as it would the string.
func (w *words) join(parts ...string) *string {
	start := w.text.Len()
	for _, part := range parts {
		w.text.WriteString(part)
	}
	w.all = append(w.all, w.text.String()[start:])
	return &w.all[len(w.all)-1]
}
