package ddl

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"starloom/internal/dialect"
	"starloom/spec"
)

func TestCommittedSnapshotsAreWrittenBackByteForByte(t *testing.T) {
	seen := 0
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != snapshotName {
			return err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		version, tables, err := decodeSnapshot(content)
		if err != nil || formatOf(content) != snapshotFormat {
			return err
		}
		written, err := encodeSnapshot(version, tables)
		if seen++; string(written) != string(content) {
			t.Errorf("%s would be rewritten", path)
		}
		return err
	})
	if err != nil || seen == 0 {
		t.Fatalf("%d snapshots: %v", seen, err)
	}
}

func TestSnapshotKeepsKindsAndRoles(t *testing.T) {
	var columns []Column
	for _, role := range []Role{{}, {Kind: RoleKey}, {Kind: RoleSurrogateKey}, {Kind: RoleFirst}, {Kind: RoleOverwritten}, {Kind: RoleTracked}, {RolePrevious, "a"}, {RoleCurrent, "b"}} {
		columns = append(columns, Column{Name: "c", Type: text, Role: role, Seed: new(""), RequiredBy: RequiredByCheck})
	}
	tables := []Table{
		{Name: "d", Kind: KindDimension, History: History{2, true}, Columns: columns, Constraints: []Constraint{{Kind: View, Name: "v", Label: "the view v", Add: "a < b"}}},
		{Name: "d1", Kind: KindDimension, History: History{SCD: 1}}, {Name: "kept_s", State: true, Kind: KindFact}, {Name: "e", Kind: KindEntity},
	}
	for kind := range sideSuffixes {
		side := sideTable("kept_t", kind, "")
		if tables = append(tables, side); side.Owner() != "kept_t" {
			t.Errorf("%s belongs to %s", side.Name, side.Owner())
		}
	}
	content, err := encodeSnapshot(3, tables)
	if err != nil {
		t.Fatal(err)
	}
	if _, read, err := decodeSnapshot(content); err != nil || !reflect.DeepEqual(read, tables) {
		t.Errorf("read %+v, %v\nwant %+v", read, err, tables)
	}
	for _, want := range []string{`"a type 2 dimension fed by snapshots"`, `"role": "the previous a"`, `"laxity": "by check"`, `"seed": ""`, `a \u003c b`} {
		if !strings.Contains(string(content), want) {
			t.Errorf("the snapshot lacks %s", want)
		}
	}
	for _, damaged := range []string{`{"tables": [{"name": "t", "kind": "a view"}]}`, `{"tables": [{"name": "t", "columns": [{"type": "int", "role": "scd 22"}]}]}`} {
		if _, _, err := decodeSnapshot([]byte(damaged)); err == nil {
			t.Errorf("accepted %s", damaged)
		}
	}
}

func TestChangesSayWhatTheyDo(t *testing.T) {
	fact := func(name, from string, columns ...Column) Table {
		return Table{Name: name, RenamedFrom: from, Kind: KindFact, Columns: columns}
	}
	before := []Table{fact("f", "", column("a", spec.Type{Kind: spec.Int}), column("b", text)), fact("gone", "")}
	m, err := Diff(dialect.DuckDB{}, before, []Table{fact("g", "f", column("a", bigint), column("c", text))})
	if err != nil {
		t.Fatal(err)
	}
	var got []Change
	for _, c := range m.Changes {
		got = append(got, Change{Action: c.Action, Table: c.Table, Column: c.Column})
	}
	want := []Change{
		{Action: Rename, Table: "g"}, {Action: Alter, Table: "g", Column: "a"}, {Action: Create, Table: "g", Column: "c"},
		{Action: Drop, Table: "g", Column: "b"}, {Action: Drop, Table: "gone"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}
