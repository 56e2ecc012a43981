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
	// Empty stands in for Select where no file has any rows to read.
	Empty SQL
	// Relation is the table or query, where the source is not files.
	Relation SQL
	// LastCursor is set if the source has a cursor, and CursorProbe is the earlier statement that gives it.
	// An operational database is read for all its tables at once, so their probes are also run for that.
	LastCursor  Param
	CursorProbe SQL

	// PathColumns are the columns whose values from the path are listed in Files.
	PathColumns []*spec.SourceColumn
	// PathMatters is set where the same content under a new name is a new delivery.
	PathMatters bool
	// RanksByLog is set where change events are ranked by nothing but their place in the database's log.
	RanksByLog bool
	// OneFile refuses a batch of several files.
	OneFile bool
	// Whole forbids splitting a backlog, except between files that differ in their PathColumns.
	Whole bool
	// InPlace files are read by the target itself, and not by the embedded engine.
	InPlace bool
	// Redo, if set, is the batch, in place of what is due.
	Redo *Redo
	// IsTrial makes the batch a Trial.
	IsTrial bool
	// NeedsEarlier lists a rewritten file's earlier contents even if the source keeps vanished rows.
	NeedsEarlier bool
	// RereadsOutranked is set for a table that, before format 3, kept no rows but the winning ones.
	RereadsOutranked bool
	// YieldsTo names the tables whose backlog is loaded first.
	YieldsTo []string
	// Upstream names the tables that the source is computed from. It is not read while one of them has a backlog
	// or is half written nor, if LacksInput is set, after one has failed.
	Upstream   []string
	LacksInput Param
}

// Redo is a batch of deliveries that have been loaded before.
type Redo struct {
	// Withdrawn deliveries lose their rows. Those that are not Reread are out for good.
	Withdrawn []int64
	// Reread holds those of them that are read again, under their own numbers.
	Reread []Delivery
	// TakesRewrites adds the due files that are the later content of a standing delivery.
	TakesRewrites bool
}

// Fate is what a batch does with a delivery.
type Fate string

// The fates. Only the first two are read.
const (
	New      Fate = "new"
	Reread   Fate = "reread"
	Unloaded Fate = "unloaded"
	// Rewritten is an earlier content of a file that is read. Outgrown is one that the file still starts with.
	Rewritten Fate = "rewritten"
	Outgrown  Fate = "outgrown"
)

// Delivery is a file that was loaded, as the ledger has it.
type Delivery struct {
	Number, Run              int64
	Path, Fingerprint, Stamp string
	At                       time.Time
}
