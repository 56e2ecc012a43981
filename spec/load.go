package spec

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// ProjectFile is the file that marks a project's folder.
const ProjectFile = "starloom.yaml"

// ChoiceError reports a folder or target that does not exist.
type ChoiceError struct{ error }

// resolver turns nodes into the model, collecting every problem on the way.
type resolver struct {
	project   *Project
	problems  Diagnostics
	variables variables
	syntax    syntaxCache

	standards standards
	entities  map[string]*Entity
	// loadedEntities holds the facts that entities with a source stand for.
	loadedEntities map[*Entity]*node
	sourceNodes    map[*Source]*node
	dimensionNodes map[*Dimension]*node
	keptHistories  map[*Fact]*KeptHistory
	// histories maps each mini-dimension's name to the name of its history table.
	histories map[string]string
	// joinedValues maps that of one with joins to the name of the table that its combinations are taken from.
	joinedValues map[string]string
	tableNames   map[string]Pos
	domains      map[string]*Domain
	sources      map[string]*Source
	dimensions   map[string]*Dimension
	thresholds   map[string]Threshold
	// incomplete is set if a file could not be parsed: what it declares is unknown.
	incomplete bool
}

// Load reads the project in dir for a target, or for the default one. With
// diagnostics, the project holds what could be resolved and must not be run.
// The parser is called only if the model holds SQL.
func Load(dir, target string, parser Parser) (*Project, Diagnostics, error) {
	if _, err := os.Stat(filepath.Join(dir, ProjectFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, nil, ChoiceError{fmt.Errorf("there is no %s in %s; name the project's folder with -C, or start one with `starloom init`", ProjectFile, dir)}
	}
	r := &resolver{
		project:        &Project{Dir: dir, secrets: map[string]string{}},
		syntax:         syntaxCache{parser: parser, known: map[Snippet]Syntax{}},
		entities:       map[string]*Entity{},
		loadedEntities: map[*Entity]*node{},
		sourceNodes:    map[*Source]*node{},
		dimensionNodes: map[*Dimension]*node{},
		keptHistories:  map[*Fact]*KeptHistory{},
		histories:      map[string]string{},
		joinedValues:   map[string]string{},
		tableNames:     map[string]Pos{},
		domains:        map[string]*Domain{},
		sources:        map[string]*Source{},
		dimensions:     map[string]*Dimension{},
		thresholds:     map[string]Threshold{},
	}
	r.variables = variables{declared: map[string]*node{}, resolved: map[string]string{}, secrets: r.project.secrets, problems: &r.problems}

	documents, ok := parseFile(dir, ProjectFile, &r.problems)
	if !ok {
		return r.project, r.problems, nil
	}
	documents = append(documents, &node{pos: Pos{ProjectFile, 1, 1}, shape: mapping})
	if err := r.resolveSettings(documents[0], target); err != nil {
		return nil, nil, err
	}
	documents, err := r.readModelFiles(documents[0])
	if err != nil {
		return nil, nil, err
	}
	r.project.Outline = outline(documents)
	r.parseAhead(documents)
	if r.resolveModel(documents); r.syntax.err != nil {
		return nil, nil, r.syntax.err
	}
	return r.project, r.problems, nil
}

func (r *resolver) readModelFiles(settings *node) ([]*node, error) {
	files, err := r.modelFiles(settings)
	if err != nil {
		return nil, err
	}
	checker := newSchemaChecker(modelSchema(), &r.problems)
	var all []*node
	for _, file := range files {
		documents, ok := parseFile(r.project.Dir, file, &r.problems)
		r.incomplete = r.incomplete || !ok
		for _, document := range documents {
			r.variables.expand(document)
			checker.check(document)
		}
		all = append(all, documents...)
	}
	return all, nil
}

func (r *resolver) resolveModel(documents []*node) {
	for _, n := range r.section(documents, "domains", map[string]Pos{}) {
		r.domains[n.name()] = r.resolveDomain(n)
		r.project.Domains = append(r.project.Domains, r.domains[n.name()])
	}
	r.resolveStandards(documents)
	r.resolveEntities(documents)
	for _, n := range r.section(documents, "sources", map[string]Pos{}) {
		source := r.resolveSource(n)
		r.sources[source.Name] = source
		r.project.Sources = append(r.project.Sources, source)
	}
	r.resolveTables(documents)
	for _, dimension := range r.project.Dimensions {
		r.checkGeneratedColumns(dimension)
	}
	r.orderTables()
	r.checkDerivedTables()
	r.resolveAreas(documents)
	r.resolveGrants(documents)
	r.resolveAssertions(documents)
	if len(r.problems) == 0 {
		r.markPersonal()
		r.checkAbout()
		r.lintNames()
	}
	if len(r.tableNames)+len(r.entities) == 0 && len(r.problems) == 0 {
		r.problems.Add(Pos{ProjectFile, 1, 1}, CodeMissingKey, "describe one in a .yaml file under model/", "the project has no dimensions and no facts")
	}
}

func (r *resolver) resolveTables(documents []*node) {
	p := r.project
	dimensions, facts := r.section(documents, "dimensions", r.tableNames), r.section(documents, "facts", r.tableNames)
	used := map[string]bool{}
	for _, n := range slices.Concat(dimensions, facts) {
		used[n.get("source").text()] = true
	}
	for _, e := range p.Entities {
		if n := r.loadedEntities[e]; n != nil && r.claimName(r.tableNames, e.Physical, e.Pos) {
			e.Loaded, used[n.get("source").text()] = r.addFact(n), true
		}
	}
	r.resolveJoins(used)
	for _, n := range r.inLookupOrder(r.splitMiniDimensions(dimensions)) {
		d := r.resolveDimension(n.settings(n.name(), n.namePos()))
		p.Dimensions, r.dimensions[d.Name], r.dimensionNodes[d] = append(p.Dimensions, d), d, n
	}
	for _, n := range facts {
		r.addFact(n)
	}
	slices.SortFunc(p.Dimensions, func(a, b *Dimension) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(p.Facts, func(a, b *Fact) int { return cmp.Compare(a.Name, b.Name) })
	for _, s := range p.Sources {
		r.checkKeptSettings(s, slices.DeleteFunc(slices.Concat(dimensions, facts), func(n *node) bool { return n.get("source").text() != s.Name }))
	}
}

func (r *resolver) addFact(n *node) *Fact {
	f := r.resolveFact(n.settings(n.name(), n.namePos()))
	r.project.Facts = append(r.project.Facts, f)
	return f
}

// section gathers one section from every file, sorted by name so that moving a
// table to another file changes no plan.
func (r *resolver) section(documents []*node, key string, taken map[string]Pos) []*node {
	var entries []*node
	for _, document := range documents {
		for _, entry := range document.get(key).entries() {
			if r.claimName(taken, entry.name(), entry.namePos()) {
				entries = append(entries, entry)
			}
		}
	}
	slices.SortFunc(entries, func(a, b *node) int { return cmp.Compare(a.name(), b.name()) })
	return entries
}

// reportUnknown reports a reference to something that the model does not declare.
func (r *resolver) reportUnknown(n *node, what string, choices []string) {
	if !r.incomplete {
		r.problems.Add(n.pos, CodeReference, Suggest(n.value, choices), "there is no %s %q", what, n.value)
	}
}

// forbid reports each of keys that is set although it has no meaning here.
func (r *resolver) forbid(n *node, why string, keys ...string) {
	for _, key := range keys {
		if value := n.get(key); value != nil {
			r.problems.Add(value.namePos(), CodeConflict, fmt.Sprintf("remove `%s`", key), "`%s` does not apply %s", key, why)
		}
	}
}
