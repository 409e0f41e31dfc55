package mysqltable

import (
	"fmt"
	"strings"
	"testing"
)

var statements = map[string]effect{
	"TRUNCATE likes": losesRows,
	"/* tool */ truncate table `app` . `likes`":             losesRows,
	"DROP TABLE IF EXISTS a, `likes` /* generated */":       losesRows,
	"RENAME TABLE likes TO old, _likes_new TO likes":        losesRows,
	"ALTER TABLE likes DROP PARTITION p2020":                losesRows,
	"CREATE OR REPLACE TABLE likes (a INT)":                 losesRows,
	"/*!40000 ALTER TABLE `likes` DISABLE KEYS */":          mayReshape,
	"ALTER TABLE likes ADD INDEX (post_id)":                 mayReshape,
	"CREATE UNIQUE INDEX pair ON likes (user_id, post_id)":  harmless,
	"SET STATEMENT lock_wait_timeout=1 FOR TRUNCATE likes":  losesRows,
	"-- note\ninsert into likes values (1)":                 writesRows,
	"TRUNCATE other.likes":                                  harmless,
	"TRUNCATE likes_old":                                    harmless,
	"INSERT INTO notes VALUES ('it''s likes', 'a\\'likes')": harmless,
	"CREATE TABLE IF NOT EXISTS likes (a INT)":              harmless,
	"ANALYZE TABLE likes":                                   harmless,
}

func TestOnlyStatementsThatMayChangeTheTableStopItsFollower(t *testing.T) {
	for text, want := range statements {
		got := harmless
		if s := parseStatement("app", text); s.mentions("app", "likes") {
			got = s.effect()
		}
		if got != want {
			t.Errorf("%q has effect %d, want %d", text, got, want)
		}
	}
}

func FuzzAQuotedNameIsAlwaysFound(f *testing.F) {
	for text := range statements {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := parseStatement("app", text)
		_, _ = s.effect(), s.dropsDatabase("app")
		if !parseStatement("app", "TRUNCATE "+quote(text)).mentions("app", text) {
			t.Fatalf("%s was not found", quote(text))
		}
	})
}

func TestAPasswordIsNeverShown(t *testing.T) {
	for _, text := range []string{
		"mysql://u:hunter2@db/app", "mysql://u:hunter2%zz@db/app", "mysql://u:1/hunter2@db/app", "mysql://u@x:1/hunter2@db/app",
		"mysql://u@db/app?password=hunter2", "u:hunter2@tcp(db)/app",
	} {
		if _, err := ParseAddress(text, ""); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", text, err)
		}
	}
	address, err := ParseAddress("mysql://u@db/app", "hunter2")
	if shown := fmt.Sprintf("%v %#[1]v", address); err != nil || strings.Contains(shown, "hunter2") {
		t.Errorf("got %s, %v", shown, err)
	}
}
