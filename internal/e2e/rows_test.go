package e2e

import (
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/executor/engine/drivers"
	"starloom/executor/engine/duckdb"
	"starloom/internal/dialect"
	"starloom/internal/sqlparse"
	"starloom/internal/sqltext"
)

// rows gives a query's result as lines of CSV, without the header.
func (p *project) rows(sql string) []string {
	p.t.Helper()
	if p.isRemote() {
		return p.remoteRows(sql)
	}
	lines := strings.Split(p.run("query", "--format", "csv", sql).stdout, "\n")
	return lines[1 : len(lines)-1]
}

func (p *project) expect(sql string, want ...string) {
	p.t.Helper()
	p.same(sql, p.rows(sql), want)
}

// sql runs statements as another tool would, straight on the default warehouse.
func (p *project) sql(statements ...string) {
	p.t.Helper()
	if p.isRemote() {
		p.remoteSQL(statements...)
		return
	}
	p.must(os.MkdirAll(p.path(".starloom"), 0o755))
	attach := fmt.Sprintf("ATTACH %s AS warehouse; USE warehouse", dialect.DuckDB{}.Text(p.path(".starloom/warehouse.duckdb")))
	p.inMemory(append([]string{attach}, statements...)...)
}

// inMemory gives the rows of the last statement.
func (p *project) inMemory(statements ...string) (rows []engine.Row) {
	p.t.Helper()
	db, err := duckdb.InMemory()
	p.must(err)
	defer db.Close()
	conn, err := db.Connect(context.Background())
	p.must(err)
	defer conn.Close()
	for _, statement := range statements {
		result, err := conn.Query(context.Background(), statement)
		p.must(err)
		rows = result.Rows
	}
	return rows
}

func (p *project) connect() *executor.Warehouse {
	p.t.Helper()
	model, problems, err := sqlparse.Load(p.dir, "")
	if p.must(err); len(problems) > 0 {
		p.t.Fatalf("%v", problems)
	}
	w, err := executor.Connect(context.Background(), drivers.For(model.Target.Engine), model, engine.ReadOnly)
	p.must(err)
	return w
}

func (p *project) remoteSQL(statements ...string) {
	p.t.Helper()
	w := p.connect()
	defer w.Close()
	for _, sql := range append([]string{w.Fill("CREATE SCHEMA IF NOT EXISTS {catalog}.{schema}"), w.Dialect.Use(w.Catalog, w.Schema)}, statements...) {
		p.must(w.Conn.Exec(context.Background(), w.Fill(sql)))
	}
}

// remoteRows copies the tables that a query names to DuckDB, so that one spelling of an assertion serves every engine.
func (p *project) remoteRows(sql string) []string {
	p.t.Helper()
	w, local := p.connect(), dialect.DuckDB{}
	defer w.Close()
	var statements []string
	for _, table := range append(ddl.Tables(w.Project), ddl.Ledgers()...) {
		if !slices.ContainsFunc(sqltext.References(sql), func(r sqltext.Reference) bool { return r.Name == table.Name }) {
			continue
		}
		var texts, definitions []string
		for _, c := range table.Columns {
			texts = append(texts, "CAST("+w.Dialect.Quote(c.Name)+" AS STRING) AS "+w.Dialect.Quote(c.Name))
			definitions = append(definitions, local.Quote(c.Name)+" "+local.Type(c.Type))
		}
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s (%s)", local.Quote(table.Name), strings.Join(definitions, ", ")))
		stored, err := w.Conn.Query(context.Background(), "SELECT "+strings.Join(texts, ", ")+" FROM "+w.TableName(table))
		p.must(err)
		for _, row := range stored.Rows {
			for i := range row {
				if texts[i] = local.Text(row.Text(i)); row[i] == nil {
					texts[i] = "NULL"
				}
			}
			statements = append(statements, fmt.Sprintf("INSERT INTO %s VALUES (%s)", local.Quote(table.Name), strings.Join(texts, ", ")))
		}
	}
	var lines []string
	for _, row := range p.inMemory(append(statements, "SELECT coalesce(CAST(COLUMNS(*) AS VARCHAR), '') FROM ("+sql+")")...) {
		var line strings.Builder
		values := make([]string, len(row))
		for i := range row {
			values[i] = row.Text(i)
		}
		p.must(csv.NewWriter(&line).WriteAll([][]string{values}))
		lines = append(lines, strings.TrimSuffix(line.String(), "\n"))
	}
	return lines
}
