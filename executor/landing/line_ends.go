package landing

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"starloom/planner/reader"
)

// The engine's CSV reader has no option for mixed line ends or lines of only spaces, so such a file is read from a copy that has neither.

// hasRegularLines reports whether the file has neither. It takes no notice of quotes, as a needless copy does
// no harm. A file that passes has been read to its end, so a gzip file has also passed its checksum.
func (f *File) hasRegularLines() (isRegular bool, err error) {
	err = f.withBytes(func(content *bufio.Reader) error {
		var hasUnix, hasWindows bool
		for content = bufio.NewReaderSize(content, 64<<10); ; {
			line, err := content.ReadSlice('\n')
			if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
				return err
			}
			line, isWhole := bytes.CutSuffix(line, []byte("\n"))
			if isWhole {
				var isWindows bool
				line, isWindows = bytes.CutSuffix(line, []byte("\r"))
				hasUnix, hasWindows = hasUnix || !isWindows, hasWindows || isWindows
			}
			if hasUnix && hasWindows || bytes.IndexByte(line, '\r') >= 0 || len(line) > 0 && line[0] <= ' ' && len(bytes.Trim(line, " \t")) == 0 {
				return nil
			}
			if isRegular = errors.Is(err, io.EOF); isRegular {
				return nil
			}
		}
	})
	return isRegular, err
}

// lineNormalizer ends every line in \n and empties those of only spaces. It keeps the lines' numbers, and all that is between quotes.
type lineNormalizer struct {
	out io.Writer
	// delimiter is the last byte of the file's delimiter.
	delimiter byte
	// keepsSpaces is set for a file of one column, where a line of spaces is a value.
	keepsSpaces bool

	inLine, inValue, inQuotes, afterReturn bool
	// spaces holds back the start of a line until something follows it.
	spaces, output []byte
}

func (t *lineNormalizer) Write(text []byte) (int, error) {
	t.output = t.output[:0]
	for _, c := range text {
		afterReturn := t.afterReturn
		switch t.afterReturn = false; {
		case t.inQuotes:
			// A doubled quote closes the value and opens it again.
			t.output, t.inQuotes = append(t.output, c), c != '"'
		case c == '\n' && afterReturn:
		case c == '\n' || c == '\r':
			t.output, t.spaces = append(t.output, '\n'), t.spaces[:0]
			t.inLine, t.inValue, t.afterReturn = false, false, c == '\r'
		case (c == ' ' || c == '\t') && !t.inLine && !t.keepsSpaces && len(t.spaces) < reader.LongestLine:
			t.spaces = append(t.spaces, c)
		default:
			t.output, t.spaces = append(append(t.output, t.spaces...), c), t.spaces[:0]
			t.inLine, t.inQuotes = true, c == '"' && !t.inValue
			t.inValue = c != t.delimiter && (t.inValue || c != '"' && c != ' ')
		}
	}
	_, err := t.out.Write(t.output)
	return len(text), err
}
