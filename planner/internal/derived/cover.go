package derived

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// covered is the stored rows that a reading replaces. The zero value is all of them if the source
// is read whole, and otherwise none.
type covered struct {
	// columns are some of the table's key, and groups has their values in the rows that are covered.
	columns sql.List
	groups  sql.Relation
}

// cover has the reading replace the stored rows whose values in some columns of the key are among those that a query
// selects. The source must then give all that it has for them. It returns the work table that lists them once each.
func (p *Progress) cover(s sql.Step, columns sql.List, groups sql.Query) sql.Relation {
	distinct := func(rows sql.Relation) sql.Query {
		return sql.Queryf("SELECT DISTINCT {1} FROM {2} AS listed", columns, rows)
	}
	// Listing them all keeps Covers one plain subquery, as some engines take none under OR.
	s.If(p.Whole).Table("covered", distinct(p.storedRows(columns)))
	p.covered = covered{columns, s.Unless(p.Whole).Note("The rows that a change upstream may have altered or removed").Table("covered", distinct(groups.Relation()))}
	return p.covered.groups
}

// Covers holds for a stored row of the table, or of its log, that goes unless Rows gives it again.
func (p *Progress) Covers(row sql.Alias) sql.Cond {
	if p.covered.groups == "" {
		return p.Whole.IsTrue()
	}
	return sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS cov WHERE {2}", p.covered.groups, sql.Match("cov", row, p.covered.columns)))
}

// storedRows gives some of the key's columns from every table that holds the source's rows.
func (p *Progress) storedRows(columns sql.List) sql.Relation {
	return sql.UnionAll(sql.Each(ddl.Holders(p.task.Project, p.task.Table), func(holder ddl.Table) sql.Query {
		return sql.Queryf("SELECT {1} FROM {2}", columns, p.task.Stored(holder))
	})...).Relation()
}

func (p *Progress) probeReplaces(s sql.Step) {
	s.Probe(sql.Queryf("SELECT count(*) > 0 AS {1}\nFROM (SELECT 1 AS found FROM {2} AS f WHERE {3} LIMIT 1) AS replaced", p.Replaces, p.storedRows(p.task.Key()), p.Covers("f")))
}

// sharedColumns lists both sides of the columns that the table's key shares with a kept table's.
func sharedColumns(g sql.Gen, shared []spec.SharedKey) (own, kept sql.List) {
	for _, key := range shared {
		own, kept = append(own, g.Name(key.Own.Name)), append(kept, g.Name(key.Kept.Name))
	}
	return own, kept
}

// renamed selects some columns of a row under other names.
func renamed(row sql.Alias, columns, names sql.List) (list sql.List) {
	for i, column := range columns {
		list = append(list, column.Of(row).As(names[i]))
	}
	return list
}
