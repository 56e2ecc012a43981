package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Random rows come and are corrected. After each run, every row that a query
// gives on the kept tables must have been loaded, however its joins were narrowed.
func TestNarrowedJoinsMissNoRow(t *testing.T) {
	t.Parallel()
	joins := []string{
		"a join b on b.id = a.x join c on c.id = b.x",
		"a join b on b.x = a.id join c on c.x = a.x",
		"a left join b on b.id = a.x left join c on c.id = b.x",
		"a left join b on b.x = a.x left join c on c.x = b.y",
		"a join b on b.x = a.y left join c on c.x = b.id",
		"a left join b on b.x = a.x and b.y > 2 join c on c.id = a.y",
		"a left join b on b.id = a.x join c on c.y = coalesce(b.y, 1)",
		"a join b on b.id = a.x left join c on c.x = a.y and c.y = b.y",
		"a left join b on b.x < a.x left join c on c.x = b.x",
		"a left join b using (x) left join c using (x)",
		"a, b left join c on c.x = b.x where a.x = b.id",
		"a cross join b left join c on c.id = a.x where c.y = b.id",
	}
	model, facts := "sources:\n", "facts:\n"
	for _, name := range []string{"a", "b", "c"} {
		model += fmt.Sprintf("  %s: {path: %[1]s, key: id, columns: {id: int, x: int, y: int}}\n", name)
	}
	var missed []string
	for i, from := range joins {
		query := "select concat_ws('/', a.id, coalesce(b.id, 0), coalesce(c.id, 0)) as k, concat_ws('/', a.x, a.y, b.x, b.y, c.x, c.y) as v from " + from
		model += fmt.Sprintf("  q%d: {query: %q, columns: {k: string, v: string}}\n", i, query)
		facts += fmt.Sprintf("  f%d: {source: q%[1]d, grain: [k], columns: {v: }}\n", i)
		missed = append(missed, fmt.Sprintf("select %d, k, v from (%s except select k, v from f%[1]d)", i, query))
	}
	p, random := newProject(t, embedded(), model+facts), rand.New(rand.NewPCG(1, 2))
	for run, changed := range []string{"abc", "c", "b", "ac", "bc", "abc"} {
		for _, name := range changed {
			lines := []string{"id,x,y"}
			for _, id := range random.Perm(9)[:5] {
				lines = append(lines, fmt.Sprintf("%d,%d,%d", id+1, random.IntN(6)+1, random.IntN(4)+1))
			}
			p.deliver(fmt.Sprintf("%c/%d.csv", name, run), lines...)
		}
		p.apply().omits("warning")
		p.expect("with a as (from kept_a), b as (from kept_b), c as (from kept_c) " + strings.Join(missed, " union all "))
	}
	p.expect("select count(distinct table_name) from metrics where run > 1 and figure = 'written_rows' and amount > 0 and table_name like 'f%'", fmt.Sprint(len(joins)))
}
