package landing

import (
	"context"
	"fmt"
	"io"

	"starloom/internal/fault"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// Footers describes Parquet objects without downloading their rows.
func (b *Batch) Footers(ctx context.Context, files []*File) ([][]Field, error) {
	fields := make([][]Field, len(files))
	return fields, eachAtOnce(ctx, files, func(ctx context.Context, i int, f *File) error {
		content := &ranges{ctx: ctx, store: b.store, object: *f.Object}
		reader, err := file.NewParquetReader(io.NewSectionReader(content, 0, f.Size))
		if content.failure != nil {
			return content.failure
		} else if err != nil {
			return fault.Errorf("%s is damaged or cut short: %v", f.Shown, err)
		}
		root := reader.MetaData().Schema.Root()
		for n := range root.NumFields() {
			fields[i] = append(fields[i], Field{Name: root.Field(n).Name(), Type: typeOf(root.Field(n))})
		}
		return nil
	})
}

func typeOf(node schema.Node) string {
	primitive, ok := node.(*schema.PrimitiveNode)
	if !ok || node.RepetitionType() == parquet.Repetitions.Repeated {
		return "a nested type"
	}
	switch logical := node.LogicalType().(type) {
	case schema.StringLogicalType, schema.EnumLogicalType, schema.JSONLogicalType:
		return "VARCHAR"
	case schema.DateLogicalType:
		return "DATE"
	case schema.NullLogicalType:
		return "NULL"
	case schema.DecimalLogicalType:
		return fmt.Sprintf("DECIMAL(%d,%d)", logical.Precision(), logical.Scale())
	case schema.TimestampLogicalType:
		return map[bool]string{true: "TIMESTAMPTZ", false: "TIMESTAMP"}[logical.IsAdjustedToUTC()]
	case schema.IntLogicalType:
		if !logical.IsSigned() && logical.BitWidth() >= 32 {
			return map[int8]string{32: "BIGINT", 64: "UBIGINT"}[logical.BitWidth()]
		}
	case schema.NoLogicalType:
	default:
		return logical.String()
	}
	return map[parquet.Type]string{
		parquet.Types.Boolean: "BOOLEAN", parquet.Types.Int32: "INTEGER", parquet.Types.Int64: "BIGINT", parquet.Types.Int96: "TIMESTAMPTZ",
		parquet.Types.Float: "FLOAT", parquet.Types.Double: "DOUBLE", parquet.Types.ByteArray: "BLOB", parquet.Types.FixedLenByteArray: "BLOB",
	}[primitive.PhysicalType()]
}
