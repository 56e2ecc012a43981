package scenario

import (
	"fmt"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

// A scenario gives the rows of an exploded source flat. Each is delivered as an
// object whose list has one element, or none if the row has no value of an element.

// inElement gives a column's name inside an element, which is empty for the element itself.
func (d *delivery) inElement(c *spec.SourceColumn) (name string, isInside bool) {
	if d.Explode == "" {
		return "", false
	}
	if depth := slices.Index(spec.Parents(c.Header), spec.Fold(d.Explode)); depth >= 0 {
		return strings.SplitN(c.Header, ".", depth+2)[depth+1], true
	}
	return "", spec.Fold(c.Header) == spec.Fold(d.Explode)
}

// asObject gives a row as a value for the JSON encoder.
func (d *delivery) asObject(columns []*spec.SourceColumn, row []*string) map[string]any {
	object, element, isEmpty := map[string]any{}, map[string]*string{}, true
	for i, c := range columns {
		if name, isInside := d.inElement(c); isInside {
			element[name], isEmpty = row[i], isEmpty && row[i] == nil
		} else {
			object[c.Header] = row[i]
		}
	}
	switch whole, isPlain := element[""]; {
	case d.Explode == "":
	case isEmpty:
		object[d.Explode] = []any{}
	case isPlain && len(element) == 1:
		object[d.Explode] = []*string{whole}
	default:
		delete(element, "")
		object[d.Explode] = []map[string]*string{element}
	}
	return object
}

// selectList names the SQL for each column's value by its header, and gathers those of an element in the list.
func (d *delivery) selectList(columns []*spec.SourceColumn, values []string) (selected []string) {
	sql := dialect.DuckDB{}
	var element string
	var members, isSet []string
	for i, c := range columns {
		switch name, isInside := d.inElement(c); {
		case !isInside:
			selected = append(selected, values[i]+" AS "+sql.QuoteExact(c.Header))
			continue
		case name == "":
			element = values[i]
		default:
			members = append(members, sql.Text(name)+": "+values[i])
		}
		isSet = append(isSet, values[i]+" IS NOT NULL")
	}
	if len(members) > 0 {
		element = "{" + strings.Join(members, ", ") + "}"
	}
	if element == "" {
		return selected
	}
	return append(selected, fmt.Sprintf("CASE WHEN %s THEN [%s] ELSE [] END AS %s", strings.Join(isSet, " OR "), element, sql.QuoteExact(d.Explode)))
}
