package planner

import (
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/spec"
)

// A row lapses when its delivery is withdrawn or its group is replaced, and no incoming row has its grain.

func (b *factBuilder) letsRowsLapse() bool { return b.redo != nil || len(b.f.ReplaceBy) > 0 }

// groupedRows is every stored row's group, sequence and delivery. Tombstones keep only the grain.
func (b *factBuilder) groupedRows() string {
	inGrain := !slices.ContainsFunc(b.f.ReplaceBy, func(c *spec.Column) bool { return !slices.Contains(b.f.Key, c) })
	const rows = "SELECT {group}, {sequence,} _delivery FROM "
	return b.render("(" + rows + "{stored} AS f" + choose(b.f.DeletedWhen != nil && inGrain, " UNION ALL "+rows+"{tombstones}", "") + ")")
}

func (b *factBuilder) findWithdrawn() {
	b.let("tombstoned", b.renderIf(b.f.DeletedWhen != nil, "UNION ALL\nSELECT {key} FROM {tombstones} WHERE _delivery IN ({withdrawn})")...)
	b.work("orphaned", "The grains whose row came in a withdrawn delivery", `
		SELECT {key} FROM {stored} AS f WHERE _delivery IN ({withdrawn})
		{tombstoned}`)
}

// narrowBatch leaves in {good} only the rows that may take effect, and makes {lapsed}.
func (b *factBuilder) narrowBatch() {
	var lapsing []string
	if b.redo != nil {
		b.findWithdrawn()
		lapsing = append(lapsing, b.render("SELECT {key} FROM {orphaned}"))
	}
	if b.follows() {
		lapsing = append(lapsing, b.render("SELECT {key} FROM {stored} AS f WHERE $whole"))
		lapsing = append(lapsing, b.renderIf(b.f.DeletedWhen != nil, "SELECT {key} FROM {tombstones} WHERE $whole")...)
	}
	if b.unloads() {
		b.let("grouped", b.groupedRows())
		b.narrow("restoring", choose(len(b.f.ReplaceBy) > 0,
			"{grouped} AS k WHERE k._delivery IN ({withdrawn}) AND {k=n.group}", "{orphaned} AS k WHERE {k=n.key}"))
	}
	if len(b.f.ReplaceBy) > 0 {
		b.rankGroups()
		// A row that was set aside as bad is not absent.
		b.let("unless_bad", b.renderIf(b.f.Source.Quarantine, "AND NOT EXISTS (SELECT 1 FROM {rows} AS r WHERE r._problem IS NOT NULL AND {r=f.key})")...)
		lapsing = append(lapsing, b.render(`
			SELECT {key} FROM {stored} AS f
			WHERE EXISTS (SELECT 1 FROM {taken} AS k WHERE {k=f.group})
			  {unless_bad}`))
	}
	b.let("lapsing", strings.Join(lapsing, "\nUNION\n"))
	b.work("lapsed", "The stored rows that nothing replaces", `
		SELECT {key} FROM (
		  {lapsing}
		) AS o
		WHERE NOT EXISTS (SELECT 1 FROM {good} AS n WHERE {n=o.key})`)
	b.measureLapsed()
}

func (b *factBuilder) narrow(name, matching string) {
	b.alias(name, "", "SELECT * FROM {good} AS n\nWHERE EXISTS (SELECT 1 FROM "+matching+")")
	b.let("good", b.scope[name]...)
}

// rankGroups makes {taken}: for each group, the deliveries that replace what is stored.
func (b *factBuilder) rankGroups() {
	hasSequence := b.f.Sequence != nil
	b.let("highest", when(hasSequence, "max(_sequence) AS _sequence")...)
	b.work("offers", "", `
		SELECT {n.group}, {highest,} n._delivery, max(`+choose(b.redo != nil, "f._rank", "0")+`) AS _rank
		FROM {good} AS n
		JOIN {files} AS f ON f._delivery = n._delivery
		GROUP BY {n.group}, n._delivery`)
	b.let("grouped", b.groupedRows())
	b.work("standing", "", `
		SELECT {group}, {highest,} _delivery FROM {grouped} AS f
		WHERE EXISTS (SELECT 1 FROM {offers} AS k WHERE {k=f.group})
		GROUP BY {group}, _delivery`)
	b.let("outranks", choose(hasSequence && !b.follows(), "o._sequence > n._sequence", "FALSE"))
	if b.redo != nil {
		b.let("outranks", b.render("o._delivery NOT IN ({withdrawn}) AND ({outranks} OR o._delivery >= n._latest"+choose(hasSequence, " AND o._sequence = n._sequence)", ")")))
	}
	b.work("taken", "A group goes to the delivery with the highest sequence, then to the latest run", `
		WITH best AS (
		  SELECT * FROM {offers}
		  QUALIFY rank() OVER (PARTITION BY {group} ORDER BY {by_sequence,} _rank DESC) = 1
		), counted AS (
		  SELECT *, max(_delivery) OVER (PARTITION BY {group}) AS _latest, count(*) OVER (PARTITION BY {group}) AS _count FROM best
		)
		SELECT * FROM counted AS n
		WHERE NOT EXISTS (SELECT 1 FROM {standing} AS o WHERE {o=n.group} AND {outranks})`)
	if b.tracksOverlaps() {
		b.work("overlapping", "", `
			SELECT DISTINCT n._delivery AS _first, o._delivery
			FROM {offers} AS n
			JOIN (SELECT {group}, _delivery FROM {offers} UNION SELECT {group}, _delivery FROM {standing}) AS o ON {o=n.group}`)
	}
	b.narrow("replacing", "{taken} AS k WHERE {k=n.group} AND k._delivery = n._delivery")
	b.only("repeats", b.refuseRivalGroups)
}

// refuseRivalGroups tells parts of a group, which share no grain, from two versions of it.
func (b *factBuilder) refuseRivalGroups() {
	b.let("subject", b.describe(b.f.ReplaceBy))
	b.let("grouping", b.quoted(slices.Concat(b.f.ReplaceBy, slices.DeleteFunc(slices.Clone(b.f.Key), func(c *spec.Column) bool { return slices.Contains(b.f.ReplaceBy, c) })))...)
	b.let("advice", b.Dialect.Text(" came with other rows in another file of this run, and nothing says which is newer; "+
		"set `sequence` to a column that ranks them, or `sequence: _path` to let the file that sorts last win"))
	b.add(Gate, "", `
		WITH grains AS (
		  SELECT {n.grouping}, count(DISTINCT n._delivery) AS _known, max(k._count) AS _count,
		    min(n._delivery) AS _delivery, min_by(n._record, n._delivery) AS _record
		  FROM {good} AS n
		  JOIN {taken} AS k ON {k=n.group} AND k._delivery = n._delivery AND k._count > 1
		  GROUP BY {n.grouping}
		), disputed AS (
		  SELECT * FROM grains
		  QUALIFY max(_known) OVER (PARTITION BY {group}) > 1 AND _known < _count
		)
		SELECT _delivery, _record, {subject} || {advice}, count(*) OVER ()
		FROM disputed
		ORDER BY _delivery, _record
		LIMIT 10`)
}

func (b *factBuilder) measureLapsed() {
	if b.redo != nil || len(b.f.ReplaceBy) == 0 {
		b.add(Measure, "", "SELECT count(*) AS lapses, count(*) AS deleted_rows FROM {lapsed}")
		return
	}
	b.add(Measure, "", `
		SELECT lapses, members, lapses AS deleted_rows, 100.0 * lapses / greatest(members, 1) AS deleted_pct
		FROM (
		  SELECT (SELECT count(*) FROM {lapsed}) AS lapses, count(*) AS members FROM {stored} AS f
		  WHERE EXISTS (SELECT 1 FROM {taken} AS k WHERE {k=f.group})
		) AS counted`)
	if !b.f.Watches("deleted_pct") {
		b.add(Gate, "", `
			SELECT {no_row}, 'the batch would delete ' || $lapses || ' of the ' || $members || ' rows in the groups that it replaces;'
			  || ' deliver the rest of it or, if it is right, allow it with a threshold on deleted_pct', 1
			WHERE $lapses > 10 AND $lapses * 2 > $members`+choose(b.follows(), " AND NOT $whole", ""))
	}
}

func (b *factBuilder) removeLapsed() {
	b.only("lapses", func() {
		for _, table := range ddl.FactTables(b.f) {
			b.remove(table, "{lapsed}", b.scope["key"], "")
		}
	})
}

func (b *factBuilder) planWithdrawal(needs []*Step) {
	b.beginWithdrawal()
	b.needs(needs...)
	b.findWithdrawn()
	b.let("lapsed", b.scope["orphaned"]...)
	b.measureLapsed()
	b.removeLapsed()
	b.recordBatch()
}
