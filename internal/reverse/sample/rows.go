package sample

import (
	"fmt"
	"strings"

	"starloom/internal/reverse/star"
	"starloom/spec"
)

const (
	emailPattern = `[\w.+-]+@[\w-]+\.[A-Za-z]{2,}`
	// secretPattern finds password hashes, signed tokens, private keys and the best known kinds of API key. It also
	// finds a password in a URL, and a field that is named like a secret in JSON that stays text.
	secretPattern = `^\$(2[abxy]|argon2\w*|scrypt|pbkdf2[\w-]*|[156])\$|^(pbkdf2_\w+|argon2|scrypt)\$|eyJ[\w-]{8,}\.[\w-]{8,}\.|-----BEGIN [A-Z ]*PRIVATE KEY|` +
		`\b([rs]k_(live|test)_|gh[pousr]_|xox[bpas]-|AKIA)\w{8,}|://[^/\s:@]+:[^/\s@]+@|"[\w-]*(?i:passw(or)?d|pwd|secret|token|hash|api[_-]?key)"\s*:\s*"`
	// The looks of a column are judged by its first rows.
	rowsLookedAt = 20_000
)

// place is where a Store keeps a column's values.
type place struct{ table, field string }

// typed is the SQL for a column's values as a load would compare them. Times stay text, as converting them takes far longer than all the rest.
func (p *profiler) typed(c *Column) string {
	text := fmt.Sprintf("CASE WHEN trim(%s) <> '' AND NOT list_contains(%s, %[1]s) THEN %[1]s END", c.field, p.list(p.NullValues))
	switch {
	case !c.Type.IsNumber():
		return text
	case p.ThousandsSeparator != "":
		text = fmt.Sprintf("replace(%s, %s, '')", text, p.Text(p.ThousandsSeparator))
	}
	return fmt.Sprintf("TRY_CAST(%s AS %s)", text, p.Type(c.Type))
}

// findYears takes the first four digits in a row for the year, as they are in every spelling that is recognised but a count from 1970.
func (p *profiler) findYears(c *Column, table string) {
	year := `regexp_extract(` + c.field + `, '\d{4}')`
	if spec.IsEpoch(c.Format) {
		year = "year(epoch_ms(1000 * CAST(left(trim(" + c.field + "), 10) AS BIGINT)))"
	}
	for _, row := range p.rows("SELECT DISTINCT TRY_CAST(%s AS INTEGER) FROM %s WHERE %s IS NOT NULL", year, table, c.field) {
		c.AddYear(int(row.Int(0)))
	}
}

// findLooks marks the columns whose values look personal or secret.
func (p *profiler) findLooks() {
	var texts []*Column
	tests := []string{"1"}
	for _, c := range p.Columns {
		if c.Type.Kind == spec.String {
			texts = append(texts, c)
			tests = append(tests, fmt.Sprintf("bool_or(regexp_matches(%s, %s)), bool_or(regexp_matches(%[1]s, %[3]s))", c.field, p.Text(emailPattern), p.Text(secretPattern)))
		}
	}
	for _, row := range p.rows("SELECT %s FROM (FROM sample LIMIT %d) LIMIT 1", strings.Join(tests, ", "), rowsLookedAt) {
		for i, c := range texts {
			c.HasEmails, c.HasSecrets = row[2*i+1] == true, c.HasSecrets || row[2*i+2] == true
		}
	}
}

// keep stores what could be a key or a date, with a digest that tells a row from any that differs, and measures it.
func (p *profiler) keep() {
	p.kept++
	table := fmt.Sprint("kept", p.kept)
	var exact []*Column
	fields := []string{"1"}
	values, figures := []string{"file"}, []string{"count(*), count(DISTINCT digest)"}
	for _, c := range p.Columns {
		if fields = append(fields, c.field); !c.IsExact() || c.isList {
			continue
		}
		exact, values = append(exact, c), append(values, p.typed(c)+" AS "+c.field)
		figures = append(figures, fmt.Sprintf("count(%s), approx_count_distinct(%[1]s)", c.field))
		p.places[&c.Column] = place{table, c.field}
	}
	p.rows("CREATE TEMP TABLE %s AS SELECT %s, hash(%s) AS digest FROM sample", table, strings.Join(values, ", "), strings.Join(fields, ", "))
	for _, row := range p.rows("SELECT %s FROM %s", strings.Join(figures, ", "), table) {
		if p.Rows = row.Int(1); p.Rows < row.Int(0) {
			p.note("%d of its %d rows repeat another exactly, and a table stores such rows once", row.Int(0)-p.Rows, row.Int(0))
		}
		for i, c := range exact {
			at := 2 + 2*i
			c.IsRequired, c.Distinct = row.Int(at) == row.Int(0), max(row.Int(at+1), min(row.Int(at), 1))
			c.IsUntyped = row.Int(at) == 0 && c.stored == ""
			if c.Type.IsTime() {
				p.findYears(c, table)
			}
		}
	}
	p.unprobed = append(p.unprobed, probeSet{exact, p.Rows})
}

func (s *Store) fields(columns []*star.Column) (table, fields string) {
	var names []string
	for _, c := range columns {
		table, names = s.places[c].table, append(names, s.places[c].field)
	}
	return table, strings.Join(names, ", ")
}

// IsKey is that of star.Rows.
func (s *Store) IsKey(columns []*star.Column, inEachFile bool) bool {
	table, fields := s.fields(columns)
	if inEachFile {
		fields += ", file"
	}
	// Most columns that are no key show it in their first rows, which are far quicker to group.
	const query = "SELECT 1 FROM %s GROUP BY %s HAVING min(digest) <> max(digest) LIMIT 1"
	return len(s.rows(query, fmt.Sprintf("(FROM %s LIMIT %d)", table, rowsLookedAt), fields)) == 0 && len(s.rows(query, table, fields)) == 0
}

// probeSet is the columns of one table that may refer to another.
type probeSet struct {
	columns []*Column
	rows    int64
}

// addProbes draws some of each column's different values, so that one query can hold all columns against a key.
func (s *Store) addProbes() {
	const valuesDrawn = 300
	s.rows("CREATE TEMP TABLE IF NOT EXISTS probes (number INTEGER, v VARCHAR)")
	for _, set := range s.unprobed {
		var selects []string
		for _, c := range set.columns {
			if at := s.places[&c.Column]; !c.Type.IsTime() {
				selects = append(selects, fmt.Sprintf(`(SELECT %d, v FROM (SELECT DISTINCT CAST(%s AS VARCHAR) AS v FROM %s
					WHERE %[2]s IS NOT NULL AND digest %% %[4]d = 0) ORDER BY hash(v) LIMIT %d)`, len(s.probed), at.field, at.table, thinning(c, set.rows), valuesDrawn))
				s.probed = append(s.probed, &c.Column)
			}
		}
		if len(selects) > 0 {
			s.rows("INSERT INTO probes %s", strings.Join(selects, " UNION ALL "))
		}
	}
	s.unprobed = nil
}

// thinning says of how many rows one is drawn. A column with few values is read whole, as they may all be in a few rows.
func thinning(c *Column, rows int64) int64 { return min(c.Distinct, rows)/rowsLookedAt + 1 }

// Found is that of star.Rows.
func (s *Store) Found(key *star.Column) map[*star.Column]float64 {
	if len(s.unprobed) > 0 {
		s.addProbes()
	}
	shares, at := map[*star.Column]float64{}, s.places[key]
	for _, row := range s.rows(`SELECT number, count(*) FILTER (v IN (SELECT CAST(%s AS VARCHAR) FROM %s)), count(*)
		FROM probes GROUP BY number`, at.field, at.table) {
		shares[s.probed[row.Int(0)]] = float64(row.Int(1)) / float64(row.Int(2))
	}
	return shares
}

// FoundTogether is that of star.Rows.
func (s *Store) FoundTogether(columns, key []*star.Column) float64 {
	child, ours := s.fields(columns)
	parent, theirs := s.fields(key)
	for _, row := range s.rows(`WITH drawn AS (SELECT DISTINCT %s FROM (FROM %s LIMIT %d) WHERE COLUMNS([%s]) IS NOT NULL)
		SELECT (SELECT count(*) FROM (FROM drawn INTERSECT SELECT %s FROM %s)), (SELECT count(*) FROM drawn)`,
		ours, child, rowsLookedAt, "'"+strings.ReplaceAll(ours, ", ", "', '")+"'", theirs, parent) {
		return float64(row.Int(0)) / float64(max(row.Int(1), 1))
	}
	return 0
}

// AreDays is that of star.Rows.
func (s *Store) AreDays(year, month, day *star.Column) (first, last int, ok bool) {
	table, fields := s.fields([]*star.Column{year, month, day})
	for _, row := range s.rows("SELECT year(min(d)), year(max(d)), count(d) = count(*) FROM (SELECT TRY(make_date(%s)) AS d FROM %s)", fields, table) {
		// A year of two digits makes a date too, but not the one that was meant.
		return int(row.Int(0)), int(row.Int(1)), row[2] == true && row.Int(0) >= 1000
	}
	return 0, 0, false
}
