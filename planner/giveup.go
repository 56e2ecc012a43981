package planner

import (
	"fmt"
	"slices"
	"time"

	"starloom/ddl"
)

func (b *factBuilder) planGiveUp(l link, repair *Step) {
	b.begin("give_up."+l.Name, "Stop retrying the rows that have waited too long for "+l.Dimension.Name, "!yielded")
	b.needs(repair)
	b.aim(l)
	b.let("patience", fmt.Sprintf("INTERVAL '%d SECOND'", l.GiveUpAfter/time.Second))
	b.work("expired", "", `
		SELECT *, $now AS _given_up_at FROM {pending} WHERE _lookup = {lookup} AND _queued_at <= $now - {patience}`)
	b.add(Measure, "", "SELECT count(*) AS expired, count(*) AS given_up_rows FROM {expired}")
	b.conditions = []string{"expired"}
	b.setLateFlag(l, "expired", "FALSE")
	b.upsert(ddl.GivenUp(b.f), "{expired}", b.entryKey(), "")
	b.remove(ddl.Pending(b.f), "{expired}", b.entryKey(), "")
	b.let("message", b.Dialect.Text("gave up on ")+" || $expired || "+b.Dialect.Text(fmt.Sprintf(
		" of the rows that wait for %s (%s); they are in %s, and `starloom reconcile --revive` retries them", l.Dimension.Name, l.Name, ddl.GivenUp(b.f).Name)))
	b.insert(ddl.Alerts, "run = $run AND table_name = {table_name} AND message = {message}", "The alert is written with the rows, so it cannot be lost",
		"SELECT $run, {table_name}, 'warning', {message}, $now, $has_webhook")
	b.add(Warn, "", "SELECT {no_row}, {message}, 1")
}

func (b *factBuilder) planRevival(l link) {
	b.begin("revive."+l.Name, "Queue again the rows that were given up")
	b.aim(l)
	b.work("revived", "", "SELECT _lookup, {queued}, _delivery, $now AS _queued_at FROM {given_up} WHERE _lookup = {lookup}")
	b.add(Probe, "", "SELECT count(*) AS revived FROM {revived}")
	b.conditions = []string{"revived"}
	b.setLateFlag(l, "revived", "TRUE")
	b.let("mark", b.Dialect.Text(ddl.LookupMark(l.Name)))
	b.add(Write, "Their members may have come meanwhile", "UPDATE {marks} SET reached = -1 WHERE table_name = {table_name} AND mark = {mark}")
	b.upsert(ddl.Pending(b.f), "{revived}", b.entryKey(), "")
	b.remove(ddl.GivenUp(b.f), "{revived}", b.entryKey(), "")
}

// setLateFlag keeps the flag true exactly while a row is pending.
func (b *factBuilder) setLateFlag(l link, entries, value string) {
	if l.LateFlag == "" {
		return
	}
	b.let("flag", b.Dialect.Quote(l.LateFlag))
	b.let("value", value)
	b.let("kept", slices.DeleteFunc(slices.Clone(b.scope["fact_columns"]), func(name string) bool {
		return name == "_updated_at" || name == b.scope["flag"][0]
	})...)
	bounds, located := b.locate(l, entries)
	b.addSQL(Probe, "", bounds)
	b.let("located", located)
	b.work("flagged", "", `
		SELECT {f.kept}, {value} AS {flag}, $now AS _updated_at
		FROM {located}`)
	b.store("{flagged}", "{flagged}", entries, "t._delivery BETWEEN $low_delivery AND $high_delivery")
}
