package spec

import (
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
	sql, shown := n.value, n.value
	if n.unexpanded != "" {
		sql, shown = r.withEnvironmentInSQL(n)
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
func (r *resolver) withEnvironmentInSQL(n *node) (sql, shown string) {
	var filled, masked, code strings.Builder
	flush := func() {
		text := r.variables.withEnvironment(code.String(), n.pos, func(value string) string { return value })
		filled.WriteString(text)
		masked.WriteString(r.project.Redact(text))
		code.Reset()
	}
	for token := range sqltext.Tokens(n.unexpanded) {
		if token.Kind != sqltext.String {
			code.WriteString(token.Text)
			continue
		}
		flush()
		filled.WriteString(r.variables.withEnvironment(token.Text, n.pos, strings.NewReplacer("'", "''").Replace))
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
func (e *Expr) about(column string) *Expr {
	rename := func(sql string) string {
		var out strings.Builder
		for token := range sqltext.Tokens(sql) {
			if name, _ := token.Name(); strings.EqualFold(name, "value") {
				token.Text = `"` + column + `"`
			}
			out.WriteString(token.Text)
		}
		return out.String()
	}
	return &Expr{SQL: rename(e.SQL), Shown: rename(e.Shown), Pos: e.Pos}
}
