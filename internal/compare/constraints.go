package compare

import (
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/internal/catalog"
	"starloom/internal/dialect"
	"starloom/spec"
)

// constraints lists those of the snapshot and the model that the live table has, and Starloom's own that neither has.
// Any other was added by the user, and is no drift.
func (e expectation) constraints(d dialect.Dialect, live *catalog.Table) (present []ddl.Constraint) {
	var known []catalog.Constraint
	seen := map[string]bool{}
	for i, c := range slices.Concat(e.Constraints, e.wanted.Constraints) {
		declared, isUnderstood := catalog.Declared(live, c.Add, d.Engine() != spec.DuckDB)
		// Snowflake's tags and grants are not read, nor is the use of a schema.
		isUnread := c.Drop == "" || d.Engine() == spec.Snowflake && declared.ClusterBy == nil
		if !seen[c.Add] && (isUnread && i < len(e.Constraints) || !isUnread && isUnderstood && includes(live, declared)) {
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
			present = append(present, ddl.Constraint{Kind: strings.ToLower(string(k.Kind)), Add: drop, Drop: drop, Label: k.Name})
		}
	}
	return present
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
