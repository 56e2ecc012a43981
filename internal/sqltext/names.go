package sqltext

import (
	"slices"
	"strings"
)

// Reference is a name in SQL that may stand for a column or a table.
type Reference struct {
	Name string
	// Offset is the byte at which Name starts.
	Offset int
	// Qualifiers has the names before its dots.
	Qualifiers []string
	// After is what comes before the name, its qualifiers and any opening parentheses, in lower case.
	After string
}

// References lists the names in sql, apart from those of functions and of types or aliases that follow
// AS or ::. It knows no grammar, so keywords are among them. It serves where SQL cannot be parsed, and
// where finding too much does no harm.
func References(sql string) []Reference {
	var code []Token
	var offsets []int
	offset := 0
	for token := range Tokens(sql) {
		if token.Kind != Space && token.Kind != Comment {
			code, offsets = append(code, token), append(offsets, offset)
		}
		offset += len(token.Text)
	}
	at := func(i int) Token {
		if i < 0 || i >= len(code) {
			return Token{}
		}
		return code[i]
	}
	var references []Reference
	for i, token := range code {
		name, ok := token.Name()
		if next := at(i + 1); !ok || next.Text == "(" || next.Text == "." || next.Kind == String {
			continue
		}
		reference, before := Reference{Name: name, Offset: offsets[i]}, i-1
		for ; at(before).Text == "."; before -= 2 {
			qualifier, _ := at(before - 1).Name()
			reference.Qualifiers = slices.Insert(reference.Qualifiers, 0, qualifier)
		}
		if strings.EqualFold(at(before).Text, "as") || at(before).Text == ":" && at(before-1).Text == ":" {
			continue
		}
		for at(before).Text == "(" {
			before--
		}
		reference.After = strings.ToLower(at(before).Text)
		references = append(references, reference)
	}
	return references
}

// TokenAt gives the token that starts at a byte of sql, or an empty one if sql is shorter.
func TokenAt(sql string, offset int) Token {
	for token := range Tokens(sql[min(max(offset, 0), len(sql)):]) {
		return token
	}
	return Token{}
}

// ReplaceTokens puts a text in place of each token that starts at one of the offsets.
func ReplaceTokens(sql string, offsets []int, text string) string {
	var out strings.Builder
	offset := 0
	for token := range Tokens(sql) {
		if slices.Contains(offsets, offset) {
			out.WriteString(text)
		} else {
			out.WriteString(token.Text)
		}
		offset += len(token.Text)
	}
	return out.String()
}

// ReplaceQualified replaces each name of two parts, such as a.b, for which `replace` has an answer.
// It leaves alone the parts of a longer name that follow its first two, and a function such as a.b().
func ReplaceQualified(sql string, replace func(first, second string) (string, bool)) string {
	tokens := slices.Collect(Tokens(sql))
	var code []int
	for i, token := range tokens {
		if token.Kind != Space && token.Kind != Comment {
			code = append(code, i)
		}
	}
	is := func(at int, symbol string) bool { return at >= 0 && at < len(code) && tokens[code[at]].Text == symbol }
	for at := 0; at+2 < len(code); at++ {
		first, isName := tokens[code[at]].Name()
		second, isNameToo := tokens[code[at+2]].Name()
		if !isName || !isNameToo || !is(at+1, ".") || is(at-1, ".") || is(at+3, "(") {
			continue
		}
		if text, ok := replace(first, second); ok {
			clear(tokens[code[at] : code[at+2]+1])
			tokens[code[at]].Text = text
		}
	}
	var out strings.Builder
	for _, token := range tokens {
		out.WriteString(token.Text)
	}
	return out.String()
}

// ReplaceSchemas puts another name in place of the schema in each chosen schema.table, whether or not a catalog comes first.
func ReplaceSchemas(sql string, isChosen func(schema, table string) bool, replacement string) string {
	tokens := slices.Collect(Tokens(sql))
	var code []*Token
	for i, token := range tokens {
		if token.Kind != Space && token.Kind != Comment {
			code = append(code, &tokens[i])
		}
	}
	for at := 0; at+2 < len(code); at++ {
		schema, _ := code[at].Name()
		if table, _ := code[at+2].Name(); code[at+1].Text == "." && isChosen(schema, table) {
			code[at].Text = replacement
		}
	}
	var out strings.Builder
	for _, token := range tokens {
		out.WriteString(token.Text)
	}
	return out.String()
}
