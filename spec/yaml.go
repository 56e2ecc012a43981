package spec

import (
	"bytes"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// Limits on one YAML file. Bytes and values are counted with aliases expanded.
const (
	maxFileBytes = 16 << 20
	maxDepth     = 32
	maxValues    = 1_000_000
)

var (
	loneDash    = regexp.MustCompile(`([\s\[,])-([,\]}])`)
	decimalHead = regexp.MustCompile(`(?i)^decimal\(\s*\d+$`)
	decimalTail = regexp.MustCompile(`^\d+\s*\)$`)
)

// dashStandIn is a private-use character that takes the place of a lone dash while a file is decoded.
// People write `null_values: [NA, -]`, which the decoder refuses because YAML 1.2 does.
const dashStandIn = "\uE02D"

// parser turns one file into nodes.
type parser struct {
	file          string
	problems      *Diagnostics
	values, bytes int
	refused       bool
	dashesHidden  bool
}

// parseFile returns the documents of a file; ok is false if it could not be read whole.
func parseFile(dir, file string, problems *Diagnostics) (documents []*node, ok bool) {
	top := Pos{file, 1, 1}
	f, err := os.Open((&Project{Dir: dir}).Resolve(file))
	if err != nil {
		problems.Add(top, CodeSyntax, "check the file and its permissions", "%v", err)
		return nil, false
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		problems.Add(top, CodeSyntax, "check the file and its permissions", "%v", err)
		return nil, false
	}
	// The decoder builds a whole document before its values can be counted, so what separates them is counted first.
	separators := 0
	for _, separator := range []string{",", "\n", "- "} {
		separators += bytes.Count(content, []byte(separator))
	}
	if len(content) > maxFileBytes || separators > maxValues {
		problems.Add(top, CodeLimit, "split it into several files", "the file is larger than %d MiB, or has more than %d lines and values", maxFileBytes>>20, maxValues)
		return nil, false
	}
	p := parser{file: file, problems: problems}
	if p.dashesHidden = utf8.Valid(content) && !bytes.Contains(content, []byte(dashStandIn)); p.dashesHidden {
		content = loneDash.ReplaceAll(content, []byte("${1}"+dashStandIn+"${2}"))
	}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, true
		} else if err != nil {
			p.reportSyntax(err, content)
			return nil, false
		}
		documents = append(documents, p.convert(document.Content[0], 0))
		if p.refused {
			return nil, false
		}
	}
}

func (p *parser) reportSyntax(err error, content []byte) {
	message, line := err.Error(), 1
	if failure, ok := errors.AsType[*yaml.LoadError](err); ok {
		lastLine := bytes.Count(bytes.TrimSuffix(content, []byte("\n")), []byte("\n")) + 1
		message, line = failure.Message, min(lineAtFault(failure), lastLine)
	}
	fix := "indent with spaces, and quote a value that holds `: ` or starts with a symbol"
	if strings.Contains(message, "UTF-8") {
		fix = "save the file as UTF-8"
	}
	p.problems.Add(Pos{p.file, max(line, 1), 1}, CodeSyntax, fix, "this is not valid YAML: %s", message)
}

// lineAtFault is where an unfinished quote, key or bracket begins, since the decoder
// notices those only later. In an indented block it is the line that does not fit.
func lineAtFault(failure *yaml.LoadError) int {
	inBlock := failure.Stage == yaml.ParserStage && strings.Contains(failure.ContextMsg, "block")
	if inBlock || failure.ContextMark.Line == 0 {
		return failure.Mark.Line
	}
	return failure.ContextMark.Line
}

func (p *parser) convert(y *yaml.Node, depth int) *node {
	n := &node{pos: Pos{p.file, y.Line, y.Column}}
	if p.values, p.bytes = p.values+1, p.bytes+len(y.Value); !p.refused && (p.values > maxValues || p.bytes > maxFileBytes || depth > maxDepth) {
		p.refused = true
		p.problems.Add(n.pos, CodeLimit, "split the file, and look for an alias that contains itself",
			"with its aliases expanded, the file is deeper than %d levels or has more than %d values or %d MiB", maxDepth, maxValues, maxFileBytes>>20)
	}
	if p.refused {
		return n
	}
	switch y.Kind {
	case yaml.AliasNode:
		return p.convert(y.Alias, depth+1)
	case yaml.SequenceNode:
		n.shape = sequence
		for _, item := range y.Content {
			n.children = append(n.children, p.convert(item, depth+1))
		}
	case yaml.MappingNode:
		n.shape = mapping
		p.convertEntries(n, y.Content, depth+1)
	default:
		n.tag, n.value = y.ShortTag(), y.Value
		if p.dashesHidden {
			n.value = strings.ReplaceAll(n.value, dashStandIn, "-")
		}
	}
	return n
}

func (p *parser) convertEntries(n *node, content []*yaml.Node, depth int) {
	seen := map[string]*node{}
	var merged []*node
	for i := 0; i+1 < len(content); i += 2 {
		key, value := p.convert(content[i], depth), p.convert(content[i+1], depth)
		value.key = key
		switch last := len(n.children) - 1; {
		case key.tag == "!!merge":
			for _, base := range append(value.items(), value) {
				merged = append(merged, base.entries()...)
			}
		case last >= 0 && decimalTail.MatchString(key.value) && decimalHead.MatchString(n.children[last].value):
			// Between braces, YAML splits decimal(18,2) at its comma.
			n.children[last].value += "," + key.value
		case seen[key.value] != nil:
			p.problems.Add(key.pos, CodeDuplicate, "remove or rename one of them",
				"%q is already set on line %d", key.value, seen[key.value].pos.Line)
		default:
			seen[key.value] = key
			n.children = append(n.children, value)
		}
	}
	for _, value := range merged {
		if seen[value.name()] == nil {
			seen[value.name()] = value.key
			n.children = append(n.children, value)
		}
	}
}
