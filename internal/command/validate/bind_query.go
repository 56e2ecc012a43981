package validate

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/executor/landing"
	"starloom/internal/sqlparse"
	"starloom/internal/sqltext"
	"starloom/spec"
)

// queryTrial is a source's or an assertion's query.
type queryTrial struct {
	query *spec.Expr
	// source is nil for an assertion.
	source *spec.Source
}

func queryTrials(p *spec.Project) (trials []queryTrial) {
	for _, source := range p.Sources {
		for _, query := range source.Query.Variants() {
			if !source.ReadsEntity() {
				trials = append(trials, queryTrial{query, source})
			}
		}
	}
	for _, assertion := range p.Assertions {
		for _, query := range assertion.Query.Variants() {
			trials = append(trials, queryTrial{query: query})
		}
	}
	return trials
}

// bindQuery binds a query over empty stand-ins for its tables. One that reads anything else is only parsed.
func (b *binder) bindQuery(ctx context.Context, t queryTrial) error {
	syntax := t.query.Syntax
	if syntax.SyntaxError != "" && t.query.IsForEmbedded {
		b.problems.Add(t.query.Pos, spec.CodeExpression, "write one SELECT", "this `query` does not parse: %s", syntax.SyntaxError)
	}
	if syntax.ReadsOthers || !b.isModelSound {
		return nil
	}
	tables, isKnown := b.standIns(t)
	if !isKnown {
		return nil
	}
	with, err := b.define(ctx, tables)
	if err != nil {
		return err
	}
	result, err := b.session.Describe(ctx, with+"SELECT * FROM ("+t.query.Snippet.Text+") AS q")
	if refusal, ok := errors.AsType[sqlparse.Refusal](err); ok {
		var names []string
		for _, table := range tables {
			names = append(names, table.columns.names()...)
		}
		if !b.mayBeTheWarehouses(refusal) {
			b.reportUnbound(trial{setting: "query", expr: t.query}, refusal, names)
		}
		return nil
	}
	if err == nil && t.source != nil {
		b.checkColumns(t, result)
	}
	return err
}

// standIn is a table that a query names, as the model describes it.
type standIn struct {
	name    spec.TableName
	columns columnTypes
}

// standIns reports false if the model does not describe every table of the query.
func (b *binder) standIns(t queryTrial) (tables []standIn, isKnown bool) {
	for _, name := range t.query.Syntax.Tables {
		table := standIn{name, b.columnsOf(t, name)}
		if table.columns == nil {
			return nil, false
		}
		tables = append(tables, table)
	}
	return tables, true
}

// columnsOf resolves a name as a load does, and gives nil for a table outside the model.
func (b *binder) columnsOf(t queryTrial, name spec.TableName) (columns columnTypes) {
	if t.source != nil {
		if kept := t.source.Computed.Kept(name); kept != nil {
			return typesOf(&kept.Table)
		}
	}
	if b.tables == nil {
		b.tables = ddl.Tables(b.project)
	}
	at := ddl.Location{Schema: b.project.Target.Schema, StateSchema: b.project.Target.StateSchema}
	i := slices.IndexFunc(b.tables, func(table ddl.Table) bool {
		// An assertion finds a table in any of the model's schemas, and a source's query only in the target's.
		if t.source == nil {
			return name.Is(at.SchemaOf(table), table.Name, at.SchemaOf(table))
		}
		return name.Is(at.SchemaOf(table), table.Name, at.Schema)
	})
	if i < 0 || len(name.Qualifiers) > 1 {
		return nil
	}
	for _, c := range b.tables[i].Columns {
		columns = append(columns, columnType{c.Name, c.Type})
	}
	return columns
}

// define makes a view for each name that has a schema, and gives a WITH clause for the others.
func (b *binder) define(ctx context.Context, tables []standIn) (with string, err error) {
	var definitions []string
	isDefined := map[string]bool{}
	for _, table := range tables {
		name, row := b.Quote(table.name.Text), b.emptyRow(table.columns)
		if len(table.name.Qualifiers) > 0 {
			schema := "memory." + b.Quote(table.name.Qualifiers[0])
			if err := b.session.Define(ctx, fmt.Sprintf("CREATE SCHEMA IF NOT EXISTS %s; CREATE OR REPLACE VIEW %[1]s.%s AS %s", schema, name, row)); err != nil {
				return "", err
			}
		} else if !isDefined[strings.ToLower(name)] {
			isDefined[strings.ToLower(name)], definitions = true, append(definitions, name+" AS ("+row+")")
		}
	}
	if len(definitions) == 0 {
		return "", nil
	}
	return "WITH " + strings.Join(definitions, ", ") + " ", nil
}

var missingObject = regexp.MustCompile(`(?:Function|Type|Collation) with name "?([^"\s]+)"? does not exist`)

// mayBeTheWarehouses excuses a missing function, type or column if a
// hand-written migration file names it, as that file may have made it.
func (b *binder) mayBeTheWarehouses(refusal sqlparse.Refusal) bool {
	missing := missingColumnIn(refusal.Message)
	if match := missingObject.FindStringSubmatch(refusal.Message); match != nil {
		missing = match[1]
	}
	if missing == "" {
		return false
	}
	folder, err := ddl.OpenFolder(b.project.Dir, b.project.Target.Engine)
	// A folder at fault is reported by whatever reads it next.
	return err != nil || slices.ContainsFunc(folder.Files, func(file ddl.File) bool {
		for token := range sqltext.Tokens(file.Script) {
			if name, _ := token.Name(); !file.IsGenerated() && strings.EqualFold(name, missing) {
				return true
			}
		}
		return false
	})
}

// checkColumns requires each declared column among the query's, matched as a load matches them.
func (b *binder) checkColumns(t queryTrial, result []sqlparse.Column) {
	var fields []landing.Field
	var names []string
	for _, column := range result {
		if !t.query.IsForEmbedded && !isNamedAlike(column.Name) {
			return
		}
		fields, names = append(fields, landing.Field{Name: column.Name}), append(names, column.Name)
	}
	found := landing.Match(t.source, fields, nil, nil).Fields
	for _, column := range t.source.Columns {
		if _, ok := found[column.Name]; !ok && !column.Optional {
			b.problems.Add(t.query.Pos, spec.CodeExpression, spec.Suggest(column.Header, names),
				"this `query` does not give the column %q, which source %q declares", column.Header, t.source.Name)
		}
	}
}
