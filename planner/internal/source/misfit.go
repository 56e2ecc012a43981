package source

import (
	"fmt"

	"starloom/internal/dialect"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// adviser words what to do about a column's value that does not fit. It goes by what the value
// looks like, because advice that cannot work for that value would only mislead.
type adviser struct {
	sql.Gen
	column   *spec.SourceColumn
	spelling dialect.Spelling
	// text is the value, whatever its stored type.
	text sql.Expr
}

const nullAdvice = "if it stands for no value, add it to `null_values` on the source"

// misfitMessage is the problem of a row whose value does not fit. isText is unset if the value may have a type of its own.
func misfitMessage(g sql.Gen, column *spec.SourceColumn, spelling dialect.Spelling, isText bool) sql.Expr {
	if column.Type.Kind == spec.String {
		return g.Text("column " + column.Name + " holds bytes that are not UTF-8 text")
	}
	a := adviser{Gen: g, column: column, spelling: spelling, text: g.AsText(g.Name(column.Name))}
	wanted, advice := column.Type.String(), a.say(nullAdvice)
	switch {
	case column.Type.IsTime():
		advice = a.onTime()
	case column.Type.IsNumber() && isText:
		advice = a.onWrittenNumber()
	case column.Type.IsNumber():
		advice = a.say(a.onSize() + ", or set `null_values` on the source")
	}
	if column.Format != "" {
		wanted += " in the format " + column.Format
	}
	return sql.Concat(g.Text("column "+column.Name+`: "`), g.Shown(column.Name, column.Personal), g.Text(`" does not fit `+wanted), advice)
}

func (a adviser) say(advice string) sql.Expr { return a.Text("; " + advice) }

func (a adviser) ifLike(pattern, advice string) sql.Branch {
	return sql.Branch{When: a.Matches(a.text, pattern), Then: a.say(advice)}
}

func (a adviser) otherwise(advice string) sql.Branch {
	return sql.Branch{When: "TRUE", Then: a.say(advice)}
}

func (a adviser) onSize() string {
	if a.column.Type.Kind == spec.Double {
		return "if it is valid, declare a decimal or a string"
	}
	return "if it is valid, widen the type"
}

func (a adviser) onWrittenNumber() sql.Expr {
	branches, settings := []sql.Branch{{When: a.Matches(a.text, `.*(\$|€|£|¥|₹).*`), Then: a.onCurrency()}}, "`null_values`"
	if a.spelling.Files.HasHeader() {
		settings = "`decimal_separator`, `thousands_separator` or `null_values`"
	}
	if a.column.Type.Scale == 0 && a.column.Type.Kind != spec.Double {
		branches = append(branches, a.onRounding()...)
	}
	return sql.FirstText(append(branches, a.otherwise(a.onSize()+", or set "+settings+" on the source"))...)
}

func (a adviser) onRounding() []sql.Branch {
	if a.spelling.Files != spec.CSV {
		return nil
	}
	return []sql.Branch{a.ifLike(dialect.RoundedBySpreadsheet, "a spreadsheet has rounded it, so export it again with all its digits")}
}

// onCurrency gives an expression that also deals with the value's separators, as those of the source do not apply to it.
func (a adviser) onCurrency() sql.Expr {
	const signs = "$€£¥₹ "
	withPoint, withComma := a.Text(`'`+signs+`,', ''`), a.Text(`',`+signs+`.', '.'`)
	arguments := withComma
	if a.spelling.DecimalSeparator != "," {
		arguments = sql.Exprf("CASE WHEN {1} THEN {2} ELSE {3} END", a.Matches(a.text, `.*,\d\d?\D*`), withComma, withPoint)
	}
	advice := fmt.Sprintf("to drop the currency sign, declare the column as string, and give the table's column this type and `sql: \"translate(%s, ", a.column.Name)
	return sql.Concat(a.say(advice), arguments, a.Text(")\"`"))
}

func (a adviser) onTime() sql.Expr {
	isDate, format := a.column.Type.Kind == spec.Date, a.spelling.Format
	// MySQL writes a missing date as 0000-00-00.
	branches := append([]sql.Branch{a.ifLike(`[^1-9]*`, nullAdvice)}, a.onZone()...)
	const timeOfDay = "in UTC it has a time of day, so declare a timestamp"
	switch {
	case isDate && format != "":
		branches = append(branches, sql.Branch{When: a.fitsAs(dialect.Spelling{Files: a.spelling.Files, Format: format}), Then: a.say(timeOfDay)})
	case isDate:
		branches = append(branches, a.ifLike(`\s*\d{4}-\d\d-\d\d[ T]\d\d:\d\d[0-9:.]*(Z|[+-][0-9:]+)?\s*`, timeOfDay))
	}
	switch {
	case spec.IsEpoch(format):
		branches = append(append(branches, a.onRounding()...), a.otherwise("it must be a number in that unit, and fall in the years 1 to 9999"))
	case a.spelling.NamesZone():
		branches = append(branches, a.otherwise("if its zone is abbreviated, set `timezone` on the source to the zone that is meant, such as Europe/London for BST"))
	case format != "":
		branches = append(branches, a.otherwise("correct the value or the `format`"))
	default:
		example := sql.Choose(isDate, "%d/%m/%Y", "%d/%m/%Y %H:%M:%S")
		branches = append(branches, a.ifLike(`\s*-?\d+(\.\d+)?([eE]\+?\d+)?\s*`, dialect.EpochAdvice),
			a.otherwise(fmt.Sprintf("if it is valid, set `format` on the column, such as %q", example)))
	}
	return sql.FirstText(branches...)
}

// onZone is for a time that only its zone keeps from fitting.
func (a adviser) onZone() (branches []sql.Branch) {
	if !a.spelling.DependsOnZone(a.column.Type) {
		return nil
	}
	decided, inUTC := a.spelling, a.spelling
	decided.AmbiguousTimes, inUTC.Timezone = spec.EarlierTime, ""
	if a.spelling.AmbiguousTimes == "" {
		advice := "the clocks went back and showed it twice, so set `ambiguous_times` on the source to earlier or later"
		branches = append(branches, sql.Branch{When: a.fitsAs(decided), Then: a.say(advice)})
	}
	if a.spelling.Timezone != "" {
		advice := "the clocks of " + a.spelling.Timezone + " skipped it, so correct the value or the source's `timezone`"
		branches = append(branches, sql.Branch{When: a.fitsAs(inUTC), Then: a.say(advice)})
	}
	return branches
}

// fitsAs holds if the value would be a timestamp under other settings.
func (a adviser) fitsAs(spelling dialect.Spelling) sql.Cond {
	return a.Convert(a.text, "VARCHAR", sql.TimestampType, spelling).IsSet()
}
