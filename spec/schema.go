package spec

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"starloom/schemas"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

const schemaURL = "starloom:///schema.json"

// schemaChecker checks documents against a JSON Schema and words the findings
// for someone who is editing YAML.
type schemaChecker struct {
	*compiledSchema
	problems *Diagnostics
}

// compiledSchema is shared by every load in the process, as compiling a schema takes longer than loading a small project.
type compiledSchema struct {
	source any
	root   *jsonschema.Schema
	// mutex guards the compiler, which finds the parts of the schema that a document breaks.
	mutex    sync.Mutex
	compiler *jsonschema.Compiler
}

var (
	projectSchema  = compileOnce(schemas.Project)
	modelSchema    = compileOnce(schemas.Model)
	scenarioSchema = compileOnce(schemas.Scenario)
)

func compileOnce(text string) func() *compiledSchema {
	return sync.OnceValue(func() *compiledSchema {
		source, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		compiler := jsonschema.NewCompiler()
		if err := errors.Join(err, compiler.AddResource(schemaURL, source)); err != nil {
			panic(err)
		}
		return &compiledSchema{source: source, root: compiler.MustCompile(schemaURL), compiler: compiler}
	})
}

func (s *compiledSchema) part(url string) *jsonschema.Schema {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.compiler.MustCompile(url)
}

func newSchemaChecker(schema *compiledSchema, problems *Diagnostics) *schemaChecker {
	return &schemaChecker{schema, problems}
}

// check reports what breaks the schema and marks it, so that the rest can
// still be resolved. Misspelt keys are read as the key that was meant.
func (c *schemaChecker) check(document *node) {
	failures := c.failures(document)
	if len(failures) == 0 {
		return
	}
	for _, failure := range failures {
		if _, ok := failure.kind.(*kind.AdditionalProperties); ok {
			c.reportUnknownKeys(failure.node, failure.schema)
		}
	}
	for _, failure := range c.failures(document) {
		c.report(failure)
	}
}

type schemaFailure struct {
	node   *node
	schema *jsonschema.Schema
	kind   jsonschema.ErrorKind
}

func (c *schemaChecker) failures(document *node) []schemaFailure {
	root, failed := errors.AsType[*jsonschema.ValidationError](c.root.Validate(document.plain()))
	if !failed {
		return nil
	}
	var failures []schemaFailure
	keys := keyIndex{}
	for pending := []*jsonschema.ValidationError{root}; len(pending) > 0; pending = pending[1:] {
		failure := pending[0]
		if pending = append(pending, failure.Causes...); len(failure.Causes) > 0 {
			continue
		}
		failures = append(failures, schemaFailure{
			node:   keys.at(document, failure.InstanceLocation),
			schema: c.part(failure.SchemaURL),
			kind:   failure.ErrorKind,
		})
	}
	return failures
}

// keyIndex finds the keys of a mapping without a search, because thousands of them may be wrong.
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

// at follows a path of keys and list positions as far as it leads.
func (k keyIndex) at(n *node, path []string) *node {
	for _, part := range path {
		next := k.child(n, part)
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
	if _, ok := failure.kind.(*kind.Required); ok {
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
	switch failure.kind.(type) {
	case *kind.Enum:
		choices := make([]string, len(schema.Enum.Values))
		for i, choice := range schema.Enum.Values {
			choices[i] = fmt.Sprint(choice)
		}
		fix := Suggest(n.value, choices)
		if slices.Contains(choices, n.value) {
			// Only its kind is wrong: it is text, and the choice is a number.
			fix = "write " + n.value + " without quotes"
		}
		c.problems.Add(n.pos, CodeBadValue, fix, "%s cannot be %q", subject, n.value)
	case *kind.Type:
		c.problems.Add(n.pos, CodeBadValue, "write "+describeTypes(c.declaredTypes(schema)), "%s has the wrong kind of value", subject)
	case *kind.MinLength, *kind.MinItems, *kind.MinProperties:
		c.problems.Add(n.pos, CodeBadValue, "give it a value", "%s is empty", subject)
	default:
		c.problems.Add(n.pos, CodeBadValue, "see docs/spec.md for its form", "%s cannot be %q", subject, n.value)
	}
	n.children = nil
}

// declaredTypes lists a schema's types in the order in which they are written,
// which puts the usual one first. The compiled schema does not keep that order.
func (c *schemaChecker) declaredTypes(schema *jsonschema.Schema) []string {
	_, pointer, _ := strings.Cut(schema.Location, "#")
	value := c.source
	for _, key := range strings.Split(pointer+"/type", "/")[1:] {
		object, _ := value.(map[string]any)
		value = object[key]
	}
	declared, _ := value.([]any)
	types := schema.Types.ToStrings()
	slices.SortStableFunc(types, func(a, b string) int {
		return slices.Index(declared, any(a)) - slices.Index(declared, any(b))
	})
	return types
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
