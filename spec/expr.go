package spec

import (
	"cmp"
	"strings"

	"starloom/internal/sqltext"
)

// resolveExpr reads SQL that is given as text or as a map by engine.
func (r *resolver) resolveExpr(n *node) *Expr {
	if n == nil {
		return nil
	}
	if n.shape == mapping {
		engine := r.project.Target.Engine
		if !n.has(engine) && !n.has("default") {
			r.problems.Add(n.namePos(), CodeMissingKey, "add `"+engine+":` or `default:`", "`%s` has no SQL for %s", n.name(), engine)
		}
		if !n.has(engine) {
			engine = "default"
		}
		return r.resolveExpr(n.get(engine))
	}
	sql, escape := cmp.Or(n.unexpanded, n.value), strings.NewReplacer("'", "''").Replace
	if r.project.Target.Engine != DuckDB {
		sql, escape = sqltext.PlainQuotes(sql), sqltext.Escaped
	}
	shown := sql
	if n.unexpanded != "" {
		sql, shown = r.withEnvironmentInSQL(sql, n.pos, escape)
	}
	sql, err := sqltext.Fragment(sql)
	if err != nil {
		r.problems.Add(n.pos, CodeExpression, "write one complete piece of SQL", "this SQL cannot be used: %v", err)
		return nil
	}
	shown, _ = sqltext.Fragment(shown)
	return &Expr{SQL: sql, Shown: shown, Pos: n.pos}
}

// withEnvironmentInSQL fills in ${env.NAME}. Inside a string the value stays
// text whatever it holds, and is left out of the form that gets shown.
func (r *resolver) withEnvironmentInSQL(written string, pos Pos, escape func(string) string) (sql, shown string) {
	var filled, masked, code strings.Builder
	flush := func() {
		text := r.variables.withEnvironment(code.String(), pos, func(value string) string { return value })
		filled.WriteString(text)
		masked.WriteString(r.project.Redact(text))
		code.Reset()
	}
	for token := range sqltext.Tokens(written) {
		if token.Kind != sqltext.String {
			code.WriteString(token.Text)
			continue
		}
		flush()
		filled.WriteString(r.variables.withEnvironment(token.Text, pos, escape))
		masked.WriteString(token.Text)
	}
	flush()
	return filled.String(), masked.String()
}

// Mentions reports whether the SQL reads a column of this name.
func (e *Expr) Mentions(name string) bool {
	return mentioned(e.SQL)[strings.ToLower(name)]
}

func mentioned(sql string) map[string]bool {
	names := map[string]bool{}
	for _, reference := range sqltext.References(sql) {
		names[strings.ToLower(reference.Name)] = true
	}
	return names
}

// about rewrites a domain's check, which speaks of `value`, for one column.
func (e *Expr) about(column, engine string) *Expr {
	quoted := quoteFor(engine, column)
	rename := func(sql string) string {
		var out strings.Builder
		for token := range sqltext.Tokens(sql) {
			if name, _ := token.Name(); strings.EqualFold(name, "value") {
				token.Text = quoted
			}
			out.WriteString(token.Text)
		}
		return out.String()
	}
	return &Expr{SQL: rename(e.SQL), Shown: rename(e.Shown), Pos: e.Pos}
}

func quoteFor(engine, column string) string {
	return cmp.Or(map[string]string{DuckDB: `"` + column + `"`, Snowflake: `"` + strings.ToUpper(column) + `"`}[engine], "`"+column+"`")
}
