package landing

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"starloom/executor/engine"
	"starloom/internal/fault"
	"starloom/planner/reader"
	"starloom/spec"
)

// Footers gives the columns of Parquet files, which the embedded engine reads from their footers.
// Objects that were not downloaded are described as a remote engine will see them.
func (b *Batch) Footers(ctx context.Context, embedded engine.Conn, files []*File) ([][]Field, error) {
	if len(files) == 0 || files[0].Readable != "" {
		return b.readSchemas(ctx, embedded, files, func(node schemaNode) string { return node.embeddedType })
	}
	scratch, err := b.Scratch()
	if err != nil {
		return nil, err
	}
	// Each group's footers overwrite the last one's, which bounds the space that they take.
	const footersAtOnce = 256
	var fields [][]Field
	for group := range slices.Chunk(files, footersAtOnce) {
		footers := make([]*File, len(group))
		err := eachAtOnce(ctx, group, func(ctx context.Context, i int, f *File) error {
			footers[i] = &File{Shown: f.Shown, Readable: filepath.Join(scratch, "footer"+strconv.Itoa(i))}
			return b.downloadFooter(ctx, f, footers[i].Readable)
		})
		if err != nil {
			return nil, err
		}
		described, err := b.readSchemas(ctx, embedded, footers, schemaNode.remoteType)
		if err != nil {
			return nil, err
		}
		fields = append(fields, described...)
	}
	return fields, nil
}

// downloadFooter writes a Parquet file that is an object without its rows.
// Parquet ends with its footer, the footer's length in four bytes, and the mark that it also starts with.
func (b *Batch) downloadFooter(ctx context.Context, f *File, path string) error {
	const mark, endLength = "PAR1", 8
	room := f.Size - int64(len(mark)) - endLength
	if room <= 0 {
		return f.damaged(errors.New("it is too small to be Parquet"))
	}
	var end bytes.Buffer
	if err := b.store.Copy(ctx, &end, *f.Object, f.Size-endLength, endLength); err != nil {
		return err
	}
	if end.Len() != endLength || !strings.HasSuffix(end.String(), mark) {
		return f.damaged(errors.New("it does not end as Parquet does"))
	}
	length := int64(binary.LittleEndian.Uint32(end.Bytes()))
	if length > room {
		return f.damaged(errors.New("its footer is longer than the file"))
	}
	footer, err := os.Create(path)
	if err != nil {
		return err
	}
	if _, err = footer.WriteString(mark); err == nil {
		err = b.store.Copy(ctx, footer, *f.Object, f.Size-endLength-length, length+endLength)
	}
	return errors.Join(err, footer.Close())
}

func (f *File) damaged(cause error) error {
	return fault.Errorf("%s is damaged or cut short: %v", f.Shown, cause)
}

// schemaNode is a row of reader.ParquetSchemas.
type schemaNode struct {
	file, name, embeddedType string
	children                 int64
	// isOldTimestamp is set for the two encodings that do not say whether they have a time zone.
	isOldTimestamp   bool
	precision, scale int64
	isRepeated       bool
	// annotation says what a group is, unless it is a plain struct.
	annotation string
}

func (b *Batch) readSchemas(ctx context.Context, embedded engine.Conn, files []*File, typeOf func(schemaNode) string) ([][]Field, error) {
	schemas, err := embedded.Query(ctx, reader.ParquetSchemas(ForReader(files)))
	if err != nil {
		return nil, blameFooter(ctx, embedded, files, err)
	}
	positions := map[string]int{}
	for i, file := range files {
		positions[file.Readable] = i
	}
	nodes := make([][]schemaNode, len(files))
	for _, row := range schemas.Rows {
		node := schemaNode{row.Text(0), row.Text(1), row.Text(2), row.Int(3), row[4] == true, row.Int(5), row.Int(6), row[7] == true, row.Text(8)}
		if node.embeddedType == "DOUBLE" && node.precision > 38 {
			// The embedded engine has no decimal of more than 38 digits, and would round it without a word.
			node.embeddedType = fmt.Sprintf("DECIMAL(%d,%d)", node.precision, node.scale)
		}
		nodes[positions[node.file]] = append(nodes[positions[node.file]], node)
	}
	fields := make([][]Field, len(files))
	for i, file := range files {
		root, _ := takeTree(nodes[positions[file.Readable]])
		lister := fieldLister{source: cmp.Or(b.source, &spec.Source{}), typeOf: typeOf}
		lister.keysOf = func(list, of string, wanted []string) ([]engine.Row, error) {
			keys, err := embedded.Query(ctx, reader.MapKeys(file.ForReader(), list, of, wanted))
			if fault.Is(err) {
				return nil, file.damaged(errors.New(strings.ReplaceAll(err.Error(), file.Readable, file.Shown)))
			} else if err != nil {
				return nil, err
			}
			return keys.Rows, nil
		}
		if lister.addMembers(root, Field{}); lister.err != nil {
			return nil, lister.err
		}
		fields[i] = lister.fields
	}
	return fields, nil
}

// blameFooter finds the file that the engine refused, as its error does not always name it.
func blameFooter(ctx context.Context, embedded engine.Conn, files []*File, cause error) error {
	if !fault.Is(cause) {
		return cause
	}
	for i, file := range files {
		if _, err := embedded.Query(ctx, reader.ParquetSchemas(ForReader(files[i:i+1]))); fault.Is(err) {
			return file.damaged(errors.New(strings.ReplaceAll(err.Error(), file.Readable, file.Shown)))
		}
	}
	return cause
}

// remoteType is coarser than the embedded engine's, as remote engines have fewer types.
func (n schemaNode) remoteType() string {
	if n.isOldTimestamp {
		return "TIMESTAMPTZ"
	}
	switch n.embeddedType {
	case "TINYINT", "SMALLINT", "UTINYINT", "USMALLINT":
		return "INTEGER"
	case "UINTEGER":
		return "BIGINT"
	case "TIMESTAMP_NS":
		return "TIMESTAMP"
	case "TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ_NS":
		return "TIMESTAMPTZ"
	case "JSON":
		return "VARCHAR"
	case `"NULL"`:
		return "NULL"
	case "UUID", "TIME", "TIME_NS":
		// Only the embedded engine can read these as text.
		return "Parquet's " + n.embeddedType
	}
	return n.embeddedType
}
