package clone

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/executor"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/internal/reverse/catalog"
	"starloom/internal/sqltext"
)

var viewStatement = regexp.MustCompile(`(?is)^(CREATE (?:OR REPLACE )?|DROP )VIEW (?:IF (?:NOT )?EXISTS )?(\S+)`)

// table is a live table, and the schemas that it goes from and to.
type table struct {
	schemaPair
	name string
	live *catalog.Table
}

func (t table) is(w *executor.Warehouse, ledger ddl.Table) bool {
	return t.from == w.StateSchema && strings.EqualFold(t.name, ledger.Name)
}

func (t table) details() dialect.TableDetails {
	details := dialect.TableDetails{Comment: t.live.Comment}
	for _, c := range t.live.Columns {
		details.Columns = append(details.Columns, dialect.ColumnDetails{Name: c.Name, Comment: c.Comment, NotNull: c.NotNull})
	}
	return details
}

// scanMigrations gives, of some statements, the names that they mention, in lower case, and the views that they leave, by name.
func scanMigrations(statements []sqltext.Statement) (mentioned map[string]bool, views map[string]string) {
	mentioned, views = map[string]bool{}, map[string]string{}
	for _, statement := range statements {
		for token := range sqltext.Tokens(statement.SQL) {
			name, _ := token.Name()
			mentioned[strings.ToLower(name)] = true
		}
		if match := viewStatement.FindStringSubmatch(statement.SQL); match != nil && strings.EqualFold(match[1], "DROP ") {
			delete(views, match[2])
		} else if match != nil {
			views[match[2]] = statement.SQL
		}
	}
	return mentioned, views
}

// ownedTables lists the tables that migrations mention, and those in the state schema other than the lease and work tables.
func ownedTables(ctx context.Context, w *executor.Warehouse, schemas []schemaPair, schemaOf func(schemaPair) string, mentioned map[string]bool) (tables []table, err error) {
	existing, err := catalog.Schemas(ctx, w)
	for _, p := range schemas {
		if err != nil || !slices.ContainsFunc(existing, func(name string) bool { return strings.EqualFold(name, schemaOf(p)) }) {
			continue
		}
		var live []*catalog.Table
		live, err = catalog.Read(ctx, w, schemaOf(p), func(name string) bool {
			name = strings.ToLower(name)
			return mentioned[name] || schemaOf(p) == w.StateSchema && name != ddl.Lease.Name && !ddl.IsWorkTable(name)
		})
		for _, t := range live {
			tables = append(tables, table{p, t.Name, t})
		}
	}
	return tables, err
}

// sourceObjects lists the tables to copy and the views to make. It goes by the migrations that the source has run, as the model may be ahead of it.
func (c *cloner) sourceObjects(ctx context.Context) ([]table, []string, error) {
	folder, err := ddl.OpenFolder(c.from.Project.Dir, c.from.Dialect.Engine())
	if err != nil {
		return nil, nil, fault.Mark(err)
	}
	migrations, err := c.from.Migrations(ctx, folder.Files)
	if err != nil {
		return nil, nil, err
	}
	var applied []sqltext.Statement
	for _, m := range migrations {
		if statements := m.Statements(); m.Finished {
			applied = append(applied, statements...)
		} else {
			applied = append(applied, statements[:m.Done]...)
		}
	}
	mentioned, views := scanMigrations(applied)
	tables, err := ownedTables(ctx, c.from, c.schemas, func(p schemaPair) string { return p.from }, mentioned)
	var definitions []string
	for _, name := range slices.Sorted(maps.Keys(views)) {
		definitions = append(definitions, views[name])
	}
	return tables, definitions, err
}

// clearingSQL marks the destination as unfinished, and drops whatever a migration could have made there.
// That includes migrations that the source has not run, as the destination may have been used to try them.
func (c *cloner) clearingSQL(ctx context.Context) ([]string, error) {
	w := c.to
	folder, err := ddl.OpenFolder(w.Project.Dir, w.Dialect.Engine())
	if err != nil {
		return nil, fault.Mark(err)
	}
	var all []sqltext.Statement
	for _, file := range folder.Files {
		all = append(all, file.Statements()...)
	}
	statements := w.Ledgers().BeginCloneSQL()
	for _, p := range c.schemas {
		statements = append(statements, "CREATE SCHEMA IF NOT EXISTS "+dialect.Qualify(w.Dialect, w.Catalog, p.to))
	}
	for _, statement := range all {
		if match := viewStatement.FindStringSubmatch(statement.SQL); match != nil && strings.HasPrefix(match[2], "{catalog}.") {
			statements = append(statements, w.Fill("DROP VIEW IF EXISTS "+match[2]))
		}
	}
	mentioned, _ := scanMigrations(all)
	tables, err := ownedTables(ctx, w, c.schemas, func(p schemaPair) string { return p.to }, mentioned)
	for _, t := range tables {
		isLedger := t.to == w.StateSchema && slices.ContainsFunc(append(ddl.Ledgers(), ddl.Format), func(l ddl.Table) bool { return strings.EqualFold(l.Name, t.name) })
		if !isLedger {
			statements = append(statements, "DROP TABLE IF EXISTS "+dialect.Qualify(w.Dialect, w.Catalog, t.to, t.name))
		}
	}
	return append(statements, w.Dialect.Use(w.Catalog, w.Schema)), err
}
