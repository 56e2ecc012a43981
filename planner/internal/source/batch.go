// Package source plans how a table takes in a batch: it reads what is due, types it, computes the
// table's columns, refuses or sets aside what is bad, and records the deliveries once they are stored.
package source

import (
	"starloom/planner/internal/derived"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
	"starloom/planner/reader"
	"starloom/spec"
)

// Request is what a kind of table wants of its batch.
type Request struct {
	// Input says how files are grouped into batches. Read fills in the rest.
	Input plan.Input
	Roles []Role
	// Limits are more reasons for a row to be bad.
	Limits []sql.Branch
	// Identity lists the columns that say what a row speaks of. Two rows that share them are repeats.
	Identity sql.List
	// Survey lists more probe columns, to be worked out in the one pass over the batch.
	Survey sql.List
	// IgnoresIncompleteKeys is set for a junk dimension, to which such a row means nothing.
	IgnoresIncompleteKeys bool
	// Group lists the columns of `replace_by`, if deliveries replace groups.
	Group []*spec.Column

	// name is that of the view of the rows, if it is not the usual one. carried are more of their columns to keep as they are.
	name    string
	carried sql.List
	// hasNoRepeats is set if the source is known to give each identity once.
	hasNoRepeats bool
}

// Role is a column that the load needs under a name of its own, such as _effective_at.
type Role struct {
	Name sql.Expr
	// Setting is the key of the model that names the column.
	Setting string
	Column  *spec.Column
	Type    spec.Type
}

// Batch is the rows that one run takes in, and the deliveries that it takes out. It may have either alone.
type Batch struct {
	// Rows has the table's columns, the Roles, _deleted, _delivery, _record and _problem.
	// Good is those of them that have no problem.
	Rows, Good sql.Relation
	// OnlyNamesGroup holds for those of Rows that give the table no row, but count for their group's
	// revision: the bad ones that are set aside, and the empty lists. It is absent if there can be none.
	OnlyNamesGroup sql.Cond
	// Files has a row for each delivery that is read.
	Files sql.Relation
	// Repeats is zero if no two rows share an identity.
	Repeats sql.Param
	// Upstream is set if the source is computed from the model's own tables.
	Upstream *derived.Progress

	task       task.Task
	deliveries sql.Relation
	badRows    sql.Param
	setAside   sql.Relation
	nextCursor sql.Param
}

// Read plans the step that reads what is due, and fails if it is bad. It returns that step for
// more statements, which run only if there are deliveries.
func Read(t task.Task, request Request) (sql.Step, Batch) {
	table, source := t.Table, t.Table.Source
	s := t.Begin("read", "Read what is new in source "+source.Name+", and stop if it is bad")
	s.Planned.Reads = source
	if table.Sequence != nil {
		request.Roles = append(request.Roles, Role{t.Sequence(), "sequence", table.Sequence, table.Sequence.Type})
	}
	b, r := Batch{task: t}, newReading(t, request.Input)
	if source.Cursor != nil {
		r.lastCursor, r.input.CursorProbe = probeLastCursor(s, t)
		r.input.LastCursor = r.lastCursor.Param
	}
	typing := s
	if source.Computed != nil || source.IsDerived() {
		b.Upstream = derived.Probe(s, t)
		b.Upstream.Await(r.input)
		typing, b.Upstream.Compute = s.If(b.Upstream.HasMoved), Compute
		r.relation = b.Upstream.Rows(typing).Relation()
	}
	typed := r.read(typing)
	typed.skipsEmptyLists = source.Explode != "" && !emptiesGroups(table, request.Group)
	typed.skipsDeletes = source.Envelope != "" && request.IgnoresIncompleteKeys
	request.carried = elementColumns(source)
	// Making partial changes whole leaves one row for each grain.
	request.hasNoRepeats = table.Joining != nil && table.Joining.Joined == table && len(table.Joining.Joins) == 0

	s = s.If(sql.Deliveries)
	b.deliveries = listDeliveries(s, request.Input.PathColumns)
	b.Files, b.Rows = b.withFate(plan.New, plan.Reread), deriveRows(s, t, request, typed)
	b.sortRows(s, request)
	if source.Cursor != nil {
		b.nextCursor = probeNextCursor(s, source.Cursor, r.lastCursor, typed)
	}
	if !request.IgnoresIncompleteKeys || len(table.NonKey()) > 0 {
		refuseConflicts(s.If(b.Repeats), t, request, b.Good)
	}
	return s, b
}

// sortRows counts the rows, finds the good ones, and refuses the bad ones or sets them aside.
func (b *Batch) sortRows(s sql.Step, request Request) {
	table := b.task.Table
	quarantines, hasEmptyLists := table.Source.Quarantine, emptiesGroups(table, request.Group)
	counted := sql.Choose(hasEmptyLists, sql.Relationf("(SELECT * FROM {1} WHERE {2} OR _problem IS NOT NULL) AS counted", b.Rows, isRow), b.Rows)
	b.Repeats, b.badRows = survey(s, counted, request)
	if !quarantines {
		refuseBadRows(s.If(b.badRows), table, b.Rows)
	}
	b.Good, b.OnlyNamesGroup = b.Rows, sql.Or(sql.Cond("_problem IS NOT NULL").If(quarantines), isEmptyList.If(hasEmptyLists))
	if hasEmptyLists {
		b.Good = s.TempView("good", sql.Queryf("SELECT * FROM {1} AS r WHERE _problem IS NULL AND {2}", b.Rows, b.latestLists(s, request.Group)))
	} else if quarantines {
		b.Good = s.TempView("good", sql.Queryf("SELECT * FROM {1} WHERE _problem IS NULL", b.Rows))
	}
	if quarantines {
		b.setAside = setAside(s.If(b.badRows), b.task, b.Rows)
	}
}

func newReading(t task.Task, input plan.Input) reading {
	keepsPath := t.Table.RanksByPath()
	input.Source, input.PathMatters = t.Table.Source, input.PathMatters || keepsPath
	input.RanksByLog = t.Table.Sequence.IsEnvelopes(spec.PositionColumn)
	input.Redo, input.IsTrial = t.Redo, t.IsTrial
	return reading{input: &input, name: "typed", keepsPath: keepsPath}
}

// listDeliveries gives a row for each delivery of the batch, with the typed values of some columns in its path.
// _run and _at say when it was first loaded, and replaced_by which delivery is the later content of its file.
func listDeliveries(s sql.Step, fromPath []*spec.SourceColumn) sql.Relation {
	columns := sql.List(sql.Each(fromPath, func(c *spec.SourceColumn) sql.Expr { return s.Name(reader.InPath(c.Name)) })).
		With("_delivery", "_fate", "_run", "_at", "replaced_by", "_path", "fingerprint", "path_values", "stamp", "content_size")
	// A stored table would cost more than parsing the list again.
	listed := sql.Queryf("SELECT * FROM (VALUES ({1})) AS f ({2})", param(plan.Files), columns)
	if s.Can().Transactions {
		return s.Table("files", listed)
	}
	return sql.Relationf("({1})", listed)
}

// withFate gives the batch's deliveries that have one of some fates.
func (b Batch) withFate(fates ...plan.Fate) sql.Relation {
	names := sql.Each(fates, func(fate plan.Fate) sql.Expr { return b.task.Text(string(fate)) })
	return sql.Relationf("(SELECT * FROM {1} AS f WHERE _fate IN ({2}))", b.deliveries, sql.List(names))
}
