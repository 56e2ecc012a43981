package spec_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/internal/sqlparse"
	"starloom/planner"
	"starloom/spec"
)

const (
	settings = `name: fuzz
default_target: duckdb
vars: {landing: landing}
targets:
  duckdb: {engine: duckdb}
  snowflake: {engine: snowflake}
  databricks: {engine: databricks, catalog: dw}
`
	smallModel = "sources: {s: {path: in, columns: {id: int}}}\nfacts: {f: {source: s, grain: [id]}}"
)

func contents(t testing.TB, pattern string) (texts []string) {
	names, _ := filepath.Glob(pattern)
	for _, name := range names {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(content))
	}
	return texts
}

// seeds gives the YAML of the examples and the docs.
func seeds(t testing.TB) (models, projects []string) {
	examples, _ := filepath.Glob("../examples/*/model")
	for _, folder := range examples {
		models = append(models, strings.Join(contents(t, folder+"/*.yaml"), "\n---\n"))
	}
	for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(strings.Join(contents(t, "../docs/*.md"), ""), -1) {
		if strings.HasPrefix(block[1], "name:") {
			projects = append(projects, block[1])
		} else {
			models = append(models, block[1])
		}
	}
	if len(examples) == 0 || len(projects) == 0 {
		t.Fatal("found no seeds")
	}
	return models, append(projects, contents(t, "../examples/*/starloom.yaml")...)
}

// edited makes the slips that keep YAML well formed, which random bytes seldom do. Each edit is five bytes: what, where and from where.
func edited(text string, edits []byte) string {
	const mostEdits = 6
	words := regexp.MustCompile(`\w+|\[[^\[\]]*\]|\{[^{}]*\}`)
	for edit := range slices.Chunk(edits[:5*min(len(edits)/5, mostEdits)], 5) {
		at, from := int(edit[1])<<8|int(edit[2]), int(edit[3])<<8|int(edit[4])
		lines, places := strings.SplitAfter(text, "\n"), words.FindAllStringIndex(text, -1)
		if edit[0]&1 == 0 {
			places = regexp.MustCompile(`\w+`).FindAllStringIndex(text, -1)
		}
		if len(places) == 0 {
			break
		}
		word, other, line := places[at%len(places)], places[from%len(places)], at%len(lines)
		switch edit[0] >> 1 % 4 {
		case 0:
			text = text[:word[0]] + text[other[0]:other[1]] + text[word[1]:]
		case 1:
			odd := []string{"", "null", "[]", "{}", "[null]", `""`, "0", "-1", "99999999999", "true", "_path", "_run_time"}
			text = text[:word[0]] + odd[from%len(odd)] + text[word[1]:]
		case 2:
			text = strings.Join(slices.Delete(lines, line, line+1), "")
		default:
			indent := lines[line][:len(lines[line])-len(strings.TrimLeft(lines[line], " "))]
			text = strings.Join(slices.Insert(lines, line, indent+strings.TrimLeft(lines[from%len(lines)], " ")), "")
		}
	}
	return text
}

// load requires that every problem has a place and a fix, and that a model without any can be planned.
func load(t *testing.T, settings, model, target string) spec.Diagnostics {
	dir := t.TempDir()
	if err := os.Mkdir(dir+"/model", 0o755); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{spec.ProjectFile: settings, "model/m.yaml": model} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	t.Logf("%.2000s\n%.20000s", settings, model)
	p, problems, err := sqlparse.Load(dir, target)
	if err != nil {
		t.Fatal(err)
	}
	for _, problem := range problems {
		if problem.File == "" || problem.Line < 1 || problem.Fix == "" {
			t.Fatalf("%+v lacks a place or a fix", problem)
		}
	}
	if len(problems) == 0 {
		d := dialect.For(p.Target.Engine)
		if _, err := ddl.Diff(d, nil, ddl.Constrained(d, p)); err != nil {
			t.Fatal(err)
		}
		planner.Load(p, ddl.Locate(p.Target, d), planner.Options{})
	}
	return problems
}

func FuzzModel(f *testing.F) {
	models, _ := seeds(f)
	for i, model := range models {
		f.Add(model, []byte{}, uint8(0))
		f.Add(model, []byte{byte(i), 1, 2, 3, 4}, uint8(i))
	}
	f.Fuzz(func(t *testing.T, model string, edits []byte, engine uint8) {
		_ = load(t, settings, edited(model, edits), []string{spec.DuckDB, spec.Snowflake, spec.Databricks}[engine%3])
	})
}

func FuzzSettings(f *testing.F) {
	_, projects := seeds(f)
	for _, project := range append(projects, settings) {
		f.Add(project, []byte{})
	}
	f.Fuzz(func(t *testing.T, project string, edits []byte) {
		if project = edited(project, edits); strings.Contains(project, "include") {
			t.Skip("it would read files outside the test's folder")
		}
		_ = load(t, project, smallModel, "")
	})
}

func TestFilesPastTheLimitsAreRefused(t *testing.T) {
	text := strings.Repeat("x", 1<<20)
	for name, model := range map[string]string{
		"a long list":          "x-a: [" + strings.Repeat("1,", 2<<20) + "1]",
		"aliases of long text": "x-a: &a " + text + "\nx-b: [" + strings.Repeat("*a,", 20) + "1]",
		"an alias of itself":   "x-a: &a [*a]",
		"long variables":       "x-a: [" + strings.Repeat(`"${long}",`, 70) + "1]",
	} {
		t.Run(name, func(t *testing.T) {
			if problems := load(t, "name: a\nvars: {long: "+text+"}", model, ""); len(problems) != 1 || problems[0].Code != spec.CodeLimit {
				t.Fatalf("%.300v", problems)
			}
		})
	}
}
