package ddl

import (
	"fmt"
	"slices"

	"starloom/internal/dialect"
	"starloom/spec"
)

// Backfill computes a column for the rows that are already stored.
type Backfill struct {
	SQL string
	// Needs names the stored columns that SQL reads.
	Needs []string
	// Declared tells the user's `backfill` from the column's own `sql`.
	Declared bool

	// table and column are the model's, for the record of what the filled rows hold.
	table  *spec.Table
	column *spec.Column
}

// backfillOf finds a column's `backfill`, or else its `sql` if that reads only stored columns.
// SQL that uses an environment variable is left out, as its value must not reach a migration file.
func backfillOf(t *spec.Table, c *spec.Column, stored []*spec.Column) *Backfill {
	if c.Backfill != nil {
		return &Backfill{SQL: c.Backfill.Shown, Needs: namesIn(c.Backfill, stored), Declared: true, table: t, column: c}
	}
	if c.SQL == nil || c.SQL.SQL != c.SQL.Shown {
		return nil
	}
	for _, s := range t.Readable() {
		isStored := slices.ContainsFunc(stored, func(other *spec.Column) bool { return other.From == s && other.Name == s.Name && other.Type == s.Type })
		if !isStored && c.SQL.Mentions(s.Name) {
			return nil
		}
	}
	if slices.ContainsFunc(c.Uses, func(used *spec.Column) bool { return !slices.Contains(stored, used) }) {
		return nil
	}
	return &Backfill{SQL: c.SQL.SQL, Needs: namesIn(c.SQL, stored), table: t, column: c}
}

func namesIn(e *spec.Expr, columns []*spec.Column) []string {
	return slices.DeleteFunc(spec.Names(columns), func(name string) bool { return !e.Mentions(name) })
}

// backfill fills the due columns, each after those that it reads, and returns those that it could not.
func (f *differ) backfill(t Table, due []Column) []Column {
	for {
		i := slices.IndexFunc(due, func(c Column) bool {
			return c.Backfill != nil && !slices.ContainsFunc(c.Backfill.Needs, func(name string) bool {
				return name != c.Name && slices.ContainsFunc(due, func(other Column) bool { return other.Name == name })
			})
		})
		if i < 0 {
			return due
		}
		c := due[i]
		f.add(Rewrite, t, c.Name, "fill "+t.Name+"."+c.Name+" in the stored rows", Safe, filling(f.dialect, t, c))
		f.rebuild(t)
		if f.added[t.Name+"."+c.Name] && isFromSource(t, c) {
			f.noteLogic(t, c.Backfill.table.LogicFilled(c.Backfill.column))
		}
		due = slices.Delete(due, i, i+1)
	}
}

func filling(d dialect.Dialect, t Table, c Column) string {
	assignments := d.Quote(c.Name) + " = " + d.Round("("+c.Backfill.SQL+")", c.Type)
	if _, ok := t.Column("_updated_at"); ok {
		assignments += ", _updated_at = " + d.Clock()
	}
	rows := d.Quote(c.Name) + " IS NULL"
	if _, ok := t.Column("_deleted"); ok {
		rows += " AND NOT _deleted"
	} else if _, ok := t.Column("_state"); ok {
		rows += " AND _state = 'present'"
	} else if t.Seeded {
		rows += " AND " + d.Quote(t.Columns[0].Name) + " > 0"
	}
	if _, ok := t.Column(spec.IsInferred); ok && t.Seeded {
		rows += " AND NOT " + spec.IsInferred
	}
	return fmt.Sprintf("UPDATE %s SET %s\nWHERE %s", placeholderName(d, t), assignments, rows)
}

// RebuildRequest is the statement by which a migration has the next run rebuild a dimension from its log.
func RebuildRequest(d dialect.Dialect, dimension string) string {
	return fmt.Sprintf("INSERT INTO %s (table_name, mark) VALUES (%s, %s)", placeholderName(d, Marks), d.Text(dimension), d.Text(MarkRebuild))
}

func (f *differ) rebuild(t Table) {
	if t.Seeded && !slices.Contains(f.rebuilt, t.Name) {
		f.rebuilt = append(f.rebuilt, t.Name)
	}
}
