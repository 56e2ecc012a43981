package sqltext

import (
	"slices"
	"strings"
	"testing"
)

// FuzzSplit requires that splitting a migration loses no code, and that a statement stays one statement wherever it is put.
func FuzzSplit(f *testing.F) {
	for _, script := range []string{
		"-- a; comment\nCREATE TABLE t (\"a;b\" INT);\r\nINSERT INTO t VALUES ('it''s;', e'\\';');",
		"SELECT $tag$ ; $$ $tag$, $run, `a;``b` /* x /* ; */ ; */ ;; SELECT 'open;",
	} {
		f.Add(script)
	}
	code := func(sql string) (tokens []Token) {
		for token := range Tokens(sql) {
			if token.Kind != Space && token.Kind != Comment && token.Text != ";" {
				tokens = append(tokens, token)
			}
		}
		return tokens
	}
	f.Fuzz(func(t *testing.T, script string) {
		statements, lines := Split(script), strings.SplitAfter(script, "\n")
		var kept []Token
		var written []string
		for _, s := range statements {
			if first, _, _ := strings.Cut(s.SQL, "\n"); s.SQL == "" || !strings.Contains(lines[s.Line-1], first) {
				t.Fatalf("%q does not start on line %d", s.SQL, s.Line)
			}
			kept, written = append(kept, code(s.SQL)...), append(written, s.SQL)
		}
		if !slices.Equal(kept, code(script)) {
			t.Fatalf("the statements hold %v, and the script %v", kept, code(script))
		}
		if again := Split(strings.Join(written, ";\n")); !slices.EqualFunc(again, statements, func(a, b Statement) bool { return a.SQL == b.SQL }) {
			t.Fatalf("%v became %v", statements, again)
		}
	})
}
