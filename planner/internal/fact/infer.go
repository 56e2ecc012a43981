package fact

import (
	"fmt"
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/dimension"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// infer plans the step that makes a placeholder for each member that a row names and the dimension lacks.
// The incoming rows are nil in a run that reads none.
func (f fact) infer(l lookup.Link, in *incoming) *plan.Step {
	d := l.Dimension
	s := f.Begin("infer."+l.Name, "Make a placeholder in "+d.Name+" for each member that has not come")
	s.Planned.Writes = d.Name
	wanted := f.findWanted(s, l, in)
	counters := dimension.ProbeCounters(s, d)
	key, sk := s.Columns(d.Key), s.Name(d.SurrogateKey)
	placeholders := s.Main().Note("A placeholder for each member that has not come").Table("placeholders", sql.Select(`
		SELECT {new_key} AS {sk}, {key},
		  {values}
		FROM (SELECT DISTINCT {key} FROM {wanted} WHERE {has_key}) AS k
		WHERE NOT EXISTS (SELECT 1 FROM {dimension} AS d WHERE {is_member} AND {d=k.key})`,
		sql.Args{
			"new_key": counters.NewKey(key), "sk": sk, "key": key, "values": placeholderValues(s.Gen, d, counters.NewKey(key)),
			"wanted": wanted, "has_key": key.AllSet(), "dimension": s.Stored(ddl.Dimension(d)), "is_member": s.IsMember(d, "d"),
		}))
	count := f.inferred(l)
	s.Measure(sql.Queryf("SELECT count(*) AS {1}, count(*) AS inferred_rows FROM {2}", count, placeholders))
	s.If(count).Main().Upsert(ddl.Dimension(d), placeholders, sql.On(sql.List{sk}))
	if in != nil {
		l.RequestSweepUntilUsed(s.If(count).If(sql.Deliveries))
		in.inferring = append(in.inferring, l)
	}
	counters.Announce(s.If(count), d)
	return s.Planned
}

// inferred counts the placeholders that a lookup has made in this run.
func (f fact) inferred(l lookup.Link) sql.Param {
	return sql.NewParam(fmt.Sprint("inferred_", slices.Index(f.model.Lookups, l.Lookup)+1))
}

// notePlaceholders goes with a load's writes. The rows that it rewrites or removes may have been the last to need a placeholder.
func (f fact) notePlaceholders(s sql.Step, in *incoming) {
	for _, l := range in.inferring {
		l.WithdrawSweepRequest(s.If(f.inferred(l)))
	}
	for _, l := range lookup.With(f.links, spec.Infer) {
		l.RequestSweep(s.If(in.isContested).If(in.contest.changes))
	}
}

// findWanted gives the keys, in the dimension's names and types, of the rows that may lack a member:
// those that wait, those whose member has been retired, and the incoming ones. By new rules, any stored row may.
func (f fact) findWanted(s sql.Step, l lookup.Link, in *incoming) sql.Relation {
	d := l.Dimension
	named := make(sql.List, len(l.Key))
	for i, column := range l.Key {
		value := s.Name(column.Name)
		if column.Type != d.Key[i].Type {
			value = s.Try(s.Cast(value, d.Key[i].Type))
		}
		named[i] = value.As(s.Name(d.Key[i].Name))
	}
	orphans, relinksAll, members := sql.NewParam("orphans"), sql.NewParam("relinks_all"), s.Stored(ddl.Dimension(d))
	s.Probe(sql.Queryf("SELECT (SELECT count(*) FROM {1} WHERE _retired) AS {2}, {3}\nFROM (\n  SELECT {4} AS relinks_all\n  FROM {5}\n) AS marks",
		members, orphans, relinksAll.Column().Gives(relinksAll), l.HasNewRules().Value(), s.Marks()))
	s.If(relinksAll).TempView("unlinked", sql.Queryf("SELECT {1} FROM {2} AS f\nWHERE {3}", named, lookup.Ruled(f.stored, l), sql.And(l.Wanted(), sql.Not(f.isGivenUp(l)))))
	unlinked := s.Unless(relinksAll).TempView("unlinked", sql.Select(`
		SELECT {named} FROM {pending} WHERE _lookup = {lookup}
		UNION ALL
		SELECT {named} FROM {stored} AS f
		WHERE {orphans} > 0 AND {foreign_key} IN (SELECT {sk} FROM {members} WHERE _retired)`,
		sql.Args{
			"named": named, "pending": f.pending, "lookup": l.NameText(), "stored": f.stored, "orphans": orphans,
			"foreign_key": l.ForeignKey(), "sk": s.Name(d.SurrogateKey), "members": members,
		}))
	if in == nil {
		return unlinked
	}
	ofStored := sql.Queryf("SELECT * FROM {1}", unlinked)
	ofIncoming := sql.Queryf("SELECT {1} FROM {2} AS f WHERE {3}", named, lookup.Ruled(in.rows, l), l.Wanted())
	s.If(sql.Deliveries).TempView("wanted", sql.UnionAll(ofStored, ofIncoming))
	return s.Unless(sql.Deliveries).TempView("wanted", ofStored)
}

// placeholderValues gives all of a placeholder's columns but its keys. Most are those of the unknown member.
func placeholderValues(g sql.Gen, d *spec.Dimension, newKey sql.Expr) sql.List {
	return sql.Each(ddl.Dimension(d).Columns[1+len(d.Key):], func(c ddl.Column) sql.Expr {
		value := g.Literal(c.Seed, c.Type)
		switch {
		case c.Name == spec.IsInferred:
			value = "TRUE"
		case c.Name == "_loaded_at" || c.Name == "_updated_at":
			value = sql.Now.Value()
		case c.Name == "_link_from":
			value = g.Time(ddl.FirstInstant)
		case c.Name == "_link_to":
			value = g.Time(ddl.LastInstant)
		case d.DurableKey != nil && c.Name == d.DurableKey.Name:
			value = newKey
		}
		return value.As(g.Name(c.Name))
	})
}
