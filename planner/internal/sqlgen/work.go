package sqlgen

import (
	"slices"

	"starloom/ddl"
	"starloom/planner/plan"
)

// A work table holds what one statement computes for later ones. Without transactions, an
// interrupted write is finished by the next run, so whatever a write reads must be stored.

// Table stores a query's result, for the statements that follow.
func (s Step) Table(name string, q Query) Relation { return s.create(s.NewTable(name), q) }

// View names a query. It is stored too, if a write that reads it could be repeated after the connection is gone.
func (s Step) View(name string, q Query) Relation {
	if s.Can().Transactions {
		return s.TempView(name, q)
	}
	return s.Table(name, q)
}

// TempView names a query and never stores it, so no write may read it.
func (s Step) TempView(name string, q Query) Relation { return s.create(s.NewTempView(name), q) }

// Creation is a work table that is about to be made.
type Creation struct {
	Name Relation
	// Before clears the way. Head is the statement that makes the table, up to its query.
	Before []Statement
	Head   Statement
}

// NewTable is Table for a caller that adds the statements itself.
func (s Step) NewTable(name string) Creation {
	if s.Can().Transactions {
		return s.NewTempTable(name)
	}
	stored := s.StoredWork(name)
	if !slices.Contains(s.script.storedWork, stored) {
		s.script.storedWork = append(s.script.storedWork, stored)
	}
	statements := Each(s.Dialect.WorkTable(string(stored), ""), func(sql string) Statement { return Statement(sql) })
	last := len(statements) - 1
	return Creation{stored, statements[:last], statements[last]}
}

// NewTempTable is NewTable for one that goes with the connection.
func (s Step) NewTempTable(name string) Creation {
	return Creation{Name: s.Temporary(name), Head: "CREATE OR REPLACE TEMP TABLE " + Statement(s.Temporary(name)) + " AS\n"}
}

// NewTempView is NewTable for a TempView.
func (s Step) NewTempView(name string) Creation {
	return Creation{Name: s.Temporary(name), Head: "CREATE OR REPLACE TEMP VIEW " + Statement(s.Temporary(name)) + " AS\n"}
}

func (s Step) create(c Creation, q Query) Relation {
	s.Note("").MainIf(false).Work(c.Before...)
	s.Work(c.Head + Statement(q))
	return c.Name
}

// Work adds statements that make or drop work tables.
func (s Step) Work(statements ...Statement) {
	for _, sql := range statements {
		s.Add(plan.Statement{Role: plan.Work}, sql)
	}
}

// Temporary names a work table that goes with the connection.
func (s Step) Temporary(name string) Relation {
	return Relation(s.Name(s.Planned.Table + "__" + name))
}

// StoredWork names a work table that stands beside the ledgers.
func (s Step) StoredWork(name string) Relation {
	return s.Stored(ddl.WorkTable(s.Planned.Table, name))
}

// Release drops work tables early where they take up this process's memory, which the next statement can then use.
func (s Step) Release(tables ...Relation) {
	if !s.Can().TempTablesUseOurMemory || !s.Can().Transactions {
		return
	}
	for _, table := range tables {
		s.Work(Changef("DROP TABLE IF EXISTS temp.{1}", table))
	}
}

// DropWork is a table's last step.
func (sc *Script) DropWork() {
	sc.beginCleaning().If(Param{plan.HasWorkTables}).drop(sc.storedWork)
}

// DropWorkOf is DropWork that also drops what another script for the same table may have left.
func (sc *Script) DropWorkOf(other *Script) {
	sc.beginCleaning().drop(slices.Compact(slices.Sorted(slices.Values(slices.Concat(sc.storedWork, other.storedWork)))))
}

func (sc *Script) beginCleaning() Step {
	s := sc.Begin("clean", "Drop the work tables, unless an unfinished write still reads them")
	s.Planned.Writes, s.Planned.IsPreparation = s.Planned.Table, true
	return s
}

func (s Step) drop(tables []Relation) {
	for _, table := range tables {
		s.Work(Changef("DROP TABLE IF EXISTS {1}", table))
	}
}
