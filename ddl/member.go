package ddl

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

// extraColumns are the columns of a dimension that its log does not hold.
func extraColumns(d *spec.Dimension) (columns []Column) {
	for _, c := range d.Extras {
		column := Column{Name: c.Name, Type: c.Type, Comment: c.Description, Seed: c.Unknown, RenamedFrom: c.RenamedFrom, Tags: c.Tags, FromLog: c.Via == nil}
		switch c.History {
		case spec.Previous:
			column.Role = Role{RolePrevious, c.Of.Name}
		case spec.Current:
			column.Role = Role{RoleCurrent, c.Of.Name}
		case spec.Linked:
			column.Lookup = c.Via.Name
		default:
		}
		if c.IsLink {
			if column.Seed = new(UnknownKey); c.Via != nil {
				column.NotNull, column.Fill = true, column.Seed
			}
		}
		columns = append(columns, column)
	}
	return columns
}

// reservedMembers inserts a dimension's reserved members. Each is the unknown member with its own key,
// and its own name in the text columns. None is ever removed, as facts may point at it.
func (c declarer) reservedMembers(d *spec.Dimension) (constraints []Constraint) {
	for _, m := range d.Reserved {
		key := strconv.Itoa(m.Key)
		var names, values, assignments []string
		for _, column := range c.table.Columns {
			value := column.Seed
			switch {
			case column.Role.Kind == RoleSurrogateKey || d.DurableKey != nil && column.Name == d.DurableKey.Name:
				value = &key
			case value != nil && column.Type.Kind == spec.String && column.Role.Kind == RoleKey:
				value = new(strings.ToUpper(m.Name))
			case value != nil && column.Type.Kind == spec.String:
				value = &m.Name
			}
			name, literal := c.Quote(column.Name), dialect.Literal(c, value, column.Type)
			names, values, assignments = append(names, name), append(values, literal), append(assignments, name+" = "+literal)
		}
		table := placeholderName(c, c.table)
		constraints = append(constraints, Constraint{Kind: Member, Name: m.Name, Label: labelOf(Member, m.Name), Add: fmt.Sprintf("UPDATE %s\nSET %s\nWHERE %s;\n%s",
			table, strings.Join(assignments[1:], ", "), assignments[0], insertOnce(table, names, values, assignments[0]))})
	}
	return constraints
}

// views makes a dimension's views. Each lists its columns, so that its SQL changes, and it is made again,
// whenever the table changes. Its query names no catalog, so that a clone's views read the clone's tables.
func (c declarer) views(d *spec.Dimension) (constraints []Constraint) {
	for _, v := range d.Views {
		var columns []string
		for i, column := range c.table.Columns {
			switch name := c.Quote(column.Name); {
			case spec.IsReserved(column.Name):
			case v.Role == "":
				columns = append(columns, name)
			case i == 0:
				columns = append(columns, name+" AS "+c.Quote(v.Role+"_sk"))
			default:
				columns = append(columns, name+" AS "+c.Quote(v.Role+"_"+column.Name))
			}
		}
		rows := "NOT _retired"
		if v.Role == "" {
			rows = c.Quote(d.SurrogateKey) + " < 0 OR _link_to = " + c.Timestamp(LastInstant)
		}
		name := placeholderName(c, Table{Name: v.Name, Schema: d.Schema})
		statements := []string{fmt.Sprintf("CREATE OR REPLACE VIEW %s AS\nSELECT\n  %s\nFROM %s\nWHERE %s",
			name, strings.Join(columns, ",\n  "), strings.TrimPrefix(placeholderName(c, c.table), "{catalog}."), rows)}
		for _, g := range c.project.Grants {
			if _, grantee := c.Grant("", g.Role); grantee != "" && slices.Contains(g.Tables, d.Name) {
				statements = append(statements, "GRANT SELECT ON VIEW "+name+" TO "+grantee)
			}
		}
		constraints = append(constraints, Constraint{
			Kind: View, Name: v.Name, Label: labelOf(View, v.Name), Add: strings.Join(statements, ";\n"), Drop: "DROP VIEW IF EXISTS " + name,
		})
	}
	return constraints
}
