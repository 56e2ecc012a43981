package e2e

import (
	"os"
	"testing"

	"starloom/cmd/starloom/cli"
)

const ticketsModel = `
sources:
  people: {path: people, unchanged_values: [same], columns: {person: string, email: string, city: string, at: date}}
  tickets:
    path: tickets
    unchanged_values: [same]
    columns: {ticket: int, seq: int, person: string, note: string, hours: int}
dimensions:
  dim_person: {source: people, key: person, scd: 2, effective_at: at, columns: {email: {tags: [pii]}, city: }}
facts:
  fact_ticket:
    source: tickets
    grain: ticket
    sequence: seq
    columns: {note: {tags: [pii]}, hours: {required: true, check: hours > 0}}
    lookups: {person_sk: {dimension: dim_person, version: current, copy: [city]}}
`

const (
	ticketHeader  = "ticket,seq,person,note,hours"
	personHeader  = "person,email,city,at"
	storedTickets = "select ticket, note, hours, city from fact_ticket order by 1"
)

func TestALateChangeFlowsIntoThoseThatLeftItsValuesAlone(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		const versions = "select email, city, day(valid_from) from dim_person where person_sk > 0 order by 3"
		p := newProject(t, e, ticketsModel)
		p.deliver("people/b.csv", personHeader, "A,same,Oslo,2026-01-05", "A,,same,2026-01-09")
		p.deliver("tickets/b.csv", ticketHeader, "1,5,A,same,2", "2,5,A,loud,same").apply()
		p.expect(versions, ",Oslo,5")
		p.expect(storedTickets, "1,,2,Oslo")
		p.expectWaiting("dim_person", "1")
		p.expectWaiting("fact_ticket", "2")

		p.deliver("people/a.csv", personHeader, "A,a@old,Rome,2026-01-01", "A,a@new,same,2026-01-03")
		p.deliver("tickets/a.csv", ticketHeader, "1,1,A,first,1", "1,2,same,second,same", "2,1,A,quiet,7").apply()
		p.expect(versions, "a@old,Rome,1", "a@new,Rome,3", "a@new,Oslo,5", ",Oslo,9")
		p.expect(storedTickets, "1,second,2,Oslo", "2,loud,7,Oslo")
		p.expectWaiting("dim_person", "0")
		p.expectWaiting("fact_ticket", "0")
		p.run("check", "--full")
		p.run("plan").says("leaves as before")
		if _, sent := p.record("apply", "--now", "2026-06-20"); e.name == embedded().name {
			p.same("the writes of a run with nothing new", lastingWrites(sent), nil)
		}
	})
}

func TestABadPartialChangeNamesItsLine(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), ticketsModel)
	for row, fault := range map[string]string{
		"1,2,A,same,":   "column hours is empty, but it is required",
		"1,2,A,same,0":  "breaks the check",
		"same,2,A,x,1":  "column ticket is empty",
		"1,same,A,x,1":  "column seq is empty",
		"1,1,A,same,1":  "has rows that differ",
		"1,2,A,x,Same ": "hours",
	} {
		p.deliver("tickets/a.csv", ticketHeader, "1,1,A,,1", row).applyExits(cli.ExitFault).says("a.csv:", fault).omits("_unchanged")
	}
}

func TestWithoutASequenceTheRunsOrderPartialChanges(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, ticketsModel).edit("    sequence: seq\n", "").edit("effective_at: at, ", "")
		for i, row := range []string{"1,1,A,one,1", "1,2,same,two,same", "1,3,same,three,3", "1,4,same,two,same"} {
			p.deliver("tickets/"+string(rune('a'+i))+".csv", ticketHeader, row).apply()
		}
		p.deliver("people/a.csv", personHeader, "A,a@x,Rome,").apply()
		p.deliver("people/b.csv", personHeader, "A,a@y,same,").apply()
		p.expect(storedTickets, "1,two,3,Rome")
		p.deliver("tickets/e.csv", ticketHeader, "1,4,same,two,same").apply().says("e.csv")
		p.deliver("tickets/f.csv", ticketHeader, "1,3,same,three,3").applyExits(cli.ExitFault).says("would undo what came since, for ticket = 1").omits("_unchanged")
		p.unload("tickets/d.csv", "tickets/e.csv", "tickets/f.csv")
		p.expect(storedTickets, "1,three,3,Rome")
		p.run("check", "--full")
	})
}

func TestErasureReachesChangesThatLeftThePersonAlone(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), ticketsModel)
	p.deliver("people/a.csv", personHeader, "A,secret1,Rome,2026-01-01", "A,same,Oslo,2026-01-02", "B,public,Bern,2026-01-01")
	p.deliver("tickets/a.csv", ticketHeader, "1,1,A,secret2,1", "1,2,same,secret3,same", "2,1,B,first,1", "2,2,same,public,2").apply()
	p.run("erase", "dim_person", "--key", "A", "--yes")
	p.deliver("tickets/b.csv", ticketHeader, "1,3,same,secret4,5").apply()
	p.same("what holds an erased value", p.holding("secret"), nil)
	p.expect("select ticket from fact_ticket where note = 'public'", "2")
	p.expect("select hours from fact_ticket order by ticket", "5", "2")
	p.run("check", "--full")
}

func TestASourceGainsAndLosesUnchangedValues(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const setting, none = "unchanged_values: [same]", "unchanged_values: []"
		p := newProject(t, e, ticketsModel).edit(setting, none).edit(setting, none)
		p.deliver("people/a.csv", personHeader, "A,a@x,Rome,2026-01-01", "A,a@y,same,2026-01-02")
		p.deliver("tickets/a.csv", ticketHeader, "1,1,A,first,1", "1,2,A,same,2").apply()
		p.expect(storedTickets, "1,same,2,same")

		p.edit(none, setting).edit(none, setting).migrated().apply().says("older logic")
		p.apply("--reload", "--yes")
		p.expect(storedTickets, "1,first,2,Rome")
		p.run("check", "--full")

		p.edit(setting, none).edit(setting, none).migrated().apply()
		p.apply("--reload", "--yes")
		p.expect(storedTickets, "1,same,2,same")
		p.run("check", "--full")
		p.matchesItsModel()

		p.must(os.Remove(p.path("tickets/a.csv")))
		p.edit(none, setting).edit(none, setting).migrated().applyExits(cli.ExitFault).says("a.csv", "Nothing was changed")
	})
}

func TestAPartialChangeTakesTheValuesThatWereAdopted(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), ticketsModel).edit("scd: 2,", "scd: 2, adopt: {table: old_people, valid_from: valid_from, valid_to: valid_to},")
	p.sql(`create table old_people as select 7 as person_sk, 'A' as person, 'a@x' as email, 'Rome' as city,
		timestamp '2026-01-01' as valid_from, timestamp '9999-12-31' as valid_to, true as is_current`)
	p.deliver("people/a.csv", personHeader, "A,same,Oslo,2026-01-05").apply()
	p.expect("select person_sk, email, city from dim_person where person_sk > 0 order by 1", "7,a@x,Rome", "8,a@x,Oslo")
}

func TestWhatCannotTakePartialChangesIsRefused(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"sequence: seq", "replace_by: person", "must come whole"},
		{"effective_at: at", "feed: snapshots, snapshot_at: at", "each member whole"},
		{"sequence: seq", "deleted_when: note = 'x' and hours = 1", "along with another column"},
		{"dimensions:", "dimensions:\n  dim_note: {source: tickets, junk: true, key: note}", "junk dimension"},
		{"sequence: seq", "sequence: [seq, seq]", "twice"},
	} {
		newProject(t, embedded(), ticketsModel).edit(c[0], c[1]).exits(cli.ExitFault, "validate").says(c[2])
	}
}

func TestSeveralSequenceColumnsAreComparedInTurn(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources:
  changes: {path: changes, columns: {id: int, log: string, at: timestamp, n: bigint, says: string}}
facts:
  fact_state: {source: changes, grain: id, sequence: n, columns: {says: }}`)
		p.deliver("changes/a.csv", "id,log,at,n,says",
			"1,a b,2026-01-01,1,new", "1,a,2026-01-02,2,old",
			"2,a,2026-01-01 00:00:00.5,1,new", "2,a,2026-01-01,2,old",
			"3,a,2026-01-01,9223372036854775807,new", "3,a,2026-01-01,99,old",
			"4,a,2026-01-01,-9,new", "4,a,2026-01-01,-9223372036854775808,old",
			"5,a,2026-01-01,1,old").apply()
		p.edit("sequence: n", "sequence: [log, at, n, _path]").migrated().applyExits(cli.ExitFault).says("`sequence` has changed")
		p.apply("--reload", "--yes")
		p.deliver("changes/b.csv", "id,log,at,n,says", "5,a,2026-01-01,1,new").apply()
		p.deliver("changes/0.csv", "id,log,at,n,says", "5,a,2026-01-01,1,older").apply()
		p.expect("select says, count(*) from fact_state group by 1", "new,5")
		p.deliver("changes/c.csv", "id,log,at,n,says", "5,a,,1,x").applyExits(cli.ExitFault).says("c.csv:2", "column at is empty")
	})
}
