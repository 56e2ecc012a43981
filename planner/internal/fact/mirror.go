package fact

import (
	"starloom/ddl"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// mirror plans the step that copies the queues out to files, whenever they differ from the last copy.
func (f fact) mirror() {
	folder, mark := f.Project.Redact(f.model.Mirror), f.Mark(ddl.MarkMirror)
	s := f.Begin("mirror", "Copy the rows that wait, or were given up, to "+folder)
	entries := sql.Queryf(`
		SELECT {1}, _lookup, _delivery, _queued_at, 'pending' AS queue_state FROM {2}
		UNION ALL
		SELECT {1}, _lookup, _delivery, _queued_at, 'given_up' FROM {3}`, f.grain, f.pending, f.givenUp)
	digest, isOutdated := sql.NewParam("digest"), sql.NewParam("outdated")
	s.Probe(sql.Select(`
		SELECT digest, digest IS DISTINCT FROM {mirrored} AS {outdated}
		FROM (
		  SELECT count(*) || '/' || coalesce(sum(CAST({entry} AS DECIMAL(38,0))), 0) || {place} AS {digest}
		  FROM (
		    {entries}
		  ) AS entries
		) AS digested`,
		sql.Args{
			"mirrored": s.ReadDetail(mark), "outdated": isOutdated, "digest": digest, "place": s.Text(" at " + folder), "entries": entries,
			"entry": s.Hash(sql.List{"queue_state", "_lookup", "_delivery", "_queued_at"}.With(f.grain...)),
		}))
	s = s.If(isOutdated)
	s.Unload(f.model.Mirror, sql.Select(`
		SELECT {f.columns}, e._lookup, e._queued_at, e.queue_state, CAST(e._queued_at AS DATE) AS queued_on
		FROM {stored} AS f
		JOIN (
		  {entries}
		) AS e ON {e=f.grain}
		WHERE {is_unknown}`,
		sql.Args{
			"columns": s.Columns(f.model.Columns), "stored": f.stored, "entries": entries, "grain": f.grain,
			"is_unknown": lookup.Any(f.links, func(l lookup.Link) sql.Cond { return l.Unknown("f") }),
		}), spec.MirrorPartitions())
	s.SetMark(mark, "NULL", digest.Value())
}
