package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"starloom/cmd/starloom/cli"
)

func TestCalendarsAgreeWithGo(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		calendars := []struct {
			from, to string
			starts   time.Month
			named    string
		}{{"2020-12-24", "2021-01-12", 1, "end"}, {"2024-02-26", "2025-01-06", 10, "end"}, {"1899-12-25", "1900-03-02", 2, "start"}}
		model, tables := "dimensions:\n  dim_time: {time_of_day: hour}\n", []string{}
		var want []string
		for i, c := range calendars {
			model += fmt.Sprintf("  dim_%d: {surrogate_key: sk, calendar: {from: %s, to: %s, fiscal_year_starts: %d, fiscal_year_named: %s}}\n", i, c.from, c.to, c.starts, c.named)
			tables = append(tables, fmt.Sprintf("select %d as i, * from dim_%[1]d", i))
			for day, _ := time.Parse(time.DateOnly, c.from); day.Format(time.DateOnly) <= c.to; day = day.AddDate(0, 0, 1) {
				want = append(want, calendarRow(day, c.starts, c.named))
			}
		}
		p := newProject(t, e, model)
		p.apply()
		p.expect("select * exclude (i, _retired, _loaded_at, _updated_at) from ("+strings.Join(tables, " union all ")+") where sk > 0 order by i, sk", want...)
		p.expect("select time_number, time_label, hour, minute, second, half_of_day from dim_time where hour in (0, 11, 12, 23) order by 1",
			"0,00:00:00,0,0,0,AM", "110000,11:00:00,11,0,0,AM", "120000,12:00:00,12,0,0,PM", "230000,23:00:00,23,0,0,PM")
	})
}

func TestCalendarFollowsItsSettings(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), plainStar)
	const dated = "select date_sk, fiscal_month, (select count(*) from fact_sale__pending) from fact_sale join dim_date using (date_sk) order by sale"
	p.deliver("sales/a.csv", "sale,store,day", "1,,2026-03-01", "2,,2026-03-05").apply()
	p.edit("2026-03-05}", "2026-03-04, fiscal_year_starts: 2}").run("apply", "--now", "2020-01-01")
	p.expect(dated, "20260301,2,1", "-1,,1")
	p.edit("2026-03-04", "2026-03-06").apply()
	p.expect(dated, "20260301,2,0", "20260305,2,0")
}

func calendarRow(day time.Time, starts time.Month, named string) string {
	opened, months := day.AddDate(0, 0, 1-day.Day()), 0
	for ; opened.Month() != starts; months++ {
		opened = opened.AddDate(0, -1, 0)
	}
	fiscalYear := opened.Year()
	if named == "end" {
		fiscalYear = opened.AddDate(1, 0, -1).Year()
	}
	isoYear, isoWeek := day.ISOWeek()
	return strings.ReplaceAll(strings.TrimSpace(fmt.Sprintln(
		day.Format("20060102 2006-01-02 2006"), (int(day.Month())+2)/3, day.Format("1 January 2006-01")+"-01", day.Day(), day.YearDay(), (int(day.Weekday())+6)%7+1,
		day.Weekday(), day.Weekday() == time.Saturday || day.Weekday() == time.Sunday, isoYear, isoWeek, fiscalYear, months/3+1, months+1)), " ", ",")
}

func TestHierarchyRefusesCyclesAndDepth(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		skipOnAServerWithFewChecks(t, e)
		p := newProject(t, e, `
sources:
  units: {path: units, columns: {unit: int, parent: int}}
dimensions:
  dim_unit: {source: units, key: unit, columns: {parent: }}
facts:
  bridge_unit: {hierarchy: {dimension: dim_unit, parent: parent, max_depth: 3}}`)
		const paths = "select count(*), max(depth) from bridge_unit"
		p.deliver("units/a.csv", "unit,parent", "1,", "2,1", "3,2", "4,3").apply()
		p.expect(paths, "10,3")
		p.deliver("units/b.csv", "unit,parent", "5,4").applyExits(cli.ExitFault).says("unit = 5 has more than 3 ancestors").omits("unit = 4")
		p.deliver("units/c.csv", "unit,parent", "5,", "1,3").applyExits(cli.ExitFault).says("unit = 1 is its own ancestor, on a cycle of 3", "unit = 3 is its own", "unit = 4 has more")
		p.expect(paths, "10,3")
		p.deliver("units/d.csv", "unit,parent", "1,1", "3,5").apply()
		p.expect(paths, "9,2")
	})
}

const plainStar = `
sources:
  regions: {path: regions, columns: {region: string, title: string, since: date}}
  stores: {path: stores, columns: {store: string, color: string, region: string, since: date}}
  sales: {path: sales, columns: {sale: int, store: string, day: date}}
dimensions:
  dim_date: {calendar: {from: 2026-03-01, to: 2026-03-05}}
  dim_region: {source: regions, key: region, scd: 2, effective_at: since, columns: {title: }}
  dim_store: {source: stores, key: store, scd: 2, effective_at: since, columns: {region: , color: }}
facts:
  fact_sale: {source: sales, grain: sale, event_time: day, lookups: {date_sk: {dimension: dim_date}, store_sk: {dimension: dim_store}}}
`

func (p *project) stores(file string, rows ...string) *project {
	return p.deliver("stores/"+file+".csv", append([]string{"store,color,region,since"}, rows...)...)
}

func (p *project) regions(file string, rows ...string) *project {
	return p.deliver("regions/"+file+".csv", append([]string{"region,title,since"}, rows...)...)
}

func TestPatternsAreAddedToALoadedWarehouse(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		skipOnAServerWithFewChecks(t, e)
		p := newProject(t, e, plainStar)
		p.regions("a", "N,North,2026-01-01").stores("a", "A,red,N,2026-03-01", "A,blue,N,2026-03-03")
		p.deliver("sales/a.csv", "sale,store,day", "1,A,2026-03-02", "2,A,2026-03-07", "3,,2026-03-02", "4,WEB,2026-03-02").apply()

		p.edit("2026-03-05}", "2026-03-09, fiscal_year_starts: 3}, roles: sale_date")
		p.edit("columns: {region: , color: }", `durable_key: store_dk, roles: outlet, reserved_members: {Online: -2},
    lookups: {region_sk: {dimension: dim_region, copy: title}}, columns: {region: , color: , was: {previous: color}, latest: {current: color}}`)
		p.edit("{dimension: dim_store}", "{dimension: dim_store, copy: [was, title], reserved: {Online: store = 'WEB' or store is null}}").apply()
		p.expect("select store, color, was, latest, store_dk, region_sk, title from dim_store order by store_sk",
			"ONLINE,Online,Online,Online,-2,-1,", "UNKNOWN,Unknown,Unknown,Unknown,-1,-1,", "A,red,,blue,1,1,North", "A,blue,red,blue,1,1,North")
		p.expect("select sale, store_sk, store_dk, was, title, date_sk, fiscal_year from fact_sale join dim_date using (date_sk) order by 1",
			"1,1,1,,North,20260302,2027", "2,2,1,red,North,20260307,2027", "3,-2,-2,,,20260302,2027", "4,-2,-2,,,20260302,2027")
		p.expect("select count(*) from fact_sale__pending", "0")

		p.edit("color: , was: {previous: color}, latest: {current: color}", "hue: {from: color, renamed_from: color}, was: {previous: hue}, latest: {current: hue}")
		p.edit("dim_store: {", "dim_shop: {renamed_from: dim_store, surrogate_key: store_sk, ").edit("dimension: dim_store", "dimension: dim_shop")
		p.stores("b", "A,green,N,2026-03-05").apply()
		p.run("query", "select hue || '/' || was || '/' || outlet_latest as v from dim_shop_current join dim_outlet on outlet_sk = store_sk").says("green/blue/green")
		p.exits(cli.ExitFault, "query", "select * from dim_store_current")
		p.run("check")
	})
}

func TestCopiedOutriggerKeyNeverDangles(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), plainStar).edit("color: }", "color: }, lookups: {region_sk: {dimension: dim_region}}")
	p.edit("{dimension: dim_store}", "{dimension: dim_store, copy: region_sk}").stores("a", "A,red,N,2026-03-01")
	p.regions("a", "N,North,2026-01-01", "N,Typo,2026-02-01").deliver("sales/a.csv", "sale,store,day", "1,A,2026-03-02").apply()
	const linked = "select title, (select count(*) from dim_region where _retired) from fact_sale left join dim_region using (region_sk)"
	p.regions("b", "N,North,2026-02-01").apply("--select", "dim_*")
	p.expect(linked, "Typo,1")
	p.apply()
	p.expect(linked, "North,0")
}

func TestPatternsWithSnapshotsAdoptionAndPlaceholders(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		skipOnAServerWithFewChecks(t, e)
		p := newProject(t, e, plainStar).edit("scd: 2, effective_at: since, columns: {region: , color: }", `scd: 7, feed: snapshots, snapshot_at: since,
    adopt: {table: legacy, surrogate_key: id, valid_from: since}, lookups: {region_sk: {dimension: dim_region, copy: title}},
    columns: {region: , color: , was: {previous: color}, latest: {current: color}}
  }
  dim_shop: {source: stores, key: store, feed: snapshots, snapshot_at: since, columns: {color: , was: {previous: color}, opening: {from: color, scd: 0}}`)
		p.edit("{dimension: dim_store}", "{dimension: dim_store, missing: infer, copy: [latest, title]}")
		p.sql("create table legacy as select 7 as id, 'A' as store, 'N' as region, 'grey' as color, date '2025-01-01' as since union all select 5, 'A', 'N', 'red', date '2025-06-01'")
		p.regions("a", "N,North,2026-01-01").deliver("sales/a.csv", "sale,store,day", "1,A,2025-02-02", "2,B,2026-03-04").apply()
		const sales = "select sale, store_sk, store_dk, latest, title from fact_sale order by 1"
		p.expect(sales, "1,7,5,red,North", "2,8,8,Unknown,")
		p.stores("late", "A,blue,N,2026-03-05").apply()
		p.stores("first", "A,red,N,2026-03-01", "B,pink,N,2026-03-01").stores("second", "A,blue,N,2026-03-03", "B,teal,N,2026-03-03").apply()
		p.expect("select store, color, was, latest, store_dk, title, is_current from dim_store where store_sk > 0 order by store, valid_from",
			"A,grey,,blue,5,North,false", "A,red,grey,blue,5,North,false", "A,blue,red,blue,5,North,true", "B,pink,,teal,8,North,false", "B,teal,pink,teal,8,North,false")
		p.expect("select store, color, was, opening, is_deleted from dim_shop where shop_sk > 0 order by 1", "A,blue,red,red,false", "B,teal,pink,pink,true")
		p.expect("select sale, store_dk, latest, title from fact_sale order by 1", "1,5,blue,North", "2,8,teal,North")
		p.run("check")
	})
}

func TestCalendarDayThatReturnsKeepsOneRow(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources:
  sales: {path: sales, columns: {sale: int, at: date}}
dimensions:
  dim_date: {calendar: {from: 2026-01-01, to: 2026-01-05}}
facts:
  fact_sale: {source: sales, grain: [sale], event_time: at, lookups: {date_sk: {dimension: dim_date}}}`)
		p.deliver("sales/a.csv", "sale,at", "1,2026-01-05").apply()
		// The fact is left out, so the day's retired row is still there when it returns.
		p.edit("to: 2026-01-05", "to: 2026-01-04").apply("--select", "dim_date")
		p.edit("to: 2026-01-04", "to: 2026-01-05").apply("--select", "dim_date")
		p.expect("select count(*) from dim_date where date_sk = 20260105", "1")
		p.apply()
		p.expect("select date_sk from fact_sale", "20260105")
	})
}
