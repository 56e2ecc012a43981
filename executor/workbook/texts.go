package workbook

import (
	"archive/zip"
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// sharedTexts is the list of texts that cells refer to by number. It can be as large as the sheet, so it is kept in a file.
type sharedTexts struct {
	file *os.File
	// ends has the offset at which each text ends. MostBytes keeps those within 32 bits.
	ends []uint32
	// first holds the start of the file. Texts are listed as they first occur, so those that repeat are mostly here.
	first []byte
}

const textsInMemory = 8 << 20

// readSharedTexts takes a nil part for an empty list.
func readSharedTexts(part *zip.File, scratch string) (*sharedTexts, error) {
	file, err := os.CreateTemp(scratch, "")
	if err != nil || part == nil {
		return &sharedTexts{file: file}, err
	}
	s, out, size := &sharedTexts{file: file}, bufio.NewWriterSize(file, 64<<10), 0
	err = eachElement(part, func(t *tokens, start xml.StartElement) error {
		if start.Name.Local != "si" {
			return nil
		}
		c, err := t.readContent()
		if err != nil {
			return err
		}
		if size += len(c.text); size <= textsInMemory {
			s.first = append(s.first, c.text...)
		}
		s.ends = append(s.ends, uint32(size))
		_, err = out.WriteString(c.text)
		return err
	})
	if err = cmp.Or(err, out.Flush()); err != nil {
		return nil, errors.Join(err, s.discard())
	}
	return s, nil
}

func (s *sharedTexts) get(number string) (string, error) {
	i, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil || i < 0 || i >= len(s.ends) {
		return "", fmt.Errorf("a cell refers to a text that is not among the workbook's %d", len(s.ends))
	}
	from, to := 0, int(s.ends[i])
	if i > 0 {
		from = int(s.ends[i-1])
	}
	if to <= len(s.first) {
		return string(s.first[from:to]), nil
	}
	text := make([]byte, to-from)
	_, err = s.file.ReadAt(text, int64(from))
	return string(text), err
}

func (s *sharedTexts) discard() error { return errors.Join(s.file.Close(), os.Remove(s.file.Name())) }
