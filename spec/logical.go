package spec

// Entity is a thing that the business speaks of. Without attributes it is only conceptual.
type Entity struct {
	// Name is the business's name, and Physical the table's.
	Name, Physical string
	Pos            Pos
	Description    string
	Tags           []string
	// Attributes has the key first, and includes the keys that relationships migrate.
	Attributes []*Attribute
	Key        []*Attribute
	// IsTable is set if migrations make a table of it, in Schema or else the target's.
	IsTable     bool
	Schema      string
	RenamedFrom string
	// Loaded is set if Starloom fills that table from a source.
	Loaded *Fact
}

// Attribute is something that is recorded about an entity.
type Attribute struct {
	Name, Physical string
	Pos            Pos
	Description    string
	Type           Type
	Domain         string
	Required       bool
	Tags           []string
	RenamedFrom    string
	// MigratedBy is set on a foreign key.
	MigratedBy *Relationship

	node *node
}

// Cardinality says how many children a parent has.
type Cardinality string

// The cardinalities.
const (
	ZeroOrMore Cardinality = "zero_or_more"
	OneOrMore  Cardinality = "one_or_more"
	ZeroOrOne  Cardinality = "zero_or_one"
	ExactlyOne Cardinality = "one"
)

// Relationship reads "Parent Verb Child".
type Relationship struct {
	Pos           Pos
	Parent, Child *Entity
	Verb          string
	Cardinality   Cardinality
	// Identifying puts the parent's key in the child's.
	Identifying bool
	// Optional lets a child have no parent.
	Optional bool
	// Keys are the child's attributes that hold the parent's key, in its order.
	Keys []*Attribute
	// ManyToMany migrates no key. Through is its associative entity, a child of both ends;
	// it is nil only while an end is still conceptual.
	ManyToMany bool
	Through    *Entity

	role     string
	keyNames *node
}

// Area is a subject area: a named part of the model.
type Area struct {
	Name        string
	Description string
	Tables      []*Table
	Entities    []*Entity
}

// Domain is a named type with the rules that its columns share.
type Domain struct {
	Name        string
	Type        Type
	Description string
	Check       *Expr
	Tags        []string
}

// Grant lets a role read tables.
type Grant struct {
	Role string
	// Tables holds physical names.
	Tables []string
}
