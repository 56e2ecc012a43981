package ddl

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"

	"starloom/spec"
)

// This file is the stored form of snapshot.json, which users commit. Its keys,
// their order and its words must stay as they are, or every project gets a diff.

const snapshotFormat = 2

type snapshot struct {
	Format int `json:"format"`
	// Version is the number of the migration that was written with it.
	Version int           `json:"version"`
	Tables  []storedTable `json:"tables"`
}

type storedTable struct {
	Name        string             `json:"name"`
	Schema      string             `json:"schema,omitzero"`
	State       bool               `json:"state,omitzero"`
	Kind        string             `json:"kind,omitzero"`
	Derived     bool               `json:"derived,omitzero"`
	Comment     string             `json:"comment,omitzero"`
	Columns     []storedColumn     `json:"columns"`
	Seeded      bool               `json:"seeded,omitzero"`
	Constraints []storedConstraint `json:"constraints,omitempty"`
}

type storedColumn struct {
	Name       string     `json:"name"`
	Type       spec.Type  `json:"type"`
	NotNull    bool       `json:"not_null,omitzero"`
	RequiredBy RequiredBy `json:"laxity,omitzero"`
	Comment    string     `json:"comment,omitzero"`
	Role       string     `json:"role,omitzero"`
	Lookup     string     `json:"lookup,omitzero"`
	Seed       *string    `json:"seed,omitzero"`
}

type storedConstraint struct {
	Kind  ConstraintKind `json:"kind"`
	Add   string         `json:"add"`
	Drop  string         `json:"drop"`
	Label string         `json:"label,omitzero"`
}

func encodeSnapshot(version int, tables []Table) ([]byte, error) {
	s := snapshot{Format: snapshotFormat, Version: version}
	for _, t := range tables {
		stored := storedTable{Name: t.Name, Schema: t.Schema, State: t.State, Kind: t.Describe(), Derived: t.Derived, Comment: t.Comment, Seeded: t.Seeded}
		for _, c := range t.Columns {
			role := roleWords[c.Role.Kind] + c.Role.Of
			stored.Columns = append(stored.Columns, storedColumn{c.Name, c.Type, c.NotNull, c.RequiredBy, c.Comment, role, c.Lookup, c.Seed})
		}
		for _, c := range t.Constraints {
			stored.Constraints = append(stored.Constraints, storedConstraint{c.Kind, c.Add, c.Drop, c.Label})
		}
		s.Tables = append(s.Tables, stored)
	}
	content, err := json.Marshal(s, jsontext.WithIndent("  "), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))
	return append(content, '\n'), err
}

// formatOf reads only a snapshot's format, as the rest of a newer one may have any shape.
func formatOf(content []byte) int {
	var header struct {
		Format int `json:"format"`
	}
	// Damage is reported when the snapshot is decoded.
	_ = json.Unmarshal(content, &header)
	return header.Format
}

func decodeSnapshot(content []byte) (version int, tables []Table, err error) {
	var s snapshot
	if err := json.Unmarshal(content, &s, jsontext.AllowInvalidUTF8(true)); err != nil {
		return 0, nil, err
	}
	for _, stored := range s.Tables {
		table, err := stored.table(s.Format)
		if err != nil {
			return 0, nil, fmt.Errorf("table %s: %w", stored.Name, err)
		}
		tables = append(tables, table)
	}
	return s.Version, tables, nil
}

func (s storedTable) table(format int) (t Table, err error) {
	t = Table{Name: s.Name, Schema: s.Schema, State: s.State, Derived: s.Derived, Comment: s.Comment, Seeded: s.Seeded}
	if t.Kind, t.History, err = s.kind(); err != nil {
		return t, err
	}
	for _, c := range s.Columns {
		column := Column{Name: c.Name, Type: c.Type, NotNull: c.NotNull, RequiredBy: c.RequiredBy, Comment: c.Comment, Lookup: c.Lookup, Seed: c.Seed}
		if column.Role, err = parseRole(c.Role); err != nil {
			return t, err
		}
		if format < 2 && !c.NotNull {
			// Format 1 does not say which of these were required, and they may hold NULL.
			column.RequiredBy = RequiredByLoads
		}
		t.Columns = append(t.Columns, column)
	}
	for _, c := range s.Constraints {
		constraint := Constraint{Kind: c.Kind, Add: c.Add, Drop: c.Drop, Label: c.Label}
		if c.Kind == View || c.Kind == Member {
			constraint.Name = strings.TrimPrefix(c.Label, labelOf(c.Kind, ""))
		}
		t.Constraints = append(t.Constraints, constraint)
	}
	return t, nil
}

// kind undoes Table.Describe. A side table is stored without a kind, so its name must tell.
func (s storedTable) kind() (Kind, History, error) {
	if s.Kind == "" {
		_, kind := ParseName(s.Name)
		return kind, History{}, nil
	}
	history := History{FromSnapshots: strings.HasSuffix(s.Kind, "snapshots")}
	// If this finds no number, the table is no dimension.
	_, _ = fmt.Sscanf(s.Kind, "a type %d", &history.SCD)
	for _, t := range []Table{{Kind: KindFact}, {Kind: KindEntity}, {Kind: KindDimension, History: history}} {
		if t.Describe() == s.Kind {
			return t.Kind, t.History, nil
		}
	}
	return KindOther, History{}, fmt.Errorf("%q is no kind of table", s.Kind)
}

func parseRole(stored string) (Role, error) {
	if stored == "" {
		return Role{}, nil
	}
	for kind, words := range roleWords {
		if of, ok := strings.CutPrefix(stored, words); ok && (of != "") == (kind == RolePrevious || kind == RoleCurrent) {
			return Role{kind, of}, nil
		}
	}
	return Role{}, fmt.Errorf("%q is no role of a column", stored)
}
