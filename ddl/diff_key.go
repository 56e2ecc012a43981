package ddl

import (
	"fmt"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

// Under a new key, grain or feed, a table starts over. The migration only gives it the new columns, and notes
// in the ledger what is due. Its rows stay as they are until the next run has worked out all that replace them.

// keyChange compares a table's key with the one before.
type keyChange struct {
	isChanged bool
	// shared names the columns of both. areStored is set if the table had every column of the new key.
	shared    []string
	areStored bool
}

func compareKeys(old, table Table) keyChange {
	k := keyChange{areStored: true}
	for _, name := range table.keyNames() {
		column, _ := table.Column(name)
		previous, exists := predecessor(old, table, column)
		if k.areStored = k.areStored && exists && isFromSource(old, previous); previous.Role.Kind == RoleKey {
			k.shared = append(k.shared, name)
		}
	}
	k.isChanged = len(k.shared) != len(old.keyNames()) || len(k.shared) != len(table.keyNames())
	return k
}

// changeKey comes before the columns are altered. It does nothing if the key and the feed stay.
func (f *differ) changeKey(old, table Table) {
	key := compareKeys(old, table)
	if !key.isChanged && old.History.FromSnapshots == table.History.FromSnapshots {
		return
	}
	summary := fmt.Sprintf("%s was %s and becomes %s", table.Name, old.Describe(), table.Describe())
	if key.isChanged {
		summary = fmt.Sprintf("%s was keyed by %s, and will be by %s", table.Name, strings.Join(old.keyNames(), ", "), strings.Join(table.keyNames(), ", "))
	}
	// The log of a change feed has every row whole, unless that is a delete.
	isInLog := table.Seeded && key.areStored && !old.History.FromSnapshots && !table.History.FromSnapshots && table.Model.DeletedWhen == nil
	if obstacle := f.obstacleToRestart(table, isInLog); obstacle != "" {
		f.refuse("%s, but %s", summary, obstacle)
	}
	var statements []string
	if f.hasPlaceholders[table.Name] {
		// They stand for values of the old key. The facts that need new ones make them.
		statements = retirement(f.dialect, old, spec.IsInferred)
	}
	f.add(Alter, table, "", summary, Breaking, append(statements, relinkReaders(f.dialect, table)...)...).Advice =
		"the next run builds the table again; the migration does not start if a file that this needs has gone"
	f.restarted[table.Name] = true
	f.noteLogic(table, spec.LogicRestarted(key.shared, key.isChanged))
	if !isInLog {
		f.noteLogic(table, spec.LogicReread)
	}
	f.afterwards = append(f.afterwards, func() { f.rereadReaders(table) })
}

// obstacleToRestart says why a table's rows cannot all be worked out again, if the model alone shows that.
func (f *differ) obstacleToRestart(table Table, isInLog bool) string {
	switch source := table.Model.Source; {
	case f.keeps(table, KindAdopted):
		return "the history that it adopted cannot be read again"
	case source.IsFiles() || table.Model.MendsItself() || isInLog:
		return ""
	default:
		return "it holds rows from earlier readings of source " + source.Name + ", which cannot be read again"
	}
}

// rereadReaders has the files of each table read again that needs a new column to look a dimension up.
func (f *differ) rereadReaders(dimension Table) {
	for _, l := range dimension.Readers {
		holder := l.Holder()
		if holder.Joining != nil {
			holder = holder.Joining.Own
		}
		isNew := func(c *spec.Column) bool { return f.unfilled[holder.Name+"."+c.Name] }
		if holder.Source.IsFiles() && slices.ContainsFunc(l.Key, isNew) {
			stored := Table{Name: holder.Name}
			f.add(Rewrite, stored, "", "have the next run read the files of "+holder.Name+" again, for the key of "+l.Name, Safe)
			f.noteLogic(stored, spec.LogicReread)
		}
	}
}

// declaresKey reports whether a column is about to join a primary key that the engine is told of, which cannot hold NULL.
func (f *differ) declaresKey(table Table, column Column) bool {
	return table.Kind == KindFact && column.Role.Kind == RoleKey && f.dialect.Capabilities().DeclaresKeys
}

// standIn gives the rows that lack such a column some value, until they are replaced.
func (f *differ) standIn(table Table, column Column) {
	d, value := f.dialect, "0"
	switch {
	case column.Type.Kind == spec.String:
		value = ""
	case column.Type.Kind == spec.Boolean:
		value = "false"
	case column.Type.IsTime():
		value = "1970-01-01"
	}
	f.add(Rewrite, table, column.Name, "give "+table.Name+"."+column.Name+" a value until its rows are read again", Safe,
		fmt.Sprintf("UPDATE %s SET %[2]s = %s WHERE %[2]s IS NULL", placeholderName(d, table), d.Quote(column.Name), dialect.Literal(d, &value, column.Type)))
}
