package ledger

import (
	"context"
	"strings"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
)

// LookupRules is the rules that a lookup last linked by, as its plan recorded them.
type LookupRules struct{ Table, Lookup, Rules string }

// LookupRules lists every lookup that has run, by table and name.
func (l Ledgers) LookupRules(ctx context.Context) ([]LookupRules, error) {
	prefix := ddl.LookupMark("")
	return read(ctx, l, l.sql("SELECT table_name, mark, detail FROM %s WHERE mark LIKE %s ORDER BY table_name, mark", ddl.Marks, prefix+"%"),
		func(row engine.Row) LookupRules {
			return LookupRules{row.Text(0), strings.TrimPrefix(row.Text(1), prefix), row.Text(2)}
		})
}

// RebuildRequests names the dimensions that a migration has asked the next run to rebuild.
func (l Ledgers) RebuildRequests(ctx context.Context) ([]string, error) {
	return read(ctx, l, l.sql("SELECT table_name FROM %s WHERE mark = %s", ddl.Marks, ddl.MarkRebuild), firstText)
}

// RequestRelink has a table's next repair link every row again, as if its lookups' rules had changed.
func (l Ledgers) RequestRelink(ctx context.Context, table string) error {
	return l.conn.Exec(ctx, l.sql("UPDATE %s SET detail = NULL WHERE table_name = %s AND mark LIKE %s", ddl.Marks, table, ddl.LookupMark("")+"%"))
}

// RewindCursor makes a table's next load read its source from the start.
func (l Ledgers) RewindCursor(ctx context.Context, table string) error {
	return l.conn.Exec(ctx, l.sql("DELETE FROM %s WHERE table_name = %s AND mark LIKE %s", ddl.Marks, table, ddl.MarkCursor+":%"))
}

// LastListed is the day on which a table last loaded all that was due, or the zero time if that is not recorded.
func (l Ledgers) LastListed(ctx context.Context, table string) (time.Time, error) {
	day, err := l.markDetail(ctx, table, ddl.MarkListed)
	if err != nil || day == "" {
		return time.Time{}, err
	}
	return time.Parse(time.DateOnly, day)
}

func (l Ledgers) markListed(tables []string, now time.Time) (statements []string) {
	for _, table := range tables {
		statements = append(statements, l.setMark(table, ddl.MarkListed, now.Format(time.DateOnly)))
	}
	return statements
}

// Ignored is the undeclared columns that a table's loads have reported, each as a digest of its name.
type Ignored struct {
	Table   string
	Digests []string
}

// IgnoredColumns gives a table's Ignored digests, oldest first.
func (l Ledgers) IgnoredColumns(ctx context.Context, table string) ([]string, error) {
	detail, err := l.markDetail(ctx, table, ddl.MarkIgnored)
	return strings.Fields(detail), err
}

func (l Ledgers) markIgnored(all []Ignored) (statements []string) {
	for _, ignored := range all {
		statements = append(statements, l.setMark(ignored.Table, ddl.MarkIgnored, strings.Join(ignored.Digests, " ")))
	}
	return statements
}

// Captured is what a table's loads have seen of the database's tables whose change events they read.
type Captured struct{ Table, Detail string }

// CapturedTables gives the Detail of a table's Captured, or "" if it has none.
func (l Ledgers) CapturedTables(ctx context.Context, table string) (string, error) {
	return l.markDetail(ctx, table, ddl.MarkCaptured)
}

func (l Ledgers) markCaptured(all []Captured) (statements []string) {
	for _, captured := range all {
		statements = append(statements, l.setMark(captured.Table, ddl.MarkCaptured, captured.Detail))
	}
	return statements
}

// markDetail is empty if the table has no such mark.
func (l Ledgers) markDetail(ctx context.Context, table, mark string) (string, error) {
	row, err := l.aggregate(ctx, l.sql("SELECT max(detail) FROM %s WHERE table_name = %s AND mark = %s", ddl.Marks, table, mark))
	if err != nil || row[0] == nil {
		return "", err
	}
	return row.Text(0), nil
}

func (l Ledgers) setMark(table, mark, detail string) string {
	return l.sql(`MERGE INTO %s AS t
USING (SELECT %s AS table_name, %s AS mark, %s AS detail) AS s ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, detail) VALUES (s.table_name, s.mark, s.detail)`, ddl.Marks, table, mark, detail)
}
