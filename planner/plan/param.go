package plan

import "slices"

// Param is a value that is known only when the plan runs.
type Param struct{ name string }

// NewParam declares a parameter. Verify refuses a plan that reads one before a statement gives it.
func NewParam(name string) Param { return Param{name} }

// Name is what a printed plan calls the parameter, and the name of the column that a probe gives it in.
func (p Param) Name() string { return p.name }

// Exists is false for the zero Param.
func (p Param) Exists() bool { return p.name != "" }

// The parameters that the executor sets for every step.
var (
	Now        = Param{"now"}
	Run        = Param{"run"}
	HasWebhook = Param{"has_webhook"}
	// Repeated is set while an interrupted group of writes is run again.
	Repeated = Param{"repeated"}
	// HasWorkTables is set once a table has done some work, or if the last run ended badly and may have left some.
	HasWorkTables = Param{"has_work_tables"}
)

// The parameters that a Read gives.
var (
	// Deliveries counts the deliveries of the batch, whatever their Fate. New ones are numbered from FirstDelivery on.
	Deliveries    = Param{"deliveries"}
	FirstDelivery = Param{"first_delivery"}
	// Files has a row for each of them, to go in VALUES.
	Files = Param{"files"}
	// Withdrawn lists the numbers of those that are Reread or Unloaded, and Earlier of those that are Rewritten or Outgrown.
	Withdrawn = Param{"withdrawn"}
	Earlier   = Param{"earlier"}
	// Withdraws is set if either list has any, and Rewrites if Earlier has.
	Withdraws = Param{"withdraws"}
	Rewrites  = Param{"rewrites"}
	// Trial is set if the batch is only tried, to see whether it would change anything.
	Trial = Param{"trial"}
	// Yielded is set if the table read nothing because another's backlog goes first.
	Yielded = Param{"yielded"}
)

// The parameters of other roles, whose comments describe them.
var (
	Outbox      = Param{"outbox"}
	Uploaded    = Param{"uploaded"}
	Destination = Param{"destination"}
	Lines       = Param{"lines"}
)

// Values holds parameters' values, as SQL.
type Values map[Param]string

// Condition holds if its parameter has a value other than NULL, FALSE and 0. Not reverses it.
type Condition struct {
	Param Param
	Not   bool
}

func (c Condition) String() string {
	if c.Not {
		return "not $" + c.Param.name
	}
	return "$" + c.Param.name
}

// Meet reports whether all of the conditions hold.
func (v Values) Meet(conditions ...Condition) bool {
	return !slices.ContainsFunc(conditions, func(c Condition) bool {
		return slices.Contains([]string{"", "NULL", "FALSE", "0"}, v[c.Param]) != c.Not
	})
}
