package planner

import (
	"starloom/ddl"
	"starloom/spec"
)

// planMirror copies the queues out whenever they differ from the last copy.
func (b *factBuilder) planMirror() {
	b.begin("mirror", "Copy the rows that wait, or were given up, to "+b.project.Redact(b.f.Mirror))
	b.let("entry", b.Dialect.Hash(append([]string{"queue_state", "_lookup", "_delivery", "_queued_at"}, b.scope["key"]...)))
	b.let("place", b.Dialect.Text(" at "+b.project.Redact(b.f.Mirror)))
	b.let("mirrored", b.mark(b.f.Name, ddl.MarkMirror, "detail"))
	b.let("entries", b.render(`
		SELECT {key}, _lookup, _delivery, _queued_at, 'pending' AS queue_state FROM {pending}
		UNION ALL
		SELECT {key}, _lookup, _delivery, _queued_at, 'given_up' FROM {given_up}`))
	b.add(Probe, "", `
		SELECT digest, digest IS DISTINCT FROM {mirrored} AS outdated
		FROM (
		  SELECT count(*) || '/' || coalesce(sum(CAST({entry} AS DECIMAL(38,0))), 0) || {place} AS digest
		  FROM (
		    {entries}
		  ) AS entries
		) AS digested`)
	b.conditions = []string{"outdated"}
	b.let("stored_columns", b.quoted(b.f.Columns)...)
	b.let("late", b.anyLink(func(link) bool { return true }, func(l link) string { return "f." + l.fk() + " = -1" }))
	rows := b.render(`
		SELECT {f.stored_columns}, e._lookup, e._queued_at, e.queue_state, CAST(e._queued_at AS DATE) AS queued_on
		FROM {stored} AS f
		JOIN (
		  {entries}
		) AS e ON {e=f.key}
		WHERE {late}`)
	b.addSQL(Aim, "A new folder, so that no reader sees one half written", "").Folder = b.f.Mirror
	for _, sql := range b.Dialect.Unload(b.workTable("mirror"), rows, spec.MirrorPartitions()) {
		b.addSQL(Work, "", sql)
	}
	b.addSQL(Seal, "Mark it whole, and remove the earlier ones", "").Folder = b.f.Mirror
	b.setMark(b.f.Name, ddl.MarkMirror, "NULL", "$digest", "")
}
