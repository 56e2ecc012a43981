package diagram

import (
	_ "embed"
	"encoding/xml"
	"fmt"
	"math"
	"slices"
	"strings"

	"starloom/internal/publish/design"
	"starloom/spec"
)

// Style is the CSS that a page needs for its diagrams.
//
//go:embed diagram.css
var Style string

// Links gives the addresses that boxes and rows lead to.
type Links interface {
	Object(*design.Object) string
	Column(*design.Column) string
}

type canvas struct {
	strings.Builder
	links Links
}

// put writes markup. Strings are escaped, and numbers rounded.
func (c *canvas) put(format string, args ...any) {
	for i, arg := range args {
		switch value := arg.(type) {
		case string:
			var escaped strings.Builder
			_ = xml.EscapeText(&escaped, []byte(value))
			args[i] = escaped.String()
		case float64:
			args[i] = math.Round(value*2) / 2
		}
	}
	fmt.Fprintf(c, format, args...)
}

// SVG draws the graph, and changes it so that it cannot be drawn again. Without links, the result is a file of its own.
func (g *Graph) SVG(title string, links Links) (string, error) {
	parts, size, err := g.layOut()
	if err != nil {
		return "", err
	}
	c := &canvas{links: links}
	c.put(`<svg xmlns="http://www.w3.org/2000/svg" class="diagram" width="%[1]v" height="%[2]v" viewBox="0 0 %[1]v %[2]v" aria-label="%[3]s">`+"\n", size.x, size.y, title)
	if links == nil {
		c.WriteString("<style>\n" + Style + "</style>\n")
	}
	for _, p := range parts {
		c.put(`<g transform="translate(%v %v)">`+"\n", p.at.x, p.at.y)
		for _, e := range p.edges {
			c.edge(e)
		}
		for _, n := range p.nodes {
			c.node(n)
		}
		c.put("</g>\n")
	}
	c.put("</svg>\n")
	return c.String(), nil
}

// when gives text, after a space, or nothing.
func when(condition bool, text string) string {
	if condition {
		return " " + text
	}
	return ""
}

func (c *canvas) node(n *node) {
	radius := 2.0
	if n.isDependent {
		radius = 11
	}
	c.put(`<g class="box %s%s" transform="translate(%v %v)">`, string(n.Object.Kind), when(n.isFocus, "focus"), n.at.x, n.at.y)
	c.put(`<rect class="body" width="%v" height="%v" rx="%v"/>`, n.size.x, n.size.y, radius)
	if c.links != nil {
		c.put(`<a href="%s"><title>%s</title>`, c.links.Object(n.Object), strings.TrimSpace(n.Name+"\n"+n.Object.Description))
	}
	if len(n.Rows) == 0 {
		c.put(`<rect class="head" width="%v" height="%v" rx="%v"/>`, n.size.x, n.size.y, radius)
	} else {
		c.put(`<path class="head" d="M0 %[1]vV%[2]vq0 -%[2]v %[2]v -%[2]vH%[3]vq%[2]v 0 %[2]v %[2]vV%[1]vz"/>`, headHeight, radius, n.size.x-radius)
	}
	c.put(`<text class="name" x="%[1]v" y="20">%[2]s</text><text class="kind" x="%[1]v" y="36">%[3]s</text>`, padding, shortened(n.Name), n.Object.Summary)
	if c.links != nil {
		c.put("</a>")
	}
	keysWidth := n.keysWidth()
	for i := range n.Rows {
		c.row(n, i, keysWidth)
	}
	if n.moreRows > 0 {
		c.put(`<text class="type" x="%v" y="%v">and %d more</text>`, n.size.x-padding, n.size.y-9, n.moreRows)
	}
	if 0 < n.KeyRows && n.KeyRows < len(n.Rows) {
		c.put(`<path class="rule" d="M0 %vh%v"/>`, n.rowMiddle(n.KeyRows)-n.at.y+rowHeight/2.0, n.size.x)
	}
	c.put(`<rect class="frame" width="%v" height="%v" rx="%v"/></g>`+"\n", n.size.x, n.size.y, radius)
}

func typeText(row design.Row) string {
	if slices.Contains(row.Column.Tags, "pii") {
		return "pii · " + row.Type
	}
	return row.Type
}

func (c *canvas) row(n *node, i int, keysWidth float64) {
	row, baseline := n.Rows[i], n.rowMiddle(i+1)-n.at.y+4
	if c.links != nil {
		c.put(`<a href="%s" tabindex="-1"><title>%s</title>`, c.links.Column(row.Column), strings.TrimSpace(row.Name+"\n"+row.Column.Description))
	}
	if len(row.Keys) > 0 {
		c.put(`<text class="keys" x="%v" y="%v">%s</text>`, padding, baseline, strings.Join(row.Keys, " "))
	}
	isRequired := len(row.Keys) > 0 && row.Keys[0] == "PK" || row.Column.Required
	c.put(`<text class="column%s" x="%v" y="%v">%s</text>`, when(isRequired, "required"), padding+keysWidth, baseline, shortened(row.Name))
	c.put(`<text class="type" x="%v" y="%v">%s</text>`, n.size.x-padding, baseline, shortened(typeText(row)))
	if c.links != nil {
		c.put("</a>")
	}
}

func (c *canvas) address(e end) string {
	if e.row > 0 {
		return c.links.Column(e.node.Rows[e.row-1].Column)
	}
	return c.links.Object(e.node.Object)
}

func (c *canvas) edge(e *edge) {
	c.put(`<g class="line%s"`, when(e.isDashed, "dashed"))
	if c.links != nil {
		c.put(` data-from="%s" data-to="%s"`, c.address(e.from), c.address(e.to))
	}
	from, to := e.from.tip(), e.to.tip()
	c.put(`><path class="route" d="M%v %v`, from.x, from.y)
	if e.isLoop() {
		c.put("C%[1]v %[2]v %[1]v %[3]v %[4]v %[3]v", from.x+markLength, from.y, to.y, to.x)
		e.labelAt = point{e.from.at.x + loopWidth + e.labelWidth()/2, (from.y + to.y) / 2}
	} else {
		c.route(e, from, to)
	}
	c.put(`"/>`)
	c.mark(e.from)
	c.mark(e.to)
	if width := e.labelWidth(); width > 0 {
		c.put(`<rect class="label" x="%v" y="%v" width="%v" height="%v" rx="9"/><text x="%v" y="%v">%s</text>`,
			e.labelAt.x-width/2, e.labelAt.y-labelHeight/2, width, labelHeight, e.labelAt.x, e.labelAt.y+4, e.caption())
	}
	c.put("</g>\n")
}

// tip is where the mark ends and the line proper starts.
func (e end) tip() point {
	if e.mark == "" {
		return e.at
	}
	if e.mark == arrow {
		return point{e.at.x + e.side*8, e.at.y}
	}
	return point{e.at.x + e.side*markLength, e.at.y}
}

func (c *canvas) route(e *edge, from, to point) {
	first, last := e.from.node, e.to.node
	at := point{max(from.x, first.at.x+first.size.x/2+first.reach), from.y}
	c.put("H%v", at.x)
	for _, s := range append(e.via, stretch{min(to.x, last.at.x+last.size.x/2-last.reach), to.x, to.y}) {
		c.put("C%[1]v %[2]v %[1]v %[3]v %[4]v %[3]vH%[5]v", (at.x+s.left)/2, at.y, s.y, s.left, s.right)
		at = point{s.right, s.y}
	}
}

// mark draws a line's end, outwards from the box: first the sign for the maximum, then that for the minimum.
func (c *canvas) mark(e end) {
	const bar, foot, ring = "M8 -6v12", "M0 -7L12 0L0 7", `<circle cx="18" r="4.5"/>`
	shape := map[mark]string{
		spec.ExactlyOne: `<path d="M0 0H24` + bar + `M14 -6v12"/>`,
		spec.ZeroOrOne:  `<path d="M0 0H13.5M22.5 0H24` + bar + `"/>` + ring,
		spec.OneOrMore:  `<path d="M0 0H24` + foot + `M15 -6v12"/>`,
		spec.ZeroOrMore: `<path d="M0 0H13.5M22.5 0H24` + foot + `"/>` + ring,
		arrow:           `<path d="M1 0L8 -3.5v7z"/>`,
	}[e.mark]
	if shape != "" {
		c.put(`<g class="mark %s" transform="translate(%v %v) scale(%v 1)">`+shape+"</g>", string(e.mark), e.at.x, e.at.y, e.side)
	}
}

// Legend draws a line that ends in a cardinality's mark, or without one, plain.
func Legend(cardinality spec.Cardinality, isDashed bool) string {
	c, tip := &canvas{}, end{mark: cardinality, at: point{36, 8}, side: -1}
	c.put(`<svg class="diagram" width="36" height="16" aria-hidden="true"><g class="line%s"><path class="route" d="M0 8H%v"/>`, when(isDashed, "dashed"), tip.tip().x)
	c.mark(tip)
	return c.String() + "</g></svg>"
}
