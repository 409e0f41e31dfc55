package like_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
)

func codeOf(err error) string {
	if invalid, ok := errors.AsType[*like.Invalid](err); ok {
		return invalid.Code
	}
	if err != nil {
		return err.Error()
	}
	return ""
}

func TestIDsAreAnyPrintableTextThatFitsAURL(t *testing.T) {
	for code, ids := range map[string][]string{
		"":             {"42", "a/b?c#d", " ", "...", "日本語", "👍", strings.Repeat("x", like.MaxIDBytes)},
		"invalid_item": {"", ".", "..", "a\x00b", "a\n", "\x7f", "\u0085", "\xff", strings.Repeat("é", like.MaxIDBytes/2+1)},
	} {
		for _, id := range ids {
			if got := codeOf(like.Pair{Space: "posts", Item: id, User: "ann"}.Check()); got != code {
				t.Errorf("item %q: got %q, want %q", id, got, code)
			}
		}
	}
	if got := codeOf(like.Pair{Space: "posts", Item: "42"}.Check()); got != "invalid_user" {
		t.Errorf("an empty user: got %q", got)
	}
}

func TestSpacesAreShortLowerCaseNames(t *testing.T) {
	for code, spaces := range map[string][]string{
		"":              {"a", "blog_posts-2", strings.Repeat("x", like.MaxSpaceBytes)},
		"invalid_space": {"", "Posts", "a.b", "a b", "é", "a\x00", strings.Repeat("x", like.MaxSpaceBytes+1)},
	} {
		for _, space := range spaces {
			if got := codeOf(like.CheckSpace(space)); got != code {
				t.Errorf("space %q: got %q, want %q", space, got, code)
			}
		}
	}
}

func TestSpellingsOfAKindAreOneKind(t *testing.T) {
	for spelling, want := range map[string]string{"LIKE": "like", "❤\uFE0F": "❤", "E\u0301": "é", "👍🏽": "👍🏽"} {
		if got := like.NormalKind(spelling); got != want || like.NormalKind(got) != got {
			t.Errorf("%q became %q, want %q", spelling, got, want)
		}
	}
}

func TestTimesRunFrom1970ToFiveMinutesAhead(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, at := range []time.Time{time.Unix(0, 0), now, now.Add(like.MaxClockLead)} {
		got, err := like.CheckTime(at, now)
		if err != nil || !got.Time().Equal(at) || like.History(pair, "like", got).Live() {
			t.Errorf("%v: got %v, %v", at, got, err)
		}
	}
	for _, at := range []time.Time{{}, time.Unix(0, -1), now.Add(like.MaxClockLead + time.Millisecond)} {
		if _, err := like.CheckTime(at, now); codeOf(err) != "invalid_time" {
			t.Errorf("%v: got %v", at, err)
		}
	}
}
