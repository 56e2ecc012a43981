package diagram

import (
	"slices"
	"strings"

	"starloom/internal/publish/design"
)

// Past these counts, a diagram gives up detail to stay readable.
const (
	mostDetailedBoxes = 60
	// mostShares counts the uses of dimensions beyond each one's first fact, as those make lines cross.
	mostShares      = 4
	mostEntityLines = 40
	// neighbourRows is shared among a table's neighbours, whose headings take about four each.
	neighbourRows = 76
)

// ER draws a view in crow's-foot notation.
func ER(view design.View) *Graph {
	uses, dimensions, entityLines := map[[2]*design.Box]bool{}, map[*design.Box]bool{}, 0
	for _, line := range view.Lines {
		if isStarLine(line) {
			uses[[2]*design.Box{line.Parent, line.Child}], dimensions[line.Parent] = true, true
		} else if isEntityLine(line) {
			entityLines++
		}
	}
	g, isCompact := &Graph{}, len(view.Boxes) > mostDetailedBoxes
	starsApart, entitiesApart := len(uses)-len(dimensions) > mostShares, entityLines > mostEntityLines
	g.addView(view, func(line design.Line) bool {
		return starsApart && isStarLine(line) || entitiesApart && isEntityLine(line)
	}, func(n *node) {
		if isCompact {
			n.abridge(0)
		}
	})
	g.Note = strings.TrimSpace(when(starsApart, "A shared dimension is repeated beside each of its facts.") +
		when(entitiesApart, "An entity is repeated beside each of its children.") +
		when(isCompact && view.Level != design.Conceptual, "Open a box for its columns."))
	return g
}

// Neighbourhood draws an object with those that it is directly related to. For a fact, that is its star.
func Neighbourhood(o *design.Object, level design.Level) *Graph {
	g, view := &Graph{}, design.Around(o, level)
	g.addView(view, func(design.Line) bool { return false }, func(n *node) {
		if n.Object != o {
			n.abridge(neighbourRows/max(len(view.Boxes)-1, 2) - 4)
		}
	})
	g.focus(o)
	return g
}

func (g *Graph) focus(o *design.Object) {
	for _, n := range g.nodes {
		n.isFocus = n.Object == o
	}
}

// abridge cuts a box down to a number of rows. The last of them says how many were left out.
func (n *node) abridge(rows int) {
	switch {
	case rows < 2:
		n.Rows = nil
	case rows < len(n.Rows):
		n.Rows, n.moreRows = n.Rows[:rows-1], len(n.Rows)-rows+1
	}
}

func isStarLine(line design.Line) bool {
	return line.Parent.Object.Kind == design.Dimension && line.Child.Object.Kind != design.Dimension
}

func isEntityLine(line design.Line) bool {
	return line.Parent.Object.Kind == design.Entity && line.Parent != line.Child
}

// addView gives the child of each line that isApart a parent of its own, repeating the box if need be.
func (g *Graph) addView(view design.View, isApart func(design.Line) bool, abridge func(*node)) {
	nodes := map[*design.Box]*node{}
	for _, box := range view.Boxes {
		n := g.add(*box)
		n.isDependent = slices.ContainsFunc(view.Lines, func(l design.Line) bool { return l.Child == box && l.Identifying })
		nodes[box] = n
		abridge(n)
	}
	beside, isTaken := map[[2]*node]*node{}, map[*node]bool{}
	for _, line := range view.Lines {
		isTaken[nodes[line.Child]] = isTaken[nodes[line.Child]] || isApart(line)
	}
	for _, line := range view.Lines {
		parent, child := nodes[line.Parent], nodes[line.Child]
		if pair := [2]*node{parent, child}; isApart(line) {
			if beside[pair] == nil && isTaken[parent] {
				repeated := *parent
				beside[pair], g.nodes = &repeated, append(g.nodes, &repeated)
			} else if beside[pair] == nil {
				beside[pair], isTaken[parent] = parent, true
			}
			parent = beside[pair]
		}
		e := &edge{from: end{node: parent, mark: line.Parents}, to: end{node: child, mark: line.Children}, isDashed: !line.Identifying, label: line.Label}
		if g.edges = append(g.edges, e); view.Level != design.Physical || line.Parent.Object.Kind == design.Entity {
			e.subject = parent
		}
	}
	// Stars then come in the order of their facts.
	isDimension := map[design.Kind]int{design.Dimension: 1}
	slices.SortStableFunc(g.nodes, func(a, b *node) int { return isDimension[a.Object.Kind] - isDimension[b.Object.Kind] })
	g.spreadLeaves()
}

// spreadLeaves moves each box that has one neighbour to that neighbour's emptier side, so that dimensions surround their fact.
func (g *Graph) spreadLeaves() {
	neighbours := map[*node][]*node{}
	for _, e := range g.edges {
		if a, b := e.from.node, e.to.node; a != b && !slices.Contains(neighbours[a], b) {
			neighbours[a], neighbours[b] = append(neighbours[a], b), append(neighbours[b], a)
		}
	}
	// lean is how much taller a box's left neighbours stand than its right ones.
	lean, isLeftOf := map[*node]float64{}, map[[2]*node]bool{}
	height := func(n *node) float64 { n.measure(); return n.size.y + nodeGap }
	for _, e := range g.edges {
		if pair := [2]*node{e.from.node, e.to.node}; !isLeftOf[pair] {
			isLeftOf[pair] = true
			lean[e.to.node] += height(e.from.node)
			lean[e.from.node] -= height(e.to.node)
		}
	}
	isTurned := map[*node]bool{}
	for _, leaf := range slices.Backward(g.nodes) {
		if len(neighbours[leaf]) != 1 {
			continue
		}
		hub, side := neighbours[leaf][0], -1.0
		if isLeftOf[[2]*node{leaf, hub}] {
			side = 1
		}
		if lean[hub]*side > height(leaf) {
			isTurned[leaf], lean[hub] = true, lean[hub]-2*side*height(leaf)
		}
	}
	for _, e := range g.edges {
		if isTurned[e.from.node] || isTurned[e.to.node] {
			e.from, e.to = e.to, e.from
		}
	}
}
