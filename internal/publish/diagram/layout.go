package diagram

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/d2lang/dagro"
)

const (
	margin, partGap = 12, 44
	nodeGap         = 22
	// markLength is the straight stretch at each end of a line, and markGap the room between two.
	markLength, markGap = 24, 20
	labelHeight         = 18
	// pageWidth is as much as a laptop shows legibly.
	pageWidth = 1800
)

// part is a connected piece of a graph. Its positions are relative to at.
type part struct {
	Graph
	at, size point
}

// layOut places each connected part, and then fills the rows of a grid with them, lone boxes last.
func (g *Graph) layOut() ([]*part, point, error) {
	parts, widths := g.parts(), []float64{}
	for _, p := range parts {
		if err := p.layOut(); err != nil {
			return nil, point{}, fmt.Errorf("laying out a diagram with %s: %w", p.nodes[0].Name, err)
		}
		widths = append(widths, p.size.x+partGap)
	}
	slices.SortStableFunc(parts, func(a, b *part) int { return min(len(b.edges), 1) - min(len(a.edges), 1) })
	slices.Sort(widths)
	widest, median := widths[len(widths)-1], widths[len(widths)/2]
	cell := widest
	if widest > 2*median {
		cell = median
	}
	// If there are only a few parts, they go one below another, so that each can use the page's whole width.
	room := max(widest, cell*math.Round(pageWidth*min(float64(len(parts))/8, 1)/cell))
	next, size := point{}, point{}
	for _, p := range parts {
		if next.x > 0 && next.x+p.size.x > room {
			next = point{0, size.y + partGap}
		}
		span := cell
		if len(p.edges) == 0 {
			span = cell / max(math.Floor(cell/(p.size.x+nodeGap)), 1)
		}
		p.at, size = point{margin + next.x, margin + next.y}, point{max(size.x, next.x+p.size.x), max(size.y, next.y+p.size.y)}
		next.x += math.Ceil((p.size.x+nodeGap)/span) * span
	}
	return parts, point{size.x + 2*margin, size.y + 2*margin}, nil
}

func (g *Graph) parts() (parts []*part) {
	neighbours, partOf := map[*node][]*node{}, map[*node]*part{}
	for _, e := range g.edges {
		neighbours[e.from.node] = append(neighbours[e.from.node], e.to.node)
		neighbours[e.to.node] = append(neighbours[e.to.node], e.from.node)
	}
	var claim func(*node, *part)
	claim = func(n *node, p *part) {
		if partOf[n] == nil {
			partOf[n] = p
			for _, other := range neighbours[n] {
				claim(other, p)
			}
		}
	}
	for _, n := range g.nodes {
		if partOf[n] == nil {
			parts = append(parts, &part{})
			claim(n, parts[len(parts)-1])
		}
		partOf[n].nodes = append(partOf[n].nodes, n)
	}
	for _, e := range g.edges {
		partOf[e.from.node].edges = append(partOf[e.from.node].edges, e)
	}
	return parts
}

func (e *edge) labelWidth() float64 {
	if e.label == "" {
		return 0
	}
	return textWidth(e.caption(), smallFont) + 12
}

// caption points a verb away from its subject, which may stand on either side.
func (e *edge) caption() string {
	switch {
	case e.subject == nil || e.isLoop():
		return shortened(e.label)
	case e.subject == e.from.node:
		return shortened(e.label + " ›")
	default:
		return shortened("‹ " + e.label)
	}
}

func (e *edge) isLoop() bool { return e.from.node == e.to.node }

// input describes the part to the layout library, and says which of its edges routes each of ours.
func (p *part) input() (dagro.LayoutInput, map[*edge]int) {
	in := dagro.DefaultLayoutInput()
	in.RankDir, in.NodeSep, in.EdgeSep, in.RankSep = "LR", nodeGap, 2*markGap-labelHeight, 4*markLength+16
	index, routes, shared := map[*node]int{}, map[*edge]int{}, map[[2]*node]int{}
	for i, n := range p.nodes {
		n.measure()
		index[n], in.Nodes = i, append(in.Nodes, dagro.LayoutNode{ID: strconv.Itoa(i), Parent: -1, Width: n.size.x, Height: n.size.y})
	}
	for i, e := range p.edges {
		pair := [2]*node{e.from.node, e.to.node}
		if route, ok := shared[pair]; ok && e.from.row > 0 {
			routes[e] = route
			continue
		}
		if e.isLoop() {
			box := &in.Nodes[index[e.from.node]]
			box.Width = max(box.Width, e.from.node.size.x+2*(loopWidth+e.labelWidth()))
			continue
		}
		route := dagro.NewLayoutEdge(index[e.from.node], index[e.to.node])
		route.Name, route.HasName, route.LabelPos, route.Width, route.Height = strconv.Itoa(i), true, "c", e.labelWidth(), labelHeight
		if e.from.row > 0 {
			route.Width = 2 * markLength
		}
		routes[e], shared[pair], in.Edges = len(in.Edges), len(in.Edges), append(in.Edges, route)
	}
	return in, routes
}

const loopWidth = markLength + 18

func (p *part) layOut() error {
	in, routes := p.input()
	var out dagro.LayoutOutput
	if err := dagro.LayoutTyped(&in, &out); err != nil {
		return err
	}
	p.size = point{out.Width, out.Height}
	// Boxes and labels stand in columns. A line crosses each column horizontally, so that it touches none of them.
	reach := map[float64]float64{}
	for _, n := range out.Nodes {
		reach[n.X] = max(reach[n.X], n.Width/2)
	}
	for e, route := range routes {
		reach[out.Edges[route].X] = max(reach[out.Edges[route].X], e.labelWidth()/2)
	}
	for i, n := range p.nodes {
		if n.reach = reach[out.Nodes[i].X]; out.Nodes[i].Width == n.size.x && 2*n.reach < n.size.x+leastWidth {
			n.size.x = 2 * n.reach
		}
		n.at = point{out.Nodes[i].X - n.size.x/2, out.Nodes[i].Y - n.size.y/2}
	}
	for _, e := range p.edges {
		if e.from.side, e.to.side = 1, 1; !e.isLoop() {
			e.follow(out.Edges[routes[e]], reach)
		}
	}
	p.placeEnds()
	return nil
}

func (e *edge) follow(route dagro.EdgeLayout, reach map[float64]float64) {
	points := slices.Clone(route.Points[1 : len(route.Points)-1])
	if e.from.node.at.x > e.to.node.at.x {
		e.from, e.to = e.to, e.from
		slices.Reverse(points)
	}
	e.to.side, e.labelAt = -1, point{route.X, route.Y}
	if e.label == "" {
		// Every second point lies between columns, where only a label needs one.
		for i := 1; i < len(points); i += 2 {
			e.via = append(e.via, stretch{points[i].X - reach[points[i].X], points[i].X + reach[points[i].X], points[i].Y})
		}
		return
	}
	for _, at := range points {
		e.via = append(e.via, stretch{at.X - reach[at.X], at.X + reach[at.X], at.Y})
	}
}

// placeEnds spreads the lines along each side of a box, in the order in which they leave.
// Where they do not fit, those with the same mark share it.
func (p *part) placeEnds() {
	type side struct {
		node *node
		side float64
	}
	sides, heading := map[side][]*end{}, map[*end]float64{}
	for _, e := range p.edges {
		heading[&e.from], heading[&e.to] = e.to.node.at.y+e.to.node.size.y/2, e.from.node.at.y+e.from.node.size.y/2
		if len(e.via) > 0 {
			heading[&e.from], heading[&e.to] = e.via[0].y, e.via[len(e.via)-1].y
		} else if e.isLoop() {
			heading[&e.from], heading[&e.to] = math.Inf(1), math.Inf(1)
		}
		for _, tip := range []*end{&e.from, &e.to} {
			n := tip.node
			if tip.at = (point{n.at.x + n.size.x*(1+tip.side)/2, n.rowMiddle(tip.row)}); tip.row == 0 {
				sides[side{n, tip.side}] = append(sides[side{n, tip.side}], tip)
			}
		}
	}
	for s, ends := range sides {
		slices.SortStableFunc(ends, func(a, b *end) int { return cmp.Compare(heading[a], heading[b]) })
		slots := make([]int, len(ends))
		var marks []mark
		for i, tip := range ends {
			if !slices.Contains(marks, tip.mark) {
				marks = append(marks, tip.mark)
			}
			if slots[i] = i; float64(len(ends))*markGap > s.node.size.y {
				slots[i] = slices.Index(marks, tip.mark)
			}
		}
		count := float64(slices.Max(slots) + 1)
		step := min(s.node.size.y/count, 2*markGap)
		for i, tip := range ends {
			tip.at.y = s.node.at.y + s.node.size.y/2 + (float64(slots[i])-(count-1)/2)*step
		}
	}
}
