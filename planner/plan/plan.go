// Package plan is what the planner makes and the executor runs: a DAG of steps,
// each a list of SQL statements. It is plain data, and holds no connection.
package plan

import "starloom/spec"

// Plan lists steps, each after those that it waits for.
type Plan struct {
	// Setup runs on the embedded engine before it reads a source.
	Setup []string
	Steps []*Step
}

// Step is a sequence of statements that succeeds or fails as one.
type Step struct {
	ID string
	// Table is the model's table that the step works for. A table's steps share a
	// connection, work tables and parameters, and run one at a time.
	Table  string
	Reason string
	// Needs lists the steps that must succeed first. After lists those that need only end.
	Needs, After []*Step
	// Reads is set on the step that reads the table's own source.
	Reads *spec.Source
	// Writes names the model's table that the step's writes change.
	Writes string
	// Last is set on a step that waits for the last run of a backlog.
	Last bool
	// Personal keeps values out of the engine's errors.
	Personal bool
	// IsPreparation is set on a step of a check that only serves others.
	IsPreparation bool
	Statements    []Statement
}

// Role says what the executor does with a statement.
type Role string

// The roles.
const (
	// Read finds what is due of an Input, and runs its SQL if there is anything.
	Read Role = "read"
	// Index gives rows of (delivery, first record), where records are numbered across files.
	Index Role = "index"
	// Upload writes Parquet to the local folder Outbox, which is then sent to the target as Uploaded.
	Upload Role = "upload"
	// OpenFolder sets Destination to a new folder under the statement's Folder.
	OpenFolder Role = "open_folder"
	// CloseFolder marks that folder as complete, and removes the earlier ones.
	CloseFolder Role = "close_folder"
	// Work makes or drops a work table.
	Work Role = "work"
	// Probe gives one row, whose columns become the parameters that the statement Gives.
	Probe Role = "probe"
	// Measure is a Probe with columns named after figures, which count towards the table's if the step succeeds.
	Measure Role = "measure"
	// Gate fails the step if it gives any row of (delivery, record, message, total).
	Gate Role = "gate"
	// Warn is a Gate that only warns.
	Warn Role = "warn"
	// Compare ends a Trial, and unsets Deliveries so that nothing is written. It is a Gate
	// whose rows name the keys that the batch would change.
	Compare Role = "compare"
	// Locate gives rows of (delivery, record), in order, and sets Lines to where they stand in their files.
	Locate Role = "locate"
	// Judge holds the table's figures, and any that its SQL gives, against Thresholds.
	Judge Role = "judge"
	// Write changes stored tables. Adjacent writes take effect together.
	Write Role = "write"
)

// Statement is one thing for the executor to do, which is nearly always to run SQL.
type Statement struct {
	Role Role
	Note string
	SQL  SQL
	// If lists the conditions that must all hold, or the statement is skipped.
	If []Condition
	// Gives lists the parameters that the statement sets.
	Gives []Param
	// Main marks the statements that compute and write a table's rows in the usual case.
	// They are what a reviewer is shown.
	Main bool
	// Embedded statements run on the embedded engine, although the target is another.
	Embedded bool

	// Input goes with Read, Folder with OpenFolder and CloseFolder, and Thresholds with Judge.
	Input      *Input
	Folder     string
	Thresholds []spec.Threshold
}
