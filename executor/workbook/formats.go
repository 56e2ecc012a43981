package workbook

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

// numberFormat is what a cell's format says that its number is. The zero value is a plain number.
type numberFormat struct {
	hasDay, hasClock, isElapsed bool
	// digits is the width of a code such as 00123, which is stored as a number and shown with its zeros.
	digits int
}

func formatsOf(book *excelize.File) (formats []numberFormat) {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}
	custom := map[int]numberFormat{}
	if book.Styles.NumFmts != nil {
		for _, format := range book.Styles.NumFmts.NumFmt {
			custom[format.NumFmtID] = parseFormat(format.FormatCode)
		}
	}
	for _, style := range book.Styles.CellXfs.Xf {
		var id int
		if style.NumFmtID != nil {
			id = *style.NumFmtID
		}
		format, isCustom := custom[id]
		if !isCustom {
			format = builtInFormat(id)
		}
		formats = append(formats, format)
	}
	return formats
}

// builtInFormat knows the formats that a workbook names only by number. Those from 27 on are East Asian and Thai.
func builtInFormat(id int) numberFormat {
	within := func(from, to int) bool { return from <= id && id <= to }
	return numberFormat{
		hasDay:    within(14, 17) || id == 22 || within(27, 31) || id == 36 || within(50, 58) || within(71, 74) || id == 77 || id == 81,
		hasClock:  within(18, 22) || within(32, 35) || id == 45 || id == 47 || within(75, 78) || id == 80,
		isElapsed: id == 46 || id == 79,
	}
}

func parseFormat(code string) (format numberFormat) {
	if len(code) > 1 && strings.Trim(code, "0") == "" {
		return numberFormat{digits: len(code)}
	}
	// Excel allows no longer code, and the parser's time grows with the square of the length.
	const longestCode = 255
	parser, letters := nfp.NumberFormatParser(), ""
	for _, section := range parser.Parse(code[:min(len(code), 4*longestCode)]) {
		for _, token := range section.Items {
			if format.isElapsed = format.isElapsed || token.TType == nfp.TokenTypeElapsedDateTimes; token.TType == nfp.TokenTypeDateTimes {
				letters += strings.ToLower(token.TValue)
			}
		}
	}
	// The letter m is minutes beside hours or seconds, and otherwise the month.
	format.hasClock = strings.ContainsAny(letters, "hs")
	format.hasDay = strings.ContainsAny(letters, "yd") || strings.Contains(letters, "m") && !format.hasClock
	return format
}

// numberCell spells a stored number as its format and the workbook's date system mean it.
func numberCell(stored string, format numberFormat, is1904 bool) Cell {
	stored = strings.TrimSpace(stored)
	number, err := strconv.ParseFloat(stored, 64)
	switch {
	case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
		return Cell{Kind: Text, Text: stored}
	case format.hasDay || format.hasClock || format.isElapsed:
		return timeCell(number, format, is1904)
	}
	// A whole number that is written out in full has no noise to lose, and rounding it could merge two keys.
	if strings.Trim(stored, "-0123456789") != "" {
		stored = plainNumber(number)
	}
	if missing := format.digits - len(stored); missing > 0 && strings.Trim(stored, "0123456789") == "" {
		stored = strings.Repeat("0", missing) + stored
	}
	return Cell{Kind: Number, Text: stored}
}

// plainNumber keeps the 15 digits that Excel shows, so that 0.1 + 0.2 is 0.3, and writes no exponent.
func plainNumber(number float64) string {
	if rounded, err := strconv.ParseFloat(strconv.FormatFloat(number, 'e', 14, 64), 64); err == nil {
		number = rounded
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// timeCell reads a count of days, to the millisecond as Excel does. excelize's conversion keeps only whole seconds.
func timeCell(days float64, format numberFormat, is1904 bool) Cell {
	const perDay, pastAnyDate, falseLeapDay, clock = 24 * 60 * 60 * 1000, 3e6, 60, "15:04:05.999"
	noDate := Cell{Kind: NoDate, Text: plainNumber(days)}
	if math.Abs(days) > pastAnyDate {
		return noDate
	}
	millis := int64(math.Round(days * perDay))
	switch day := millis / perDay; {
	case format.isElapsed:
		sign, length := "", millis
		if millis < 0 {
			sign, length = "-", -millis
		}
		return Cell{Kind: Text, Text: fmt.Sprintf("%s%02d%s", sign, length/(perDay/24), time.UnixMilli(length).UTC().Format(":04:05.999"))}
	case millis < 0:
		return noDate
	case day == 0 && !format.hasDay:
		return Cell{Kind: Text, Text: time.UnixMilli(millis).UTC().Format(clock)}
	case is1904:
		millis += time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
	// The 1900 system starts at day 1, and counts a 29 February which that year did not have.
	case day == 0 || day == falseLeapDay:
		return noDate
	case day < falseLeapDay:
		millis += time.Date(1899, 12, 31, 0, 0, 0, 0, time.UTC).UnixMilli()
	default:
		millis += time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC).UnixMilli()
	}
	switch moment := time.UnixMilli(millis).UTC(); {
	case moment.Year() > 9999:
		return noDate
	case millis%perDay == 0 && !format.hasClock:
		return Cell{Kind: Date, Text: moment.Format(time.DateOnly)}
	default:
		return Cell{Kind: Date, Text: moment.Format(time.DateOnly + " " + clock)}
	}
}
