package migrate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/client"
)

// on returns the arguments for a table whose space has the same name.
func on(table string) string { return ` "$DB" --table '` + table + `*' --space ` + table + " " }

func TestFollowing(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withMariaDB()

	w.run("TheSnapshotAndTheBinlogSpellEveryTypeAlike", func(w *world) {
		for name, c := range map[string]struct{ column, value, want string }{
			"big":    {"BIGINT UNSIGNED", "18446744073709551615", "18446744073709551615"},
			"medium": {"MEDIUMINT UNSIGNED", "16777215", "16777215"},
			"signed": {"SMALLINT", "-5", "-5"},
			"zeros":  {"INT(5) ZEROFILL", "7", "00007"},
			"number": {"DECIMAL(30)", "123456789012345678901234567890", "123456789012345678901234567890"},
			"bytes":  {"BINARY(4)", "X'FF0A0000'", "ff0a0000"},
			"latin":  {"CHAR(9) CHARACTER SET latin1", "'José€'", "José€"},
			"hanzi":  {"VARCHAR(9) CHARACTER SET gbk", "'点赞'", "点赞"},
			"label":  {"ENUM('z', 'it''s')", "'it''s'", "it's"},
		} {
			w.sql(strings.NewReplacer("$T", name, "$C", c.column, "$V", c.value).Replace(`
				CREATE TABLE $T (user_id $C, post_id INT, created_at TIMESTAMP(3) NULL, PRIMARY KEY (user_id, post_id));
				INSERT INTO $T VALUES ($V, 1, FROM_UNIXTIME(1700000000)), ($V, 2, NULL)`))
			w.expect("kudos import"+on(name)+"--catch-up", 0)
			w.equal(w.likes(name), c.want+" 1 like 1700000000", c.want+" 2 like 0")
			w.sql("UPDATE " + name + " SET post_id = 3 WHERE post_id = 1; DELETE FROM " + name + " WHERE post_id = 2")
			w.expect("kudos import"+on(name)+"--catch-up", 0)
			w.equal(w.likes(name), c.want+" 3 like 1700000000")
		}
	})

	w.run("StatusAndKindUpdatesArriveInOrder", func(w *world) {
		w.sql("CREATE TABLE `sta``tus?` (id INT PRIMARY KEY, `who ``?` VARCHAR(9), post_id INT, status BIT(1), type TINYINT, like_time DATETIME," +
			"UNIQUE (`who ``?`, post_id)); INSERT INTO `sta``tus?` VALUES (1, 'a', 1, 1, 1, '2023-11-15 06:13:20'), (2, 'b', 1, 0, 1, '2023-11-15 06:13:20')")
		source := " \"$DB\" --table 'sta`tus?' --space status --columns 'user=who `?,op=status,kind=type' --kind-map 1=like,2=love"
		w.expect("kudos import"+source, 2, "--timezone")
		source += " --timezone Asia/Shanghai"
		w.expect("kudos import --catch-up"+source, 0)
		w.equal(w.likes("status"), "a 1 like 1700000000")
		w.sql(strings.ReplaceAll("UPDATE $ SET status = 0; UPDATE $ SET status = 1, type = 2 WHERE id = 2; UPDATE $ SET `who ``?` = 'B' WHERE id = 2;"+
			"INSERT INTO $ VALUES (3, NULL, 1, 1, 1, NULL)", "$", "`sta``tus?`"))
		w.expect("kudos import --catch-up"+source, 1, "user is empty", "1 refused")
		w.equal(w.likes("status"), "B 1 love 1700000000")
	})

	w.run("APairStandsWhileAnyOfItsRowsDoes", func(w *world) {
		w.sql(`CREATE TABLE soft (user_id INT, post_id INT, like_time INT, deleted_at DATETIME, KEY (user_id));
			INSERT INTO soft VALUES (1, 1, 1700000000, NOW()), (1, 1, 1700000000, NULL), (2, 1, 1700000000, NULL), (2, 1, 1700000009, NULL), (3, 1, 5, NULL)`)
		w.expect("kudos import"+on("soft")+"--catch-up", 2, "op=deleted_at")
		w.expect("kudos import"+on("soft")+"--catch-up --columns op=deleted_at", 0)
		w.sql("DELETE FROM soft WHERE deleted_at IS NOT NULL OR like_time = 1700000009; UPDATE soft SET deleted_at = NOW() WHERE user_id = 3")
		w.expect("kudos import"+on("soft")+"--catch-up --columns op=deleted_at", 0)
		w.equal(w.likes("soft"), "1 1 like 1700000000", "2 1 like 1700000000")
	})

	w.run("ALikeThatMovesBetweenShardsStands", func(w *world) {
		w.sql(`CREATE TABLE shard_0 (user_id VARCHAR(9), post_id INT, like_time INT, PRIMARY KEY (user_id, post_id)); CREATE TABLE shard_1 LIKE shard_0;
			INSERT INTO shard_0 VALUES ('a', 1, 10), ('b', 1, 20); INSERT INTO shard_1 SELECT CONCAT('u', seq MOD 7), seq, 30 FROM seq_1_to_10500`)
		w.expect("kudos import"+on("shard")+"--catch-up", 0, "10502 read")
		w.sql("DELETE FROM shard_1 WHERE post_id > 1; INSERT INTO shard_1 VALUES ('a', 1, 10); DELETE FROM shard_0")
		w.expect("kudos import"+on("shard")+"--catch-up", 0)
		w.equal(w.likes("shard"), "a 1 like 10", "u1 1 like 30")
	})

	w.run("WhatCannotBeFollowedStopsItAndRepairIsTheWayOn", func(w *world) {
		for name, c := range map[string]struct{ statements, cause string }{
			"truncated": {"TRUNCATE $", "has changed"},
			"altered":   {"ALTER TABLE $ ADD note INT FIRST", "has changed"},
			"statement": {"SET binlog_format = STATEMENT; DELETE FROM $ WHERE id = 1", "not in row format"},
			"minimal":   {"SET binlog_row_image = MINIMAL; DELETE FROM $ WHERE id = 1", "binlog_row_image=FULL"},
			"sharded":   {"CREATE TABLE $_2 LIKE $; INSERT INTO $_2 VALUES (1, 5, 5)", "a new table"},
		} {
			w.sql(strings.ReplaceAll("CREATE TABLE $ (id INT PRIMARY KEY, user_id INT, post_id INT, UNIQUE (user_id, post_id)); INSERT INTO $ VALUES (1, 1, 1)", "$", name))
			follower := w.start("kudos import" + on(name) + "--follow --state " + name).says("No lag")
			w.sql(strings.ReplaceAll("ALTER TABLE $ ADD INDEX (post_id); INSERT INTO $ VALUES (2, 2, 2)", "$", name))
			w.eventually("the like after a new index", func() bool { return w.count(name, "2") == 1 })
			w.sql(strings.ReplaceAll(c.statements, "$", name))
			follower.ends(1, c.cause, "delete "+name, "kudos diff --repair")
			w.expect("kudos import"+on(name)+"--follow --state "+name, 1, "cannot go on")
		}
		w.expect("kudos import"+on("minimal")+"--follow --state altered", 1, "is the state of the import of test.altered")

		w.sql("CREATE TABLE purged (user_id INT, post_id INT, PRIMARY KEY (user_id, post_id)); INSERT INTO purged VALUES (1, 1), (2, 1)")
		w.expect("kudos import"+on("purged")+"--catch-up --state purged", 0)
		w.sql("DELETE FROM purged WHERE user_id = 1; FLUSH BINARY LOGS")
		w.eventually("the purge", func() bool {
			w.sql("FLUSH ENGINE LOGS; PURGE BINARY LOGS TO 'binlog.000002'")
			var oldest, size string
			return w.db.QueryRow("SHOW BINARY LOGS").Scan(&oldest, &size) == nil && oldest == "binlog.000002"
		})
		w.expect("kudos import"+on("purged")+"--follow --state purged", 1, "purged or reset")
		w.expect("kudos diff"+on("purged")+"--repair", 0, "1 extra")
		w.equal(w.likes("purged"), "2 1 like 0")

		w.expect("kudos import"+on("purged")+"--catch-up --state reset", 0)
		w.sql("RESET MASTER")
		w.expect("kudos import"+on("purged")+"--catch-up --state reset", 1, "reset")

		w.sql("SET GLOBAL binlog_format = MIXED")
		defer w.sql("SET GLOBAL binlog_format = ROW")
		w.expect("kudos import"+on("purged")+"--follow", 1, "binlog_format is MIXED")
	})

	w.run("ItReconnectsAndNeverShowsThePassword", func(w *world) {
		w.sql(`CREATE TABLE again (user_id INT, post_id INT, PRIMARY KEY (user_id, post_id)); DELETE FROM mysql.global_priv WHERE User = ''; FLUSH PRIVILEGES;
			CREATE USER reader IDENTIFIED BY 'hunter2'; GRANT SELECT ON test.again TO reader; GRANT REPLICATION CLIENT, REPLICATION SLAVE ON *.* TO reader`)
		url := "mysql://reader@" + w.maria.Addr + "/test --table again --space again --follow"
		shown := w.expect("kudos import "+url, 1, "KUDOS_MYSQL_PASSWORD")
		shown += w.expect("kudos import "+strings.Replace(url, "@", ":hunter2@", 1), 2, "KUDOS_MYSQL_PASSWORD")
		w.env = append(w.env, "KUDOS_MYSQL_PASSWORD=hunter2")
		follower := w.start("kudos import " + url).says("No lag")
		w.expect("kudos import "+url, 1, "in use by another process")
		w.must(w.maria.Stop())
		follower.says("Trying again")
		w.must(w.maria.Restart(w.Context()))
		w.sql("INSERT INTO again VALUES (1, 1)")
		w.eventually("the like after the restart", func() bool { return w.count("again", "1") == 1 })
		if shown += follower.interrupt().ends(0); strings.Contains(shown, "hunter2") {
			w.Fatal(shown)
		}
	})
}

func TestWithTheBinlogOff(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withMariaDB("--skip-log-bin")
	at := time.UnixMilli(1700000000900)

	w.run("ATableCanBeCopiedButNotFollowed", func(w *world) {
		w.sql("CREATE TABLE plain (user_id INT, post_id INT); INSERT INTO plain VALUES (1, 1)")
		w.expect("kudos import"+on("plain")+"--follow", 1, "the binlog is off")
		w.expect("kudos import"+on("plain")+"--state plain", 0, "1 accepted")
		w.equal(w.likes("plain"), "1 1 like 0")
	})

	w.run("TheWayBackNeverMistakesOneIdForAnother", func(w *world) {
		w.sql(`CREATE TABLE ids (user_id CHAR(5) COLLATE utf8mb4_general_ci, post_id INT, PRIMARY KEY (user_id, post_id));
			CREATE TABLE id_counts (post_id INT PRIMARY KEY, n INT NOT NULL); INSERT INTO ids VALUES ('abc', 7), ('OLD', 7)`)
		export := "kudos export --to" + on("ids") + "--counts id_counts --catch-up --state back"
		w.expect(export, 1, "would remove 2 of the 2 likes in the table")
		for _, pair := range [][2]string{{"abc", "7"}, {"ABC", "7"}, {"old", "7"}, {"abc", "007"}, {"x ", "7"}, {"too long", "7"}, {"a'\\?", "7"}} {
			w.send(client.Event{Space: "ids", User: pair[0], Item: pair[1]})
		}
		w.expect(export, 1, `user "ABC"`, `cannot hold "007"`, `user "x "`, `user "too long"`, "4 refused")
		w.send(client.Event{Space: "ids", User: "ABC", Item: "7", Op: client.OpUnlike}, client.Event{Space: "ids", User: "abc", Item: "007", Op: client.OpUnlike})
		w.expect(export, 0)
		w.equal(w.query("SELECT CONCAT(user_id, ' ', post_id) FROM ids"), `a'\? 7`, "abc 7", "old 7")
		w.equal(w.query("SELECT CONCAT(post_id, ' ', n) FROM id_counts"), "7 3")
	})

	w.run("TheWayBackWritesATableInItsOwnSpellings", func(w *world) {
		for name, c := range map[string]struct{ columns, flags, row, want string }{
			"flag": {"status TINYINT, type INT, like_time DATETIME", "--columns op=status,kind=type --kind-map 1=like,2=love --timezone +08:00",
				"status, type, like_time", "1 0 1 2023-11-15 06:13:20,2 1 2 2023-11-15 06:13:20"},
			"gone": {"deleted_at DATETIME(3), like_time BIGINT", "--columns op=deleted_at --time-unit ms",
				"deleted_at IS NULL, like_time", "1 0 1700000000900,2 1 1700000000900"},
			"word": {"state ENUM('liked', 'unliked'), like_time TIMESTAMP(1) NULL", "--columns op=state",
				"state, UNIX_TIMESTAMP(like_time)", "1 unliked 1700000000.9,2 liked 1700000000.9"},
		} {
			w.sql("CREATE TABLE " + name + " (id SERIAL, user_id INT, post_id INT, " + c.columns + ", UNIQUE (user_id, post_id));" +
				"CREATE TABLE posts_" + name + " (id INT PRIMARY KEY, view_count INT DEFAULT 9, likes INT)")
			export := "kudos export --to" + on(name) + c.flags + " --counts 'posts_" + name + "(id,likes)' --catch-up --state " + name
			w.send(client.Event{Space: name, User: "1", Item: "5", At: at}, client.Event{Space: name, User: "2", Item: "5", At: at})
			w.expect(export, 0)
			w.send(client.Event{Space: name, User: "1", Item: "5", Op: client.OpUnlike}, client.Event{Space: name, User: "2", Item: "5", Kind: "love"})
			w.expect(export, 0)
			w.equal(w.query("SELECT CONCAT_WS(' ', user_id, "+c.row+") FROM "+name), strings.Split(c.want, ",")...)
			w.expect(export+"-afresh", 0)
			w.equal(w.query("SELECT CONCAT_WS(' ', id, view_count, likes) FROM posts_"+name), "5 9 1")
		}
	})
}
