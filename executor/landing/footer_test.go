package landing

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
	"starloom/executor/objects"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/spec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func embedded(t *testing.T) engine.Conn {
	db := must(duckdb.Scratch())
	conn := must(db.Connect(t.Context()))
	t.Cleanup(func() { _, _ = conn.Close(), db.Close() })
	return conn
}

func TestFootersGiveOnlyTheTopColumns(t *testing.T) {
	conn, path := embedded(t), filepath.Join(t.TempDir(), "a[1].parquet")
	const columns = "[1] AS list, {'a': {'b': 1}} AS struct, CAST(1 AS TINYINT) AS small, MAP {1: 2} AS map, 'x' AS text"
	if err := conn.Exec(t.Context(), "COPY (SELECT "+columns+") TO "+dialect.DuckDB{}.Text(path)); err != nil {
		t.Fatal(err)
	}
	want := []Field{
		{Name: "list", Type: "INTEGER[]"}, {Name: "struct", Type: "STRUCT(a STRUCT(b INTEGER))"}, {Name: "small", Type: "TINYINT"},
		{Name: "map", Type: "MAP(INTEGER, INTEGER)"}, {Name: "text", Type: "VARCHAR"},
	}
	if got := must(new(Batch).Footers(t.Context(), conn, []*File{{Readable: path}})); !slices.Equal(got[0], want) {
		t.Errorf("got %v, want %v", got[0], want)
	}
}

func TestTypesAsRemoteEnginesSeeThem(t *testing.T) {
	optional, types := parquet.Repetitions.Optional, parquet.Types
	columns := []struct {
		node   schema.Node
		remote string
	}{
		{must(schema.NewPrimitiveNode("int96", optional, types.Int96, -1, -1)), "TIMESTAMPTZ"},
		{must(schema.NewPrimitiveNodeConverted("millis", optional, types.Int64, schema.ConvertedTypes.TimestampMillis, -1, 0, 0, -1)), "TIMESTAMPTZ"},
		{must(schema.NewPrimitiveNodeLogical("nanos", optional, schema.NewTimestampLogicalType(false, schema.TimeUnitNanos), types.Int64, -1, -1)), "TIMESTAMP"},
		{must(schema.NewPrimitiveNodeLogical("instant", optional, schema.NewTimestampLogicalType(true, schema.TimeUnitNanos), types.Int64, -1, -1)), "TIMESTAMPTZ"},
		{must(schema.NewPrimitiveNodeLogical("nothing", optional, schema.NullLogicalType{}, types.Int32, -1, -1)), "NULL"},
		{must(schema.NewPrimitiveNodeLogical("byte", optional, schema.NewIntLogicalType(8, false), types.Int32, -1, -1)), "INTEGER"},
		{must(schema.NewPrimitiveNodeLogical("wide", optional, schema.NewDecimalLogicalType(50, 2), types.FixedLenByteArray, 32, -1)), "DECIMAL(50,2)"},
		{must(schema.NewPrimitiveNodeLogical("micros", optional, schema.NewTimestampLogicalTypeForce(false, schema.TimeUnitMicros), types.Int64, -1, -1)), "TIMESTAMP"},
		{must(schema.NewPrimitiveNode("double", optional, types.Double, -1, -1)), "DOUBLE"},
		{must(schema.NewPrimitiveNode("repeated", parquet.Repetitions.Repeated, types.Int32, -1, -1)), "a nested type"},
	}
	var nodes schema.FieldList
	for _, column := range columns {
		nodes = append(nodes, column.node)
	}
	path := filepath.Join(t.TempDir(), "a.parquet")
	if err := file.NewParquetWriter(must(os.Create(path)), must(schema.NewGroupNode("root", parquet.Repetitions.Required, nodes, -1))).Close(); err != nil {
		t.Fatal(err)
	}
	fields := must(new(Batch).readSchemas(t.Context(), embedded(t), []*File{{Readable: path}}, schemaNode.remoteType))[0]
	for i, column := range columns {
		if fields[i].Type != column.remote {
			t.Errorf("got %v, want %s", fields[i], column.remote)
		}
	}
}

func TestDamagedFooterIsTheFilesFault(t *testing.T) {
	for _, content := range []string{"", "id,name\n1,a\n2,b\n", "PAR1\x15\x00\x00\x03\x00\x00\x00PAR1", "PAR1\xff\xff\xff\x7fPAR1"} {
		path := filepath.Join(t.TempDir(), "a.parquet")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := new(Batch).Footers(t.Context(), embedded(t), []*File{{Readable: path, Shown: "in/a.parquet"}}); !fault.Is(err) || !strings.HasPrefix(err.Error(), "in/a.parquet is damaged") {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestFootersOfObjectsAreReadWithoutTheirRows(t *testing.T) {
	conn, path := embedded(t), filepath.Join(t.TempDir(), "a.parquet")
	if err := conn.Exec(t.Context(), "COPY (SELECT hash(i) AS h, CAST(1 AS TINYINT) AS small FROM range(50000) r (i)) TO "+dialect.DuckDB{}.Text(path)); err != nil {
		t.Fatal(err)
	}
	contents := map[string]string{
		"good": string(must(os.ReadFile(path))), "short": "PAR1", "text": "PAR1 and no more", "long": "PAR1 footer\xff\xff\xff\x7fPAR1", "garbled": "PAR1\x15\x00\x00\x03\x00\x00\x00PAR1",
	}
	var fromTheStart atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		wanted := request.Header.Get("Range")
		if request.Method == http.MethodGet && (!strings.HasPrefix(wanted, "bytes=") || strings.HasPrefix(wanted, "bytes=0-")) {
			fromTheStart.Store(true)
		}
		response.Header().Set("ETag", `"1"`)
		http.ServeContent(response, request, "", time.Time{}, strings.NewReader(contents[filepath.Base(request.URL.Path)]))
	}))
	defer server.Close()
	t.Setenv("AWS_ACCESS_KEY_ID", "test")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "test")
	t.Setenv("AWS_REGION", "us-east-1")
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	batch := &Batch{store: must(objects.Open(t.Context(), spec.S3{Endpoint: server.URL}))}
	defer batch.Close()
	object := func(key string) *File {
		size := int64(len(contents[key]))
		return &File{Shown: "s3://lake/" + key, Size: size, Object: &objects.Object{Bucket: "lake", Key: key, ETag: `"1"`, Size: size}}
	}

	const severalGroups = 300
	fields := must(batch.Footers(t.Context(), conn, slices.Repeat([]*File{object("good")}, severalGroups)))
	want := []Field{{Name: "h", Type: "UBIGINT"}, {Name: "small", Type: "INTEGER"}}
	if len(fields) != severalGroups || slices.ContainsFunc(fields, func(got []Field) bool { return !slices.Equal(got, want) }) || fromTheStart.Load() {
		t.Errorf("got %d files, the first with %v; rows were read: %t", len(fields), fields[0], fromTheStart.Load())
	}
	for _, key := range []string{"short", "text", "long", "garbled"} {
		_, err := batch.Footers(t.Context(), conn, []*File{object("good"), object(key)})
		if !fault.Is(err) || !strings.HasPrefix(err.Error(), "s3://lake/"+key+" is damaged") {
			t.Errorf("%s: %v", key, err)
		}
	}
}
