package databases

import (
	"bufio"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"os"
	"unicode/utf8"

	"starloom/internal/fault"
	"starloom/planner/reader"
)

// longestRow bounds the engine's buffers, which are sized to hold several rows.
const longestRow = 16 << 20

// Spool writes the rows of a request to a new file in a folder, in the form that reader.Spool describes.
func (s *Snapshot) Spool(ctx context.Context, request Request, folder string) (reader.Spool, error) {
	file, err := os.CreateTemp(folder, "")
	if err != nil {
		return reader.Spool{}, err
	}
	const bufferSize = 256 << 10
	out := bufio.NewWriterSize(file, bufferSize)
	spool := reader.Spool{Path: file.Name(), Fields: make([]reader.SpooledField, len(request.Fields))}
	err = s.Read(ctx, request, func(row Row) error {
		line := append(out.AvailableBuffer(), reader.SpooledRowMark)
		for i, value := range row {
			line = appendSpooled(append(line, '\t'), value, &spool.Fields[i])
		}
		if spool.LongestRow = max(spool.LongestRow, len(line)+1); spool.LongestRow > longestRow {
			return fault.Errorf("a row is longer than %d MiB; leave out its longest column, or shorten that in a query", longestRow>>20)
		}
		_, err := out.Write(append(line, '\n'))
		return err
	})
	if err == nil {
		err = out.Flush()
	}
	return spool, errors.Join(err, file.Close())
}

// appendSpooled also notes in the field which spellings its values have needed.
func appendSpooled(line, value []byte, field *reader.SpooledField) []byte {
	if value == nil {
		return line
	}
	if noteShape(field, value); !field.HasOtherThanNumbers || !field.HasOtherThanTimes {
		return append(line, value...)
	}
	isPlain, isASCII := len(value) > 0 && value[0] != '"' && value[0] != '\\', true
	for _, b := range value {
		if b < ' ' {
			isPlain = false
		} else if b >= utf8.RuneSelf {
			isASCII = false
		}
	}
	switch {
	case !isASCII && !utf8.Valid(value):
		field.HasBinary = true
		return fmt.Appendf(line, `\%x`, value)
	case isPlain:
		return append(line, value...)
	default:
		field.HasQuoted = true
		// Only text that is not UTF-8 can fail.
		line, _ = jsontext.AppendQuote(line, value)
		return line
	}
}
