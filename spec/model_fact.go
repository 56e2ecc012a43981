package spec

import (
	"slices"
	"time"
)

// Fact is a fact table.
type Fact struct {
	Table
	Kind      FactKind
	EventTime *Column
	// ReplaceBy names the group whose rows a delivery replaces as a whole.
	ReplaceBy []*Column
	Lookups   []*Lookup
	// Mirror is a folder, with its final slash, for a copy of the queues.
	Mirror string
}

// FactKind says what a fact's rows are.
type FactKind string

// The kinds of fact. The last two are loaded as facts are, but are no part of a star.
const (
	Transaction          FactKind = "transaction"
	PeriodicSnapshot     FactKind = "periodic_snapshot"
	AccumulatingSnapshot FactKind = "accumulating_snapshot"
	Factless             FactKind = "factless"
	Bridge               FactKind = "bridge"
	Hierarchy            FactKind = "hierarchy"
	// EntityTable is an entity's table.
	EntityTable FactKind = "entity"
	// Kept holds the latest rows of a source that other tables compute theirs from. It lives beside the ledgers.
	Kept FactKind = "kept"
)

// InStar is true for a fact or a bridge, and false for a table that only feeds one.
func (f *Fact) InStar() bool { return f.Kind != EntityTable && f.Kind != Kept }

// Rejects reports whether any lookup holds rows back.
func (f *Fact) Rejects() bool {
	return slices.ContainsFunc(f.Lookups, func(l *Lookup) bool { return l.Missing == Reject })
}

// Missing says what a lookup does about a member that has not come.
type Missing string

// The rules for a missing member.
const (
	Unknown Missing = "unknown"
	Infer   Missing = "infer"
	Reject  Missing = "reject"
	Fail    Missing = "fail"
)

// Lookup is a foreign key from a fact into a dimension.
type Lookup struct {
	Name        string
	Pos         Pos
	Description string
	RenamedFrom string
	// Fact holds the foreign key. If a dimension holds it, Owner is that dimension, and Fact only stands in for it.
	Fact      *Fact
	Owner     *Dimension
	Dimension *Dimension
	// Key holds the fact's columns, in the order of the dimension's key.
	Key    []*Column
	Copies []Copy
	// PointInTime is false for a type 1 dimension and for `version: current`.
	PointInTime bool
	Nearest     bool
	Missing     Missing
	LateFlag    string
	GiveUpAfter time.Duration
	// Rules send rows to reserved members. The first that holds wins.
	Rules []ReservedRule
}

// Holder is the table that has the foreign key.
func (l *Lookup) Holder() *Table {
	if l.Owner != nil {
		return &l.Owner.Table
	}
	return &l.Fact.Table
}

// ReservedRule links the rows that meet a condition to a reserved member.
type ReservedRule struct {
	Member ReservedMember
	When   *Expr
}

// Copy is a dimension's attribute kept on a fact.
type Copy struct {
	Name      string
	Attribute *Column
}

// RenamedFrom gives the attribute's former name, unless the copy has a name of its own.
func (c Copy) RenamedFrom() string {
	if c.Name != c.Attribute.Name {
		return ""
	}
	return c.Attribute.RenamedFrom
}
