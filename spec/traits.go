package spec

import (
	"strings"

	"starloom/internal/sqltext"
)

// traits is what reading a model needs to know of its target's engine.
type traits struct {
	// isEmbedded is set for the engine that runs inside Starloom, which alone can reach local folders.
	isEmbedded bool
	// backslashEscapes is set if a backslash in a string escapes the next character.
	backslashEscapes bool
	// backticks is set if names stand between backticks, and double quotes make a string.
	backticks bool
	// foldsToUpper is set if a name without quotes means its upper case, and a quoted one is case-sensitive.
	foldsToUpper bool
	// mostClusterColumns is 0 if there is no limit.
	mostClusterColumns int
	// barredInTags has the characters that a tag's name cannot hold.
	barredInTags string
}

// quote spells one of the model's names as the engine stores it.
func (t traits) quote(name string) string {
	if t.foldsToUpper {
		name = strings.ToUpper(name)
	}
	mark := `"`
	if t.backticks {
		mark = "`"
	}
	return mark + strings.ReplaceAll(name, mark, mark+mark) + mark
}

// identity is equal for two spellings that the engine takes for the same name.
func (t traits) identity(written sqltext.Token) string {
	name, _ := written.Name()
	if t.foldsToUpper && written.Kind == sqltext.QuotedName {
		return name
	}
	return strings.ToUpper(name)
}

// forParser gives a copy of the SQL with standard quotes, in which every token keeps its place. The copy is never run.
func (t traits) forParser(sql string) string {
	if !t.backticks {
		return sql
	}
	var out strings.Builder
	for token := range sqltext.Tokens(sql) {
		switch {
		case token.Kind != sqltext.QuotedName:
		case token.Text[0] == '`':
			token.Text = strings.NewReplacer("`", `"`, `"`, "`").Replace(token.Text)
		default:
			token.Text = strings.NewReplacer(`"`, "'", "'", `"`).Replace(token.Text)
		}
		out.WriteString(token.Text)
	}
	return out.String()
}
