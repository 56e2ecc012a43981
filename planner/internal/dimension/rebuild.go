package dimension

import (
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// observations are all that is known of some members, in the form of a change feed's log.
type observations struct {
	rows sql.Query
	// isFirstWithoutRepeats, if set, holds where they are all from the table's first batch,
	// and no two share a moment. The engine can then skip ranking them.
	isFirstWithoutRepeats sql.Cond
	// isWholeLog is set where every member is rebuilt, as after a migration, which may have made two of them the same.
	isWholeLog bool
}

// rebuild works out every row that the touched members should have, from their observations alone,
// and then what must be written.
func (d dimension) rebuild(s sql.Step, observed observations, touched sql.Relation) difference {
	aside := s.MainIf(false)
	counters := ProbeCounters(aside, d.model)
	old := s.Table("old", sql.Queryf("SELECT * FROM {1} AS d\nWHERE {2}", d.table, sql.And(d.isMember, d.isIn(touched, "d").If(d.Edited.Restart == nil))))
	claimants := d.claimants(old, touched, observed.isWholeLog)
	observed.rows = d.inOrderOfEras(observed.rows)
	if d.isDatedByLog() {
		observed.rows, observed.isFirstWithoutRepeats = d.inOrderOfLog(observed.rows), ""
	}
	var found joined
	if d.model.Joining != nil {
		observed.rows, found = d.withPartners(s, observed.rows, touched)
	}
	if d.model.Adopt != nil {
		observed.rows = d.withAdopted(observed.rows, touched)
	}
	singles := d.probeSingles(aside, observed.rows, counters)
	var next sql.Relation
	if d.model.SCD == 1 {
		next = d.latestRows(s, observed.rows, claimants, singles, counters)
	} else {
		versions, sorted := d.versions(s, observed, singles, counters)
		next = d.assignKeys(s, claimants, versions, counters)
		aside.Release(sorted)
	}
	diff := d.diff(s, old, d.complete(s, claimants, next, observed.rows), counters)
	diff.joined = found
	diff.compared = slices.Compact([]sql.Relation{old, next, diff.next})
	return diff
}

func (d dimension) isDatedByLog() bool {
	return !d.model.Snapshots && d.model.IsDatedByLog(d.model.EffectiveAt)
}

// inOrderOfLog dates no observation after one that follows it in the database's log.
func (d dimension) inOrderOfLog(observed sql.Query) sql.Query {
	return sql.Select(`
		SELECT {others},
		  CASE WHEN _sequence IS NULL THEN _effective_at
		    ELSE min(_effective_at) OVER (PARTITION BY {key} ORDER BY {by_sequence}) END AS _effective_at
		FROM (
		  {observed}
		) AS as_dated`,
		sql.Args{"others": d.logColumns.Without("_effective_at"), "key": d.key, "by_sequence": d.BySequence(), "observed": observed})
}

// Counters are where a dimension's numbering stands.
type Counters struct {
	// NextChange is the number of the change that this step will make.
	NextChange sql.Param
	// LastKey is the highest surrogate key that was ever used.
	LastKey sql.Param
}

// ProbeCounters reads them.
func ProbeCounters(s sql.Step, d *spec.Dimension) Counters {
	c := Counters{sql.NewParam("next_change"), sql.NewParam("last_key")}
	s.Probe(sql.Select(`
		SELECT
		  coalesce({change}, 0) + 1 AS {next_change},
		  greatest(coalesce({removed}, 0), coalesce(max(highest), 0)) AS {last_key}
		FROM (SELECT max({sk}) AS highest FROM {table}) AS stored
		LEFT JOIN {marks} ON TRUE`,
		sql.Args{
			"next_change": c.NextChange, "last_key": c.LastKey, "sk": s.Name(d.SurrogateKey), "table": s.Stored(ddl.Dimension(d)),
			"marks": s.Marks(), "change": s.Reached(lookup.ChangeMark(d)), "removed": s.Reached(lastKeyMark(d)),
		}))
	return c
}

// NewKey numbers rows from the last key on, in an order that makes a rerun give the same keys.
func (c Counters) NewKey(order sql.List) sql.Expr {
	return sql.Exprf("CAST({1} AS BIGINT) + row_number() OVER (ORDER BY {2})", c.LastKey, order)
}

// Announce lets the lookups see a change. It must be the last of the change's writes.
func (c Counters) Announce(s sql.Step, d *spec.Dimension) {
	s.SetMark(lookup.ChangeMark(d), c.NextChange.Value(), "NULL")
}

func lastKeyMark(d *spec.Dimension) sql.Mark { return sql.Mark{Table: d.Name, Name: ddl.MarkLastKey} }

// probeSingles finds out whether the dimension is empty, and no member has two observations.
func (d dimension) probeSingles(s sql.Step, observed sql.Query, counters Counters) sql.Param {
	singles := sql.NewParam("singles")
	s.Note("A first load often has one row for each member, and so no history to sort").Probe(sql.Select(`
		SELECT {last_key} = 0 AND count(*) = count(DISTINCT {member}) AS {singles}
		FROM (
		  {observed}
		) AS observed
		WHERE {last_key} = 0`,
		sql.Args{"last_key": counters.LastKey, "member": s.Hash(d.key), "singles": singles, "observed": observed}))
	return singles
}

// withAdopted adds the history that was taken over from another table. Its versions are _pinned, so that none is merged away.
func (d dimension) withAdopted(observed sql.Query, touched sql.Relation) sql.Query {
	var noSequence sql.Expr
	if d.model.Sequence != nil {
		noSequence = d.Null(d.model.Sequence.Type)
	}
	return sql.Select(`
		SELECT {columns}, _effective_at, _deleted, {sequence,} _delivery, FALSE AS _pinned
		FROM (
		  {observed}
		) AS fed
		UNION ALL
		SELECT {columns}, _effective_at, _deleted, {no_sequence,} 0, TRUE
		FROM {adopted} AS a
		WHERE {is_touched}`,
		sql.Args{
			"columns": d.Columns(d.model.Columns), "sequence": d.Sequence(), "no_sequence": noSequence,
			"observed": observed, "adopted": d.Stored(ddl.Adopted(d.model)), "is_touched": d.isIn(touched, "a"),
		})
}

// rebuildAll works every member out again, after a migration has changed what the log means, or for a reload.
func (d dimension) rebuildAll() *plan.Step {
	s := d.Begin("rebuild", "Rebuild every member from the log")
	d.publish(s, d.compareWithLog(s))
	s.ClearMark(d.Mark(ddl.MarkRebuild))
	return s.Planned
}

// compareWithLog rebuilds every member that is stored or logged.
func (d dimension) compareWithLog(s sql.Step) difference {
	everyone := s.TempView("everyone", sql.Union(
		sql.Queryf("SELECT {1} FROM {2}", d.key, d.log),
		sql.Queryf("SELECT {1} FROM {2} WHERE {3}", d.key, d.table, d.isMember),
		sql.Queryf("SELECT {1} FROM {2}", d.key, d.Stored(ddl.Adopted(d.model))).If(d.model.Adopt != nil)))
	return d.rebuildFromLog(s, everyone, "")
}

// rebuildFromLog works some members out again, though their source has said nothing new. isTheirs holds for their rows l in the log.
func (d dimension) rebuildFromLog(s sql.Step, members sql.Relation, isTheirs sql.Cond) difference {
	logged := sql.Queryf("SELECT {1} FROM {2} AS l\n{3}", d.logColumns, d.log, sql.Where(isTheirs))
	if d.model.Snapshots {
		logged = sql.Queryf("SELECT * FROM {1}", d.snapshotsAsChanges(s, logged))
	}
	return d.rebuild(s, observations{rows: logged, isWholeLog: isTheirs == ""}, members)
}
