package designs

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

const sqlConnections = 64 // more only queue on the rows of popular items

// A transaction is one round trip, so that a counter's row is never locked across the network.
const (
	insertAndCount = `BEGIN; INSERT IGNORE INTO likes (user, item, at) VALUES (?, ?, ?);
		INSERT INTO counts SELECT ?, 1 FROM DUAL WHERE ROW_COUNT() = 1 ON DUPLICATE KEY UPDATE n = n + 1; COMMIT`
	findLike = `SELECT EXISTS (SELECT 1 FROM likes WHERE user = ? AND item = ?)`
	lockPair = `DO GET_LOCK(?, 60)`
	freePair = `DO RELEASE_LOCK(?)`
)

// tables keeps likes and counts in MariaDB.
type tables struct {
	db   *sql.DB
	name string
}

func openTables(ctx context.Context, name, dsn string) (design, error) {
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return nil, err
	}
	config.InterpolateParams, config.MultiStatements = true, true
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(sqlConnections)
	db.SetMaxIdleConns(sqlConnections)
	key := "id BIGINT AUTO_INCREMENT PRIMARY KEY, KEY (user, item)"
	if name == Unique {
		key = "PRIMARY KEY (user, item)"
	}
	_, err = db.ExecContext(ctx, `
		CREATE TABLE IF NOT EXISTS likes (user VARBINARY(64), item VARBINARY(64), at BIGINT, `+key+`, KEY (item, at), KEY (user, at));
		CREATE TABLE IF NOT EXISTS counts (item VARBINARY(64) PRIMARY KEY, n BIGINT)`)
	return tables{db, name}, err
}

func (d tables) like(ctx context.Context, item, user string) error {
	conn, err := d.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if d.name == Lock {
		pair := user + " " + item
		if _, err := conn.ExecContext(ctx, lockPair, pair); err != nil {
			return err
		}
		defer func() { _, _ = conn.ExecContext(ctx, freePair, pair) }() // a broken connection frees it too
	}
	if d.name != Unique {
		var found bool
		if err := conn.QueryRowContext(ctx, findLike, user, item).Scan(&found); err != nil || found {
			return err
		}
	}
	if _, err := conn.ExecContext(ctx, insertAndCount, user, item, time.Now().UnixMilli(), item); err != nil {
		_, undone := conn.ExecContext(ctx, "ROLLBACK")
		return errors.Join(err, undone)
	}
	return nil
}

func (d tables) fill(ctx context.Context, page []summary, viewer string) error {
	query, args := "SELECT item, n, FALSE FROM counts c", []any{}
	if viewer != "" {
		query = "SELECT c.item, n, l.user IS NOT NULL FROM counts c LEFT JOIN likes l ON l.user = ? AND l.item = c.item"
		args = append(args, viewer)
	}
	for _, s := range page {
		args = append(args, s.Item)
	}
	rows, err := d.db.QueryContext(ctx, query+" WHERE c.item IN (NULL"+strings.Repeat(",?", len(page))+")", args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var found summary
		if err := rows.Scan(&found.Item, &found.Count, &found.Liked); err != nil {
			return err
		}
		for i := range page {
			if page[i].Item == found.Item {
				page[i] = found
			}
		}
	}
	return rows.Err()
}
