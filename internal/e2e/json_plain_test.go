package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// A column whose values are all spelt plainly is only cast. One odd value has the engine test them all, which must give the same rows.
func TestPlainJSONIsReadAsAnyOther(t *testing.T) {
	t.Parallel()
	plainByType := map[string]string{
		"int":            "0 -0 007 2147483647 2147483648 -2147483649 99999999999999999999999999999999999999",
		`"decimal(4,2)"`: "1 1.5 -0.01 99.99 100 100.00 0000000000000000000000000000000000001.25",
		"date":           "2026-02-28 2026-02-29 0001-01-01 9999-12-31 2026-13-01 2026-00-10",
		"timestamp":      "2026-03-01T10:00:00 2026-03-01T23:59:59.9999999Z 2026-03-01T24:00:00 2026-03-01T10:00:60 2026-02-30T00:00:00Z 1969-12-31T23:59:59.0000009",
		"boolean":        "true false",
	}
	var model strings.Builder
	p, count := newProject(t, embedded(), ""), 0
	for declared, values := range plainByType {
		var lines []string
		for i, value := range strings.Fields(values) {
			lines = append(lines, fmt.Sprintf(`{"id":%d,"v":"%s"}`, i+1, value))
		}
		for name, extra := range map[string]string{fmt.Sprint("plain", count): `null`, fmt.Sprint("odd", count): `""`} {
			fmt.Fprintf(&model, "---\nsources: {%s: {path: %[1]s.json, bad_rows: quarantine, columns: {id: int, v: %s}}}\nfacts: {%[1]s: {source: %[1]s, grain: id, columns: {v: }}}\n", name, declared)
			p.deliver(name+".json", append(slices.Clone(lines), `{"id":0,"v":`+extra+"}")...)
		}
		count++
	}
	p.model(model.String()).apply()
	for i := range count {
		const rows = "select id, v::varchar from %s%d union all select line, reason || content from quarantine where table_name = '%[1]s%d' order by 1"
		p.expect(fmt.Sprintf(rows, "plain", i), p.rows(fmt.Sprintf(rows, "odd", i))...)
	}
	p.expect("select count(*) > 8 from quarantine where table_name like 'plain%'", "true")
}
