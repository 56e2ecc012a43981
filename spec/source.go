package spec

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Zone names must validate on machines without a zone database.
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"starloom/internal/sqltext"
)

func (r *resolver) resolveSource(n *node) *Source {
	entity := r.entityNamed(n.get("entity"))
	if entity != nil {
		n = r.withEntity(n, entity)
	} else if !n.has("columns") && !n.has("entity") && !n.broken {
		r.problems.Add(n.namePos(), CodeMissingKey, "add `columns:`", "%q needs the key \"columns\"", n.name())
	}
	s := &Source{
		Entity:             entity,
		Name:               n.name(),
		Pos:                n.namePos(),
		Description:        n.get("description").text(),
		Freshness:          r.resolveFreshness(n.get("freshness")),
		Path:               n.get("path").text(),
		NullValues:         n.get("null_values").texts(),
		Timezone:           n.get("timezone").text(),
		AmbiguousTimes:     AmbiguousTimes(n.get("ambiguous_times").text()),
		DecimalSeparator:   cmp.Or(n.get("decimal_separator").text(), "."),
		ThousandsSeparator: n.get("thousands_separator").text(),
		Quarantine:         n.get("bad_rows").text() == "quarantine",
		VanishedRows:       cmp.Or(VanishedRows(n.get("vanished_rows").text()), FailOnVanished),
	}
	if r.sourceNodes[s] = n; n.has("connection") && !n.has("path") {
		s.Extract = r.resolveExtract(n)
	} else {
		s.Table, s.Query = r.resolveTableName(n.get("table")), r.resolveQuery(n.get("query"))
	}
	taken := map[string]Pos{}
	for _, column := range n.get("columns").entries() {
		if strings.EqualFold(column.name(), "rowid") {
			r.problems.Add(column.namePos(), CodeName, "choose another name, and name the header with `from`", "the name %q is how rows are traced to their lines", column.name())
		}
		if r.claimName(taken, column.name(), column.namePos()) {
			s.Columns = append(s.Columns, r.resolveSourceColumn(column, n))
		}
	}
	s.setUnchanged(readUnchanged(n.get("unchanged_values")), func(*SourceColumn) bool { return true })
	if _, err := time.LoadLocation(s.Timezone); err != nil || s.Timezone == "Local" {
		r.problems.Add(n.get("timezone").pos, CodeBadValue, "use an IANA name such as Europe/Paris", "there is no time zone %q", s.Timezone)
	}
	if s.ThousandsSeparator == s.DecimalSeparator {
		r.problems.Add(n.get("thousands_separator").pos, CodeConflict, "set `decimal_separator` to the other mark", "%q cannot separate both thousands and decimals", s.ThousandsSeparator)
	}
	r.resolvePlace(s, n)
	return s
}

// resolvePlace reads the settings that depend on where the source's rows are.
func (r *resolver) resolvePlace(s *Source, n *node) {
	switch {
	case n.has("path"):
		r.forbid(n, "to a source with a `path`", "connection", "table", "query", "cursor", "lookback")
		r.resolveFileSettings(s, n)
		r.resolveExplode(s, n)
		r.resolveEnvelope(s, n)
		r.checkScheme(n.get("path"))
		s.Partitions = r.resolvePartitions(s, n.get("partitions"))
	case n.has("table") || n.has("query"):
		if n.has("table") {
			r.forbid(n, "beside `table`", "query")
		}
		r.forbid(n, "to a table or query", "partitions", "explode", "envelope", "envelope_table", "format", "sheet", "footer_rows", "delimiter", "encoding", "decimal_separator", "thousands_separator")
		r.resolveCursor(s, n)
	case !n.broken && (s.Entity != nil || !n.has("entity")):
		r.problems.Add(s.Pos, CodeMissingKey, "add `path:`, `table:` or `query:`", "source %q does not say where its rows are", s.Name)
	}
}

func (r *resolver) resolveSourceColumn(n, source *node) *SourceColumn {
	inFiles := source.has("path")
	c := &SourceColumn{
		Name:        n.name(),
		Pos:         n.namePos(),
		Header:      cmp.Or(n.get("from").text(), n.name()),
		Format:      n.get("format").text(),
		Optional:    n.get("optional").isTrue(),
		Description: n.get("description").text(),
	}
	r.resolveHeaders(c, n.get("from"), inFiles)
	if c.Type, c.Domain = r.resolveType(n); !declaresType(n) {
		r.problems.Add(c.Pos, CodeMissingKey, "add `type:` or `domain:`", "source column %q has no type", c.Name)
	}
	if c.Tags = r.resolveTags(n); c.Domain != nil {
		c.Tags = withTags(c.Tags, c.Domain.Tags)
	}
	c.Personal = IsPII(c.Tags)
	if c.Type.IsNumber() && c.Format != "" && source.has("envelope") {
		r.checkNumberFormat(n.get("format"))
	} else if c.Type.Kind != "" && !c.Type.IsTime() {
		r.forbid(n, "to a column of type "+c.Type.String(), "format")
	} else if c.Format != "" {
		r.checkTimeFormat(n.get("format"))
	}
	pattern := n.get("from_path")
	if !inFiles {
		r.forbid(n, "to a table or query", "from_path")
	} else if pattern != nil {
		r.forbid(n, "beside `from_path`", "from")
		var err error
		if c.FromPath, err = regexp.Compile(pattern.value); err != nil {
			r.problems.Add(pattern.pos, CodeBadValue, "use RE2 syntax, between single quotes", "%v", err)
		} else if c.FromPath.NumSubexp() == 0 {
			r.problems.Add(pattern.pos, CodeBadValue, "put ( ) around the part that is the value", "`from_path` has no group")
		}
	}
	return c
}

func (r *resolver) resolveFileSettings(s *Source, n *node) {
	byExtension := map[string]Format{".parquet": Parquet, ".jsonl": JSONL, ".ndjson": JSONL, ".json": JSONL, ".xlsx": XLSX, ".xlsm": XLSX, ".xls": XLSX, ".xlsb": XLSX}
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(s.Path), ".gz"))
	if s.Format = cmp.Or(Format(n.get("format").text()), byExtension[extension], CSV); s.Format == "json" {
		s.Format = JSONL
	}
	if s.Sheet = n.get("sheet").text(); s.Format == XLSX {
		r.forbid(n, "to xlsx files", "delimiter", "encoding")
	} else {
		r.forbid(n, "to "+string(s.Format)+" files, but to `format: xlsx`", "sheet")
	}
	if !s.Format.HasHeader() {
		r.forbid(n, "to "+string(s.Format)+" files", "delimiter", "decimal_separator", "thousands_separator", "footer_rows")
	}
	if rows := n.get("footer_rows"); rows != nil {
		s.FooterRows = new(rows.integer())
	}
	if s.Format == Parquet {
		r.forbid(n, "to parquet files", "encoding")
	}
	if s.Delimiter = n.get("delimiter").text(); s.Delimiter == `\t` || s.Delimiter == "tab" {
		s.Delimiter = "\t"
	}
	if utf8.RuneCountInString(s.Delimiter) > 1 || strings.ContainsAny(s.Delimiter, "\"\r\n\x00") {
		r.problems.Add(n.get("delimiter").pos, CodeBadValue, "use one character, or `tab`", "%q cannot be a delimiter", s.Delimiter)
	}
	if written := n.get("encoding"); written != nil {
		s.Encoding = strings.Replace(strings.ToLower(written.value), "latin-", "latin", 1)
		if _, err := htmlindex.Get(s.Encoding); err != nil {
			r.problems.Add(written.pos, CodeBadValue, "use a name such as utf-8, utf-16le, windows-1252 or shift_jis", "there is no encoding %q", written.value)
		}
	}
}

func (r *resolver) resolveCursor(s *Source, n *node) {
	cursor, lookback := n.get("cursor"), n.get("lookback")
	if cursor == nil {
		r.forbid(n, "without a `cursor`", "lookback")
		return
	}
	r.forbid(n, "beside a `cursor`, which reads only some of the rows", "vanished_rows")
	if s.Cursor = s.Column(cursor.value); s.Cursor == nil {
		r.problems.Add(cursor.pos, CodeReference, Suggest(cursor.value, s.columnNames()), "source %q has no column %q", s.Name, cursor.value)
		return
	}
	if lookback == nil || s.Cursor.Type.Kind == "" {
		return
	}
	if duration, ok := parseDuration(lookback.value); ok && s.Cursor.Type.IsTime() {
		s.Lookback = int64(duration / time.Second)
	} else if count, err := strconv.ParseInt(lookback.value, 10, 64); err == nil && count >= 0 && s.Cursor.Type.IsNumber() {
		s.Lookback = count
	} else {
		r.problems.Add(lookback.pos, CodeBadValue, "use a duration such as 2h for a time, or a whole number for a number",
			"%q is no lookback for a cursor of type %s", lookback.value, s.Cursor.Type)
	}
}

// resolveTableName splits name, schema.name or catalog.schema.name.
func (r *resolver) resolveTableName(n *node) []string {
	if n == nil {
		return nil
	}
	parts := []string{""}
	for token := range sqltext.Tokens(n.value) {
		if name, ok := token.Name(); ok {
			parts[len(parts)-1] += name
		} else if token.Text == "." {
			parts = append(parts, "")
		} else {
			parts[len(parts)-1] += token.Text
		}
	}
	if len(parts) > 3 || parts[0] == "" || parts[len(parts)-1] == "" {
		r.problems.Add(n.pos, CodeBadValue, "write name, schema.name or catalog.schema.name", "%q is not a table's name", n.value)
	}
	return parts
}

func (s *Source) columnNames() []string {
	return mapped(s.Columns, func(c *SourceColumn) string { return c.Name })
}
