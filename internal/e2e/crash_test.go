package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

const danglingKeys = `select sale from fact_sale
	where item_sk not in (select item_sk from dim_item) or strict_sk not in (select item_sk from dim_item)
	  or store_sk not in (select store_sk from dim_store)`

func skipIfRemote(t *testing.T, e testEngine) {
	if t.Helper(); e.isRemote() {
		t.Skip("a remote warehouse cannot be copied; see TestCrashOnARemoteEngine")
	}
}

func TestCrashAtEachStatement(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		skipIfRemote(t, e)
		start := eventfulRun(t, e)
		apply := []string{"apply", "--now", "2026-06-02"}
		clean := copyOf(t, e, start.dir)
		o, sent := clean.record(apply...)
		o.says("gave up on 1")
		clean.run("check")
		want := clean.everything()
		rerun := func(p *project, fatal string) {
			p.same("dangling keys after dying at "+fatal, p.rows(danglingKeys), nil)
			p.run(apply...)
			p.same("the rerun after dying at "+fatal, p.everything(), want)
		}
		t.Run("after", func(t *testing.T) {
			t.Parallel()
			crashSweep{start: start, command: apply, sent: sent, counts: allButWorkTables, afterEffect: always, sample: 2, ignoresStride: true}.run(t, rerun)
		})
		t.Run("before", func(t *testing.T) {
			t.Parallel()
			crashSweep{start: start, command: apply, sent: sent, counts: anyLastingStatement, afterEffect: never, sample: 1}.run(t, rerun)
		})
		// This also shows that the sweeps above reach the last statement.
		t.Run("beyond_the_last", func(t *testing.T) {
			onlyIfLong(t)
			t.Parallel()
			p := copyOf(t, e, start.dir)
			p.through(&crash{Driver: p.targetDriver(), counts: anyLastingStatement, at: len(crashPoints(anyLastingStatement).among(sent)) + 1}).run(apply...)
			p.same("a run that did not crash", p.everything(), want)
		})
	})
}

// The first run makes the ledgers and migrates. Without transactions, a migration's statement and its ledger entry are not atomic.
func TestCrashInTheFirstRun(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		skipIfRemote(t, e)
		start := shop{}.open(t, e).items("a", "red@1").sales("a", "1=A@2")
		_, sent := copyOf(t, e, start.dir).record("apply")
		loadBegins := slices.IndexFunc(sent, func(s sentStatement) bool { return regexp.MustCompile(`^INSERT INTO \S+"runs"`).MatchString(s.sql) })
		sweep := crashSweep{start: start, command: []string{"apply"}, sent: sent[:loadBegins+1], counts: anyLastingStatement, afterEffect: always, sample: 2, ignoresStride: true}
		sweep.run(t, func(p *project, _ string) {
			p.apply()
			p.links("1 red")
		})
	})
}

func TestCrashInAnUnloadReloadOrErasure(t *testing.T) {
	// Without transactions more can go wrong, so that is the engine to try if there is time for only one.
	engines := []testEngine{withoutTransactions()}
	if *long {
		engines = append(engines, embedded())
	}
	onEngines(t, func(t *testing.T, e testEngine) {
		skipIfRemote(t, e)
		start := eventfulRun(t, e).edit("city: string", "city: {type: string, tags: [pii]}")
		start.apply()
		start.edit("{color: }", "{color: {type: string, sql: upper(color)}}")
		before := start.everything()
		for _, command := range [][]string{{"unload", "--run", "2"}, {"apply", "--reload"}, {"erase", "dim_store", "--key", "N"}} {
			t.Run(command[0], func(t *testing.T) {
				t.Parallel()
				crashAndRepeat(t, start, before, append(command, "--yes", "--now", "2026-06-03"))
			})
		}
	}, engines...)
}

func crashAndRepeat(t *testing.T, start *project, before, command []string) {
	clean := copyOf(t, start.testEngine, start.dir)
	_, sent := clean.record(command...)
	want := clean.everything()
	if slices.Equal(want, before) {
		t.Fatalf("%s changed nothing", command)
	}
	// The next apply drops these.
	isLeftover := func(row string) bool { return strings.HasPrefix(row, "leftover") }
	crashSweep{start: start, command: command, sent: sent, counts: writesOfRows, afterEffect: everyOther, sample: 1}.run(t, func(p *project, fatal string) {
		p.run(command...)
		p.same(command[0]+" again after dying at "+fatal, slices.DeleteFunc(p.everything(), isLeftover), want)
	})
}

func TestCrashInAJoinedLoad(t *testing.T) {
	t.Parallel()
	start := newProject(t, withoutTransactions(), joinedSales).edit("path: lines,", "path: lines, replace_by: order_id,")
	start.lines("a", "1,1,10", "1,2,30", "2,1,20").orders("a", "1,,al,").apply()
	start.lines("b", "1,2,30", "1,3,90").orders("b", "2,,bo,")
	_, sent := copyOf(t, start.testEngine, start.dir).record("apply")
	crashSweep{start: start, command: []string{"apply"}, sent: sent, counts: writesOfRows, afterEffect: always, sample: 2}.run(t, func(p *project, fatal string) {
		p.apply()
		p.same("the rerun after dying at "+fatal, p.rows(joinedRows), []string{"1,2,al,0.25", "1,3,al,0.75", "2,1,bo,1.00"})
	})
}

// A remote warehouse cannot be copied, so one run after another dies a little
// later, each also finishing what the one before left.
func TestCrashOnARemoteEngine(t *testing.T) {
	onRemoteEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.items("a", "red@1", "blue@3").sales("a", "1=A@4", "2=B@2", "3=A@2").apply()
		p.items("b", "red@3", "B=pink@1").sales("b", "3=C@2", "4=B@1")
		crashes := 0
		for at := 3; ; at += 5 {
			dying := &crash{Driver: e.targetDriver(), counts: writesOfRows, at: at, afterEffect: everyOther(crashes)}
			if p.through(dying).try("apply"); dying.fatal == "" {
				break
			}
			crashes++
			p.expect("select count(*) from fact_sale where item_sk not in (select item_sk from dim_item)", "0")
		}
		if crashes < 2 {
			t.Fatalf("only %d runs crashed", crashes)
		}
		p.history("A red 1-", "B pink 1-")
		p.links("1 red", "2 pink", "3 ?", "4 pink")
		p.pending("3")
	})
}
