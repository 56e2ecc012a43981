package plan

import (
	"time"

	"starloom/spec"
)

// Input is a source as one table reads it.
type Input struct {
	Source *spec.Source
	// The Read's SQL is Create and then Select. The due files may have several layouts,
	// so Select is repeated for each, with UNION ALL, after Prepare has run for each.
	Create  string
	Select  SQL
	Prepare []SQL
	// PerLayout lists the parameters of those that each layout has its own value for.
	PerLayout []Param
	// Relation is the table or query, where the source is not files.
	Relation SQL

	// PathColumns are the columns whose values from the path are listed in Files.
	PathColumns []*spec.SourceColumn
	// PathMatters is set where the same content under a new name is a new delivery.
	PathMatters bool
	// OneFile refuses a batch of several files.
	OneFile bool
	// Whole forbids splitting a backlog, except between files that differ in their PathColumns.
	Whole bool
	// InPlace files are read by the target itself, and not by the embedded engine.
	InPlace bool
	// Reread, if set, is read in place of what is due. It is ordered by number.
	Reread []Delivery
	// YieldsTo names the tables whose backlog is loaded first.
	YieldsTo []string
}

// Redo takes some of a table's deliveries out, and reads some again under their own numbers.
type Redo struct {
	Withdrawn []int64
	// Reread holds the withdrawn deliveries themselves or, for an unload, those whose rows they hid.
	Reread []Delivery
	// Unload keeps the withdrawn deliveries out for good.
	Unload bool
}

// Delivery is a file that was loaded, as the ledger has it.
type Delivery struct {
	Number, Run              int64
	Path, Fingerprint, Stamp string
	At                       time.Time
}
