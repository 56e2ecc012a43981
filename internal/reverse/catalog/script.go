package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"starloom/internal/sqltext"
)

// StateSchema is the schema of a side table in Starloom's own migrations.
const StateSchema = "{state_schema}"

// Script is a file of DDL.
type Script struct{ Path, Text string }

// Skipped is a statement that was of no use.
type Skipped struct {
	// Place is file:line. Statement is only its first words, as the rest may hold data.
	Place, Statement, Reason string
}

type parser struct {
	tables []*Table
	// byName has names in lower case.
	byName map[string][]*Table
	// schema is the one that USE has set.
	schema string
}

// backslashSigns finds what only those dialects have in which a backslash escapes a quote.
var backslashSigns = regexp.MustCompile("(?i)\\bcomment\\s*=?\\s*'|\\busing\\s+delta\\b|\\btimestamp_[nl]tz\\b|\\btable\\s+(if not exists\\s+)?[\\w{}.]*`")

var errNotStructure = errors.New("it has no place in a model")

// Parse gives the tables that some scripts leave behind.
func Parse(scripts []Script) (tables []*Table, skipped []Skipped, err error) {
	p := &parser{byName: map[string][]*Table{}}
	someEscape := slices.ContainsFunc(scripts, func(s Script) bool { return backslashSigns.MatchString(s.Text) })
	for _, script := range scripts {
		// A script that does not show its dialect is taken to share that of the others, unless its strings would not end then.
		backslashes := backslashSigns.MatchString(script.Text) || someEscape && !strings.Contains(script.Text, `\'`)
		tokens, err := sqltext.LexForeign(script.Text, backslashes)
		if err != nil && !backslashes {
			if escaped, _ := sqltext.LexForeign(script.Text, true); escaped != nil {
				tokens, err = escaped, nil
			}
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s:%w", script.Path, err)
		}
		for _, code := range sqltext.SplitForeign(tokens) {
			statement := cursor(code)
			place := fmt.Sprintf("%s:%d", script.Path, statement[0].Line)
			if statement.at("CREATE", "ALTER") && !isBalanced(statement) {
				return nil, nil, fmt.Errorf("%s: the parentheses of `%s` do not match", place, opening(statement))
			}
			if err := p.run(statement); err != nil {
				skipped = append(skipped, Skipped{place, opening(statement), err.Error()})
			}
		}
	}
	return p.tables, skipped, nil
}

// Declared gives what some of Starloom's own statements declare on a table that has only its columns.
func Declared(on *Table, sql string, backslashes bool) (declared *Table, understood bool) {
	declared = &Table{Name: on.Name}
	for _, c := range on.Columns {
		declared.Columns = append(declared.Columns, &Column{Name: c.Name})
	}
	p := &parser{byName: map[string][]*Table{strings.ToLower(on.Name): {declared}}}
	tokens, err := sqltext.LexForeign(sql, backslashes)
	for _, statement := range sqltext.SplitForeign(tokens) {
		err = cmp.Or(err, p.run(statement))
	}
	return declared, err == nil
}

func isBalanced(c cursor) bool {
	depth := 0
	for _, t := range c {
		if t.Is("(") {
			depth++
		} else if t.Is(")") {
			depth--
		}
	}
	return depth == 0
}

// opening quotes a statement up to its first value or parenthesis.
func opening(c cursor) string {
	const mostWords = 6
	words := 0
	for i, t := range c {
		if t.Spaced {
			words++
		}
		if i > 0 && (words > mostWords || t.Kind == sqltext.String || !t.IsName() && !t.Is(".") || t.Is("VALUES") || t.Is("AS") || i > 10*mostWords) {
			return c[:i].String()
		}
	}
	return c.String()
}

func (p *parser) run(c cursor) error {
	switch {
	case c.take("CREATE"):
		return p.create(c)
	case c.take("ALTER TABLE"):
		return p.alter(c)
	case c.take("DROP TABLE"):
		return p.drop(c)
	case c.take("COMMENT IF EXISTS ON", "COMMENT ON"):
		return p.comment(c)
	case c.take("SET TAG ON"):
		return p.tag(c, true)
	case c.take("UNSET TAG ON"):
		return p.tag(c, false)
	case c.take("GRANT"):
		return p.grant(c, true)
	case c.take("REVOKE"):
		return p.grant(c, false)
	case c.take("INSERT INTO", "INSERT"):
		return p.insert(c)
	case c.take("UPDATE"):
		return p.update(c)
	case c.take("USE SCHEMA", "SET SCHEMA", "SET search_path TO", "SET search_path ="):
		p.schema, _ = locate(append(c.path(), ""))
		return nil
	case c.at("BEGIN", "COMMIT", "START TRANSACTION") && len(c) <= 2:
		return nil
	}
	return errNotStructure
}

// locate leaves a schema that is a placeholder to the target.
func locate(path []string) (schema, name string) {
	if len(path) > 1 {
		schema = path[len(path)-2]
	}
	if schema != StateSchema && strings.ContainsAny(schema, "{&") {
		schema = ""
	}
	return schema, path[len(path)-1]
}

// Find looks among tables of one name for that of a schema. A table without a schema may be in any.
func Find(namesakes []*Table, schema string) *Table {
	for _, fits := range []func(*Table) bool{
		func(t *Table) bool { return strings.EqualFold(t.Schema, schema) },
		func(t *Table) bool { return t.Schema == "" || schema == "" },
	} {
		if i := slices.IndexFunc(namesakes, fits); i >= 0 {
			return namesakes[i]
		}
	}
	return nil
}

func (p *parser) table(path []string) (*Table, error) {
	schema, name := locate(path)
	namesakes := p.byName[strings.ToLower(name)]
	if t := cmp.Or(Find(namesakes, cmp.Or(schema, p.schema)), Find(namesakes, schema)); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("no earlier statement creates the table %s", name)
}

func (p *parser) column(path []string) (*Column, error) {
	if len(path) < 2 {
		return nil, errors.New("it names no table")
	}
	t, err := p.table(path[:len(path)-1])
	if err != nil {
		return nil, err
	}
	return t.existing(path[len(path)-1])
}

func (t *Table) existing(name string) (*Column, error) {
	if column := t.Column(name); column != nil {
		return column, nil
	}
	return nil, fmt.Errorf("%s has no column %s", t.Name, name)
}

func (p *parser) index(t *Table) {
	key := strings.ToLower(t.Name)
	p.byName[key] = append(p.byName[key], t)
}

func (p *parser) unindex(t *Table) {
	key := strings.ToLower(t.Name)
	p.byName[key] = slices.DeleteFunc(p.byName[key], func(other *Table) bool { return other == t })
}

func (p *parser) remove(t *Table) {
	p.unindex(t)
	p.tables = slices.DeleteFunc(p.tables, func(other *Table) bool { return other == t })
}

func (p *parser) drop(c cursor) error {
	mayLack := c.take("IF EXISTS")
	for _, item := range c.items() {
		if t, err := p.table(item.path()); err == nil {
			p.remove(t)
		} else if !mayLack {
			return err
		}
	}
	return nil
}

func (p *parser) comment(c cursor) error {
	isColumn := c.take("COLUMN")
	if !isColumn && !c.take("TABLE") {
		return errNotStructure
	}
	path := c.path()
	c.take("IS")
	if isColumn {
		column, err := p.column(path)
		if err == nil {
			column.Comment = c.text()
		}
		return err
	}
	t, err := p.table(path)
	if err == nil {
		t.Comment = c.text()
	}
	return err
}

func (p *parser) tag(c cursor, isSet bool) error {
	switch {
	case c.take("COLUMN"):
		column, err := p.column(c.path())
		if err == nil {
			column.Tags = retag(column.Tags, c, isSet)
		}
		return err
	case c.take("TABLE"):
		t, err := p.table(c.path())
		if err == nil {
			t.Tags = retag(t.Tags, c, isSet)
		}
		return err
	}
	return errNotStructure
}

// retag reads `a = 'x', b`, with or without parentheses.
func retag(tags []Tag, c cursor, isSet bool) []Tag {
	if c.at("(") {
		c = c.group()
	}
	for _, item := range c.items() {
		name := item[0].Value
		if item[0].Kind == sqltext.String {
			item.step()
		} else {
			_, name = locate(item.path())
		}
		tags = withTag(tags, Tag{Name: name, Value: cmp.Or(item.text(), item.name())}, isSet)
	}
	return tags
}

func withTag(tags []Tag, tag Tag, isSet bool) []Tag {
	if tags = slices.DeleteFunc(tags, func(t Tag) bool { return strings.EqualFold(t.Name, tag.Name) }); isSet {
		return append(tags, tag)
	}
	return tags
}

func (p *parser) grant(c cursor, isGiven bool) error {
	privileges := c.until("ON").items()
	if c.take("ON"); len(privileges) == 1 && privileges[0].at("USE SCHEMA", "USAGE") && c.at("SCHEMA") {
		// That comes with the tables.
		return nil
	} else if !slices.ContainsFunc(privileges, func(p cursor) bool { return len(p) == 1 && p.at("SELECT", "ALL") || p.at("ALL PRIVILEGES") }) {
		return errors.New("a model grants only SELECT on tables, with the use of their schemas")
	}
	var tables []*Table
	if c.take("ALL TABLES IN SCHEMA", "SCHEMA") {
		schema, _ := locate(append(c.path(), ""))
		tables = slices.DeleteFunc(slices.Clone(p.tables), func(t *Table) bool { return !strings.EqualFold(t.Schema, schema) })
	} else if !c.at("FUTURE", "ALL", "CATALOG", "DATABASE", "VIEW", "SEQUENCE") {
		c.take("TABLE")
		for _, item := range c.until("TO", "FROM").items() {
			t, err := p.table(item.path())
			if err != nil {
				return err
			}
			tables = append(tables, t)
		}
	}
	if len(tables) == 0 || !c.take("TO", "FROM") {
		return errors.New("it names none of the tables made so far")
	}
	for _, item := range c.items() {
		item.take("ROLE", "GROUP")
		role := cmp.Or(item.name(), item.text())
		for _, t := range tables {
			if t.Readers = slices.DeleteFunc(t.Readers, func(r string) bool { return r == role }); isGiven && role != "" {
				t.Readers = append(t.Readers, role)
			}
		}
	}
	return nil
}
