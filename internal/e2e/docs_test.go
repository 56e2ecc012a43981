package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

func pages(t *testing.T) map[string]string {
	names, _ := filepath.Glob("../../docs/*.md")
	contents := map[string]string{}
	for _, name := range append(names, "../../README.md") {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		contents[name] = string(content)
	}
	return contents
}

func TestYAMLInTheDocsIsValid(t *testing.T) {
	t.Parallel()
	count := 0
	for name, page := range pages(t) {
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1) {
			p := shop{}.open(t, embedded()).write("starloom.yaml", "name: docs\nvars: {landing: landing}\n")
			if count++; strings.HasPrefix(block[1], "name:") {
				p.write("starloom.yaml", block[1])
			} else {
				p.model(block[1])
			}
			if o := p.try("validate"); o.code != cli.ExitDone {
				t.Errorf("%s:\n%s\n%s", name, block[1], o)
			}
		}
	}
	if count < 5 {
		t.Fatalf("found only %d blocks", count)
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	t.Parallel()
	for name, page := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)[#)]`).FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(name), link[1])); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestTheDiagramInTheDocsIsCurrent(t *testing.T) {
	t.Parallel()
	p := copyOf(t, embedded(), "../../examples/sales_mart")
	committed, err := os.ReadFile("../../docs/sales_mart.svg")
	p.must(err)
	// Positions may round differently on another processor.
	const texts = `>([^<]+)</text>`
	p.same("docs/sales_mart.svg, which publishing.md says how to write",
		found(texts, string(committed)), found(texts, p.run("export", "--format", "svg", "--select", "Sales Mart").stdout))
}
