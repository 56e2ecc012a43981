package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// The oracle says what a warehouse should hold, from all that was delivered. It
// shares nothing with the planner: it walks each member through the days.

const (
	lastDay = 12
	openEnd = 99
)

type itemRow struct {
	item, color, label string
	day, sequence      int
	isDelete           bool
}

type saleRow struct {
	sale, day, sequence int
	item                string
	isDelete            bool
}

type span struct {
	color, label string
	from, to     int
}

// rules are the settings that the property test varies.
type rules struct {
	scd                       int
	snapshots                 bool
	missing, outside, version string
}

type oracle struct {
	rules
	items []itemRow
	sales []saleRow
	// snapshotDays holds the days for which any file came, even an empty one.
	snapshotDays map[int]bool
}

// said gives the row that counts for a member on a day.
func (o *oracle) said(item string, day int) (row itemRow, ok bool) {
	for _, r := range o.items {
		if r.item == item && r.day == day && (!ok || r.sequence > row.sequence) {
			row, ok = r, true
		}
	}
	if !ok && o.snapshotDays[day] {
		return itemRow{isDelete: true}, true
	}
	return row, ok
}

func (o *oracle) spans(item string) []span {
	var spans []span
	for day := range lastDay + 1 {
		row, ok := o.said(item, day)
		if !ok {
			continue
		}
		last := len(spans) - 1
		isOpen := last >= 0 && spans[last].to == openEnd
		if isOpen && (row.isDelete || row.color != spans[last].color) {
			spans[last].to, isOpen = day, false
		}
		if row.isDelete {
			continue
		}
		if !isOpen {
			spans = append(spans, span{color: row.color, from: day, to: openEnd})
		}
		for i := range spans {
			spans[i].label = row.label
		}
	}
	if o.scd == 1 && spans != nil {
		return spans[len(spans)-1:]
	}
	return spans
}

func (o *oracle) lookUp(sale saleRow) (found span, ok bool) {
	spans := o.spans(sale.item)
	if spans == nil || o.scd == 1 {
		return cmp.Or(spans...), spans != nil
	}
	day := sale.day
	if o.version == "current" {
		day = openEnd - 1
	}
	found = spans[0]
	for _, s := range spans {
		if s.from <= day {
			found = s
		}
	}
	return found, o.outside == "nearest" || found.from <= day && day < found.to
}

// lines describes the dimension, the fact and the queue, in sorted order.
func (o *oracle) lines(members []string) []string {
	var lines []string
	for _, item := range members {
		for _, s := range o.spans(item) {
			lines = append(lines, "member "+o.describe(item, s))
		}
	}
	latest := map[int]saleRow{}
	for _, sale := range o.sales {
		if sale.sequence >= latest[sale.sale].sequence {
			latest[sale.sale] = sale
		}
	}
	for sale := range maps.Values(latest) {
		if !sale.isDelete {
			lines = append(lines, o.describeSale(sale)...)
		}
	}
	slices.Sort(lines)
	return lines
}

func (o *oracle) describe(item string, s span) string {
	if o.scd == 1 {
		return fmt.Sprintf("%s %s %s deleted=%t", item, s.color, s.label, s.to != openEnd)
	}
	return fmt.Sprintf("%s %s %s %d-%d", item, s.color, s.label, s.from, s.to)
}

func (o *oracle) describeSale(sale saleRow) []string {
	subject, queued := fmt.Sprintf("sale %d day %d: ", sale.sale, sale.day), fmt.Sprint("pending ", sale.sale)
	switch found, ok := o.lookUp(sale); {
	case ok:
		return []string{subject + o.describe(sale.item, found) + " copies " + found.color + " " + found.label + " late=false"}
	case sale.item == "":
		return []string{subject + "unknown copies   late=false"}
	case o.missing == "infer" && o.spans(sale.item) == nil:
		return []string{subject + "placeholder " + sale.item + " copies Unknown Unknown late=false"}
	case o.missing == "reject":
		return []string{queued}
	default:
		return []string{subject + "unknown copies   late=true", queued}
	}
}
