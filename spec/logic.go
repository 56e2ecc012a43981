package spec

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"starloom/internal/sqltext"
)

// A table's logic is whatever in the model decides what a delivered row becomes. Each delivery records
// it as parts, so that a later run can say which of them have been edited since. Warehouses store the
// digests, so how they are made must never change.
//
// A part's name says what kind it is. That of a column is the column's own.
const (
	// A setting at its default has no part, so a release can add settings without outdating any row.
	settingPrefix = ":"
	// A rule is a `check` or `required`, and is named by its digest.
	rulePrefix = "?"
	// A source column that files may lack is named by its header's digest.
	optionalPrefix = "*"
)

// The settings that are treated in a way of their own.
const (
	SequencePart    = ":sequence"
	effectiveAtPart = ":effective_at"
	snapshotAtPart  = ":snapshot_at"
	pathPart        = ":path"
	// typesPart has the source's types, which decide whether a row is bad even where no column reads them.
	typesPart = ":types"
	// badRowsPart has all else that can make a row bad, and what then becomes of it.
	badRowsPart = ":bad_rows"
	// formatSuffix marks the part that has how a ranking column is read, as against which column it is.
	formatSuffix = ".format"
)

type logicPart struct {
	name, digest string
	// label names a rule for people. column is the one that it guards.
	label, column string
}

// Logic is the table's logic as a delivery records it.
func (t *Table) Logic() string { return t.CurrentLogic().String() }

// CurrentLogic is that of the rows which a load would store now.
func (t *Table) CurrentLogic() StoredLogic {
	t = t.AsRead()
	l := StoredLogic{table: t, today: t.logicParts(), parts: map[string]string{}}
	for _, part := range l.today {
		l.parts[part.name] = part.digest
	}
	return l
}

// MendsItself reports whether the next load computes every stored row again, so that an edit leaves none behind.
// It does not if earlier readings of the source still count, as they do in a history.
func (t *Table) MendsItself() bool {
	s, d := t.Source, t.dimension
	switch {
	case s.IsFiles() || s.Cursor != nil:
		return false
	case s.IsDerived():
		return d == nil || !d.HasClockHistory()
	default:
		return d == nil && s.VanishedRows != KeepVanished
	}
}

func (t *Table) logicParts() (parts []logicPart) {
	values := newDigester(t, true)
	var exactTypes, rules []string
	for _, c := range t.Columns {
		parts, exactTypes = append(parts, logicPart{name: columnPart(c.Name), digest: values.column(c)}), append(exactTypes, c.Type.String())
		for _, rule := range values.rules(c) {
			parts, rules = append(parts, rule), append(rules, rule.name)
		}
	}
	var sourceTypes []string
	for _, c := range t.Source.Columns {
		if c.Optional {
			parts = append(parts, logicPart{name: optionalPart(c)})
		}
		if c.Type.Kind != String {
			sourceTypes = append(sourceTypes, digest(c.origin(), c.Type.String(), c.Format))
		}
	}
	settings := slices.Concat(t.Source.settings(), t.settings(values), []Pair{
		{typesPart, unordered(sourceTypes)},
		{badRowsPart, fmt.Sprint(t.Source.Quarantine, unordered(exactTypes), unordered(rules), unordered(mapped(t.Key, values.column)))},
	})
	for _, setting := range settings {
		if setting.Value != "" {
			parts = append(parts, logicPart{name: setting.Name, digest: digest(setting.Value)})
		}
	}
	return parts
}

// settings gives those that say how the source is read. One that is at its default is empty.
func (s *Source) settings() []Pair {
	unless := func(usual, value string) string { return strings.TrimPrefix(value, usual) }
	table, query, connection := s.Table, s.Query, ""
	if e := s.Extract; e != nil {
		table, query, connection = e.Table, e.Query, e.Database.Name
	}
	return []Pair{
		{pathPart, s.Path},
		{":connection", connection},
		{":table", strings.ToLower(strings.Join(table, "."))},
		{":query", query.tokens(nil)},
		{":format", unless(string(CSV), string(s.Format))},
		{":explode", Fold(s.Explode)},
		{":envelope", s.Envelope},
		{":envelope_table", unordered(s.EnvelopeTables)},
		{":delimiter", s.Delimiter},
		{":sheet", s.Sheet},
		{":footer_rows", unless("0", fmt.Sprint(s.FooterRowCount()))},
		{":encoding", unless("utf-8", s.Encoding)},
		{":null_values", unordered(s.NullValues)},
		{":unchanged_values", s.Unchanged.String()},
		{":timezone", unless("UTC", s.Timezone)},
		{":ambiguous_times", string(s.AmbiguousTimes)},
		{":decimal_separator", unless(".", s.DecimalSeparator)},
		{":thousands_separator", s.ThousandsSeparator},
	}
}

// settings gives those that say what the table makes of its rows.
func (t *Table) settings(values digester) []Pair {
	origins := newDigester(t, false)
	settings := []Pair{{":deleted_when", values.expr(t.DeletedWhen)}}
	addRanking := func(name string, c *Column) {
		if c != nil {
			settings = append(settings, Pair{name, origins.column(c) + kindOfRank(c)}, Pair{name + formatSuffix, values.column(c)})
		}
	}
	addRanking(SequencePart, t.Sequence)
	if f := t.fact; f != nil {
		settings = append(settings, Pair{":replace_by", unordered(mapped(f.ReplaceBy, origins.column))})
	}
	if d := t.dimension; d != nil {
		addRanking(effectiveAtPart, d.EffectiveAt)
		if settings = append(settings, Pair{snapshotAtPart, values.column(d.SnapshotAt)}); d.Junk {
			settings = append(settings, Pair{":junk", "true"})
		}
	}
	return settings
}

// kindOfRank is part of what ranks, as text and numbers are ordered differently.
// Several columns are compared as their digits, so there the scale counts too.
func kindOfRank(c *Column) string {
	if c.IsCompound {
		return fmt.Sprint(mapped(c.Uses, func(part *Column) string { return fmt.Sprint(kindOfRank(part), part.Type.Scale) }))
	}
	return fmt.Sprint(c.Type.IsNumber(), c.Type.IsTime())
}

func columnPart(name string) string { return strings.ToLower(name) }

func optionalPart(c *SourceColumn) string { return optionalPrefix + digest(c.origin()) }

// origin says where a source column's values are found.
func (c *SourceColumn) origin() string {
	if c.FromPath != nil {
		return "path " + c.FromPath.String()
	}
	return strings.ReplaceAll(strings.ToLower(strings.Join(c.Headers(), "\x00")), " ", "_")
}

// digester sums up how a table's columns are computed. No name that the model chose
// goes into a digest, only what the name stands for, so a rename changes none.
type digester struct {
	table *Table
	// withFormats also counts the types and formats of the values.
	withFormats bool
	known       map[*Column]string
}

func newDigester(t *Table, withFormats bool) digester {
	return digester{t, withFormats, map[*Column]string{}}
}

func (d digester) column(c *Column) string {
	if known, ok := d.known[c]; ok || c == nil {
		return known
	}
	// A faulty model may have columns that are computed from each other.
	d.known[c] = ""
	value := c.Name
	if c.SQL != nil {
		value = d.expr(c.SQL)
	} else if c.From != nil {
		value = d.input(c.From)
	} else if c.IsCompound {
		value = strings.Join(mapped(c.Uses, d.column), " ")
	}
	d.known[c] = digest(value, d.typeOf(c.Type))
	return d.known[c]
}

func (d digester) input(c *SourceColumn) string {
	if !d.withFormats {
		return digest(c.origin())
	}
	return digest(c.origin(), d.typeOf(c.Type), c.Format)
}

// typeOf leaves out a number's width, which decides whether a value fits but never what it is.
func (d digester) typeOf(t Type) string {
	switch {
	case !d.withFormats:
		return ""
	case t.IsInteger():
		return string(Int)
	default:
		return fmt.Sprint(t.Kind, t.Scale)
	}
}

// expr takes a name for the source's column if there is one, as a load does.
func (d digester) expr(e *Expr) string {
	return e.tokens(func(name string) string {
		if !e.Mentions(name) {
			return ""
		}
		if input := find(d.table.Source.Columns, func(c *SourceColumn) bool { return strings.EqualFold(c.Name, name) }); input != nil {
			return d.input(input)
		}
		return d.column(find(d.table.Columns, func(c *Column) bool { return strings.EqualFold(c.Name, name) }))
	})
}

func (d digester) rules(c *Column) (rules []logicPart) {
	add := func(setting, condition string) {
		rules = append(rules, logicPart{name: rulePrefix + digest(d.column(c), condition), label: "`" + setting + "` on " + c.Name, column: c.Name})
	}
	if c.Required {
		add("required", "")
	}
	for _, check := range c.Checks {
		add("check", d.expr(check))
	}
	return rules
}

// tokens spells SQL so that neither its layout nor the case of its words counts.
// If `meaning` is set, whatever it gives for a name stands in that name's place.
func (e *Expr) tokens(meaning func(name string) string) string {
	if e == nil {
		return ""
	}
	var out strings.Builder
	for token := range sqltext.Tokens(e.Shown) {
		if token.Kind == sqltext.Word {
			token.Text = strings.ToLower(token.Text)
		}
		if name, isName := token.Name(); isName && meaning != nil {
			token.Text = cmp.Or(meaning(name), token.Text)
		}
		if token.Kind != sqltext.Space {
			out.WriteString(token.Text + " ")
		}
	}
	return out.String()
}

func digest(settings ...string) string {
	return fmt.Sprintf("%x", crc32.ChecksumIEEE([]byte(strings.Join(settings, "\x00"))))
}

// unordered spells a list whose order means nothing. It is empty only for an empty list.
func unordered(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return fmt.Sprintf("%q", slices.Sorted(slices.Values(items)))
}
