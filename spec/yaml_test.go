package spec

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func parseYAMLText(t *testing.T, text string) ([]*node, Diagnostics) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "m.yaml"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	var problems Diagnostics
	documents, _ := parseFile(dir, "m.yaml", &problems)
	return documents, problems
}

func TestSyntaxErrorsPointAtTheLineToMend(t *testing.T) {
	for _, c := range []struct {
		text    string
		line    int
		message string
	}{
		{"a: 1\nb:\n\tc: 1\n", 3, "found character that cannot start any token"},
		{"a: 1\nb: x: y\n", 2, "mapping values are not allowed in this context"},
		{"a: 1\nb: 'x\nc: 1\nd: 2\n", 2, "found unexpected end of stream"},
		{"a: 1\nb\nc: 1\n", 2, "could not find expected ':'"},
		{"a: 1\nb: {c: 1\nd: 2\n", 2, "did not find expected ',' or '}'"},
		{"a:\n  b: [1,\n", 2, "did not find expected node content"},
		{"a:\n  b: 1\n  c: 2\n d: 3\n", 4, "did not find expected key"},
		{"a: 1\nb: *x\n", 2, "unknown anchor 'x' referenced"},
	} {
		_, problems := parseYAMLText(t, c.text)
		if len(problems) != 1 || problems[0].Line != c.line || problems[0].Message != "this is not valid YAML: "+c.message {
			t.Errorf("%q: got %v, want %q on line %d", c.text, problems, c.message, c.line)
		}
	}
}

func TestALoneDashInBracketsIsText(t *testing.T) {
	documents, problems := parseYAMLText(t, "a: [-, 'x -, y', {b: -}, -]\n")
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	want := map[string]any{"a": []any{"-", "x -, y", map[string]any{"b": "-"}, "-"}}
	if got := documents[0].plain(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAWrongTypeListsTheRightOnesInTheSchemasOrder(t *testing.T) {
	documents, problems := parseYAMLText(t, "a: 1\nb: 1\n")
	const schema = `{"properties": {"a": {"type": ["array", "string"]}, "b": {"$ref": "#/$defs/b"}}, "$defs": {"b": {"type": ["string", "array", "null"]}}}`
	newSchemaChecker(compileOnce(schema)(), &problems).check(documents[0])
	var fixes []string
	for _, problem := range problems.Sorted() {
		fixes = append(fixes, problem.Fix)
	}
	if got, want := strings.Join(fixes, "; "), "write a list, or text; write text, or a list, or nothing"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
