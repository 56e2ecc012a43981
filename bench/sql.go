package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"starloom/executor/engine/duckdb"
)

// sqlCommand makes this program a bare DuckDB. SQL runs in a process of its own because
// Linux counts a parent's peak memory into that of every process that it starts.
const sqlCommand = "sql"

// runSQL runs statements on the DuckDB that Starloom embeds, and prints the last one's rows.
func runSQL(statements string) (err error) {
	db, err := duckdb.Scratch()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	conn, err := db.Connect(context.Background())
	if err != nil {
		return err
	}
	result, err := conn.Query(context.Background(), statements)
	for _, row := range result.Rows {
		values := make([]string, len(row))
		for i := range row {
			values[i] = row.Text(i)
		}
		fmt.Println(strings.Join(values, ","))
	}
	return errors.Join(err, conn.Close())
}
