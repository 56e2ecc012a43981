package export

import (
	"regexp"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/internal/publish/design"
)

type dbtFile struct {
	Version int
	Sources []*dbtSource
}

type dbtSource struct {
	Name     string
	Database string `yaml:",omitempty"`
	Schema   string
	Quoting  struct{ Identifier bool }
	Tables   []dbtTable
}

type dbtTable struct {
	Name        string
	Identifier  string      `yaml:",omitempty"`
	Description string      `yaml:",omitempty"`
	Config      dbtConfig   `yaml:",omitempty"`
	Columns     []dbtColumn `yaml:",omitempty"`
}

type dbtColumn struct {
	Name        string
	Type        string    `yaml:"data_type"`
	Description string    `yaml:",omitempty"`
	Config      dbtConfig `yaml:",omitempty"`
	Quote       bool      `yaml:",omitempty"`
	Tests       []string  `yaml:"data_tests,omitempty,flow"`
}

type dbtConfig struct {
	Tags []string `yaml:",omitempty,flow"`
}

// dbtSources has a source for each schema, named after the project.
func dbtSources(c *design.Catalog, objects []*design.Object) ([]byte, error) {
	file := dbtFile{Version: 2}
	for _, o := range objects {
		if o.Schema == "" || o.Kind == design.Staging {
			continue
		}
		schema := notJinja(o.Schema)
		i := slices.IndexFunc(file.Sources, func(s *dbtSource) bool { return s.Schema == schema })
		if i < 0 {
			source := &dbtSource{Name: notJinja(c.Name), Database: notJinja(c.Database), Schema: schema}
			if o.Schema != c.Schema {
				source.Name += "_" + schema
			}
			source.Quoting.Identifier = true
			i, file.Sources = len(file.Sources), append(file.Sources, source)
		}
		file.Sources[i].Tables = append(file.Sources[i].Tables, dbtTablesOf(o, dialect.For(c.Engine))...)
	}
	return asYAML(file)
}

// dbtTablesOf gives a table and its views. It has dbt quote names, as any may be a reserved word, so it spells them as the engine stores them.
func dbtTablesOf(o *design.Object, d dialect.Dialect) []dbtTable {
	table := dbtTable{Name: o.Name, Description: notJinja(o.Description), Config: dbtTags(o.Tags)}
	stored := func(name string) string { return name }
	if d.Capabilities().UpperCaseNames {
		stored, table.Identifier = strings.ToUpper, strings.ToUpper(o.Name)
	}
	hasSimpleKey := design.BoxOf(o, design.Physical).KeyRows == 1
	for _, c := range o.Columns {
		column := dbtColumn{Name: stored(c.Name), Type: c.StoredType, Description: notJinja(c.Description), Config: dbtTags(c.Tags)}
		if c.Primary && hasSimpleKey {
			column.Tests = append(column.Tests, "unique")
		}
		if c.Required && !c.Bookkeeping {
			column.Tests = append(column.Tests, "not_null")
		}
		column.Quote = column.Tests != nil
		table.Columns = append(table.Columns, column)
	}
	tables := []dbtTable{table}
	for _, view := range o.Views {
		tables = append(tables, dbtTable{Name: view, Identifier: stored(view), Description: "A view of " + o.Name})
	}
	return tables
}

func dbtTags(tags []string) (config dbtConfig) {
	for _, tag := range tags {
		config.Tags = append(config.Tags, notJinja(tag))
	}
	return config
}

var jinjaStart = regexp.MustCompile(`\{[{%#]+`)

// notJinja keeps text as it is through dbt, which renders every value as a template.
func notJinja(text string) string { return jinjaStart.ReplaceAllString(text, "{{ '$0' }}") }
