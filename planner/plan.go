// Package planner compiles a model into a DAG of SQL. A plan is plain data:
// making one reads no file and opens no connection.
package planner

import (
	"encoding/json"

	"starloom/planner/reader"
	"starloom/spec"
)

// Plan lists steps, each after those that it needs or follows.
type Plan struct {
	// Setup runs on the embedded engine before it reads a source.
	Setup []string `json:"embedded_setup"`
	Steps []*Step  `json:"steps"`
}

// Step is a sequence of statements that succeeds or fails as one.
type Step struct {
	ID string `json:"id"`
	// Table is the model's table that the step works for. Its steps share a
	// connection, work tables and parameters, and run one at a time.
	Table  string `json:"table"`
	Reason string `json:"reason"`
	// Needs lists steps that must succeed; After, steps that need only end.
	Needs []string `json:"needs"`
	After []string `json:"after"`
	// Writes names the model's table that the step's writes change.
	Writes string `json:"writes,omitempty"`
	// Last steps wait for the last run of a backlog.
	Last bool `json:"-"`
	// Personal keeps values out of the engine's errors.
	Personal   bool        `json:"-"`
	Statements []Statement `json:"statements"`
}

// MarshalJSON adds the bare SQL that the target runs, for readers that want nothing else.
func (s *Step) MarshalJSON() ([]byte, error) {
	type fields Step
	sql := []string{}
	for _, statement := range s.Statements {
		if statement.SQL != "" && !statement.Embedded {
			sql = append(append(sql, statement.Prepare...), statement.SQL)
		}
	}
	return json.Marshal(struct {
		*fields
		SQL []string `json:"sql"`
	}{(*fields)(s), sql})
}

// Role says what the executor does with a statement.
type Role string

// The roles.
const (
	// Read finds what is due of an Input and sets the parameters that describe it.
	Read Role = "read"
	// Index gives rows of (delivery, first record), where records are numbered across files.
	Index Role = "index"
	// Upload writes Parquet to the local folder $outbox, which is then sent to the target as $uploaded.
	Upload Role = "upload"
	// Aim sets $destination to a new folder under Folder. Seal makes it the only one.
	Aim  Role = "aim"
	Seal Role = "seal"
	// Work makes or drops a work table.
	Work Role = "work"
	// Probe gives one row, whose columns become parameters.
	Probe Role = "probe"
	// Measure is a Probe whose figures count towards the table's if the step succeeds.
	Measure Role = "measure"
	// Gate fails the step if it gives any row of (delivery, record, message, total).
	Gate Role = "gate"
	// Warn is a Gate that only warns.
	Warn Role = "warn"
	// Locate gives rows of (delivery, record), in order, and sets $lines to find their lines.
	Locate Role = "locate"
	// Judge holds the table's figures, and any that its SQL gives, against Thresholds.
	Judge Role = "judge"
	// Write changes stored tables. Adjacent writes take effect together.
	Write Role = "write"
)

// Repeated is the parameter that is set while an interrupted group of writes is run again.
const Repeated = "repeated"

// Untidy is the parameter that is set if a table may have work tables: it has done some work, or the last run ended badly.
const Untidy = "untidy"

// Statement is one piece of SQL, with $name for each parameter.
type Statement struct {
	Role Role   `json:"role"`
	Note string `json:"note,omitempty"`
	SQL  string `json:"sql,omitempty"`
	// Prepare runs before a Read, once for each layout of the due files.
	Prepare []string `json:"prepare,omitempty"`
	// Embedded statements run on the embedded engine, although the target is remote.
	Embedded bool   `json:"embedded,omitempty"`
	Folder   string `json:"-"`
	// If lists parameters that must all be set and not zero; "!name" reverses one.
	If         []string         `json:"if,omitempty"`
	Thresholds []spec.Threshold `json:"thresholds,omitempty"`
	Input      *Input           `json:"-"`
}

// Input is a source as one table reads it.
type Input struct {
	Source *spec.Source
	// Select is the part of the statement that is repeated, with UNION ALL, for
	// each layout of the due files.
	Select string
	// Relation is the table or query, where the source is not files.
	Relation string
	// PathColumns are the columns whose values from the path $files lists.
	PathColumns []*spec.SourceColumn
	// PathMatters is set where the same content under a new name is news.
	PathMatters bool
	// OneFile refuses a batch of several files.
	OneFile bool
	// Whole forbids splitting a backlog, except between files that differ in their PathColumns.
	Whole bool
	// InPlace files are read by the remote engine itself, after Prepare.
	InPlace  bool
	Prepare  []string
	isCopied bool
	// Reread, if set, is read in place of what is due. It is ordered by number.
	Reread []Delivery
	// YieldsTo names the tables whose backlog is loaded first. While they have one, $yielded is set.
	YieldsTo []string
}

// OriginParam names the parameter that says where a layout holds a column.
func OriginParam(column string) string { return "from_" + column }

// ValueParam and MisfitParam name the parameters that convert a column on a
// remote engine, where that depends on the type it turns out to have.
func ValueParam(column string) string { return "value_of_" + column }

// MisfitParam goes with ValueParam.
func MisfitParam(column string) string { return "misfit_in_" + column }

// InPath names a column's value in a file's path.
func InPath(column string) string { return reader.InPath(column) }
