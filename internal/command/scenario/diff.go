package scenario

import (
	"slices"
	"strconv"
	"strings"

	"starloom/internal/display"
)

// mostRowsShown bounds the missing rows of a diff, and the unexpected ones.
const mostRowsShown = 20

// Diff holds the first rows that differ. Each missing row is followed by the unexpected one that is most like it.
type Diff struct {
	Table      string    `json:"table"`
	Missing    int       `json:"missing"`
	Unexpected int       `json:"unexpected"`
	Columns    []string  `json:"columns"`
	Rows       []DiffRow `json:"rows"`
}

// DiffRow is a row that is missing ("-") or unexpected ("+"). Values are as
// shown: NULL is a word, and a column that is not compared is empty.
type DiffRow struct {
	Sign   string   `json:"sign"`
	Line   int      `json:"line,omitempty"`
	Values []string `json:"values"`
	// Differs names the columns in which the row differs from the missing one above it.
	Differs []string `json:"differs,omitempty"`
}

func (d *Diff) summary() string {
	var parts []string
	if d.Missing > 0 {
		parts = append(parts, "lacks "+display.Count(d.Missing, "row")+" (-)")
	}
	if d.Unexpected > 0 {
		parts = append(parts, "has "+display.Count(d.Unexpected, "other row")+" (+)")
	}
	return strings.Join(parts, " and ")
}

// compare gives nil if the rows are as expected.
func (e *expectation) compare(got [][]cell, redact func(string) string) *Diff {
	missing, surplus := e.match(got)
	if len(missing) == 0 && (e.isPartial || len(surplus) == 0) {
		return nil
	}
	slices.SortFunc(surplus, func(a, b []cell) int {
		return slices.CompareFunc(a, b, func(a, b cell) int { return strings.Compare(a.text, b.text) })
	})
	diff := &Diff{Table: e.sheet.name, Missing: len(missing), Unexpected: len(surplus)}
	add := func(sign string, line int, cells []cell, differs []string) {
		row := DiffRow{Sign: sign, Line: line, Differs: differs}
		for i, c := range cells {
			row.Values = append(row.Values, redact(e.fields[i].show(c)))
		}
		diff.Rows = append(diff.Rows, row)
	}
	for _, f := range e.fields {
		diff.Columns = append(diff.Columns, f.name)
	}
	for _, row := range missing[:min(len(missing), mostRowsShown)] {
		add("-", row.pos.Line, row.cells, nil)
		if i := e.nearest(row.cells, surplus); i >= 0 {
			add("+", 0, surplus[i], e.differences(row.cells, surplus[i]))
			surplus = slices.Delete(surplus, i, i+1)
		}
	}
	if e.isPartial {
		diff.Unexpected, surplus = len(diff.Rows)-min(len(missing), mostRowsShown), nil
	}
	for _, row := range surplus[:min(len(surplus), max(2*mostRowsShown-len(diff.Rows), 0), mostRowsShown)] {
		add("+", 0, row, nil)
	}
	return diff
}

func (f *field) show(c cell) string {
	switch {
	case c.state == null:
		return "NULL"
	case c.state != known:
		return c.text
	case f.isPersonal:
		return "(personal)"
	case c.text == "" || c.text == "NULL" || c.text != strings.TrimSpace(c.text):
		return strconv.Quote(c.text)
	default:
		return c.text
	}
}

func (f *field) accepts(wanted, got cell) bool {
	return wanted.state == unnamed || wanted == got || f.matchesPart && wanted.state == known && strings.Contains(got.text, wanted.text)
}

func (e *expectation) differences(wanted, got []cell) (names []string) {
	for i, f := range e.fields {
		if !f.accepts(wanted[i], got[i]) {
			names = append(names, f.name)
		}
	}
	return names
}

// nearest finds the row that agrees most, of those that do not differ in the business key or grain.
func (e *expectation) nearest(wanted []cell, rows [][]cell) int {
	best, fewest := -1, len(e.fields)+1
	isKey := func(name string) bool { return name != reasonColumn && slices.Contains(e.sheet.key, name) }
	for i, row := range rows {
		names := e.differences(wanted, row)
		if count := len(names); !slices.ContainsFunc(names, isKey) && count < fewest {
			best, fewest = i, count
		}
	}
	return best
}

// candidates is the rows that could be one wanted row. Equal wanted rows share theirs.
type candidates struct {
	rows []int
	// taken counts those at the start that are known to be paired already.
	taken int
}

// match pairs as many wanted rows as can be with a stored row each. As rows may
// name different columns, one may have to give up its pair for another.
func (e *expectation) match(got [][]cell) (missing []wantedRow, surplus [][]cell) {
	choices, owners := e.candidates(got), slices.Repeat([]int{-1}, len(got))
	var claim func(wanted int, tried map[*candidates]bool) bool
	claim = func(wanted int, tried map[*candidates]bool) bool {
		c := choices[wanted]
		if tried[c] {
			return false
		}
		for tried[c] = true; c.taken < len(c.rows); c.taken++ {
			if owners[c.rows[c.taken]] < 0 {
				owners[c.rows[c.taken]] = wanted
				return true
			}
		}
		i := slices.IndexFunc(c.rows, func(row int) bool { return claim(owners[row], tried) })
		if i >= 0 {
			owners[c.rows[i]] = wanted
		}
		return i >= 0
	}
	// What could not be freed for one row cannot be for a later one either.
	tried := map[*candidates]bool{}
	for i, row := range e.rows {
		if claim(i, tried) {
			tried = map[*candidates]bool{}
		} else {
			missing = append(missing, row)
		}
	}
	for i, row := range got {
		if owners[i] < 0 {
			surplus = append(surplus, row)
		}
	}
	return missing, surplus
}

// candidates indexes the stored rows once for each set of columns that wanted rows name.
func (e *expectation) candidates(got [][]cell) []*candidates {
	project := func(row, like []cell) string {
		kept := make([]cell, len(row))
		for i, f := range e.fields {
			if like[i].state != unnamed && !f.matchesPart {
				kept[i] = row[i]
			}
		}
		return keyOf(kept)
	}
	indexes, shared, choices := map[string]map[string][]int{}, map[string]*candidates{}, make([]*candidates, len(e.rows))
	blank := slices.Repeat([]cell{{state: null}}, len(e.fields))
	for i, row := range e.rows {
		columns, key := project(blank, row.cells), keyOf(row.cells)
		if indexes[columns] == nil {
			indexes[columns] = map[string][]int{}
			for j, stored := range got {
				values := project(stored, row.cells)
				indexes[columns][values] = append(indexes[columns][values], j)
			}
		}
		if shared[key] == nil {
			alike := slices.Clone(indexes[columns][project(row.cells, row.cells)])
			shared[key] = &candidates{rows: slices.DeleteFunc(alike, func(j int) bool { return e.differences(row.cells, got[j]) != nil })}
		}
		choices[i] = shared[key]
	}
	return choices
}
