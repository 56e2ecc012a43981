package landing

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"starloom/planner/reader"
)

// The engine's CSV reader has no option for mixed line ends or lines of only spaces, so such a file is read from a tidy copy.

// isTidy takes no notice of quotes, as a needless copy does no harm. It also proves a gzip file whole.
func (f *File) isTidy() (isTidy bool, err error) {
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
			if isTidy = errors.Is(err, io.EOF); isTidy {
				return nil
			}
		}
	})
	return isTidy, err
}

// tidier ends every line in \n and empties those of only spaces. It keeps the lines' numbers, and all that is between quotes.
type tidier struct {
	out io.Writer
	// delimiter is its last byte.
	delimiter byte
	// keepsSpaces is set for a file of one column, where a line of spaces is a value.
	keepsSpaces bool

	inLine, inValue, inQuotes, afterReturn bool
	// spaces holds back the start of a line until something follows it.
	spaces, tidied []byte
}

func (t *tidier) Write(text []byte) (int, error) {
	t.tidied = t.tidied[:0]
	for _, c := range text {
		afterReturn := t.afterReturn
		switch t.afterReturn = false; {
		case t.inQuotes:
			// A doubled quote closes the value and opens it again.
			t.tidied, t.inQuotes = append(t.tidied, c), c != '"'
		case c == '\n' && afterReturn:
		case c == '\n' || c == '\r':
			t.tidied, t.spaces = append(t.tidied, '\n'), t.spaces[:0]
			t.inLine, t.inValue, t.afterReturn = false, false, c == '\r'
		case (c == ' ' || c == '\t') && !t.inLine && !t.keepsSpaces && len(t.spaces) < reader.LongestLine:
			t.spaces = append(t.spaces, c)
		default:
			t.tidied, t.spaces = append(append(t.tidied, t.spaces...), c), t.spaces[:0]
			t.inLine, t.inQuotes = true, c == '"' && !t.inValue
			t.inValue = c != t.delimiter && (t.inValue || c != '"' && c != ' ')
		}
	}
	_, err := t.out.Write(t.tidied)
	return len(text), err
}
