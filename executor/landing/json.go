package landing

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"starloom/executor/jsonrows"
	"starloom/internal/fault"
)

// FlattenJSON writes the declared columns of JSON files as the flat rows that the engine reads, and gives each file's keys.
func (b *Batch) FlattenJSON(ctx context.Context, files []*File) ([][]Field, error) {
	wanted := jsonrows.Select(b.source)
	return b.eachJSON(ctx, files, func(f jsonFile) ([]Field, error) {
		result, err := f.flatten(ctx, wanted)
		return result.Fields(), err
	})
}

// jsonFile is a file that is being flattened.
type jsonFile struct {
	*File
	batch     *Batch
	flattener *jsonrows.Flattener
}

// eachJSON reads several files at once, and reports the fault of the first that has one.
func (b *Batch) eachJSON(ctx context.Context, files []*File, read func(jsonFile) ([]Field, error)) ([][]Field, error) {
	if _, err := b.Scratch(); err != nil {
		return nil, err
	}
	fields, faults, flattener := make([][]Field, len(files)), make([]error, len(files)), jsonrows.NewFlattener()
	positions := map[*File]int{}
	for i, f := range files {
		positions[f] = i
	}
	err := eachLocal(ctx, files, func(f *File) error {
		i := positions[f]
		fields[i], faults[i] = read(jsonFile{f, b, flattener})
		return faults[i]
	})
	return fields, cmp.Or(cmp.Or(faults...), err)
}

// flatten makes the file's flat rows its Readable.
func (f jsonFile) flatten(ctx context.Context, wanted *jsonrows.Selection) (jsonrows.Result, error) {
	rows, err := f.batch.scratchFile()
	if err != nil {
		return jsonrows.Result{}, err
	}
	result, err := f.pass(ctx, wanted, rows)
	if err = errors.Join(err, rows.Close()); err != nil {
		return result, err
	}
	if corrected := result.Corrected(); corrected != nil {
		if err := os.Remove(rows.Name()); err != nil {
			return result, err
		}
		return f.flatten(ctx, corrected)
	}
	f.Readable, f.Gzipped, f.flattened, f.hasNoRows = rows.Name(), false, result.Flattened, result.Size == 0
	f.tables = result.Tables
	return result, nil
}

// bundle gathers the flat rows of a layout's JSON files if they are small, as the engine takes far longer to open such a file than to read it.
func (b *Batch) bundle(layout *Layout) error {
	const small = 128 << 10
	size := 0
	for _, f := range layout.Files {
		size += f.flattened.Size
	}
	if len(layout.Files) == 1 || size > small*len(layout.Files) {
		return nil
	}
	var all File
	err := b.replaceReadable(&all, func(out *bufio.Writer) error {
		for position, f := range layout.Files {
			if err := copyRows(out, f.Readable, strconv.Itoa(position)+"\t"); err != nil {
				return err
			}
		}
		return nil
	})
	layout.bundle = all.Readable
	return err
}

// copyRows puts a prefix before each line of a file. The writer keeps any error of its own for its Flush.
func copyRows(out *bufio.Writer, path, prefix string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	rows := bufio.NewScanner(file)
	for rows.Buffer(nil, math.MaxInt); rows.Scan(); {
		_, _ = out.Write(append(append(append(out.AvailableBuffer(), prefix...), rows.Bytes()...), '\n'))
	}
	return rows.Err()
}

// pass reads the whole file once.
func (f jsonFile) pass(ctx context.Context, wanted *jsonrows.Selection, rows io.Writer) (result jsonrows.Result, err error) {
	decoder, isUTF8 := decoderFor(f.batch.source)
	err = f.withBytes(func(content *bufio.Reader) error {
		var text io.Reader = content
		// A byte-order mark starts with a byte that is not ASCII.
		if first, _ := content.Peek(1); !isUTF8 || len(first) > 0 && first[0] >= utf8.RuneSelf {
			text = transform.NewReader(content, decoder)
		}
		result, err = f.flattener.Flatten(ctx, text, rows, wanted)
		malformed, isMalformed := errors.AsType[*jsonrows.Malformed](err)
		if !isMalformed {
			return err
		}
		if f.Gzipped {
			// Damage to the packed data can look like bad JSON, and only the checksum at the end tells.
			if _, err := content.WriteTo(io.Discard); err != nil {
				return err
			}
		}
		return fault.Errorf("%s:%v", f.Shown, malformed)
	})
	return result, cmp.Or(ctx.Err(), err)
}
