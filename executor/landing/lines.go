package landing

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"unicode/utf8"

	"starloom/internal/fault"
	"starloom/planner/reader"
	"starloom/spec"
)

// Lines gives the line on which each record starts. Records count from 0 and
// must be in order. For Parquet it gives row numbers. The records of JSON are numbered by their lines.
func (b *Batch) Lines(f *File, records []int64) ([]int64, error) {
	lines := make([]int64, 0, len(records))
	record := int64(0)
	visit := func(line int) bool {
		for len(lines) < len(records) && records[len(lines)] == record {
			lines = append(lines, int64(f.rowAt(line+f.titleLines)))
		}
		record++
		return len(lines) < len(records)
	}
	var err error
	switch b.source.Format {
	case spec.CSV, spec.XLSX:
		previous := 1
		err = f.eachCSVRecord(false, func(line int, fields []string) bool {
			// In a file of one column, the engine counts an empty line as a record.
			for ; len(f.header.names) == 1 && previous+1 < line; previous++ {
				visit(previous + 1)
			}
			previous = line + bytes.Count([]byte(fields[0]), []byte("\n"))
			return visit(line)
		})
	case spec.JSONL, spec.Parquet:
	}
	for _, record := range records[len(lines):] {
		lines = append(lines, record+1)
	}
	return lines, err
}

// eachCSVRecord visits the records after the header until told to stop.
func (f *File) eachCSVRecord(strict bool, visit func(line int, fields []string) bool) error {
	return f.withBytes(func(content *bufio.Reader) error {
		if mark, _ := content.Peek(3); string(mark) == "\ufeff" {
			_, _ = content.Discard(3)
		}
		records := csv.NewReader(content)
		records.Comma, records.ReuseRecord, records.FieldsPerRecord, records.LazyQuotes = f.header.delimiter, true, -1, !strict
		for isHeader := true; ; isHeader = false {
			fields, err := records.Read()
			malformed, isMalformed := errors.AsType[*csv.ParseError](err)
			switch {
			case errors.Is(err, io.EOF):
				return nil
			case errors.Is(err, csv.ErrBareQuote):
				// The engine takes a quote inside an unquoted value as text.
			case isMalformed:
				return fault.Errorf("%s:%d: a quoted value is never closed, or text follows its closing quote", f.Shown, malformed.StartLine+f.titleLines)
			case err != nil:
				return err
			case !isHeader:
				if line, _ := records.FieldPos(0); !visit(line, fields) {
					return nil
				}
			}
		}
	})
}

// eachLine visits the lines, with their ends, until told to stop.
func (f *File) eachLine(visit func(line int, text []byte) bool) error {
	return f.withBytes(func(content *bufio.Reader) error {
		const longestLine = 16 << 20
		content = bufio.NewReaderSize(content, longestLine)
		for line := 1; ; line++ {
			text, err := content.ReadSlice('\n')
			switch {
			case errors.Is(err, bufio.ErrBufferFull):
				return fault.Errorf("%s:%d: the line is longer than %d MiB", f.Shown, line+f.titleLines, longestLine>>20)
			case err != nil && !errors.Is(err, io.EOF):
				return err
			case len(text) > 0 && !visit(line, text), errors.Is(err, io.EOF):
				return nil
			}
		}
	})
}

// Malformed finds the line that the engine's reader refused, whose own line
// numbers count records. It gives nil if the files look sound.
func (b *Batch) Malformed() error {
	if b.source.Format == spec.XLSX {
		// What the engine reads of a workbook was written here.
		return nil
	}
	for _, f := range b.Due {
		var malformed error
		fail := func(line int, format string, args ...any) bool {
			malformed = fault.Errorf("%s:%d: "+format, append([]any{f.Shown, line + f.titleLines}, args...)...)
			return false
		}
		var err error
		if b.source.Format == spec.CSV {
			err = f.eachLine(b.lineChecker(fail))
		}
		if err == nil && malformed == nil && f.header.names != nil {
			err = f.eachCSVRecord(true, func(line int, fields []string) bool {
				return len(fields) == len(f.header.names) ||
					fail(line, "the row has %d values, but the header has %d%s", len(fields), len(f.header.names), f.footerHint(line))
			})
		}
		if err = errors.Join(err, malformed); err != nil {
			return err
		}
	}
	return nil
}

func (b *Batch) lineChecker(fail func(line int, format string, args ...any) bool) func(int, []byte) bool {
	return func(line int, text []byte) bool {
		switch {
		case !utf8.Valid(text):
			return fail(line, "the text is not UTF-8; set `encoding` on the source, such as windows-1252")
		case len(text) > reader.LongestLine:
			return fail(line, "the line is longer than %d MiB", reader.LongestLine>>20)
		}
		return true
	}
}
