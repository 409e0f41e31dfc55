package hotkey

import (
	"sync"
	"sync/atomic"
)

// labelAt is the count in a window at which a key's text is copied. Most keys are seen only once,
// and never pay for the copy.
const labelAt = 2

// A label holds the text of the key that a counter counts, or once counted.
type label struct {
	mu    sync.Mutex
	tag   uint32
	group int    // bytes of text that are the group
	text  []byte // never grows past its capacity
}

func newLabels(n, maxBytes int) []label {
	labels, slab := make([]label, n), make([]byte, n*maxBytes)
	for i := range labels {
		labels[i].text = slab[i*maxBytes : i*maxBytes : (i+1)*maxBytes]
	}
	return labels
}

// write does nothing if the counter has meanwhile gone to another key, whose label this may be.
func (l *label) write(owner *atomic.Uint64, tag uint32, group, name string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if counter(owner.Load()).tag() != tag {
		return
	}
	room := l.text[:cap(l.text)]
	l.tag, l.group = tag, copy(room, group)
	l.text = room[:l.group+copy(room[l.group:], name)]
}

func (l *label) read(tag uint32) (group, name string, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tag != tag {
		return "", "", false
	}
	text := string(l.text)
	return text[:l.group], text[l.group:], true
}
