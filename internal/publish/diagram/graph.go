// Package diagram draws a catalog as SVG: ER diagrams, the load DAG and column lineage.
package diagram

import (
	"unicode"

	"golang.org/x/text/width"

	"starloom/internal/display"
	"starloom/internal/publish/design"
	"starloom/spec"
)

// Graph is boxes and the lines between them.
type Graph struct {
	// Note says what was left out to keep a large graph readable.
	Note  string
	nodes []*node
	edges []*edge
}

// IsEmpty reports a graph with nothing to draw.
func (g *Graph) IsEmpty() bool { return len(g.nodes) == 0 }

type point struct{ x, y float64 }

type node struct {
	design.Box
	// isDependent rounds the corners of a box whose key holds another's.
	isDependent, isFocus bool
	moreRows             int
	// The layout fills in the rest. at is the top left corner.
	at, size point
	// reach is half the width of the widest box in the node's column.
	reach float64
}

// mark is what is drawn where a line meets a box: a cardinality, an arrow or nothing.
type mark = spec.Cardinality

const arrow mark = "arrow"

type end struct {
	node *node
	mark mark
	// row counts from 1. Without one, the layout picks the height.
	row int
	at  point
	// side is 1 on the box's right, and -1 on its left.
	side float64
}

type edge struct {
	from, to end
	isDashed bool
	label    string
	labelAt  point
	// subject is set if the label is a verb.
	subject *node
	// via holds the level stretches between the ends, left to right.
	via []stretch
}

type stretch struct{ left, right, y float64 }

func (g *Graph) add(box design.Box) *node {
	g.nodes = append(g.nodes, &node{Box: box})
	return g.nodes[len(g.nodes)-1]
}

// Sizes, in pixels. The font sizes are those of diagram.css.
const (
	titleFont, rowFont, smallFont = 14, 12.5, 11

	headHeight, rowHeight = 46, 21
	padding, cellGap      = 12, 16
	leastWidth            = 120
	longestText           = 48
)

func (n *node) keysWidth() (widest float64) {
	for _, row := range n.Rows {
		widest = max(widest, float64(len(row.Keys))*21+3*min(float64(len(row.Keys)), 1))
	}
	return widest
}

func (n *node) measure() {
	widest := max(textWidth(n.Name, titleFont)*1.1, textWidth(n.Object.Summary, smallFont))
	keys := n.keysWidth()
	for _, row := range n.Rows {
		widest = max(widest, keys+textWidth(row.Name, rowFont)*1.08+cellGap+textWidth(typeText(row), smallFont))
	}
	n.size = point{max(widest+2*padding, leastWidth), headHeight}
	if len(n.Rows) > 0 {
		n.size.y += float64(len(n.Rows)+min(n.moreRows, 1))*rowHeight + 4
	}
}

// rowMiddle is the height of a row's middle; rows count from 1.
func (n *node) rowMiddle(row int) float64 {
	return n.at.y + headHeight + 2 + (float64(row)-0.5)*rowHeight
}

// shortened is text as a diagram shows it. The dictionary has all of it.
func shortened(text string) string {
	if letters := []rune(display.Printable(text)); len(letters) > longestText {
		return string(letters[:longestText-1]) + "…"
	}
	return display.Printable(text)
}

// textWidth estimates a little more than Arial needs, as the reader's fonts are unknown.
func textWidth(text string, fontSize float64) (pixels float64) {
	for _, r := range shortened(text) {
		ems := 0.57
		switch r {
		case 'i', 'j', 'l', 'f', 't', 'r', 'I', ' ', ',', '.', '(', ')':
			ems = 0.34
		case 'm', 'w', 'M', 'W', '…':
			ems = 0.92
		default:
			if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
				ems = 1.05
			} else if unicode.IsUpper(r) {
				ems = 0.74
			}
		}
		pixels += ems * fontSize
	}
	return pixels
}
