package ddl

import (
	"fmt"
	"strings"
)

// Kind says what a table is for.
type Kind int

// The kinds of table.
const (
	// KindOther is a ledger, or a table that only one run uses.
	KindOther Kind = iota

	KindDimension
	// KindFact is also a kept source or an entity that Starloom loads, as these are facts without lookups.
	KindFact
	// KindEntity is an entity that another tool fills.
	KindEntity

	// The side tables of a dimension.
	KindLog
	KindSnapshots
	KindAdopted
	KindChanges
	KindMirror

	// KindWaiting is a side table of a dimension or fact with joins.
	KindWaiting

	// The side tables of a fact.
	KindPending
	KindGivenUp
	KindHeld
	KindTombstones
	KindOutranked
	KindRevised
)

// sideSeparator joins a side table's name to its owner's. No name in a model may hold it.
const sideSeparator = "__"

var sideSuffixes = map[Kind]string{
	KindLog: "log", KindSnapshots: "snapshots", KindAdopted: "adopted", KindChanges: "changes", KindMirror: "mirror", KindWaiting: "waiting",
	KindPending: "pending", KindGivenUp: "given_up", KindHeld: "held", KindTombstones: "tombstones",
	KindOutranked: "outranked", KindRevised: "revised",
}

// IsSide reports whether tables of this kind hold what Starloom remembers about another table.
func (k Kind) IsSide() bool { return k.Suffix() != "" }

// Suffix is the word that ends the name of a side table. It is empty for other kinds.
func (k Kind) Suffix() string { return sideSuffixes[k] }

func (k Kind) isModelled() bool { return k == KindDimension || k == KindFact || k == KindEntity }

// ParseName tells what it can of a table in the state schema from its name, in any letter case.
// It is for tables found in a warehouse, a script or a snapshot; a Table has its Kind.
func ParseName(name string) (owner string, kind Kind) {
	owner, suffix, hasSuffix := strings.Cut(name, sideSeparator)
	if !hasSuffix && strings.HasPrefix(strings.ToLower(name), "kept_") {
		return name, KindFact
	}
	for kind, known := range sideSuffixes {
		if strings.EqualFold(suffix, known) {
			return owner, kind
		}
	}
	return name, KindOther
}

const workInfix = sideSeparator + "work_"

// WorkTable is one that a run stores for a table, where it cannot be temporary, and drops when it ends.
func WorkTable(owner, name string) Table { return Table{Name: owner + workInfix + name, State: true} }

// IsWorkTable tells one that was found in a warehouse by its name, in lower case.
func IsWorkTable(name string) bool { return strings.Contains(name, workInfix) }

// Owner names the model's table that this is, or that this is a side table of.
func (t Table) Owner() string {
	if !t.Kind.IsSide() {
		return t.Name
	}
	return t.Name[:len(t.Name)-len(sideSeparator+t.Kind.Suffix())]
}

// History says how a dimension's rows come about. It is zero for other tables.
type History struct {
	// SCD is the type of slowly changing dimension.
	SCD           int
	FromSnapshots bool
}

// Describe says in words how one of the model's tables is loaded. It is empty for other tables.
func (t Table) Describe() string {
	switch {
	case t.Kind == KindFact:
		return "a fact"
	case t.Kind == KindEntity:
		return "an entity that another tool fills"
	case t.Kind == KindDimension && t.History.FromSnapshots:
		return fmt.Sprintf("a type %d dimension fed by snapshots", t.History.SCD)
	case t.Kind == KindDimension:
		return fmt.Sprintf("a type %d dimension fed by changes", t.History.SCD)
	}
	return ""
}

// Role says how a column is loaded.
type Role struct {
	Kind RoleKind
	// Of names the attribute whose previous or current value the column holds.
	Of string
}

// RoleKind is a kind of Role.
type RoleKind int

// The kinds of role.
const (
	RoleOrdinary RoleKind = iota
	RoleKey
	RoleSurrogateKey
	// RoleFirst, RoleOverwritten and RoleTracked are attributes with `scd` 0, 1 and 2.
	RoleFirst
	RoleOverwritten
	RoleTracked
	RolePrevious
	RoleCurrent
)

// roleWords are shown to users and also stored in snapshots, so they cannot change.
var roleWords = map[RoleKind]string{
	RoleKey: "part of the key", RoleSurrogateKey: "the surrogate key", RoleFirst: "scd 0", RoleOverwritten: "scd 1", RoleTracked: "scd 2",
	RolePrevious: "the previous ", RoleCurrent: "the current ",
}

func (r Role) String() string {
	if r.Kind == RoleOrdinary {
		return "an ordinary column"
	}
	return roleWords[r.Kind] + r.Of
}

// IsSCD reports whether the role says how an attribute keeps its history.
func (r Role) IsSCD() bool {
	return r.Kind == RoleFirst || r.Kind == RoleOverwritten || r.Kind == RoleTracked
}

func (r Role) identifiesRows() bool { return r.Kind == RoleKey || r.Kind == RoleSurrogateKey }
