package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/internal/command/preview"
	"starloom/internal/dialect"
	"starloom/internal/reverse/compare"
	"starloom/planner"
	"starloom/spec"
)

// ChangedPrefix starts a pattern that selects what has changed since a revision.
const ChangedPrefix = "changed:"

// Expand replaces each changed:REV among the patterns with those tables and what depends on them.
func Expand(ctx context.Context, p *spec.Project, patterns []string) (expanded []string, err error) {
	for _, pattern := range patterns {
		revision, ok := strings.CutPrefix(strings.Trim(pattern, "+"), ChangedPrefix)
		if !ok {
			expanded = append(expanded, pattern)
			continue
		}
		old, err := compare.AtRevision(ctx, p, revision)
		if err != nil {
			return nil, err
		}
		before, after := versions(old, p)
		expanded = append(expanded, planner.Nothing)
		for _, name := range changedTables(before, after, edits("", before.project.Outline, p.Outline)) {
			expanded = append(expanded, pattern[:strings.Index(pattern, ChangedPrefix)]+name+"+")
		}
	}
	return expanded, nil
}

// version is a model with what it compiles to.
type version struct {
	project *spec.Project
	tables  []ddl.Table
	plan    []preview.Table
}

// parts gives the plan in the pieces that are compared.
func (v version) parts(all bool) (parts []preview.Part) {
	for _, table := range v.plan {
		parts = append(parts, table.Parts(all)...)
	}
	return parts
}

func versions(old compare.Revision, p *spec.Project) (before, after version) {
	compile := func(p *spec.Project) version {
		d := dialect.For(p.Target.Engine)
		return version{p, ddl.Constrained(d, p), preview.Tables(p, d)}
	}
	if old.Project == nil {
		return version{project: &spec.Project{}}, compile(p)
	}
	// An assertion's SQL says where it stands, and to have moved is no change.
	for _, then := range old.Project.Assertions {
		if i := slices.IndexFunc(p.Assertions, func(a *spec.Assertion) bool { return a.Name == then.Name }); i >= 0 {
			then.Query.Pos = p.Assertions[i].Query.Pos
		}
	}
	return compile(old.Project), compile(p)
}

// definitions holds what domains, entities and standards may change in a table: its structure and how its rows are read.
// The other steps are left out, as a dimension's follow the facts that look it up.
func (v version) definitions() map[string]string {
	defined := map[string]string{}
	for _, t := range v.tables {
		defined[t.Name] = fmt.Sprint(t.Schema, t.Describe(), t.Comment, t.Constraints)
		for _, c := range t.Columns {
			defined[t.Name] += fmt.Sprintln(c.Name, c.Type, c.NotNull, c.Comment, c.Role, c.Tags)
		}
	}
	for _, table := range v.plan {
		defined[table.Name] += table.Reading()
	}
	return defined
}

// changedTables names the tables that are new, or whose own settings, source, assertions or definition differ.
func changedTables(before, after version, edits []Edit) []string {
	edited := map[string]bool{}
	for _, edit := range edits {
		section, rest, _ := strings.Cut(edit.Key, ".")
		name, _, _ := strings.Cut(rest, ".")
		edited[section+"."+name] = true
	}
	asserted := map[*spec.Table]bool{}
	for _, a := range after.project.Assertions {
		for _, t := range a.Reads {
			asserted[t] = asserted[t] || edited["assertions."+a.Name]
		}
	}
	then, now, names := before.definitions(), after.definitions(), []string{}
	for _, t := range after.project.Order {
		if then[t.Name] != now[t.Name] || edited["dimensions."+t.Name] || edited["facts."+t.Name] || asserted[t] || t.Source != nil && edited["sources."+t.Source.Name] {
			names = append(names, t.Name)
		}
	}
	return names
}

// Edit is a key of the model that was added, removed or changed.
type Edit struct {
	Key    string `json:"key"`
	Kind   string `json:"kind"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// The kinds of edit.
const (
	added   = "added"
	removed = "removed"
	changed = "changed"
)

// edits compares keys by name, so that their order and their file do not count.
func edits(path string, before, after spec.Setting) (found []Edit) {
	if before.Value != after.Value {
		return []Edit{{strings.TrimSuffix(path, "."), changed, before.String(), after.String()}}
	}
	earlier, isSection := map[string]spec.Setting{}, path == ""
	for _, child := range before.Children {
		earlier[child.Name] = child
	}
	for _, child := range after.Children {
		if old, existed := earlier[child.Name]; existed || isSection {
			found = append(found, edits(path+child.Name+".", old, child)...)
		} else {
			found = append(found, Edit{Key: path + child.Name, Kind: added, After: child.String()})
		}
		delete(earlier, child.Name)
	}
	for _, child := range before.Children {
		if _, isGone := earlier[child.Name]; isGone && isSection {
			found = append(found, edits(child.Name+".", child, spec.Setting{})...)
		} else if isGone {
			found = append(found, Edit{Key: path + child.Name, Kind: removed, Before: child.String()})
		}
	}
	return found
}
