package databases

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"starloom/spec"
)

// The servers are tested through the command line, where a proxy can step in between two readings. A file has no such place.
func TestSQLiteGivesOneMomentFromTheCursorOn(t *testing.T) {
	must := func(_ any, err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "app.db")
	owner, err := sql.Open("sqlite3", path+"?_journal_mode=WAL")
	must(owner, err)
	defer owner.Close()
	must(owner.Exec("CREATE TABLE t (id integer, at text); INSERT INTO t VALUES (1, '2026-01-01'), (2, '2026-02-01'), (3, '2026-03-01')"))
	snapshot, err := Address{spec.SQLite, path}.Open(t.Context())
	must(snapshot, err)
	defer snapshot.Close()
	must(owner.Exec("INSERT INTO t VALUES (4, '2026-04-01')"))

	request := Request{Table: []string{"t"}}
	request.Fields, err = snapshot.Fields(t.Context(), request.Relation)
	must(request, err)
	for i, cursor := range []struct {
		kind spec.Kind
		last string
	}{{spec.Int, "2"}, {spec.Date, "2026-02-01"}} {
		request.Cursor, request.Since = request.Fields[i], BoundOf(&spec.Source{Cursor: &spec.SourceColumn{Type: spec.Type{Kind: cursor.kind}}}, cursor.last)
		var ids strings.Builder
		must(nil, snapshot.Read(t.Context(), request, func(row Row) error { _, err := ids.Write(row[0]); return err }))
		if ids.String() != "23" {
			t.Errorf("from %s on, it gave the rows %s", cursor.last, &ids)
		}
	}
}
