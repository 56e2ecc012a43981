package dimension

import (
	"time"

	"starloom/ddl"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// outsideTable is a dimension's table that another tool made, read under the model's names.
type outsideTable struct {
	source *spec.Source
	rows   sql.Relation
	// isAdopted is set if Starloom takes the table over, and so hands out keys from then on.
	isAdopted bool
	// isLive holds for the rows that count.
	isLive sql.Cond
}

func (o outsideTable) has(column string) bool { return o.source.Column(column) != nil }

// readOutside reads such a table, and refuses it unless each fact would find one row in it.
func (d dimension) readOutside(s sql.Step, from *spec.Source, isAdopted bool) outsideTable {
	o := outsideTable{source: from, rows: source.ReadOutside(s, from, "foreign").Rows, isAdopted: isAdopted, isLive: "TRUE"}
	switch {
	case d.model.SCD == 1 && o.has(spec.IsCurrent):
		o.isLive = spec.IsCurrent
	case d.model.SCD == 2 && o.has(spec.ValidTo):
		o.isLive = "coalesce(valid_to > valid_from, TRUE)"
	}
	hasKey := d.key.AllSet()
	rules := []sql.Branch{{When: "_problem IS NOT NULL", Then: "_problem"}, {When: d.sk.IsNull(), Then: "'a surrogate key is empty'"}}
	if d.model.SCD == 2 {
		rules = append(rules, sql.Branch{When: sql.And(hasKey, "valid_from IS NULL"), Then: "'a version has no start'"})
	}
	if isAdopted {
		rules = append(rules,
			sql.Branch{When: sql.Condf("{1} < 1", d.sk), Then: "'surrogate keys other than -1 must be positive'"},
			sql.Branch{When: sql.Not(hasKey), Then: "'a key is empty'"})
	}
	version := sql.List{sql.Expr(spec.ValidFrom).If(d.model.SCD == 2)}.With(d.key...)
	rules = append(rules,
		sql.Branch{When: sql.Condf("count(*) OVER (PARTITION BY {1}) > 1", d.sk), Then: sql.Concat("'two rows have the surrogate key '", d.sk)},
		sql.Branch{When: sql.And(hasKey, sql.Condf("count(*) OVER (PARTITION BY {1}) > 1", version)), Then: "'two rows are valid from the same time'"})
	s.Gate(sql.Select(`
		SELECT NULL, NULL, {place} || _problem || ' (' || {member} || ')', count(*) OVER ()
		FROM (
		  SELECT {key}, {problem} AS _problem
		  FROM {rows}
		  WHERE {sk} IS DISTINCT FROM -1 AND {is_live}
		) AS checked
		WHERE _problem IS NOT NULL
		ORDER BY {key}
		LIMIT 10`,
		sql.Args{
			"place": d.Text(from.Name + ": "), "member": d.Describe(d.model.Key), "key": d.key, "sk": d.sk,
			"problem": sql.FirstText(rules...), "rows": o.rows, "is_live": o.isLive,
		}))
	return o
}

// reshape gives the table's rows, under its own keys, in the form of the dimension.
func (d dimension) reshape(s sql.Step, o outsideTable) sql.Relation {
	values := d.attributes
	if o.isAdopted {
		values = d.valuesByHistory(sql.List{"valid_from DESC"}, sql.List{spec.ValidFrom}.If(d.model.SCD == 2))
	}
	var validity sql.List
	var window sql.Clause
	if d.model.SCD == 2 {
		validity, window = d.outsideValidity(o), sql.Clausef("WINDOW w AS (PARTITION BY {1} ORDER BY valid_from)", d.key)
	}
	return s.Table("next", sql.Select(`
		SELECT {key},
		  {values,}
		  {validity,}
		  {flags,} {sk}
		FROM {rows}
		WHERE {sk} <> -1 AND {has_key} AND {is_live}
		{window}`,
		sql.Args{
			"key": d.key, "values": values, "validity": validity, "sk": d.sk,
			"flags": sql.List(sql.Each(d.model.Flags(), func(flag string) sql.Expr { return sql.Expr("FALSE").As(sql.Expr(flag)) })),
			"rows":  o.rows, "has_key": d.key.AllSet(), "is_live": o.isLive, "window": window,
		}))
}

// outsideValidity gives each version's times. Other tools end an open version in 2999, 3000 or 9999, and may keep a flag that says so.
func (d dimension) outsideValidity(o outsideTable) sql.List {
	openEnd := d.Time(ddl.OpenEnd)
	end := sql.Exprf("least({1,} lead(valid_from, 1, {2}) OVER w, {2})", sql.Exprf("coalesce(valid_to, {1})", openEnd).If(o.has(spec.ValidTo)), openEnd)
	isOpen := sql.And("lead(valid_from) OVER w IS NULL", sql.Or(
		sql.Cond("coalesce(is_current, FALSE)").If(o.has(spec.IsCurrent)),
		sql.Condf("{1} >= {2}", end, d.Time(time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC)))))
	return sql.List{
		spec.ValidFrom, sql.Exprf("CASE WHEN {1}\n  THEN {2} ELSE {3} END AS valid_to", isOpen, openEnd, end), isOpen.Value().As(spec.IsCurrent),
	}.With(d.storedLinkRange()...)
}

// compareExternal finds what another tool has changed in its dimension, by comparing that with a copy.
func (d dimension) compareExternal() *plan.Step {
	s := d.Begin("load", "Find what changed in "+d.model.External.Name+", which another tool keeps")
	outside := d.readOutside(s, d.model.External, false)
	next := d.reshape(s.Main(), outside)
	s.Warn(sql.Queryf(`
		SELECT NULL, NULL, {1} || 'it has no row with the surrogate key -1, so a join to it drops the facts that wait; add one', 1
		WHERE NOT EXISTS (SELECT 1 FROM {2} WHERE {3} = -1)`, d.Text(outside.source.Name+": "), outside.rows, d.sk))
	s.Measure(sql.Queryf("SELECT count(*) AS {1} FROM {2}", d.Name("rows"), next))
	d.publish(s, d.diff(s, d.table, next, ProbeCounters(s, d.model)))
	return s.Planned
}
