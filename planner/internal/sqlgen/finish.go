package sqlgen

import (
	"strings"
	"unicode"

	"starloom/internal/sqltext"
	"starloom/planner/plan"
)

// While a statement is put together, users' SQL stands in dollar quotes with this tag. Whatever
// indents or respells Starloom's own SQL then takes it for one string, and leaves it alone.
const opaqueTag = "$opaque"

// opaque wraps users' SQL, in a tag that the SQL does not hold.
func opaque(sql string) string {
	tag := opaqueTag
	for strings.Contains(sql, tag) {
		tag += "_"
	}
	return tag + "$" + sql + tag + "$"
}

// finish makes the plan's form of some SQL: it unwraps users' SQL and cuts at the parameters.
// One that follows AS is the name of a probe's column, and is listed as given.
func finish(text string) (sql plan.SQL, gives []plan.Param) {
	var piece strings.Builder
	piece.Grow(len(text))
	offset, skipsName := 0, false
	for token := range sqltext.Tokens(text) {
		before := text[:offset]
		offset += len(token.Text)
		switch {
		case skipsName:
			skipsName = false
			param, written := plan.NewParam(token.Text), piece.String()
			if strings.HasSuffix(written, " AS ") {
				gives = append(gives, param)
				piece.WriteString(token.Text)
			} else {
				sql = append(sql, plan.Piece{Text: written, Param: param})
				piece.Reset()
			}
		case token.Text == "$" && startsParam(before, text[offset:]):
			skipsName = true
		case token.Kind == sqltext.String && strings.HasPrefix(token.Text, opaqueTag):
			tag := strings.Index(token.Text[1:], "$") + 2
			piece.WriteString(token.Text[tag : len(token.Text)-tag])
		default:
			piece.WriteString(token.Text)
		}
	}
	if piece.Len() > 0 {
		sql = append(sql, plan.Piece{Text: piece.String()})
	}
	return sql, gives
}

// startsParam tells a parameter's dollar from those of an engine's own names, such as METADATA$FILENAME and $1.
func startsParam(before, after string) bool {
	return after != "" && unicode.IsLower(rune(after[0])) && (before == "" || !unicode.IsLetter(rune(before[len(before)-1])))
}
