package mysqltable

import (
	"context"
	"database/sql"
)

// A querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// eachRow passes every row of a query as text, with NULL as "". The slice is yield's to keep.
func eachRow(ctx context.Context, q querier, yield func([]string) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	raw, targets := make([]sql.RawBytes, len(names)), make([]any, len(names))
	for i := range raw {
		targets[i] = &raw[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		values := make([]string, len(raw))
		for i := range raw {
			values[i] = string(raw[i])
		}
		if err := yield(values); err != nil {
			return err
		}
	}
	return rows.Err()
}

// allRows is eachRow for a result of bounded size.
func allRows(ctx context.Context, q querier, query string, args ...any) (all [][]string, err error) {
	err = eachRow(ctx, q, func(row []string) error {
		all = append(all, row)
		return nil
	}, query, args...)
	return all, err
}

// inTransaction commits if do succeeds.
func inTransaction(ctx context.Context, db *sql.DB, level sql.IsolationLevel, do func(querier) error) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: level})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // does nothing after a commit
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}
