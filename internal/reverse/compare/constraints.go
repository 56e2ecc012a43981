package compare

import (
	"context"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/internal/reverse/catalog"
	"starloom/internal/sqltext"
)

// constraints lists those of the snapshot and the model that the live table has, and Starloom's own that neither has.
// Any other was added by the user, and is no drift.
func (e expectation) constraints(d dialect.Dialect, live *catalog.Table, probed map[string]bool) (present []ddl.Constraint) {
	var known []catalog.Constraint
	seen := map[string]bool{}
	for i, c := range slices.Concat(e.Constraints, e.wanted.Constraints) {
		declared, isUnderstood := catalog.Declared(live, c.Add, d.Capabilities().BackslashEscapes)
		// What the catalog does not tell is taken from the snapshot: the right to use a schema and, on some engines, all but the clustering.
		isUnread := c.Drop == "" || d.Capabilities().HidesTagsAndGrants && declared.ClusterBy == nil
		isThere, isProbed := probed[c.Add]
		if !isProbed {
			isThere = isUnread && i < len(e.Constraints) || !isUnread && isUnderstood && includes(live, declared)
		} else if c.Kind == ddl.Member {
			// Its values are not read, so a member that the model has changed is not there yet.
			isThere = isThere && i < len(e.Constraints)
		}
		if isThere && !seen[c.Add] {
			present, known = append(present, c), append(known, declared.Constraints...)
		}
		seen[c.Add] = true
	}
	for _, k := range live.Constraints {
		standsForNotNull := slices.ContainsFunc(e.wanted.Columns, func(c ddl.Column) bool {
			return c.NotNull && live.Requires(k, &catalog.Column{Name: c.Name})
		})
		if strings.HasPrefix(strings.ToLower(k.Name), strings.ToLower(e.Name)+"__") && !slices.ContainsFunc(known, k.Same) && !standsForNotNull {
			schema := "{schema}"
			if e.Schema != "" {
				schema = d.Quote(e.Schema)
			}
			drop := "ALTER TABLE {catalog}." + schema + "." + d.Quote(e.Name) + " DROP CONSTRAINT IF EXISTS " + d.Quote(k.Name)
			present = append(present, ddl.Constraint{Kind: ddl.ConstraintKind(strings.ToLower(string(k.Kind))), Add: drop, Drop: drop, Label: k.Name})
		}
	}
	return present
}

// probe looks for a dimension's views, with the columns that they should have, and for its reserved members.
func (e expectation) probe(ctx context.Context, w *executor.Warehouse) (map[string]bool, error) {
	isThere := map[string]bool{}
	for _, c := range slices.Concat(e.Constraints, e.wanted.Constraints) {
		var result engine.Rows
		var err error
		switch _, isDone := isThere[c.Add]; {
		case isDone:
		case c.Kind == ddl.View:
			result, err = w.Conn.Query(ctx, w.Fill("SELECT * FROM "+strings.TrimPrefix(c.Drop, "DROP VIEW IF EXISTS ")+" LIMIT 0"))
			isThere[c.Add] = slices.EqualFunc(selected(c.Add), result.Fields, func(name string, f dialect.Field) bool { return strings.EqualFold(name, f.Name) })
		case c.Kind == ddl.Member:
			// The statement that inserts it ends with the query that finds it.
			result, err = w.Conn.Query(ctx, w.Fill(strings.TrimSuffix(c.Add[strings.LastIndex(c.Add, "(SELECT 1 FROM ")+1:], ")")))
			isThere[c.Add] = len(result.Rows) > 0
		}
		if err != nil && !fault.Is(err) {
			return nil, err
		}
	}
	return isThere, nil
}

// selected lists the columns of one of Starloom's views.
func selected(definition string) (names []string) {
	var last string
	for token := range sqltext.Tokens(definition) {
		if token.Text == "," || token.Text == "FROM" {
			names = append(names, last)
		}
		if name, ok := token.Name(); token.Text == "FROM" {
			break
		} else if ok {
			last = name
		}
	}
	return names
}

// includes reports whether a live table has all that another declares.
func includes(live, declared *catalog.Table) bool {
	hasTags := func(have, wanted []catalog.Tag) bool {
		return all(wanted, func(tag catalog.Tag) bool {
			return slices.ContainsFunc(have, func(other catalog.Tag) bool {
				return strings.EqualFold(other.Name, tag.Name) && other.Value == tag.Value
			})
		})
	}
	return all(declared.Constraints, func(k catalog.Constraint) bool { return slices.ContainsFunc(live.Constraints, k.Same) }) &&
		(declared.ClusterBy == nil || slices.EqualFunc(declared.ClusterBy, live.ClusterBy, strings.EqualFold)) &&
		all(declared.Readers, func(role string) bool { return slices.Contains(live.Readers, role) }) &&
		hasTags(live.Tags, declared.Tags) &&
		all(declared.Columns, func(c *catalog.Column) bool { return c.Tags == nil || hasTags(live.Column(c.Name).Tags, c.Tags) })
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
