package e2e

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func (r joinRules) yaml() string {
	choose := func(isSet bool, yes, no string) string { return map[bool]string{true: yes, false: no}[isSet] }
	missing := func(waits bool) string { return choose(waits, "missing: wait", "missing: nulls") }
	return fmt.Sprintf(`x-columns: &columns {id: string, val: string, ref: string, day: date, seq: int, gone: boolean}
x-joins:
  address: &address {source: addresses, key: ref, %s}
  city: &city {source: cities, key: address.ref, %s}
sources:
  customers:
    path: customers
    vanished_rows: delete
    columns: {id: string, val: string, ref: string, day: date, seq: int, gone: boolean, taken: {type: date, from_path: '^([\d-]+)_'}}
  addresses: {path: addresses, vanished_rows: delete, key: id, effective_at: day, sequence: seq, deleted_when: gone, columns: *columns}
  cities: {path: cities, vanished_rows: delete, key: id, %s sequence: seq, deleted_when: gone, columns: *columns}
  heads: {path: heads, vanished_rows: delete, key: id, sequence: seq, deleted_when: gone, columns: *columns}
  lines: {path: lines, vanished_rows: delete, columns: *columns}
dimensions:
  dim_customer:
    {source: customers, key: id, scd: %d, %s, sequence: seq, deleted_when: gone, joins: {address: *address, city: *city},
     columns: {says: {type: string, sql: "val || '/' || coalesce(address.val, '') || '/' || coalesce(city.val, '')"}}}
facts:
  fact_sale:
    source: lines
    grain: id
    sequence: seq
    deleted_when: gone
    event_time: head.day
    joins: {address: *address, city: *city, head: {source: heads, key: val, %s}}
    columns: {street: {from: address.val}, city: {from: city.val}}
    lookups: {customer_sk: {dimension: dim_customer, key: head.ref, copy: says}}
`, missing(r.awaitsAddress), missing(r.awaitsCity), choose(r.datedCities, "effective_at: day,", ""),
		r.scd, choose(r.snapshots, "feed: snapshots, snapshot_at: taken", "effective_at: day"), missing(r.awaitsHead))
}

// state describes the warehouse as the oracle does.
func (r joinRules) state(p *project) []string {
	p.t.Helper()
	validity := "day(valid_from), '-', if(is_current, 99, day(valid_to))"
	if r.scd == 1 {
		validity = "'deleted=', is_deleted"
	}
	return p.rows(`
		select concat('member ', id, ' ', says, ' ', ` + validity + `) from dim_customer where customer_sk > 0
		union all select concat('sale ', id, ' to ', street, '/', city, ' by ', says) from fact_sale
		union all select 'waiting member ' || id from dim_customer__waiting
		union all select 'waiting sale ' || id from fact_sale__waiting
		order by 1`)
}

// joinFile is a file of one of the sources.
type joinFile struct {
	source, name string
	day          int
	rows         []feedRow
}

// drawRows gives every row a sequence of its own, so that order cannot matter by definition.
func (f *joinFile) drawRows(t *rapid.T, r joinRules, sequence *int) {
	values, refs := []string{"x", "y"}, map[string]string{"customers": "addresses", "addresses": "cities", "heads": "customers", "lines": "addresses"}
	if f.source == "lines" {
		values = joinIDs("heads")
	}
	f.rows = make([]feedRow, rapid.IntRange(1, 4).Draw(t, "rows"))
	for i := range f.rows {
		*sequence++
		f.rows[i] = feedRow{
			id: rapid.SampledFrom(joinIDs(f.source)).Draw(t, "id"), value: rapid.SampledFrom(values).Draw(t, "value"),
			ref: rapid.SampledFrom(slices.Concat(joinIDs(refs[f.source]), joinIDs(refs[f.source]), []string{""})).Draw(t, "ref"),
			day: f.day, sequence: *sequence * 37 % 1009, isDelete: oneIn(t, 6, "delete"),
		}
		if f.source != "customers" || !r.snapshots {
			f.rows[i].day = rapid.IntRange(1, lastJoinDay-1).Draw(t, "day")
		}
	}
}

func (f *joinFile) write(p *project) {
	lines := []string{"id,val,ref,day,seq,gone"}
	for _, row := range f.rows {
		lines = append(lines, fmt.Sprintf("%s,%s,%s,%s,%d,%t", row.id, row.value, row.ref, day(fmt.Sprint(row.day)), row.sequence, row.isDelete))
	}
	p.deliver(f.name, lines...)
}

func (r joinRules) oracle(standing []*joinFile) *joinOracle {
	o := &joinOracle{joinRules: r, rows: map[string][]feedRow{}}
	for _, f := range standing {
		if o.rows[f.source] = append(o.rows[f.source], f.rows...); f.source == "customers" && r.snapshots {
			o.snapshotDays = append(o.snapshotDays, f.day)
		}
	}
	return o
}

func TestJoinsMatchTheOracleInAnyOrder(test *testing.T) {
	onEachEngine(test, func(test *testing.T, e testEngine) {
		rapid.Check(test, func(t *rapid.T) {
			r := joinRules{
				scd: rapid.SampledFrom([]int{2, 2, 1}).Draw(t, "scd"), snapshots: oneIn(t, 3, "snapshots"), datedCities: rapid.Bool().Draw(t, "dated cities"),
				awaitsAddress: oneIn(t, 4, "awaits address"), awaitsCity: oneIn(t, 4, "awaits city"), awaitsHead: rapid.Bool().Draw(t, "awaits header"),
			}
			p := newProject(test, e, r.yaml())
			p.t = t
			changeJoinedFiles(t, p, r)
			p.run("check", "--full")
		})
	})
}

// changeJoinedFiles delivers, rewrites and unloads files, and compares the warehouse with the oracle whenever it should have caught up.
func changeJoinedFiles(t *rapid.T, p *project, r joinRules) {
	sources, sequence := []string{"customers", "addresses", "cities", "heads", "lines"}, 0
	more := rapid.SliceOfN(rapid.SampledFrom(append(sources, "addresses", "customers")), 3, 8).Draw(t, "more files")
	order := rapid.Permutation(slices.Concat(sources, more)).Draw(t, "order")
	var standing []*joinFile
	for i, source := range order {
		f := &joinFile{source: source, day: rapid.IntRange(1, lastJoinDay-1).Draw(t, "file's day")}
		f.name = fmt.Sprintf("%s/%s_%d.csv", source, day(fmt.Sprint(f.day)), i)
		f.drawRows(t, r, &sequence)
		f.write(p)
		standing = append(standing, f)
		run := rapid.SampledFrom([]string{"all", "all", "later", "later", "kept_addresses", "dim_customer"}).Draw(t, "run")
		if run != "all" && i < len(order)-1 {
			if run != "later" {
				p.apply("--select", run)
			}
			continue
		}
		p.apply()
		p.same("the warehouse after "+f.name, r.state(p), r.oracle(standing).lines())
		at := rapid.IntRange(0, len(standing)-1).Draw(t, "file")
		switch f = standing[at]; rapid.SampledFrom([]string{"keep", "unload", "rewrite"}).Draw(t, "then") {
		case "unload":
			standing = slices.Delete(standing, at, at+1)
			p.unload(f.name)
		case "rewrite":
			f.drawRows(t, r, &sequence)
			f.write(p)
			p.apply()
		default:
			continue
		}
		p.same("the warehouse after the change to "+f.name, r.state(p), r.oracle(standing).lines())
	}
}
