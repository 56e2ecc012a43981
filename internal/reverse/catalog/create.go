package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// mostColumns keeps the work on one table small. No engine is meant for more.
const mostColumns = 5000

func (p *parser) create(c cursor) error {
	c.takeAll("OR REPLACE", "OR ALTER", "TRANSIENT", "EXTERNAL", "UNLOGGED", "ICEBERG", "HYBRID", "MULTISET")
	switch {
	case c.at("SCHEMA", "TAG"):
		return nil
	case c.take("UNIQUE"):
		c.until("ON")
		c.take("ON ONLY", "ON")
		t, err := p.table(c.path())
		if c.until("("); err == nil {
			t.Constraints = append(t.Constraints, Constraint{Kind: Unique, Columns: c.names()})
		}
		return err
	case !c.take("TABLE"):
		return errNotStructure
	}
	keepsOld := c.take("IF NOT EXISTS")
	schema, name := locate(c.path())
	t := &Table{Schema: cmp.Or(schema, p.schema), Name: name}
	if name == "" || strings.HasPrefix(name, "#") {
		return errNotStructure
	}
	if err := t.define(c); err != nil {
		return err
	}
	if old := Find(p.byName[strings.ToLower(name)], t.Schema); old != nil && strings.EqualFold(old.Schema, t.Schema) {
		if keepsOld {
			return errors.New("an earlier statement creates the table")
		}
		p.remove(old)
	}
	p.tables = append(p.tables, t)
	p.index(t)
	return nil
}

func (t *Table) define(c cursor) error {
	if c.take("CLUSTER BY") {
		t.cluster(&c)
	}
	for _, element := range c.group().items() {
		if err := t.add(element); err != nil {
			return err
		}
	}
	for len(c) > 0 {
		switch {
		case c.take("USING DELTA", ","):
		case c.take("COMMENT"):
			t.Comment = c.text()
		case c.take("CLUSTER BY"):
			t.cluster(&c)
		case c.take("WITH TAG", "TAG"):
			t.Tags = retag(t.Tags, c.group(), true)
		case c.take("OPTIONS"):
			t.Comment = cmp.Or(description(c.group()), t.Comment)
		case c.take("PARTITIONED BY"):
			// Hive's form declares further columns here.
			list := c.group()
			for _, item := range list.items() {
				if len(item) > 1 && item[1].IsName() {
					_ = t.add(item)
				}
			}
			t.Unused = append(t.Unused, "PARTITIONED BY ("+list.String()+")")
		case c.at("AS"):
			c = nil
		default:
			// Properties and locations may hold credentials, so only the option's name is kept.
			t.Unused = append(t.Unused, opening(c.clause("COMMENT", "CLUSTER BY", "WITH TAG", "OPTIONS", "PARTITIONED BY", "TBLPROPERTIES", "LOCATION", "AS")))
		}
	}
	if len(t.Columns) == 0 {
		return errors.New("it declares no columns; import the live table instead")
	}
	return nil
}

// clause passes at least one token, and goes on to one of some phrases.
func (c *cursor) clause(ends ...string) cursor {
	start := *c
	c.step()
	c.until(ends...)
	return start[:len(start)-len(*c)]
}

// description reads BigQuery's form of a comment.
func description(options cursor) string {
	options.until("description")
	options.take("description")
	return options.text()
}

func (t *Table) cluster(c *cursor) {
	var list cursor
	switch c.take("LINEAR"); {
	case c.at("("):
		list = c.group()
	case !c.take("NONE", "AUTO"):
		list = c.until("OPTIONS", "COMMENT", "AS")
	}
	t.ClusterBy = nil
	for _, item := range list.items() {
		if len(item) == 1 {
			t.ClusterBy = append(t.ClusterBy, item.name())
		} else {
			t.Unused = append(t.Unused, "CLUSTER BY "+item.String())
		}
	}
}

// add reads a column or a constraint.
func (t *Table) add(c cursor) error {
	if c.at("CONSTRAINT", "PRIMARY KEY", "FOREIGN KEY", "CHECK (", "UNIQUE") {
		start := c
		if !t.constrain(&c, nil) {
			t.Unused = append(t.Unused, opening(start))
		}
		return nil
	}
	if isIndex(c) {
		t.Unused = append(t.Unused, opening(c))
		return nil
	}
	column := &Column{Name: c.name()}
	switch {
	case column.Name == "" || len(c) == 0:
		return fmt.Errorf("the column %s has no name or no type", strings.TrimSpace(column.Name+opening(c)))
	case t.Column(column.Name) != nil:
		return fmt.Errorf("%s already has a column %s", t.Name, column.Name)
	case len(t.Columns) == mostColumns:
		return fmt.Errorf("it has more than %d columns", mostColumns)
	}
	t.Columns = append(t.Columns, column)
	column.setType(c.dataType())
	column.Identity = strings.HasSuffix(strings.ToLower(column.Declared), "serial")
	t.describe(column, c)
	return nil
}

// isIndex tells MySQL's `KEY name (column)` from a column called key.
func isIndex(c cursor) bool {
	if c.at("LIKE", "FULLTEXT KEY", "FULLTEXT INDEX", "PERIOD FOR", "EXCLUDE USING") {
		return true
	}
	return c.take("KEY", "INDEX") && kindNamed(strings.ToLower(c.name())) == "" && c.at("(")
}

func columnClauses() []string {
	return []string{
		"NOT NULL", "NULL", "DEFAULT", "COMMENT", "GENERATED", "IDENTITY", "AUTOINCREMENT", "AUTO_INCREMENT", "CONSTRAINT", "PRIMARY KEY",
		"UNIQUE", "FOREIGN KEY", "REFERENCES", "CHECK", "WITH TAG", "TAG", "WITH MASKING", "MASKING", "MASK", "COLLATE", "CHARACTER SET", "ENCODE", "DISTKEY",
		"SORTKEY", "AFTER", "FIRST", "OPTIONS", "AS", "USING", "ON UPDATE",
	}
}

func (c *cursor) dataType() string {
	start := *c
	if c.at("STRUCT <", "MAP <", "ARRAY <") {
		c.step()
		for angles := 0; len(*c) > 0; {
			if angles += map[string]int{"<": 1, ">": -1}[c.step()[0].Text]; angles == 0 {
				break
			}
		}
	} else {
		c.until(columnClauses()...)
	}
	return start[:len(start)-len(*c)].String()
}

// describe reads what follows a column's type.
func (t *Table) describe(column *Column, c cursor) {
	for len(c) > 0 {
		switch {
		case c.take("NOT NULL ENABLE", "NOT NULL"):
			column.NotNull = true
		case c.take("NULL", "DEFAULT NULL"):
		case c.take("COMMENT"):
			column.Comment = c.text()
		case c.take("OPTIONS"):
			column.Comment = description(c.group())
		case c.take("GENERATED BY DEFAULT AS IDENTITY", "GENERATED BY DEFAULT ON NULL AS IDENTITY", "GENERATED ALWAYS AS IDENTITY",
			"IDENTITY", "AUTOINCREMENT", "AUTO_INCREMENT", "DEFAULT nextval", "DEFAULT ( nextval"):
			column.Identity = true
			c.until(columnClauses()...)
		case c.take("WITH TAG", "TAG"):
			column.Tags = retag(column.Tags, c.group(), true)
		case c.take("FIRST"):
			t.move(column, nil)
		case c.take("AFTER"):
			t.move(column, cmp.Or(t.Column(c.name()), column))
		case t.constrain(&c, column):
		case len(c) > 0 && !c.at("NOT NULL"):
			start := c
			c.take("GENERATED ALWAYS")
			c.clause(columnClauses()...)
			t.Unused = append(t.Unused, column.Name+" "+start[:len(start)-len(c)].String())
		}
	}
}

func (t *Table) move(column, after *Column) {
	if column != after {
		t.Columns = slices.DeleteFunc(t.Columns, func(c *Column) bool { return c == column })
		t.Columns = slices.Insert(t.Columns, slices.Index(t.Columns, after)+1, column)
	}
}

// constrain reads a constraint of the table, or of one column.
func (t *Table) constrain(c *cursor, column *Column) bool {
	var constraint Constraint
	if c.take("CONSTRAINT") {
		constraint.Name = c.name()
	}
	switch {
	case c.take("CHECK"):
		constraint.Kind, constraint.Condition = Check, c.group().condition()
	case c.take("PRIMARY KEY"):
		constraint.Kind = PrimaryKey
	case c.take("UNIQUE"):
		constraint.Kind = Unique
	case c.take("FOREIGN KEY"), c.at("REFERENCES"):
		constraint.Kind = ForeignKey
	default:
		return false
	}
	if column != nil {
		constraint.Columns = []string{column.Name}
	} else if constraint.Kind != Check {
		c.until("(")
		constraint.Columns = c.names()
	}
	if constraint.Kind == ForeignKey && c.take("REFERENCES") {
		constraint.ParentSchema, constraint.Parent = locate(c.path())
		constraint.ParentColumns = c.names()
	}
	c.takeAll("RELY", "NORELY", "NOT ENFORCED", "ENFORCED", "CLUSTERED", "NONCLUSTERED", "ON DELETE", "ON UPDATE", "CASCADE", "RESTRICT", "NO ACTION", "SET NULL", "SET DEFAULT")
	t.Constraints = append(t.Constraints, constraint)
	return true
}
