package e2e

import (
	"testing"

	"starloom/cmd/starloom/cli"
)

const teamSales = `
sources:
  deals: {path: deals, key: deal, sequence: rev, columns: {deal: string, rev: int, state: string, agent: string, amount: int}}
  agents: {path: agents, key: agent, columns: {agent: string, team: string}}
  won:
    query: select d.*, a.team from deals d join agents a using (agent) where d.state = 'won'
    columns: {deal: string, amount: int, team: string}
facts:
  fact_won: {source: won, grain: [deal], columns: {amount: , team: }}
`

const wonRows = "select deal, team, amount from fact_won order by 1"

func (p *project) deals(file string, rows ...string) *project {
	return p.deliver("deals/"+file+".csv", append([]string{"deal,rev,state,agent,amount"}, rows...)...)
}

func (p *project) agents(file string, rows ...string) *project {
	return p.deliver("agents/"+file+".csv", append([]string{"agent,team"}, rows...)...)
}

// rowsRead checks how many rows of its source a table took in during the last run.
func (p *project) rowsRead(table, want string) {
	p.t.Helper()
	p.expect("select coalesce(sum(amount), 0)::int from metrics where figure = 'rows' and table_name = '"+table+"' and run = (select max(run) from runs)", want)
}

func TestARowThatItsQueryNoLongerGivesGoes(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, teamSales).agents("a", "al,north", "bo,south")
		p.deals("a", "A,1,won,al,10", "B,1,won,al,20", "C,1,won,bo,30", "D,1,won,al,40").apply()
		p.deals("b", "A,2,lost,al,10", "B,2,won,cy,20").apply()
		p.expect(wonRows, "C,south,30", "D,north,40")
		p.rowsRead("fact_won", "0")
		p.agents("b", "cy,east", "bo,west").apply()
		p.expect(wonRows, "B,east,20", "C,west,30", "D,north,40")
		p.rowsRead("fact_won", "2")
		p.expect("select count(*) from kept_deals__revised union all select count(*) from kept_agents__revised", "0", "0")

		p.edit("= 'won'", "= 'won' and amount <> 30").apply()
		p.expect(wonRows, "B,east,20", "D,north,40")
	})
}

func TestARowMovesWhenItsGrainIsCorrected(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), teamSales).edit("grain: [deal], columns: {amount: , team: }", "grain: [deal, team], columns: {amount: }")
	p.agents("a", "al,north", "bo,south").deals("a", "A,1,won,al,10", "B,1,won,bo,20").apply()
	p.agents("b", "al,east").apply()
	p.expect(wonRows, "A,east,10", "B,south,20")
	p.rowsRead("fact_won", "1")
}

func TestATableThatWasLeftOutCatchesUpOnRevisions(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), teamSales+"  fact_other: {source: won, grain: [deal]}")
	p.agents("a", "al,north").deals("a", "A,1,won,al,10", "B,1,won,al,20", "C,1,won,al,30").apply()
	p.deals("b", "A,2,lost,al,10").apply("--select", "fact_won")
	p.deals("c", "B,2,lost,al,20").apply("--select", "fact_won")
	p.expect("select count(*) from fact_other", "3")
	p.apply()
	p.expect("select deal from fact_other", "C")
	p.expect("select count(*) from kept_deals__revised", "0")
}

func TestASourceThatIsPutBackIsReadWhole(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), teamSales+"  fact_other: {source: won, grain: [deal]}").write("model/more.yaml", `
sources:
  hopes: {path: hopes, key: deal, columns: {deal: string, amount: int, team: string}}
  hoped: {query: select * from hopes, columns: {deal: string, amount: int, team: string}}`)
	p.agents("a", "al,north").deals("a", "A,1,won,al,10").deliver("hopes/a.csv", "deal,amount,team", "H,1,none").apply()
	p.edit("fact_won: {source: won", "fact_won: {source: hoped").apply()
	p.expect(wonRows, "H,none,1")
	p.edit("fact_won: {source: hoped", "fact_won: {source: won").apply()
	p.expect(wonRows, "A,north,10")
}

func TestGroupsLoseWhatIsUnloaded(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
sources:
  steps: {path: steps, key: [job, step], columns: {job: int, step: string, at: date}}
facts:
  fact_job: {source: steps, grain: [job], milestone_at: at, milestones: {ended: step = 'end'}}
  bridge_step: {source: steps, grain: [job, step], weight: {per: job}}`)
	p.deliver("steps/a.csv", "job,step,at", "1,start,2026-01-01", "3,start,2026-01-01").apply()
	p.deliver("steps/b.csv", "job,step,at", "1,end,2026-01-02", "2,start,2026-01-02").apply()
	p.unload("steps/b.csv")
	p.expect("select job, ended, step, weight::int from fact_job full join bridge_step using (job) order by 1", "1,,start,1", "3,,start,1")
	p.rowsRead("fact_job", "1")
}

const summedByTown = `
sources:
  buyers: {path: buyers, columns: {buyer: string, town: {type: string, tags: [pii]}, at: date}}
  sales: {path: sales, columns: {sale: int, buyer: string, at: date, amount: int}}
  sums:
    query: select coalesce(town, 'nowhere') as town, sum(amount) as amount from fact_sale join dim_buyer using (buyer_sk) group by 1
    columns: {town: string, amount: int}
dimensions:
  dim_buyer: {source: buyers, key: [buyer], scd: 2, effective_at: at, columns: {town: }}
facts:
  fact_sale: {source: sales, grain: [sale], event_time: at, columns: {amount: }, lookups: {buyer_sk: {dimension: dim_buyer}}}
  fact_town: {source: sums, grain: [town], columns: {amount: }}
`

func TestASummaryKeepsUpWithEveryKindOfRun(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		const sums, readings = "select town, amount from fact_town order by 1", "select count(*) from deliveries where table_name = 'fact_town'"
		p := newProject(t, e, summedByTown).deliver("sales/a.csv", "sale,buyer,at,amount", "1,al,2026-03-01,10")
		p.apply()
		p.expect(sums, "Unknown,10")
		p.deliver("buyers/a.csv", "buyer,town,at", "al,Bern,2026-01-01").apply()
		p.expect(sums, "Bern,10")
		p.apply()
		p.expect(readings, "2")

		p.deliver("buyers/b.csv", "buyer,town,at", "al,Graz,2026-02-01").apply("--select", "dim_buyer")
		p.run("reconcile")
		p.expect(sums, "Graz,10")
		p.unload("buyers/b.csv")
		p.expect(sums, "Bern,10")
		p.run("erase", "dim_buyer", "--key", "al", "--yes")
		p.expect(sums, "nowhere,10")
	})
}

func TestAQueryOverADimensionSeesNoMergedVersion(t *testing.T) {
	t.Parallel()
	for name, c := range map[string][2]string{
		"by its schema":       {"query: select * from main.dim_buyer", ""},
		"with a lookup to it": {"table: dim_buyer", ", event_time: valid_from, lookups: {now_sk: {dimension: dim_buyer}}"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, embedded(), `
sources:
  buyers: {path: buyers, columns: {buyer: string, town: string, at: date}}
  versions: {`+c[0]+`, columns: {buyer_sk: bigint, buyer: string, valid_from: timestamp}}
dimensions:
  dim_buyer: {source: buyers, key: [buyer], scd: 2, effective_at: at, columns: {town: }}
facts:
  fact_version: {source: versions, grain: [buyer_sk], columns: {buyer: }`+c[1]+`}`)
			p.deliver("buyers/a.csv", "buyer,town,at", "al,Bern,2026-01-01", "al,Graz,2026-02-01").apply()
			p.deliver("buyers/b.csv", "buyer,town,at", "al,Bern,2026-02-01").apply()
			p.expect("select count(*) from fact_version where buyer = 'al'", "1")
		})
	}
}

func TestAQueryThatReadsTheClockIsNotTheWholeTruth(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), summedByTown).edit("    columns: {town: string, amount: int}", "    vanished_rows: keep\n    columns: {town: string, amount: int}")
	p.exits(cli.ExitFault, "validate").says("`vanished_rows` does not apply", "whole truth")
	p.edit("group by", "where valid_from < current_date group by").deliver("sales/a.csv", "sale,buyer,at,amount", "1,al,2026-03-01,10").apply()
	p.deliver("buyers/a.csv", "buyer,town,at", "al,Bern,2026-01-01").apply()
	p.expect("select town from fact_town order by 1", "Bern", "Unknown")
}

func TestAnUnfinishedTableUpstreamRemovesNoRow(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), teamSales).limit("batch_files: 1")
	p.agents("a", "al,north", "bo,south").deals("a", "A,1,won,al,10", "B,1,won,bo,20").apply()
	// A broken feed that has loaded before holds nothing back.
	p.deliver("agents/b.csv", "no,header").deals("b", "C,1,won,al,30").applyExits(cli.ExitFault)
	all := []string{"A,north,10", "B,south,20", "C,north,30"}
	p.expect(wonRows, all...)

	p.agents("b").edit("  won:", "  teams: {path: teams, key: team, columns: {team: string}}\n  won:").edit(" where", " join teams using (team) where")
	p.deliver("teams/a.csv", "no,header").applyExits(cli.ExitFault).says("left as it was, because kept_teams did not load")
	p.run("reconcile")
	p.expect(wonRows, all...)

	p.deliver("teams/a.csv", "team", "north").deliver("teams/b.csv", "team", "south").apply()
	p.expect(wonRows, all...)
	p.expect("select count(*) from metrics where figure = 'deleted_rows' and amount > 0", "0")
}

func TestWeightsFollowGroupsThatTheSourceReplacesAcrossThem(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
sources:
  holders: {path: holders, key: [account, person], replace_by: person, columns: {account: int, person: string}}
facts:
  bridge_holder: {source: holders, grain: [account, person], weight: {per: account}}`)
	p.deliver("holders/a.csv", "account,person", "1,al", "2,al", "1,bo").apply()
	p.deliver("holders/b.csv", "account,person", "2,al").apply()
	p.expect("select account, person, weight::decimal(2,1) from bridge_holder order by 1", "1,bo,1.0", "2,al,1.0")
}
