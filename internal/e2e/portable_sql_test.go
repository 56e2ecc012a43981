package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"starloom/executor/engine"
	"starloom/internal/sqltext"
	"starloom/spec"
)

// DuckDB and the emulator evaluate any subquery, and Snowflake only some. So every statement that a test sends must keep
// to a plain form: a correlated subquery is an EXISTS that is ANDed into a WHERE, and is tied to its row by ANDed
// equalities alone. No IN with a subquery stands under OR.

// sqlNode is a token in upper case, or a group in parentheses.
type sqlNode struct {
	text  string
	inner []sqlNode
}

const group, usersQuery = "()", "select"

func parseGroups(sql string) []sqlNode {
	stack := [][]sqlNode{nil}
	for token := range sqltext.Tokens(sql) {
		node := sqlNode{text: strings.ToUpper(token.Text)}
		switch {
		case token.Kind == sqltext.Space || token.Kind == sqltext.Comment:
			continue
		case token.Text == "select":
			// The tests write users' queries in lower case, and those are the users' to answer for.
			node.text = usersQuery
		case token.Text == "(":
			stack = append(stack, nil)
			continue
		case token.Text == ")" && len(stack) > 1:
			node, stack = sqlNode{group, stack[len(stack)-1]}, stack[:len(stack)-1]
		}
		if slices.ContainsFunc(node.inner, func(n sqlNode) bool { return n.text == usersQuery }) {
			node.inner = nil
		}
		stack[len(stack)-1] = append(stack[len(stack)-1], node)
	}
	if slices.ContainsFunc(stack[0], func(n sqlNode) bool { return n.text == usersQuery }) {
		return nil
	}
	return stack[0]
}

func (n sqlNode) is(words string) bool { return slices.Contains(strings.Fields(words), n.text) }

func (n sqlNode) isQuery() bool { return len(n.inner) > 0 && n.inner[0].is("SELECT WITH") }

// splitAt cuts nodes before each of some words.
func splitAt(nodes []sqlNode, words string) (parts [][]sqlNode) {
	start := 0
	for i, n := range nodes {
		if i > start && n.is(words) {
			parts, start = append(parts, nodes[start:i]), i
		}
	}
	return append(parts, nodes[start:])
}

const clauseWords = "SELECT WHERE GROUP HAVING QUALIFY ORDER WINDOW LIMIT UNION EXCEPT INTERSECT JOIN ON SET"

// qualifiers lists the names before a dot that start a column's name, and aliases all names that may have been given to a table.
func qualifiers(nodes []sqlNode) (used, aliases []string) {
	for i, n := range nodes {
		innerUsed, innerAliases := qualifiers(n.inner)
		used, aliases = append(used, innerUsed...), append(aliases, innerAliases...)
		isTable := i > 0 && nodes[i-1].is("FROM JOIN USING INTO") && (i < 2 || !nodes[i-2].is("DISTINCT"))
		switch followsDot := i > 0 && nodes[i-1].is("."); {
		case isTable || i > 0 && nodes[i-1].is("AS"):
			aliases = append(aliases, n.text)
		case !followsDot && i+1 < len(nodes) && nodes[i+1].is(".") && !strings.ContainsAny(n.text[:1], "0123456789("):
			used = append(used, n.text)
		}
	}
	return used, aliases
}

// mentions reports whether nodes have a column of the subquery's own tables, and one of the outer row's.
func mentions(nodes []sqlNode, own []string) (inner, outer bool) {
	used, _ := qualifiers(nodes)
	for _, name := range used {
		isOwn := slices.Contains(own, name)
		inner, outer = inner || isOwn, outer || !isOwn
	}
	return inner, outer
}

func correlationFault(query []sqlNode, own []string) string {
	for _, clause := range splitAt(query, clauseWords) {
		for _, part := range splitAt(clause, "AND") {
			if _, outer := mentions(part, own); !outer {
				continue
			}
			equals := slices.IndexFunc(part, func(n sqlNode) bool { return n.is("=") })
			if !clause[0].is("WHERE") || equals < 0 || slices.ContainsFunc(clause, func(n sqlNode) bool { return n.is("OR") }) ||
				slices.ContainsFunc(part, func(n sqlNode) bool { return n.is("< > ! NOT CASE") }) {
				return "a subquery is correlated by more than ANDed equalities"
			}
			leftInner, leftOuter := mentions(part[:equals], own)
			rightInner, rightOuter := mentions(part[equals:], own)
			if leftOuter == rightOuter || leftOuter && leftInner || rightOuter && rightInner {
				return "an equality does not tie a subquery's value to one of the outer row"
			}
		}
	}
	return ""
}

// subqueryFault looks at a statement, or at a group in one. isAnded says whether that group is ANDed into a WHERE.
func subqueryFault(nodes []sqlNode, isAnded, isUnderOr bool) string {
	for _, clause := range splitAt(nodes, clauseWords) {
		if len(clause) == 0 {
			continue
		}
		hasOr := slices.ContainsFunc(clause, func(n sqlNode) bool { return n.is("OR") }) && !clause[0].is("CREATE")
		hasCase := slices.ContainsFunc(clause, func(n sqlNode) bool { return n.is("CASE") })
		for i, n := range clause {
			if n.text != group {
				continue
			}
			before := sqlNode{text: "AND"}
			if i > 0 {
				before = clause[i-1]
			}
			anded := (isAnded || clause[0].is("WHERE")) && !hasOr && !hasCase
			fault := ""
			if n.isQuery() {
				fault = queryFault(n.inner, before, anded, isUnderOr || hasOr)
			} else {
				isNegatedWhole := before.is("NOT") && slices.ContainsFunc(n.inner, func(n sqlNode) bool { return n.is("AND") })
				fault = subqueryFault(n.inner, anded && before.is("AND WHERE NOT") && !isNegatedWhole, isUnderOr || hasOr || isNegatedWhole)
			}
			if fault != "" {
				return fault
			}
		}
	}
	return ""
}

func queryFault(query []sqlNode, before sqlNode, isAnded, isUnderOr bool) string {
	_, own := qualifiers(query)
	_, isCorrelated := mentions(query, own)
	switch {
	case before.is("FROM JOIN USING AS"):
	case isCorrelated && (!before.is("EXISTS") || !isAnded):
		return "a correlated subquery is no EXISTS that is ANDed into a WHERE"
	case isUnderOr && before.is("IN"):
		return "IN has a subquery under OR"
	case isCorrelated:
		if fault := correlationFault(query, own); fault != "" {
			return fault
		}
	}
	return subqueryFault(query, false, false)
}

// portableOnly is a driver that refuses the other statements of a plan's steps, and of Starloom's own bookkeeping.
type portableOnly struct{ engine.Driver }

func (d portableOnly) Open(ctx context.Context, p *spec.Project, access engine.Access) (engine.Engine, error) {
	db, err := d.Driver.Open(ctx, p, access)
	return engine.Watched(db, func(_ context.Context, sql string, send func() error) error {
		if err := requirePortable(sql); err != nil {
			return err
		}
		return send()
	}), err
}

func requirePortable(sql string) error {
	if !strings.Contains(sql, "SELECT") || strings.HasPrefix(sql, "CREATE TEMP MACRO") {
		return nil
	}
	if fault := subqueryFault(parseGroups(sql), false, false); fault != "" {
		return fmt.Errorf("Snowflake may refuse this, as %s: %s", fault, sql)
	}
	return nil
}

func TestTheSubqueriesThatSnowflakeRefusesAreCaught(t *testing.T) {
	t.Parallel()
	const tied = "EXISTS (SELECT 1 FROM b AS k WHERE k.id = t.id"
	for condition, isPortable := range map[string]bool{
		tied + ")": true,
		"t.x > 1 AND NOT " + tied + " AND (k.y = 1 OR k.y = 2))": true,
		"t.x = 1 OR EXISTS (SELECT 1 FROM b)":                    true,
		"t.x IN (SELECT k.x FROM b AS k)":                        true,
		"t.x = 1 OR NOT " + tied + ")":                           false,
		"t.x = 1 AND (t.y = 1 OR (" + tied + ")))":               false,
		"NOT (t.x = 1 AND " + tied + "))":                        false,
		"coalesce(" + tied + "), FALSE)":                         false,
		tied + " AND k.at < t.at)":                               false,
		tied + " AND k.y IS NOT DISTINCT FROM t.y)":              false,
		tied + " AND NOT t.done)":                                false,
		tied + " OR k.y = 1)":                                    false,
		"t.x = (SELECT max(k.x) FROM b AS k WHERE k.id = t.id)":  false,
		"t.x = 1 OR t.y NOT IN (SELECT y FROM b)":                false,
	} {
		if err := requirePortable("SELECT * FROM a AS t WHERE " + condition); (err == nil) != isPortable {
			t.Errorf("%s: %v", condition, err)
		}
	}
}

// A run sends only the statements whose conditions hold, so the plans are judged whole too.
func TestEveryPlannedSubqueryIsPortable(t *testing.T) {
	onlyIfLong(t)
	t.Parallel()
	for _, name := range []string{spec.Snowflake, spec.Spark} {
		for _, p := range append(everyFeature(t, embedded()), newProject(t, embedded(), onS3), newProject(t, embedded(), ticketsModel)) {
			for _, sql := range offline(p, name).plannedSQL() {
				if err := requirePortable(sql); err != nil {
					t.Error(err)
				}
			}
		}
	}
}
