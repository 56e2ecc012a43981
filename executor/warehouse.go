package executor

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/spec"
)

// Warehouse is an open target whose ledgers this release can read.
type Warehouse struct {
	ddl.Location
	Project *spec.Project
	// Conn serves the ledgers. Steps have connections of their own.
	Conn   Conn
	engine Engine
}

// Open opens the project's target. With ReadWrite it also makes the ledgers
// and finishes any write that an earlier run left half done.
func Open(ctx context.Context, driver Driver, p *spec.Project, access Access) (*Warehouse, error) {
	engine, err := driver.Open(ctx, p, access)
	if err != nil {
		return nil, err
	}
	w := &Warehouse{Location: ddl.Locate(p.Target, driver.Dialect()), Project: p, engine: engine}
	if w.Conn, err = engine.Connect(ctx); err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	err = w.checkFormat(ctx)
	if errors.Is(err, ErrNoWarehouse) && access == ReadWrite {
		err = w.atomically(ctx, w.Conn, w.Bootstrap(), nil)
	} else if err == nil && access == ReadWrite {
		err = w.finishInterrupted(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Peek opens the target read-only, and gives nil if no run has written to it.
func Peek(ctx context.Context, driver Driver, p *spec.Project) (*Warehouse, error) {
	w, err := Open(ctx, driver, p, ReadOnly)
	if errors.Is(err, ErrNoWarehouse) {
		return nil, nil
	}
	return w, err
}

// Close releases the warehouse and its lock.
func (w *Warehouse) Close() error {
	if w == nil {
		return nil
	}
	return errors.Join(w.Conn.Close(), w.engine.Close())
}

func (w *Warehouse) checkFormat(ctx context.Context) error {
	rows, err := w.Conn.Query(ctx, "SELECT max(version) FROM "+w.TableName(ddl.Format))
	switch {
	case IsFault(err):
		return ErrNoWarehouse
	case err != nil:
		return err
	case rows.Rows[0].Int(0) > ddl.FormatVersion:
		return fmt.Errorf("the warehouse has format %d, from a newer Starloom, and this one reads up to %d; upgrade", rows.Rows[0].Int(0), ddl.FormatVersion)
	}
	return nil
}

// Select runs a query on the ledgers' connection. Tables and lists of columns
// among the arguments are written as names, and anything else as a literal.
func (w *Warehouse) Select(ctx context.Context, format string, args ...any) ([]Row, error) {
	rows, err := w.Conn.Query(ctx, w.sql(format, args...))
	return rows.Rows, err
}

func (w *Warehouse) sql(format string, args ...any) string {
	written := make([]any, len(args))
	for i, arg := range args {
		switch v := arg.(type) {
		case ddl.Table:
			written[i] = w.TableName(v)
		case []*spec.Column:
			written[i] = dialect.List(w.Dialect, spec.Names(v))
		default:
			written[i] = w.literal(arg)
		}
	}
	return fmt.Sprintf(format, written...)
}

func (w *Warehouse) literal(value any) string {
	switch v := value.(type) {
	case string:
		return w.Dialect.Text(strings.ToValidUTF8(v, "\ufffd"))
	case *string:
		if v != nil {
			return w.literal(*v)
		}
	case time.Time:
		return w.Dialect.Timestamp(v)
	case float64:
		return strconv.FormatFloat(v, 'e', -1, 64)
	case bool, int, int64:
		return strings.ToUpper(fmt.Sprint(v))
	}
	return "NULL"
}

// tuples writes rows for VALUES (…), without the outermost parentheses.
func (w *Warehouse) tuples(rows []Row) string {
	written := make([]string, len(rows))
	for i, row := range rows {
		values := make([]string, len(row))
		for j, value := range row {
			values[j] = w.literal(value)
		}
		written[i] = strings.Join(values, ", ")
	}
	return strings.Join(written, "),\n  (")
}

// insertion gives the statement that adds rows to a ledger, if there are any.
func (w *Warehouse) insertion(ledger ddl.Table, rows ...Row) []string {
	if len(rows) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("INSERT INTO %s VALUES (%s)", w.TableName(ledger), w.tuples(rows))}
}

// Drift lists, by the model's table, how the live tables differ from those given.
func (w *Warehouse) Drift(ctx context.Context, tables []ddl.Table) (map[string][]string, error) {
	drift := map[string][]string{}
	for _, table := range tables {
		owner := table.Owner()
		report := func(format string, args ...any) {
			drift[owner] = append(drift[owner], "the live table "+w.SchemaOf(table)+"."+table.Name+" "+fmt.Sprintf(format, args...))
		}
		live, err := w.Conn.Query(ctx, "SELECT * FROM "+w.TableName(table)+" LIMIT 0")
		if IsFault(err) {
			report("is missing")
			continue
		} else if err != nil {
			return nil, err
		}
		liveTypes := map[string]string{}
		for _, field := range live.Fields {
			liveTypes[strings.ToLower(field.Name)] = field.Type
		}
		for _, column := range table.Columns {
			if liveType, ok := liveTypes[strings.ToLower(column.Name)]; !ok {
				report("lacks the column %s", column.Name)
			} else if wanted := w.Dialect.Type(column.Type); liveType != wanted {
				report("has %s as %s, where the model has %s", column.Name, liveType, wanted)
			}
			delete(liveTypes, strings.ToLower(column.Name))
		}
		for _, field := range live.Fields {
			if _, extra := liveTypes[strings.ToLower(field.Name)]; extra {
				report("has a column %s that the model lacks, and a load would empty it", field.Name)
			}
		}
	}
	return drift, nil
}
