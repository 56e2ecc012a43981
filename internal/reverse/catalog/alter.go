package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"starloom/internal/dialect"
)

func (p *parser) alter(c cursor) error {
	c.takeAll("IF EXISTS", "ONLY")
	t, err := p.table(c.path())
	if err != nil {
		return err
	}
	c.take("WITH CHECK", "WITH NOCHECK")
	switch {
	case c.take("RENAME TO"):
		p.rename(t, c.path())
		return nil
	case c.take("RENAME"):
		c.take("COLUMN")
		column, err := t.existing(c.name())
		if c.take("TO"); err == nil && len(c) > 0 {
			p.renameColumn(t, column, c.name())
		}
		return err
	case c.take("SET TAGS", "SET TAG"):
		t.Tags = retag(t.Tags, c, true)
		return nil
	case c.take("UNSET TAGS", "UNSET TAG"):
		t.Tags = retag(t.Tags, c, false)
		return nil
	case c.at("SET TBLPROPERTIES", "UNSET TBLPROPERTIES"):
		isSet := c.at("SET")
		c.until("(")
		for _, item := range c.group().items() {
			if !t.tagByProperty(item.step()[0].Value, item.text(), isSet) {
				err = errNotStructure
			}
		}
		return err
	case c.take("CLUSTER BY"):
		t.cluster(&c)
		return nil
	}
	return t.alterEach(c.items())
}

// tagByProperty reads a tag as Starloom keeps it on Spark: starloom.tag.<name>[.<column>].
func (t *Table) tagByProperty(key, value string, isSet bool) bool {
	name, isTag := strings.CutPrefix(key, "starloom.tag.")
	tags := &t.Tags
	if dot := strings.LastIndex(name, "."); dot >= 0 && t.Column(name[dot+1:]) != nil {
		name, tags = name[:dot], &t.Column(name[dot+1:]).Tags
	}
	if isTag {
		*tags = withTag(*tags, Tag{Name: name, Value: value}, isSet)
	}
	return isTag
}

// alterEach runs a list of actions. One without a verb has that of the one before.
func (t *Table) alterEach(actions []cursor) error {
	var problems []error
	var act func(cursor) error
	var column cursor
	for _, c := range actions {
		switch {
		case c.take("ADD"):
			act = t.addMore
		case c.take("DROP"):
			act = t.dropPart
		case c.take("ALTER", "MODIFY", "CHANGE"), c.at("COLUMN"):
			c.take("COLUMN")
			act, column = t.alterColumn, c
		case c.take("SET COMMENT", "COMMENT"):
			t.Comment = c.text()
			continue
		case act == nil, c.at("SET", "OWNER", "RENAME") && len(c) > 1 && !c[1].Is("."):
			return errNotStructure
		case len(column) > 2 && column[2].Is("TAG"):
			// Snowflake lists a column's further tags after commas.
			c = slices.Concat(column[:3], c)
		}
		items := []cursor{c}
		if c.take("COLUMNS (", "COLUMN (", "(") {
			items = c[:max(len(c)-1, 0)].items()
		}
		for _, item := range items {
			problems = append(problems, act(item))
		}
	}
	return errors.Join(problems...)
}

func (t *Table) addMore(c cursor) error {
	c.take("COLUMNS", "COLUMN")
	if mayExist := c.take("IF NOT EXISTS"); mayExist && len(c) > 0 && t.Column(c[0].Value) != nil {
		return nil
	}
	if c.at("DEFAULT") {
		return errNotStructure
	}
	return t.add(c)
}

func (t *Table) dropPart(c cursor) error {
	switch {
	case c.take("CLUSTERING KEY"):
		t.ClusterBy = nil
	case c.take("PRIMARY KEY"):
		t.Constraints = slices.DeleteFunc(t.Constraints, func(k Constraint) bool { return k.Kind == PrimaryKey })
	case c.take("CONSTRAINT", "FOREIGN KEY", "CHECK"):
		mayLack, name, before := c.take("IF EXISTS"), c.name(), len(t.Constraints)
		t.Constraints = slices.DeleteFunc(t.Constraints, func(k Constraint) bool { return name != "" && strings.EqualFold(k.Name, name) })
		if len(t.Constraints) == before && !mayLack {
			return fmt.Errorf("%s has no constraint named %q", t.Name, name)
		}
	default:
		c.take("COLUMNS", "COLUMN")
		mayLack := c.take("IF EXISTS")
		column, err := t.existing(c.name())
		if err != nil && !mayLack {
			return err
		} else if column != nil {
			t.Columns = slices.DeleteFunc(t.Columns, func(other *Column) bool { return other == column })
			t.Constraints = slices.DeleteFunc(t.Constraints, func(k Constraint) bool {
				return slices.ContainsFunc(k.Columns, func(name string) bool { return strings.EqualFold(name, column.Name) })
			})
		}
	}
	return nil
}

func (t *Table) alterColumn(c cursor) error {
	c.take("COLUMN")
	column, err := t.existing(c.name())
	switch {
	case err != nil:
		return err
	case c.take("SET NOT NULL"):
		column.NotNull = true
	case c.take("DROP NOT NULL"):
		column.NotNull = false
	case c.take("UNSET COMMENT"):
		column.Comment = ""
	case c.take("SET TAGS", "SET TAG"):
		column.Tags = retag(column.Tags, c, true)
	case c.take("UNSET TAGS", "UNSET TAG"):
		column.Tags = retag(column.Tags, c, false)
	case c.take("SET DEFAULT nextval", "ADD GENERATED"):
		column.Identity = true
	case c.take("SET DATA TYPE", "TYPE"), len(c) > 0 && kindNamed(strings.ToLower(c[0].Value)) != "":
		column.setType(c.dataType())
		t.describe(column, c)
	case c.at("COMMENT", "NOT NULL", "FIRST", "AFTER"):
		t.describe(column, c)
	default:
		return errNotStructure
	}
	return nil
}

// children visits the foreign keys into a table.
func (p *parser) children(parent *Table, visit func(*Constraint)) {
	for _, t := range p.tables {
		for i, k := range t.Constraints {
			if strings.EqualFold(k.Parent, parent.Name) && Find(p.byName[strings.ToLower(k.Parent)], k.ParentSchema) == parent {
				visit(&t.Constraints[i])
			}
		}
	}
}

func (p *parser) rename(t *Table, path []string) {
	schema, name := locate(path)
	if len(path) == 1 {
		schema = t.Schema
	}
	p.children(t, func(k *Constraint) { k.ParentSchema, k.Parent = schema, name })
	p.unindex(t)
	t.Schema, t.Name = schema, name
	p.index(t)
}

func (p *parser) renameColumn(t *Table, column *Column, name string) {
	replace := func(names []string) {
		for i := range names {
			if strings.EqualFold(names[i], column.Name) {
				names[i] = name
			}
		}
	}
	replace(t.ClusterBy)
	p.children(t, func(k *Constraint) { replace(k.ParentColumns) })
	for i, k := range t.Constraints {
		replace(k.Columns)
		t.Constraints[i].Condition = Respell(k.Condition, dialect.DuckDB{}, func(old string) (string, bool) {
			return dialect.DuckDB{}.Quote(name), strings.EqualFold(old, column.Name)
		})
	}
	if value, isSet := t.Seed[strings.ToLower(column.Name)]; isSet {
		t.Seed[strings.ToLower(name)] = value
	}
	column.Name = name
}
