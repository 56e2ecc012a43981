package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Rows come, are corrected, leave with their group and are unloaded. After each run,
// every table must hold just what its query gives on the kept tables, whatever its key.
func TestATableHoldsJustWhatItsQueryGives(t *testing.T) {
	t.Parallel()
	// The table's key is (j, k).
	const byA, byB, byBoth, byText = "a.id as j, 0 as k", "b.id as j, b.n as k", "a.id as j, coalesce(b.id * 10 + b.n, 0) as k", "a.id + 0 as j, a.x + 0 as k"
	queries := [][2]string{
		{byA, "a join c on c.id = a.x where c.y > a.y"},
		{byA, "a left join c on c.id = a.x where c.id is null"},
		{byA, "a left join b on b.id = a.x and b.n = a.y left join c on c.id = b.x where c.y is distinct from 1"},
		{"a.id as j, c.y as k", "a join c on c.id = a.y"},
		{"c.id as j, a.id as k", "c join a on a.x = c.id and a.y > 1"},
		{byB, "a join b on b.id = a.id join c on c.id = a.x where b.y < c.y"},
		{"a.id as j, b.n as k", "b join a using (id) where a.y > 1"},
		{byBoth, "a left join b on b.id = a.x"},
		{byBoth, "a left join b on b.x = a.x where a.y > 1"},
		{byBoth, "a, b where a.y < b.y"},
		{byText, "a left join c on c.id = a.x where c.y is null or c.y > 1"},
	}
	model, tables := `
sources:
  a: {path: a, key: id, columns: {id: int, x: int, y: int}}
  b: {path: b, key: [id, n], replace_by: id, columns: {id: int, n: int, x: int, y: int}}
  c: {path: c, key: id, columns: {id: int, x: int, y: int}}
`, map[bool]string{false: "facts:\n", true: "dimensions:\n"}
	var differences []string
	for i, q := range queries {
		query, isDimension := fmt.Sprintf("select %s, a.x * 10 + a.y as v from %s", q[0], q[1]), i%3 == 0
		model += fmt.Sprintf("  q%d: {query: %q, columns: {j: int, k: int, v: int}}\n", i, query)
		key, stored := "grain", fmt.Sprintf("select j, k, v from t%d", i)
		if isDimension {
			key, stored = "surrogate_key: sk, key", stored+" where sk > 0"
		}
		tables[isDimension] += fmt.Sprintf("  t%d: {source: q%[1]d, %s: [j, k], columns: {v: }}\n", i, key)
		differences = append(differences, fmt.Sprintf("select %d, 'lacks', * from (%s except all %s) union all select %[1]d, 'has', * from (%[3]s except all %[2]s)", i, query, stored))
	}
	p, random := newProject(t, embedded(), model+tables[false]+tables[true]), rand.New(rand.NewPCG(seed(), 3))
	compare := func() {
		p.expect("with a as (from kept_a), b as (from kept_b), c as (from kept_c) " + strings.Join(differences, " union all "))
	}
	for run, changed := range []string{"ab", "c", "b", "ac", "abc", "c"} {
		for _, name := range changed {
			lines := []string{"id,n,x,y"}
			for _, id := range random.Perm(5)[:3] {
				for _, n := range random.Perm(3)[:1+random.IntN(2)*strings.Count(string(name), "b")] {
					lines = append(lines, fmt.Sprintf("%d,%d,%d,%d", id+1, n+1, random.IntN(5)+1, random.IntN(3)+1))
				}
			}
			p.deliver(fmt.Sprintf("%c/%d.csv", name, run), lines...)
		}
		p.apply()
		compare()
	}
	for _, run := range []string{"5", "2"} {
		p.unload("--run", run)
		compare()
	}
	p.expect("select count(*) > 0 from metrics where figure = 'deleted_rows' and amount > 0 and table_name like 't%'", "true")
}
