package landing

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"starloom/internal/dialect"
	"starloom/planner/reader"
	"starloom/spec"
)

func TestEachWayOfWritingAListIsExploded(t *testing.T) {
	required, repeated := parquet.Repetitions.Required, parquet.Repetitions.Repeated
	number := func(name string, repetition parquet.Repetition) schema.Node {
		return schema.NewInt32Node(name, repetition, -1)
	}
	group := func(name string, repetition parquet.Repetition, members ...schema.Node) schema.Node {
		return must(schema.NewGroupNode(name, repetition, members, -1))
	}
	list := func(inside schema.Node) schema.Node {
		return must(schema.NewGroupNodeConverted("lines", required, schema.FieldList{inside}, schema.ConvertedTypes.List, -1))
	}
	conn := embedded(t)
	for name, c := range map[string]struct {
		node   schema.Node
		header string
	}{
		"standard":               {list(group("list", repeated, group("element", required, number("n", required)))), "lines.n"},
		"Hive's":                 {list(group("bag", repeated, number("array_element", required))), "lines"},
		"Avro's":                 {list(group("array", repeated, number("n", required))), "lines.n"},
		"Avro's, of numbers":     {list(number("array", repeated)), "lines"},
		"Thrift's":               {list(group("lines_tuple", repeated, number("n", required))), "lines.n"},
		"two levels":             {list(group("element", repeated, number("m", required), number("n", required))), "lines.n"},
		"Protobuf's":             {group("lines", repeated, number("m", required), number("n", required)), "lines.n"},
		"Protobuf's, of one":     {group("lines", repeated, number("n", required)), "lines.n"},
		"Protobuf's, of numbers": {number("lines", repeated), "lines"},
	} {
		t.Run(name, func(t *testing.T) {
			files := []*File{{Readable: filepath.Join(t.TempDir(), "a.parquet")}}
			writeOneList(t, files[0].Readable, c.node, 7, 8)
			source := &spec.Source{Format: spec.Parquet, Explode: "lines", Columns: []*spec.SourceColumn{{Name: "v", Header: c.header, Type: spec.Type{Kind: spec.Int}}}}
			fields := must((&Batch{source: source}).Footers(t.Context(), conn, files))[0]
			contract := Match(source, fields, nil, dialect.DuckDB{}.CanRead)
			if len(contract.Problems) > 0 {
				t.Fatal(contract.Problems)
			}
			read := reader.ForFiles(source, (&Layout{Files: files, Fields: fields, Positions: contract.Fields}).ForReader())
			rows, err := conn.Query(t.Context(), fmt.Sprintf("SELECT %s, %s FROM %s AS delivered", reader.Item, read.Columns[0].Origin, read.Exploded()))
			if got := fmt.Sprint(rows.Rows); err != nil || got != "[[1 7] [2 8]]" {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
}

// writeOneList writes a file of one row, in which each leaf of a list has the same two values.
func writeOneList(t *testing.T, path string, list schema.Node, first, second int32) {
	writer := file.NewParquetWriter(must(os.Create(path)), must(schema.NewGroupNode("root", parquet.Repetitions.Required, schema.FieldList{list}, -1)))
	rows := must(writer.AppendRowGroupChecked())
	for range writer.NumColumns() {
		must(must(rows.NextColumn()).(*file.Int32ColumnChunkWriter).WriteBatch([]int32{first, second}, []int16{1, 1}, []int16{0, 1}))
	}
	if err := errors.Join(rows.Close(), writer.Close()); err != nil {
		t.Fatal(err)
	}
}
