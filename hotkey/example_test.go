package hotkey_test

import (
	"fmt"
	"time"

	"github.com/kudos-kv/kudos/hotkey"
)

// An observation says whether its key is hot, so a caller can decide at once to cache it.
func Example() {
	detector := hotkey.New(hotkey.Config{Window: time.Minute, Threshold: 3})
	defer detector.Close()

	for _, page := range []string{"/sale", "/about", "/sale", "/sale"} {
		fmt.Println(page, detector.Observe(page))
	}
	// Output:
	// /sale false
	// /about false
	// /sale false
	// /sale true
}

func ExampleDetector_Top() {
	detector := hotkey.New(hotkey.Config{K: 2, Window: time.Minute})
	defer detector.Close()

	for id, reads := range map[string]int{"cat": 600, "dog": 60, "eel": 6} {
		for range reads {
			detector.ObserveIn("videos", id)
		}
	}
	for _, key := range detector.Top() {
		fmt.Printf("%s/%s: %.0f a second, hot: %t\n", key.Group, key.Name, key.Rate, key.Hot)
	}
	// Output:
	// videos/cat: 10 a second, hot: true
	// videos/dog: 1 a second, hot: false
}
