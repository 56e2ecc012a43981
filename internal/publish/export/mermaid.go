package export

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"starloom/internal/display"
	"starloom/internal/publish/design"
	"starloom/spec"
)

var (
	notInMermaidWord  = regexp.MustCompile(`[^A-Za-z0-9_()\x{C0}-\x{1FFF}\x{3001}-\x{FDFF}]`)
	startsMermaidWord = regexp.MustCompile(`^[^0-9()]`)
	mermaidKey        = regexp.MustCompile(`(?i)^[PFU]K\b`)
	mermaidSyntax     = regexp.MustCompile(`["#%&<>\\\x60*~${}[\]]|\b_+|_+\b`)
	// Even in quotes, Mermaid takes "direction LR" and "style a:#b;" for settings.
	mermaidDirection = regexp.MustCompile(`(?i)(direction) `)
	mermaidColour    = regexp.MustCompile(`:\S*#`)
)

func mermaid(view design.View) []byte {
	var out bytes.Buffer
	out.WriteString("erDiagram\n")
	for _, box := range view.Boxes {
		if fmt.Fprint(&out, "  ", mermaidText(box.Name)); len(box.Rows) > 0 {
			out.WriteString(" {\n")
			for _, row := range box.Rows {
				fmt.Fprintln(&out, "   ", mermaidRow(row))
			}
			out.WriteString("  }")
		}
		out.WriteString("\n")
	}
	left := map[spec.Cardinality]string{spec.ExactlyOne: "||", spec.ZeroOrOne: "|o", spec.ZeroOrMore: "}o", spec.OneOrMore: "}|"}
	right := map[spec.Cardinality]string{spec.ExactlyOne: "||", spec.ZeroOrOne: "o|", spec.ZeroOrMore: "o{", spec.OneOrMore: "|{"}
	for _, line := range view.Lines {
		stroke := ".."
		if line.Identifying {
			stroke = "--"
		}
		fmt.Fprintf(&out, "  %s %s %s : %s\n",
			mermaidText(line.Parent.Name), left[line.Parents]+stroke+right[line.Children], mermaidText(line.Child.Name), mermaidText(line.Label))
	}
	return out.Bytes()
}

func mermaidRow(row design.Row) string {
	name, comment := mermaidWord(row.Name), row.Column.Description
	words := []string{mermaidWord(row.Type), name}
	if len(row.Keys) > 0 {
		// A type 2 dimension's business key is not unique, so an alternate key is not shown as Mermaid's unique key.
		words = append(words, strings.TrimSuffix(strings.TrimSuffix(strings.Join(row.Keys, ", "), "AK"), ", "))
	}
	if name != strings.ReplaceAll(row.Name, " ", "_") {
		comment = strings.TrimSuffix(row.Name+": "+comment, ": ")
	}
	if comment != "" {
		words = append(words, mermaidText(comment))
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// mermaidWord makes do without quotes, which Mermaid lacks for an attribute's name and type.
func mermaidWord(text string) string {
	word := notInMermaidWord.ReplaceAllString(text, "_")
	if !startsMermaidWord.MatchString(word) || mermaidKey.MatchString(word) {
		return "_" + word
	}
	return word
}

// mermaidText quotes text, with entity codes for all that Mermaid, Markdown or HTML would act on.
func mermaidText(text string) string {
	text = mermaidSyntax.ReplaceAllStringFunc(display.Printable(strings.Join(strings.Fields(text), " ")), func(syntax string) string {
		return strings.Repeat(fmt.Sprintf("#%d;", syntax[0]), len(syntax))
	})
	text = mermaidColour.ReplaceAllStringFunc(text, strings.NewReplacer(":", "#58;").Replace)
	return `"` + mermaidDirection.ReplaceAllString(text, "$1#32;") + `"`
}
