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
