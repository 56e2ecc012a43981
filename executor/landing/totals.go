package landing

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"starloom/internal/fault"
)

// longestFooter is how many of the last rows are searched for a total.
const longestFooter = 10

// totalWord is what spreadsheets and reports call a total, in the commoner languages.
const totalWord = `((grand|sub|net|gran)[ -]?)?(totals?|totale?s?|totali|totaal|totalt|totaux)( (g[eé]n[eé]ral|geral|generale|complessivo))?|` +
	`sum|summe|summa|suma|somme|soma|(end|zwischen|gesamt)summe|gesamt|gesamtergebnis|insgesamt|eindtotaal|i alt|` +
	`razem|celkem|összesen|yhteensä|toplam|итого|всего|合计|总计|合計|総計|總計|합계|총계`

var (
	totalAlone = regexp.MustCompile(`(?i)^[^\pL\pN]*(` + totalWord + `)[^\pL\pN]*$`)
	// totalInPhrase matches "Total 2026" and "East total", but also the names of some films and firms.
	totalInPhrase = regexp.MustCompile(`(?i)^[^\pL\pN]*(` + totalWord + `)[ :(]| (` + totalWord + `)[^\pL\pN]*$`)
)

// FooterError reports rows that look like a footer, and that the source's `footer_rows` does not cover.
type FooterError struct {
	// Rows is the setting that would cover them.
	Rows    int
	message string
}

func (e FooterError) Error() string { return e.message }

// row is a parsed record.
type row struct {
	cells      []string
	line       int
	followsGap bool
}

// endFile leaves out the rows that `footer_rows` counts, and refuses a footer that it does not.
func (s *body) endFile() error {
	rows, set := s.takeLatest(), s.batch.source.FooterRows
	for _, r := range rows {
		s.file.lastLines = append(s.file.lastLines, r.line)
	}
	if set != nil && *set == 0 {
		return nil
	}
	cut := max(0, len(rows)-s.batch.source.FooterRowCount())
	kept, omitted := rows[:cut], rows[cut:]
	s.omit(omitted)
	switch footer := s.table.footerOf(kept); {
	case len(footer) > 0 && slices.ContainsFunc(omitted, row.isTotal):
		// The setting has found its total, so this row may well be data, and no setting could say so.
		s.batch.warn("%s looks like part of the footer, but is read as data; if it is not, set `footer_rows: %d`", s.file.placeOfLine(footer[0].line), len(footer)+len(omitted))
	case len(footer) > 0:
		return s.unsetFooter(footer[0], len(footer)+len(omitted))
	case len(omitted) > 0 && !omitted[0].isTotal() && !s.table.isRemark(omitted[0].cells):
		s.batch.warn("`footer_rows` left out %s, which looks like data", s.file.placeOfLine(omitted[0].line))
	}
	return nil
}

func (s *body) unsetFooter(first row, rows int) error {
	what := "the row looks like a note under the table"
	if first.isTotal() {
		what = "the row is labelled as a total"
	}
	return fault.Mark(FooterError{rows, fmt.Sprintf("%s: %s; set `footer_rows: %d` on source %s to leave the footer out, or `footer_rows: 0` if it is data",
		s.file.placeOfLine(first.line), what, rows, s.batch.source.Name)})
}

// footerOf gives the last rows, from the first of them that is a total or a note. Only remarks may lie between those.
func (t table) footerOf(rows []row) (footer []row) {
	for i, r := range slices.Backward(rows) {
		switch {
		case r.isTotal(), i > 0 && t.isNote(r, rows[i-1]):
			footer = rows[i:]
		case !t.isRemark(r.cells):
			return footer
		}
	}
	return footer
}

// isTotal looks at a row's first text. If that is more than the word itself, the rest of the row must be figures.
func (r row) isTotal() bool {
	filled := filledOf(r.cells)
	texts := where(filled, func(cell string) bool { return strings.ContainsFunc(cell, unicode.IsLetter) })
	if len(texts) == 0 {
		return false
	}
	return totalAlone.MatchString(texts[0]) || len(texts) == 1 && len(filled) > 1 && texts[0] == filled[0] && totalInPhrase.MatchString(texts[0])
}

// isRemark reports whether a row would be a poor one of the table. That alone does not make it a footer.
func (t table) isRemark(cells []string) bool {
	filled := filledOf(cells)
	return len(cells) != len(t.names) || len(filled) == 1 && t.named > 1 || len(filled) > 0 && strings.HasSuffix(filled[0], ":") || t.compare(cells).unlike > 0
}

// isNote spots a phrase that is alone in its row, and is set off from the row above by a gap or by being prose among codes.
func (t table) isNote(r, above row) bool {
	filled := filledOf(r.cells)
	if len(filled) != 1 || len(filledOf(above.cells)) < 2 {
		return false
	}
	at := firstFilled(r.cells)
	words := len(strings.Fields(filled[0]))
	return r.followsGap && words > 1 || words > 2 && at < len(above.cells) && len(strings.Fields(above.cells[at])) == 1
}

// footerHint is for a row that is refused for its number of values, which a footer often lacks. It is empty unless the row is among the last.
func (f *File) footerHint(line int) string {
	if i := slices.Index(f.lastLines, line); i >= 0 {
		return fmt.Sprintf("; if it starts a footer, set `footer_rows: %d` on the source", len(f.lastLines)-i)
	}
	return ""
}
