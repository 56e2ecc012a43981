package spec

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

const schemaURL = "starloom:///schema.json"

// schemaChecker holds documents against a JSON Schema and words the findings
// for someone who is editing YAML.
type schemaChecker struct {
	compiler *jsonschema.Compiler
	root     *jsonschema.Schema
	problems *Diagnostics
}

func newSchemaChecker(schema string, problems *Diagnostics) *schemaChecker {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(schemaURL, strings.NewReader(schema)); err != nil {
		panic(err)
	}
	return &schemaChecker{compiler, compiler.MustCompile(schemaURL), problems}
}

// check reports what breaks the schema and marks it, so that the rest can
// still be resolved. Misspelt keys are read as the key that was meant.
func (c *schemaChecker) check(document *node) {
	failures := c.failures(document)
	if len(failures) == 0 {
		return
	}
	for _, failure := range failures {
		if failure.keyword == "additionalProperties" {
			c.reportUnknownKeys(failure.node, failure.schema)
		}
	}
	for _, failure := range c.failures(document) {
		c.report(failure)
	}
}

type schemaFailure struct {
	node    *node
	schema  *jsonschema.Schema
	keyword string
}

func (c *schemaChecker) failures(document *node) []schemaFailure {
	var root *jsonschema.ValidationError
	if !errors.As(c.root.Validate(document.plain()), &root) {
		return nil
	}
	var failures []schemaFailure
	keys := keyIndex{}
	for pending := []*jsonschema.ValidationError{root}; len(pending) > 0; pending = pending[1:] {
		failure := pending[0]
		if pending = append(pending, failure.Causes...); len(failure.Causes) > 0 {
			continue
		}
		location := failure.AbsoluteKeywordLocation
		cut := strings.LastIndex(location, "/")
		failures = append(failures, schemaFailure{
			node:    keys.at(document, failure.InstanceLocation),
			schema:  c.compiler.MustCompile(location[:cut]),
			keyword: location[cut+1:],
		})
	}
	return failures
}

// keyIndex finds the keys of mappings, of which one may have thousands at fault.
type keyIndex map[*node]map[string]*node

func (k keyIndex) child(n *node, key string) *node {
	if k[n] == nil {
		k[n] = map[string]*node{}
		for _, child := range slices.Backward(n.entries()) {
			k[n][child.name()] = child
		}
	}
	return k[n][key]
}

// at follows a JSON pointer as far as it leads.
func (k keyIndex) at(n *node, pointer string) *node {
	for _, part := range strings.Split(pointer, "/")[1:] {
		part, _ = url.PathUnescape(part)
		next := k.child(n, strings.ReplaceAll(strings.ReplaceAll(part, "~1", "/"), "~0", "~"))
		if i, err := strconv.Atoi(part); err == nil && n.shape == sequence {
			next = n.children[i]
		}
		if next == nil {
			break
		}
		n = next
	}
	return n
}

func (c *schemaChecker) reportUnknownKeys(n *node, schema *jsonschema.Schema) {
	valid := slices.Sorted(maps.Keys(schema.Properties))
	var kept []*node
	for _, child := range n.children {
		key := child.key
		if schema.Properties[key.value] != nil || len(schema.PatternProperties) > 0 && strings.HasPrefix(key.value, "x-") {
			kept = append(kept, child)
			continue
		}
		fix := Suggest(key.value, valid)
		if child.isNull() && strings.Contains(key.value, ")") {
			fix = "between braces YAML splits a value at each comma; put the value in quotes"
		}
		c.problems.Add(key.pos, CodeUnknownKey, fix, "unknown key %q", key.value)
		if meant, ok := Closest(key.value, valid); ok && !n.has(meant) && !child.isNull() {
			key.value = meant
			kept = append(kept, child)
		}
	}
	n.children = kept
}

func (c *schemaChecker) report(failure schemaFailure) {
	n, schema := failure.node, failure.schema
	subject := "this value"
	if n.key != nil {
		subject = fmt.Sprintf("%q", n.name())
	}
	if failure.keyword == "required" {
		for _, key := range schema.Required {
			if !n.has(key) {
				c.problems.Add(n.namePos(), CodeMissingKey, fmt.Sprintf("add `%s:`", key), "%s needs the key %q", subject, key)
			}
		}
		return
	}
	if n.broken {
		return
	}
	n.broken = true
	switch failure.keyword {
	case "enum":
		choices := make([]string, len(schema.Enum))
		for i, choice := range schema.Enum {
			choices[i] = fmt.Sprint(choice)
		}
		c.problems.Add(n.pos, CodeBadValue, Suggest(n.value, choices), "%s cannot be %q", subject, n.value)
	case "type":
		c.problems.Add(n.pos, CodeBadValue, "write "+describeTypes(schema.Types), "%s has the wrong kind of value", subject)
	case "minLength", "minItems", "minProperties":
		c.problems.Add(n.pos, CodeBadValue, "give it a value", "%s is empty", subject)
	default:
		c.problems.Add(n.pos, CodeBadValue, "see docs/spec.md for its form", "%s cannot be %q", subject, n.value)
	}
	n.children = nil
}

func describeTypes(types []string) string {
	words := map[string]string{
		"string": "text", "array": "a list", "object": "keys with values", "boolean": "true or false",
		"integer": "a whole number", "number": "a number", "null": "nothing",
	}
	described := make([]string, len(types))
	for i, name := range types {
		described[i] = words[name]
	}
	return strings.Join(described, ", or ")
}
