package ddl

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

// Each delivery records the logic that computed its rows. A migration that renames, adds or
// fills a column changes those rows, so it brings that record along.

var logicEditPattern = regexp.MustCompile(`(?m)^UPDATE \S+ SET logic = logic \|\| ' ([^']*)' WHERE table_name = '([^']*)';$`)

// noteLogic collects an edit to the logic of a table's deliveries. It goes with the change that was added last.
func (f *differ) noteLogic(t Table, edit spec.LogicEdit) {
	if t.Kind == KindEntity || t.Kind == KindMirror {
		return
	}
	noted := f.logicEdits[t.Owner()]
	if !slices.Contains(noted.edits, string(edit)) {
		noted.edits = append(noted.edits, string(edit))
		noted.change = len(f.changes) - 1
	}
	f.logicEdits[t.Owner()] = noted
}

// notedLogic is one table's edits, and the index of the change that records them all.
type notedLogic struct {
	edits  []string
	change int
}

func (f *differ) recordLogic() {
	for _, table := range slices.Sorted(maps.Keys(f.logicEdits)) {
		noted := f.logicEdits[table]
		change := &f.changes[noted.change]
		change.Statements = append(change.Statements, logicEditing(f.dialect, table, noted.edits))
	}
}

func logicEditing(d dialect.Dialect, table string, edits []string) string {
	return fmt.Sprintf("UPDATE %s SET logic = logic || %s WHERE table_name = %s", placeholderName(d, Deliveries), d.Text(" "+strings.Join(edits, " ")), d.Text(table))
}

// LogicEdits gives, by table, what some migrations will append to the logic of its deliveries.
func LogicEdits(files []File) map[string]string {
	edits := map[string]string{}
	for _, file := range files {
		for _, match := range logicEditPattern.FindAllStringSubmatch(file.Script, -1) {
			edits[match[2]] += " " + match[1]
		}
	}
	return edits
}

// isFromSource reports whether a column of a fact, a dimension or its log holds what its deliveries said.
func isFromSource(t Table, c Column) bool {
	isFromLog := c.FromLog || c.Role.Kind == RolePrevious || c.Role.Kind == RoleCurrent
	return (t.Kind.isModelled() || t.Kind == KindLog) && c.Lookup == "" && !isFromLog && !spec.IsReserved(c.Name) && !isDimensionsOwn(t, c)
}

// isDimensionsOwn reports whether a column is one that Starloom adds to a dimension and works out from its log.
func isDimensionsOwn(t Table, c Column) bool {
	isValidity := t.History.SCD == 2 && slices.Contains([]string{spec.ValidFrom, spec.ValidTo, spec.IsCurrent}, c.Name)
	return t.Seeded && (isValidity || c.isFlag() || spec.IsReserved(c.Name))
}

// isFlag tells is_deleted and is_inferred from a model's own columns of those names.
func (c Column) isFlag() bool { return c.Comment != "" && c.Comment == flagComments[c.Name] }
