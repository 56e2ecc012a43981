package spec

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// Limits on what variables add to one value, and to a whole project.
const (
	maxExpandedBytes    = 1 << 20
	maxAllExpandedBytes = 64 << 20
)

var (
	// $${…} is the way to write a literal ${…}.
	variablePattern = regexp.MustCompile(`\$?\$\{([^{}]*)\}`)
	secretName      = regexp.MustCompile(`(?i)pass|secret|token|key|salt|credential|auth|private|webhook|dsn`)
)

// variables fills in ${name} and ${env.NAME}.
type variables struct {
	declared map[string]*node
	resolved map[string]string
	// secrets maps the values of secret-looking environment variables to their references.
	secrets       map[string]string
	problems      *Diagnostics
	expandedBytes int
}

// expand fills in every value under n.
func (v *variables) expand(n *node) {
	if n == nil {
		return
	}
	for _, child := range n.children {
		v.expand(child)
	}
	if n.shape != scalar || !strings.Contains(n.value, "${") {
		return
	}
	before := len(*v.problems)
	n.unexpanded = v.withVars(n, nil)
	n.value = v.withEnvironment(n.unexpanded, n.pos, func(value string) string { return value })
	n.broken = len(*v.problems) > before
}

func (v *variables) withVars(n *node, path []string) string {
	size := 0
	return variablePattern.ReplaceAllStringFunc(n.value, func(reference string) string {
		name := reference[2 : len(reference)-1]
		if strings.HasPrefix(reference, "$$") || deferredPattern.MatchString(reference) || size > maxExpandedBytes {
			return reference
		}
		declared := v.declared[name]
		if declared == nil {
			v.problems.Add(n.pos, CodeVariable, Suggest(name, slices.Sorted(maps.Keys(v.declared))), "there is no variable %q under `vars`", name)
			return ""
		}
		if slices.Contains(path, name) {
			v.problems.Add(n.pos, CodeCycle, "give one of them a plain value", "variables refer to each other: %s", strings.Join(append(path, name), " → "))
			return ""
		}
		if _, done := v.resolved[name]; !done {
			v.resolved[name] = v.withVars(declared, append(path, name))
		}
		if size += len(v.resolved[name]); size > maxExpandedBytes {
			v.problems.Add(n.pos, CodeLimit, "shorten the variables", "this value expands to more than %d MiB", maxExpandedBytes>>20)
			return ""
		}
		before := v.expandedBytes
		if v.expandedBytes += len(v.resolved[name]); v.expandedBytes <= maxAllExpandedBytes {
			return v.resolved[name]
		} else if before <= maxAllExpandedBytes {
			v.problems.Add(n.pos, CodeLimit, "shorten the variables", "variables add more than %d MiB to the project", maxAllExpandedBytes>>20)
		}
		return reference
	})
}

func (v *variables) withEnvironment(text string, pos Pos, escape func(string) string) string {
	return variablePattern.ReplaceAllStringFunc(text, func(reference string) string {
		name, isEnv := strings.CutPrefix(reference[:len(reference)-1], "${env.")
		if strings.HasPrefix(reference, "${secret.") {
			v.problems.Add(pos, CodeVariable, "use ${env.NAME} here", "%s can only say how to connect to a target or a database", reference)
		}
		if !isEnv {
			return reference[1:]
		}
		value, ok := os.LookupEnv(name)
		if !ok {
			v.problems.Add(pos, CodeVariable, "export "+name+" before running", "the environment variable %s is not set", name)
		}
		const shortestSecret = 4
		if len(value) >= shortestSecret && secretName.MatchString(name) {
			v.secrets[value] = reference
		}
		return escape(value)
	})
}

// Redact replaces the values of secret-looking environment variables that the
// project uses with their ${env.NAME} references.
func (p *Project) Redact(text string) string {
	longestFirst := func(a, b string) int { return len(b) - len(a) }
	for _, value := range slices.SortedFunc(maps.Keys(p.secrets), longestFirst) {
		text = strings.ReplaceAll(text, value, p.secrets[value])
	}
	return text
}

// ShareSecrets makes each of two projects hide the other's secrets, those that it reveals later included.
func (p *Project) ShareSecrets(other *Project) {
	maps.Copy(other.secrets, p.secrets)
	p.secrets = other.secrets
}
