package ledger

import (
	"context"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
)

// Erasure is the members of a dimension who were erased by the same columns.
type Erasure struct {
	Dimension string
	// KeyColumns describes those columns. It is empty if an older release made the entries.
	KeyColumns string
	// IsUnfinished is set while some member's stored values have yet to be blanked.
	IsUnfinished bool
}

// Erasures lists them by dimension and key.
func (l Ledgers) Erasures(ctx context.Context, format Format) ([]Erasure, error) {
	if !format.HasErasures() {
		return nil, nil
	}
	keyColumns := engine.Verbatim("coalesce(key_columns, '')")
	if !format.IsCurrent() {
		keyColumns = "''"
	}
	return read(ctx, l, l.sql(`SELECT table_name, key_columns, count(CASE WHEN NOT finished THEN 1 END)
FROM (SELECT table_name, %s AS key_columns, finished FROM %s) AS members
GROUP BY table_name, key_columns ORDER BY table_name, key_columns`, keyColumns, ddl.Erasures),
		func(row engine.Row) Erasure { return Erasure{row.Text(0), row.Text(1), row.Int(2) > 0} })
}

// RequestErasure enters a member as unfinished, which makes the next run blank it.
// The member is an expression, as the engine must spell its key just as it does in a load.
func (l Ledgers) RequestErasure(ctx context.Context, dimension, keyColumns string, member engine.Verbatim, now time.Time) error {
	return l.conn.Exec(ctx, l.sql("INSERT INTO %s SELECT %s, %s, %s, FALSE, %s", ddl.Erasures, dimension, member, now, keyColumns))
}

// RenameErasedKey records that the columns by which some members were erased have other names now.
func (l Ledgers) RenameErasedKey(ctx context.Context, e Erasure, keyColumns string) error {
	return l.conn.Exec(ctx, l.sql("UPDATE %s SET key_columns = %s WHERE table_name = %s AND coalesce(key_columns, '') = %s",
		ddl.Erasures, keyColumns, e.Dimension, e.KeyColumns))
}

// ErasureMarks says how the model and the data stood when a dimension's erasures were last carried out.
type ErasureMarks struct{ Blanked, Routed string }

// ErasureMarks gives empty ones if they never were.
func (l Ledgers) ErasureMarks(ctx context.Context, dimension string) (ErasureMarks, error) {
	row, err := l.aggregate(ctx, l.sql("SELECT max(CASE WHEN mark = %s THEN detail END) AS blanked, max(CASE WHEN mark = %s THEN detail END) AS routed FROM %s WHERE table_name = %s",
		ddl.MarkErased, ddl.MarkRouted, ddl.Marks, dimension))
	if err != nil {
		return ErasureMarks{}, err
	}
	return ErasureMarks{row.Text(0), row.Text(1)}, nil
}

// FinishErasures records that a dimension's erased members are blank. If it is cut short, they are only blanked again.
func (l Ledgers) FinishErasures(ctx context.Context, dimension string, marks ErasureMarks) error {
	return l.together(ctx, []string{
		l.sql("DELETE FROM %s WHERE table_name = %s AND mark IN (%s, %s)", ddl.Marks, dimension, ddl.MarkErased, ddl.MarkRouted),
		l.insert(ddl.Marks, engine.Row{dimension, ddl.MarkErased, nil, marks.Blanked}, engine.Row{dimension, ddl.MarkRouted, nil, marks.Routed})[0],
		l.sql("UPDATE %s SET finished = TRUE WHERE table_name = %s AND NOT finished", ddl.Erasures, dimension),
	})
}

// Inflow changes whenever rows have come into the warehouse, or left it, other than by an erasure.
type Inflow struct {
	// Unscreened counts the migrations and adoptions, which write rows that no load has read.
	Unscreened int64
	// Batches counts the deliveries, and the runs that took some back or read them again.
	Batches int64
}

// Inflow counts the deliveries of some tables only.
func (l Ledgers) Inflow(ctx context.Context, tables []string) (Inflow, error) {
	names := engine.Row{nil}
	for _, table := range tables {
		names = append(names, table)
	}
	row, err := l.aggregate(ctx, l.sql(`SELECT (SELECT count(*) FROM %s WHERE mark = %s) + (SELECT count(*) FROM %s) AS unscreened,
  (SELECT count(*) FROM %s WHERE table_name IN (%s)) + (SELECT count(*) FROM %s WHERE command IN (%s, %s)) AS batches`,
		ddl.Marks, ddl.MarkAdopted, ddl.Migrations,
		ddl.Deliveries, engine.Verbatim(engine.Tuples(l.at.Dialect, []engine.Row{names})), ddl.Runs, string(Unload), string(Reload)))
	if err != nil {
		return Inflow{}, err
	}
	return Inflow{row.Int(0), row.Int(1)}, nil
}

// ReleasedRoutes names the routes that have rows which were erased, and have since come to be shared.
func (l Ledgers) ReleasedRoutes(ctx context.Context) ([]string, error) {
	return read(ctx, l, l.sql("SELECT DISTINCT route FROM %s WHERE released", ddl.ErasedRows), firstText)
}

// ForgetReleased removes those rows' entries, once their values are back.
func (l Ledgers) ForgetReleased(ctx context.Context) error {
	return l.conn.Exec(ctx, l.sql("DELETE FROM %s WHERE released", ddl.ErasedRows))
}
