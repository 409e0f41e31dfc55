package apitest

import (
	"testing"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

// Ratings returns the arguments with which kudos import reads the 100,000 ratings of
// MovieTweetings as likes. It skips the test if the file is absent.
func Ratings(t testing.TB) []string {
	t.Helper()
	return []string{
		stacktest.Shared(t, "data/movietweetings-100k-ratings.dat"), "--space", "movies", "--delimiter", "::", "--columns", "user,item,-,at",
	}
}

// CheckRatings demands the known answers of Ratings: its three most rated films and its busiest user.
func CheckRatings(t testing.TB, kudos *client.Client) {
	t.Helper()
	for item, want := range map[string]int64{"0770828": 1812, "1300854": 1775, "1408101": 1266} {
		summary, err := kudos.Item(t.Context(), "movies", item, "")
		Must(t, err)
		var listed int64
		for _, err := range kudos.Likers(t.Context(), "movies", item, client.ListQuery{Limit: 1000}) {
			Must(t, err)
			listed++
		}
		if summary.Count != want || listed != want {
			t.Errorf("film %s counts %d and lists %d, want %d", item, summary.Count, listed, want)
		}
	}
	totals, err := kudos.User(t.Context(), "2850")
	if err != nil || totals.Spaces["movies"] != 320 {
		t.Errorf("the busiest user has %+v, %v; want 320 films", totals, err)
	}
}
