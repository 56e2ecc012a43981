package diagram

import (
	"slices"

	"starloom/internal/publish/design"
)

// flow is a graph whose lines are arrows, with one box for each object.
type flow struct {
	Graph
	boxes map[*design.Object]*node
}

func (f *flow) nodeOf(o *design.Object) *node {
	if f.boxes[o] == nil {
		f.boxes[o] = f.add(design.Box{Object: o, Name: o.Name})
	}
	return f.boxes[o]
}

func (f *flow) point(from, to *design.Object, isDashed bool) {
	f.edges = append(f.edges, &edge{from: end{node: f.nodeOf(from)}, to: end{node: f.nodeOf(to), mark: arrow}, isDashed: isDashed})
}

const mostDrawnLookups = 30

// Loads draws the load DAG: solid arrows carry rows, and dashed ones are lookups.
func Loads(c *design.Catalog) *Graph {
	f, lookups := &flow{boxes: map[*design.Object]*node{}}, 0
	for _, o := range c.Loads {
		lookups += len(o.LooksUp())
	}
	if lookups > mostDrawnLookups {
		f.Note = "Lookups are listed below, and drawn on each table's page."
	}
	for _, o := range c.Loads {
		f.nodeOf(o)
		for _, dimension := range o.LooksUp() {
			if f.Note == "" {
				f.point(dimension, o, true)
			}
		}
	}
	for _, o := range slices.Concat(c.Loads, c.Sources) {
		for _, read := range o.Reads {
			f.point(read, o, false)
		}
	}
	return &f.Graph
}

// Lineage draws where an object's values come from, back to their sources, and the columns that they reach.
func Lineage(o *design.Object) *Graph {
	t := &tracer{flow{boxes: map[*design.Object]*node{}}, map[*design.Column]end{}, map[[2]*design.Column]bool{}}
	for _, c := range o.Columns {
		if !c.Technical || len(c.Inputs) > 0 && !c.Foreign {
			t.rowOf(c)
		}
	}
	for _, c := range o.Columns {
		t.traceInputs(c)
		t.traceOutputs(c)
	}
	if t.focus(o); len(t.edges) == 0 {
		return &Graph{}
	}
	return &t.Graph
}

// tracer adds rows in the order in which it meets them, so that few lines cross.
type tracer struct {
	flow
	rows     map[*design.Column]end
	isLinked map[[2]*design.Column]bool
}

func (t *tracer) rowOf(c *design.Column) end {
	if t.rows[c].node == nil {
		n := t.nodeOf(c.Owner)
		n.Rows = append(n.Rows, design.Row{Column: c, Name: c.Name, Type: c.Type})
		t.rows[c] = end{node: n, row: len(n.Rows)}
	}
	return t.rows[c]
}

// link adds a line, and reports whether it is new. Surrogate keys get none, as the ER diagram shows them.
func (t *tracer) link(from, to *design.Column) bool {
	pair := [2]*design.Column{from, to}
	if t.isLinked[pair] || to.Foreign && to.Technical {
		return false
	}
	e := &edge{from: t.rowOf(from), to: t.rowOf(to)}
	e.to.mark, t.edges, t.isLinked[pair] = arrow, append(t.edges, e), true
	return true
}

func (t *tracer) traceInputs(c *design.Column) {
	for _, input := range c.Inputs {
		if t.link(input, c) {
			t.traceInputs(input)
		}
	}
}

func (t *tracer) traceOutputs(c *design.Column) {
	for _, output := range c.Outputs {
		if t.link(c, output) {
			t.traceOutputs(output)
		}
	}
}
