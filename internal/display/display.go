// Package display holds what the commands' outputs share.
package display

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// Printable escapes control characters, so that data cannot drive a terminal or forge a line.
func Printable(value string) string {
	var out strings.Builder
	for _, r := range value {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Hanging is Printable for a message of several lines, and indents all but the first.
func Hanging(message, indent string) string {
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n"+indent)
}

// Fenced makes a block of Markdown that the code cannot end.
func Fenced(language, code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += fence
	}
	return fence + language + "\n" + code + "\n" + fence
}

// Number writes a figure with grouped digits and at most one decimal.
func Number[T int | int64 | float64](value T) string {
	return humanize.Commaf(math.Round(float64(value)*10) / 10)
}

// Count writes "1 file", "2 files" or "2 entities".
func Count[T int | int64](count T, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	if stem, endsInY := strings.CutSuffix(noun, "y"); endsInY && strings.TrimRight(stem, "aeou") == stem {
		noun = stem + "ie"
	}
	return Number(count) + " " + noun + "s"
}

// JSON writes one indented document.
func JSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Column is a table's heading. Numbers are aligned to the right.
type Column struct {
	Title    string
	IsNumber bool
}

// Columns makes headings, of which those from firstNumber on are over numbers.
func Columns(firstNumber int, titles ...string) []Column {
	columns := make([]Column, len(titles))
	for i, title := range titles {
		columns[i] = Column{title, i >= firstNumber}
	}
	return columns
}

// Table writes aligned columns without borders.
func Table(out io.Writer, columns []Column, rows [][]string) {
	cells := func(count int, value func(int) string) table.Row {
		row := make(table.Row, count)
		for i := range row {
			row[i] = Printable(value(i))
		}
		return row
	}
	t := table.NewWriter()
	t.AppendHeader(cells(len(columns), func(i int) string { return columns[i].Title }))
	for _, row := range rows {
		t.AppendRow(cells(len(row), func(i int) string { return row[i] }))
	}
	var configs []table.ColumnConfig
	for i, column := range columns {
		if column.IsNumber {
			configs = append(configs, table.ColumnConfig{Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight})
		}
	}
	t.SetColumnConfigs(configs)
	t.SetStyle(table.Style{Box: table.BoxStyle{PaddingRight: "  "}})
	t.SuppressTrailingSpaces()
	fmt.Fprintln(out, t.Render())
}
