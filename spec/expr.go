package spec

import (
	"cmp"
	"slices"
	"strings"

	"starloom/internal/sqltext"
)

// Expr is SQL written by the user, in the form that the target's engine takes.
type Expr struct {
	SQL string
	// Shown is SQL with values from the environment left as ${env.NAME}.
	Shown string
	Pos   Pos
	// Snippet is SQL as the parser was given it. It differs only in its quotes, so offsets hold for both.
	Snippet Snippet
	Syntax  Syntax
	// IsForEmbedded is set if it is known to be written for the embedded engine.
	IsForEmbedded bool
	// Embedded is the variant that the embedded engine would run, where the target's engine has another.
	Embedded *Expr

	traits traits
}

// defaultVariant is the key of the SQL for every engine that has none of its own.
const defaultVariant = "default"

// resolveExpr reads an expression that is given as text or as a map by engine.
func (r *resolver) resolveExpr(n *node) *Expr { return r.parsed(r.readVariants(n, false)) }

// resolveQuery does the same for a whole query.
func (r *resolver) resolveQuery(n *node) *Expr { return r.parsed(r.readVariants(n, true)) }

func (r *resolver) parsed(e *Expr) *Expr {
	for _, variant := range e.Variants() {
		variant.Syntax = r.syntax.of(variant.Snippet)
	}
	return e
}

// Variants lists the SQL itself, and then its Embedded variant if it has one. It is empty for nil.
func (e *Expr) Variants() []*Expr {
	if e == nil {
		return nil
	}
	return append([]*Expr{e}, e.Embedded.Variants()...)
}

// parseAhead parses all of the documents' SQL in one call, which is faster than a call for each piece.
// Whatever it misses is parsed when it is resolved, and problems are reported only then.
func (r *resolver) parseAhead(documents []*node) {
	var snippets []Snippet
	var visit func(parent *node, parentName string)
	visit = func(parent *node, parentName string) {
		for _, n := range parent.entries() {
			isQuery := n.name() == "query"
			if !isQuery && !slices.Contains([]string{"sql", "check", "backfill", "deleted_when"}, n.name()) &&
				!slices.Contains([]string{"reserved", "milestones"}, parentName) {
				visit(n, n.name())
				continue
			}
			for _, variant := range r.readVariants(n, isQuery).Variants() {
				snippets = append(snippets, variant.Snippet)
			}
		}
	}
	before := r.problems
	for _, document := range documents {
		visit(document, "")
	}
	r.problems = before
	r.syntax.learn(snippets)
}

// readVariants picks the SQL for the target's engine, and the embedded engine's beside it.
func (r *resolver) readVariants(n *node, isQuery bool) *Expr {
	target := r.project.Target
	if n == nil || n.shape != mapping {
		return r.readSQL(n, target.traits(), isQuery)
	}
	if !n.has(target.Engine) && !n.has(defaultVariant) {
		r.problems.Add(n.namePos(), CodeMissingKey, "add `"+target.Engine+":` or `default:`", "`%s` has no SQL for %s", n.name(), target.Engine)
	}
	variantFor := func(engine string) *node {
		if n.has(engine) {
			return n.get(engine)
		}
		return n.get(defaultVariant)
	}
	own, embedded := variantFor(target.Engine), variantFor(embeddedTarget.Engine)
	e := r.readSQL(own, target.traits(), isQuery)
	if e != nil && embedded != own {
		// This variant does not run on the target, so the environment that it reads need not be set.
		before := r.problems
		if other := r.readSQL(embedded, embeddedTarget.traits(), isQuery); other != nil && len(r.problems) == len(before) {
			e.Embedded, other.IsForEmbedded = other, n.has(embeddedTarget.Engine)
		}
		r.problems = before
	}
	return e
}

func (r *resolver) readSQL(n *node, engine traits, isQuery bool) *Expr {
	if n == nil {
		return nil
	}
	sql, escape := cmp.Or(n.unexpanded, n.value), strings.NewReplacer("'", "''").Replace
	if engine.backslashEscapes {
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
	return &Expr{SQL: sql, Shown: shown, Pos: n.pos, Snippet: Snippet{engine.forParser(sql), isQuery}, IsForEmbedded: engine.isEmbedded, traits: engine}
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
	return slices.ContainsFunc(e.Syntax.Columns, func(column Name) bool { return strings.EqualFold(column.Text, name) })
}

// checkedValue is the name by which a domain's check refers to the column that it checks.
const checkedValue = "value"

// checkFor gives a domain's check for one column. It puts the column in place of `value`
// rather than define that name around the check, as a CHECK constraint can define none.
func (r *resolver) checkFor(check *Expr, column string) *Expr {
	if check == nil {
		return nil
	}
	quoted := check.traits.quote(column)
	substitute := func(sql string) string {
		var offsets []int
		for _, name := range r.syntax.of(Snippet{Text: check.traits.forParser(sql)}).Columns {
			if strings.EqualFold(name.Text, checkedValue) {
				offsets = append(offsets, name.Offset)
			}
		}
		return sqltext.ReplaceTokens(sql, offsets, quoted)
	}
	e := *check
	e.SQL, e.Shown, e.Embedded = substitute(check.SQL), substitute(check.Shown), r.checkFor(check.Embedded, column)
	e.Snippet.Text = e.traits.forParser(e.SQL)
	// Only the names have changed, so there is no need to parse the check again for each column.
	e.Syntax.Columns = mapped(check.Syntax.Columns, func(name Name) Name {
		if strings.EqualFold(name.Text, checkedValue) {
			name.Text = column
		}
		return name
	})
	return &e
}
