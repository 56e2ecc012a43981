package landing

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"starloom/internal/fault"
	"starloom/spec"
)

// withBytes reads Readable, uncompressed.
func (f *File) withBytes(read func(*bufio.Reader) error) error {
	file, err := os.Open(f.Readable)
	if err != nil {
		return err
	}
	defer file.Close()
	var content io.Reader = file
	if f.Gzipped {
		content, err = gzip.NewReader(file)
	}
	if err == nil {
		err = read(bufio.NewReader(content))
	}
	if _, isSystem := errors.AsType[*fs.PathError](err); err != nil && !isSystem && !fault.Is(err) {
		return f.damaged(err)
	}
	return err
}

func decoderFor(source *spec.Source) (decoder transform.Transformer, isUTF8 bool) {
	// The name was checked with the model.
	declared, _ := htmlindex.Get(cmp.Or(source.Encoding, "utf-8"))
	if isUTF8 = declared == unicode.UTF8; isUTF8 {
		// UTF-8 is not decoded, so that the engine refuses bad bytes and does not load replacement characters.
		declared = encoding.Nop
	}
	return unicode.BOMOverride(declared.NewDecoder()), isUTF8
}

// beginningBytes is enough to find a header in.
const beginningBytes = 256 << 10

// Beginning gives the start of the file as UTF-8, and whether the engine can read the file as it is.
func (b *Batch) Beginning(f *File) (text []byte, isPlain bool, err error) {
	if b.source.Format == spec.XLSX {
		text, err = b.workbookBeginning(f)
		return text, false, err
	}
	decoder, isUTF8 := decoderFor(b.source)
	err = f.withBytes(func(content *bufio.Reader) error {
		mark, _ := content.Peek(3)
		hasUTF16Mark := bytes.HasPrefix(mark, []byte{0xff, 0xfe}) || bytes.HasPrefix(mark, []byte{0xfe, 0xff})
		isPlain = isUTF8 && !hasUTF16Mark
		text, err = io.ReadAll(io.LimitReader(transform.NewReader(content, decoder), beginningBytes))
		return err
	})
	return text, isPlain, err
}

// Scratch is a folder that Close removes.
func (b *Batch) Scratch() (_ string, err error) {
	if b.scratch == "" {
		b.scratch, err = os.MkdirTemp("", "starloom-")
	}
	return b.scratch, err
}

func (b *Batch) scratchFile() (*os.File, error) {
	folder, err := b.Scratch()
	if err != nil {
		return nil, err
	}
	return os.CreateTemp(folder, "")
}

// copyForEngine writes the file in UTF-8, skipping some bytes at its start.
func (b *Batch) copyForEngine(f *File, skip int) error {
	decoder, _ := decoderFor(b.source)
	return b.replaceReadable(f, func(out *bufio.Writer) error {
		return f.withBytes(func(content *bufio.Reader) error {
			text := transform.NewReader(content, decoder)
			if _, err := io.CopyN(io.Discard, text, int64(skip)); err != nil {
				return err
			}
			_, err := io.Copy(out, text)
			return err
		})
	})
}

// replaceReadable has the engine read what `write` writes. An earlier copy is removed, to free its room.
func (b *Batch) replaceReadable(f *File, write func(*bufio.Writer) error) error {
	plain, err := b.scratchFile()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(plain, 64<<10)
	if err := errors.Join(cmp.Or(write(out), out.Flush()), plain.Close()); err != nil {
		return err
	}
	if filepath.Dir(f.Readable) == b.scratch {
		err = os.Remove(f.Readable)
	}
	f.Readable, f.Gzipped = plain.Name(), false
	return err
}
