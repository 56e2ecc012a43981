package export

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"starloom/internal/publish/design"
	"starloom/spec"
)

type dbmlWriter struct {
	bytes.Buffer
	level design.Level
}

func dbml(c *design.Catalog, view design.View) []byte {
	w := &dbmlWriter{level: view.Level}
	fmt.Fprintf(w, "Project %s {\n  database_type: %s\n}\n", dbmlName(c.Name), dbmlText(c.Engine))
	members := map[*design.Area][]string{}
	for _, box := range view.Boxes {
		// DBML allows neither a table without columns nor a table that is in two groups.
		if len(box.Rows) == 0 {
			continue
		}
		if w.table(box); len(box.Object.Areas) > 0 {
			members[box.Object.Areas[0]] = append(members[box.Object.Areas[0]], w.name(box))
		}
	}
	w.WriteString("\n")
	for _, line := range view.Lines {
		if len(line.ChildKeys) > 0 {
			w.reference(line)
		}
	}
	for _, area := range c.Areas {
		if members[area] != nil {
			fmt.Fprintf(w, "\nTableGroup %s {\n  %s\n}\n", dbmlName(area.Name), strings.Join(members[area], "\n  "))
		}
	}
	return w.Bytes()
}

func (w *dbmlWriter) name(box *design.Box) string {
	if w.level == design.Physical && box.Object.Schema != "" {
		return dbmlName(box.Object.Schema) + "." + dbmlName(box.Name)
	}
	return dbmlName(box.Name)
}

func (w *dbmlWriter) table(box *design.Box) {
	fmt.Fprintf(w, "\nTable %s {\n", w.name(box))
	var key []*design.Column
	for i, row := range box.Rows {
		var settings []string
		if i < box.KeyRows {
			key = append(key, row.Column)
		}
		if i == 0 && box.KeyRows == 1 {
			settings = append(settings, "pk")
		} else if row.Column.Required {
			settings = append(settings, "not null")
		}
		if row.Column.Description != "" {
			settings = append(settings, "note: "+dbmlText(row.Column.Description))
		}
		fmt.Fprintf(w, "  %s %s%s\n", dbmlName(row.Name), dbmlName(row.Type), strings.TrimSuffix(" ["+strings.Join(settings, ", ")+"]", " []"))
	}
	if len(key) > 1 {
		fmt.Fprintf(w, "  indexes {\n    %s [pk]\n  }\n", w.columns(key))
	}
	if box.Object.Description != "" {
		fmt.Fprintf(w, "  Note: %s\n", dbmlText(box.Object.Description))
	}
	w.WriteString("}\n")
}

func (w *dbmlWriter) columns(columns []*design.Column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = dbmlName(c.NameAt(w.level))
	}
	if len(names) == 1 {
		return names[0]
	}
	return "(" + strings.Join(names, ", ") + ")"
}

func (w *dbmlWriter) reference(line design.Line) {
	relation := "<"
	if line.Children == spec.ZeroOrOne || line.Children == spec.ExactlyOne {
		relation = "-"
	}
	reference := fmt.Sprintf("Ref: %s.%s %s %s.%s\n", w.name(line.Parent), w.columns(line.ParentKeys), relation, w.name(line.Child), w.columns(line.ChildKeys))
	// Two lookups by one business key give the same logical reference, and DBML refuses a repeated one.
	if !slices.Equal(line.ParentKeys, line.ChildKeys) && !bytes.Contains(w.Bytes(), []byte(reference)) {
		w.WriteString(reference)
	}
}

func dbmlName(name string) string { return dbmlQuoted(name, `"`) }

func dbmlText(text string) string { return dbmlQuoted(text, `'`) }

func dbmlQuoted(text, quote string) string {
	return quote + strings.NewReplacer(`\`, `\\`, quote, `\`+quote, "\n", `\n`, "\r", `\r`).Replace(text) + quote
}
