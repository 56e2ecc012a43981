package reader

import (
	"fmt"
	"strings"
	"testing"

	"starloom/internal/dialect"
	"starloom/spec"
)

var integer = spec.Type{Kind: spec.Int}

func TestFilesTakeColumnsFromTheirFieldsOrTheirPaths(t *testing.T) {
	source := &spec.Source{Format: spec.CSV, Columns: []*spec.SourceColumn{{Name: "id"}, {Name: "padded"}, {Name: "day"}, {Name: "absent"}}}
	read := ForFiles(source, Layout{
		Fields: []dialect.Field{{Name: " padded"}, {Name: "id"}}, Positions: map[string]int{"padded": 0, "id": 1},
		Files: []File{{Readable: "it's[1]*.csv", Delivery: 4, Values: map[string]*string{"day": new("1")}}, {Readable: "b.csv", Delivery: 9}},
	})
	for _, pair := range [][2]string{
		{read.Paths, "['it''s[[]1][*].csv', 'b.csv']"},
		{read.Delivery, "[4, 9]" + ofThisFile},
		{read.Columns[0].Origin, "delivered.c1"},
		{read.Columns[1].Origin, "nullif(trim(delivered.c0), '')"},
		{read.Columns[2].Origin, "['1', NULL]" + ofThisFile},
		{read.Columns[3].Origin, "CAST(NULL AS VARCHAR)"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %s, want %s", pair[0], pair[1])
		}
	}
}

func TestObjectsKeepTheirPathValuesAcrossGroups(t *testing.T) {
	source := &spec.Source{Format: spec.Parquet, Columns: []*spec.SourceColumn{{Name: "id", Type: integer}, {Name: "part", Type: integer}}}
	layout := Layout{Fields: []dialect.Field{{Name: "other"}, {Name: "Id", Type: "BIGINT"}}, Positions: map[string]int{"id": 1}}
	var values [][]string
	for i := range int64(mostObjectsAtOnce + 1) {
		layout.Files = append(layout.Files, File{Bucket: "lake", Key: fmt.Sprint("in/", i), Path: fmt.Sprint(i), Delivery: i + 7})
		values = append(values, []string{fmt.Sprint(-i)})
	}
	groups := ForObjects(dialect.Snowflake{}, source, layout, values)
	if len(groups) != 2 || len(groups[0].Keys) != mostObjectsAtOnce {
		t.Fatalf("got %d groups", len(groups))
	}
	last := groups[1]
	if !strings.Contains(last.Listed, "(VALUES ('in/1000', 1007, '1000', -1000))") || last.FirstDelivery != 1007 || len(last.Fields) != 1 {
		t.Errorf("got %+v", last)
	}
	if id, part := last.Columns[0], last.Columns[1]; id.Origin != `delivered."Id"` || id.Misfit == "FALSE" || part.Origin != `listed."PART#PATH"` || part.Misfit != "FALSE" {
		t.Errorf("got %+v", last.Columns)
	}
}
