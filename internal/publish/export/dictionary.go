package export

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"starloom/internal/publish/design"
)

// dictionary has a row for each table or entity, and then one for each of its columns.
func dictionary(objects []*design.Object) ([]byte, error) {
	rows := [][]string{{"schema", "table", "kind", "column", "logical_name", "type", "domain", "keys", "required", "tags", "description", "comes_from", "rule", "notes", "areas"}}
	for _, o := range objects {
		var areas []string
		for _, area := range o.Areas {
			areas = append(areas, area.Name)
		}
		rows = append(rows, []string{o.Schema, o.Name, o.Summary, "", o.Title, "", "", "", "", list(o.Tags), o.Description, "", "", "", list(areas)})
		for _, c := range o.Columns {
			var inputs []string
			for _, input := range c.Inputs {
				inputs = append(inputs, input.Owner.Name+"."+input.Name)
			}
			rows = append(rows, []string{
				o.Schema, o.Name, o.Summary, c.Name, c.Title, c.StoredType, c.Domain, list(c.Keys()), strconv.FormatBool(c.Required),
				list(c.Tags), c.Description, list(inputs), c.Rule, list(c.Notes), list(areas),
			})
		}
	}
	for _, row := range rows {
		for i, cell := range row {
			row[i] = inert(cell)
		}
	}
	var out bytes.Buffer
	err := csv.NewWriter(&out).WriteAll(rows)
	return out.Bytes(), err
}

func list(items []string) string { return strings.Join(items, ", ") }

// inert puts an apostrophe before text that a spreadsheet would run as a formula.
func inert(cell string) string {
	if slices.ContainsFunc([]string{"=", "+", "-", "@", "＝", "＋", "－", "＠"}, func(start string) bool { return strings.HasPrefix(strings.TrimSpace(cell), start) }) {
		return "'" + cell
	}
	return cell
}
