package planner

import (
	"slices"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/spec"
)

// Options choose what a plan does.
type Options struct {
	// Selected holds the tables to work on; nil means all.
	Selected map[*spec.Table]bool
	// RepairOnly reads no source.
	RepairOnly bool
	// Revive queues given-up rows again before repairing.
	Revive bool
	// Redo goes with RepairOnly, and names the tables whose deliveries are taken out or read again.
	Redo map[*spec.Table]*Redo
	// Rebuild names the dimensions whose every member is first rebuilt from the log.
	Rebuild map[string]bool
	// Erased names the dimensions with members whose personal values are kept out.
	Erased map[string]bool
	// Redacted leaves values from the environment out of the SQL, which is then only fit to show.
	Redacted bool
}

// compiler holds what the tables' builders share.
type compiler struct {
	ddl.Location
	project *spec.Project
	options Options
	steps   []*Step
	planned map[string]*Step
	// later holds the edges to steps that may not be planned yet.
	later []func()
	// wave counts how many loads stand between a table and the outside world.
	wave map[*spec.Table]int
}

func newCompiler(p *spec.Project, at ddl.Location, options Options) *compiler {
	return &compiler{Location: at, project: p, options: options, planned: map[string]*Step{}, wave: map[*spec.Table]int{}}
}

// Load plans loads and repairs.
func Load(p *spec.Project, at ddl.Location, options Options) Plan {
	c := newCompiler(p, at, options)
	c.countWaves()
	var dimensions []*dimensionBuilder
	for _, d := range p.Dimensions {
		isUsed := slices.ContainsFunc(d.Readers(), c.repairs)
		if !isUsed && !c.selects(&d.Table) && !slices.ContainsFunc(d.Outriggers, c.repairs) {
			continue
		}
		b := c.newDimensionBuilder(d)
		if dimensions = append(dimensions, b); d.External != nil || c.selects(&d.Table) || slices.ContainsFunc(d.Outriggers, c.repairs) {
			b.planLoad()
			b.planWatch()
		}
	}
	for _, f := range p.Facts {
		if c.selects(&f.Table) || slices.ContainsFunc(f.Lookups, c.repairs) {
			b := c.newFactBuilder(f)
			b.planLoad()
			b.dropWork()
		}
	}
	for _, b := range dimensions {
		b.planTidy()
		b.dropWork()
	}
	if !options.RepairOnly {
		c.planWatchers(true)
	}
	for _, addEdges := range c.later {
		addEdges()
	}
	return Plan{Setup: dialect.DuckDB{}.Setup(), Steps: c.inOrder()}
}

func (c *compiler) selects(table *spec.Table) bool {
	return c.options.Selected == nil || c.options.Selected[table]
}

// repairs reports whether the plan brings a lookup up to date.
func (c *compiler) repairs(l *spec.Lookup) bool {
	return c.selects(l.Holder()) || c.options.RepairOnly && c.selects(&l.Dimension.Table)
}

func (c *compiler) countWaves() {
	dimensionsOf := map[*spec.Table][]*spec.Lookup{}
	for _, f := range c.project.Facts {
		dimensionsOf[&f.Table] = f.Lookups
	}
	for _, d := range c.project.Dimensions {
		dimensionsOf[&d.Table] = d.Outriggers
	}
	for _, table := range c.project.Order {
		for _, l := range dimensionsOf[table] {
			c.wave[table] = max(c.wave[table], c.wave[&l.Dimension.Table])
		}
		if table.Source != nil {
			for _, upstream := range table.Source.Reads {
				c.wave[table] = max(c.wave[table], c.wave[upstream]+1)
			}
		}
	}
}

// follow puts a step after some of a table's, those that turn out to be planned.
func (c *compiler) follow(step *Step, table *spec.Table, names ...string) {
	c.later = append(c.later, func() {
		for _, name := range names {
			if id := stepID(table.Name, name); c.planned[id] != nil && id != step.ID && !slices.Contains(step.After, id) {
				step.After = append(step.After, id)
			}
		}
	})
}

// awaitDimension puts a step after a dimension's own writes.
func (c *compiler) awaitDimension(step *Step, d *spec.Dimension) {
	c.follow(step, &d.Table, append(each(d.Outriggers, func(l *spec.Lookup) string { return "repair." + l.Name }), "load")...)
}

// awaitMembers puts a step after whatever adds members to a lookup's dimension
// in the same wave or earlier. A later wave may depend on this fact.
func (c *compiler) awaitMembers(step *Step, l *spec.Lookup) {
	c.awaitDimension(step, l.Dimension)
	for _, other := range l.Dimension.Lookups {
		if other.Fact != l.Fact && c.wave[&other.Fact.Table] <= c.wave[&l.Fact.Table] {
			c.follow(step, &other.Fact.Table, "infer."+other.Name)
		}
	}
}

// takeTurn lets one step at a time write to a dimension.
func (c *compiler) takeTurn(step *Step, l *spec.Lookup) {
	c.awaitDimension(step, l.Dimension)
	for i, other := range l.Dimension.Lookups {
		switch theirs, ours := c.wave[&other.Fact.Table], c.wave[&l.Fact.Table]; {
		case theirs < ours:
			c.follow(step, &other.Fact.Table, "watch")
		case theirs == ours && i < slices.Index(l.Dimension.Lookups, l):
			c.follow(step, &other.Fact.Table, "guard", "infer."+other.Name)
		case theirs == ours:
			c.follow(step, &other.Fact.Table, "guard")
		}
	}
}

// inOrder lists each step after those that it waits for.
func (c *compiler) inOrder() []*Step {
	ordered, seen := []*Step{}, map[string]bool{}
	var visit func(step *Step)
	visit = func(step *Step) {
		if seen[step.ID] {
			return
		}
		seen[step.ID] = true
		step.After = slices.DeleteFunc(step.After, func(id string) bool { return slices.Contains(step.Needs, id) })
		for _, id := range slices.Concat(step.Needs, step.After) {
			visit(c.planned[id])
		}
		ordered = append(ordered, step)
	}
	for _, step := range c.steps {
		visit(step)
	}
	return ordered
}
