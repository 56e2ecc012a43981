package spec

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"starloom/internal/sqltext"
)

// Logic fingerprints each part of the model that decides what a delivered row becomes.
// It is stored with each delivery, as name=digest separated by spaces.
func (t *Table) Logic() string {
	t = t.AsRead()
	s := t.Source
	part := func(name string, settings ...string) string {
		return fmt.Sprintf("%s=%x", name, crc32.ChecksumIEEE([]byte(strings.Join(settings, "\x00"))))
	}
	parts := []string{part(":timezone", s.Timezone), part(":deleted_when", t.DeletedWhen.tokens()), part(":query", s.Query.tokens())}
	for _, c := range t.Columns {
		settings := []string{c.SQL.tokens()}
		for _, input := range t.Inputs(c) {
			settings = append(settings, input.Format)
		}
		parts = append(parts, part(c.Name, strings.Join(settings, "")))
	}
	return strings.Join(parts, " ")
}

// tokens spells SQL so that neither its layout nor the case of its words counts.
// Warehouses store digests of this spelling, so it must never change.
func (e *Expr) tokens() string {
	if e == nil {
		return ""
	}
	var out strings.Builder
	for token := range sqltext.Tokens(e.Shown) {
		if token.Kind == sqltext.Word {
			token.Text = strings.ToLower(token.Text)
		}
		if token.Kind != sqltext.Space {
			out.WriteString(token.Text + " ")
		}
	}
	return out.String()
}

// ChangedSince names the columns and settings whose logic differs from a stored one's.
func (t *Table) ChangedSince(stored string) (changed []string) {
	then := strings.Fields(stored)
	for part := range strings.FieldsSeq(t.Logic()) {
		name, _, _ := strings.Cut(part, "=")
		if !slices.Contains(then, part) && slices.ContainsFunc(then, func(old string) bool { return strings.HasPrefix(old, name+"=") }) {
			changed = append(changed, strings.TrimPrefix(name, ":"))
		}
	}
	return changed
}
