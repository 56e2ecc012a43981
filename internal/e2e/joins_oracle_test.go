package e2e

import (
	"fmt"
	"slices"
)

// This works out what joins must give by looking at one day after another. It knows nothing of spans or of what has changed.

const lastJoinDay = 8

// feedRow is a row of any of the sources. `ref` is its key for the next source in the chain, or empty.
type feedRow struct {
	id, value, ref string
	day, sequence  int
	isDelete       bool
}

// joinRules are the settings that the model is drawn with.
type joinRules struct {
	scd                                   int
	snapshots, datedCities                bool
	awaitsAddress, awaitsCity, awaitsHead bool
}

type joinOracle struct {
	joinRules
	rows         map[string][]feedRow
	snapshotDays []int
}

// best gives the row of an id with the highest sequence among those that are wanted, or nil.
func (o *joinOracle) best(source, id string, isWanted func(feedRow) bool) (best *feedRow) {
	for _, row := range o.rows[source] {
		if row.id == id && isWanted(row) && (best == nil || row.sequence > best.sequence) {
			best = &row
		}
	}
	return best
}

func (o *joinOracle) onDay(source, id string, day int) *feedRow {
	return o.best(source, id, func(row feedRow) bool { return row.day == day })
}

// partner gives the row that holds on a day: the last one until then, or else the first one after.
func (o *joinOracle) partner(source, id string, day int) *feedRow {
	if source == "heads" || source == "cities" && !o.datedCities {
		// The latest row holds for all time, so after a delete it is as if none had ever come.
		if latest := o.best(source, id, func(feedRow) bool { return true }); latest != nil && !latest.isDelete {
			return latest
		}
		return nil
	}
	var found *feedRow
	for other := 1; other <= lastJoinDay; other++ {
		if row := o.onDay(source, id, other); row != nil && (found == nil || other <= day) {
			found = row
		}
	}
	return found
}

// place is what an address key leads to on a day.
type place struct {
	text                       string
	isKeptOut, lacks, neverHad bool
}

func (o *joinOracle) place(id string, day int) (p place) {
	var values [2]string
	for i, source := range []string{"addresses", "cities"} {
		row := o.partner(source, id, day)
		p.neverHad = p.neverHad || id != "" && row == nil
		if row == nil || row.isDelete {
			p.lacks, id = p.lacks || id != "", ""
		} else {
			values[i], id = row.value, row.ref
		}
		p.isKeptOut = p.isKeptOut || p.lacks && []bool{o.awaitsAddress, o.awaitsCity}[i]
	}
	p.text = values[0] + "/" + values[1]
	return p
}

// own gives what a customer's own source says on a day, or nil if it says nothing.
func (o *joinOracle) own(id string, day int) *feedRow {
	row := o.onDay("customers", id, day)
	if row == nil && slices.Contains(o.snapshotDays, day) {
		return &feedRow{isDelete: true}
	}
	return row
}

// history gives a customer's values on each day, which are empty while there is no such member, and whether it counts as waiting.
func (o *joinOracle) history(id string) (days [lastJoinDay + 1]string, isWaiting bool) {
	held := &feedRow{isDelete: true}
	for day := 1; day <= lastJoinDay; day++ {
		if row := o.own(id, day); row != nil {
			held = row
		}
		if held.isDelete {
			continue
		}
		p := o.place(held.ref, day)
		if days[day] = held.value + "/" + p.text; p.isKeptOut {
			days[day] = days[day-1]
		}
		isWaiting = isWaiting || p.neverHad || p.lacks && day == lastJoinDay
	}
	return days, isWaiting
}

func lastKnown(days []string) string {
	for _, values := range slices.Backward(days) {
		if values != "" {
			return values
		}
	}
	return ""
}

func (o *joinOracle) memberLines(id string) (lines []string) {
	days, isWaiting := o.history(id)
	if isWaiting {
		lines = append(lines, "waiting member "+id)
	}
	if latest := lastKnown(days[:]); o.scd == 1 && latest != "" {
		return append(lines, fmt.Sprintf("member %s %s deleted=%t", id, latest, days[lastJoinDay] == ""))
	}
	for day := 1; day <= lastJoinDay; day++ {
		if days[day] == "" || days[day] == days[day-1] {
			continue
		}
		end := 99
		if i := slices.IndexFunc(days[day:], func(values string) bool { return values != days[day] }); i >= 0 {
			end = day + i
		}
		lines = append(lines, fmt.Sprintf("member %s %s %d-%d", id, days[day], day, end))
	}
	return lines
}

// linked gives the values of the version that a sale of some day links to: the last until then, or else the first.
func (o *joinOracle) linked(customer string, day int) string {
	days, _ := o.history(customer)
	if o.scd == 1 {
		day = lastJoinDay
	}
	if values := lastKnown(days[:day+1]); values != "" {
		return values
	}
	slices.Reverse(days[:])
	return lastKnown(days[:])
}

// saleLines describes a line of an order. Its value names its header, and its ref its address. The header has the day and the customer.
func (o *joinOracle) saleLines(id string) (lines []string) {
	line := o.best("lines", id, func(feedRow) bool { return true })
	if line == nil || line.isDelete {
		return nil
	}
	head, day, customer := o.partner("heads", line.value, 0), lastJoinDay, ""
	hasHead := head != nil
	if hasHead {
		day, customer = head.day, head.ref
	}
	p := o.place(line.ref, day)
	if p.lacks || !hasHead {
		lines = append(lines, "waiting sale "+id)
	}
	if !p.isKeptOut && (hasHead || !o.awaitsHead) {
		lines = append(lines, fmt.Sprintf("sale %s to %s by %s", id, p.text, o.linked(customer, day)))
	}
	return lines
}

func (o *joinOracle) lines() (lines []string) {
	for _, id := range joinIDs("customers") {
		lines = append(lines, o.memberLines(id)...)
	}
	for _, id := range joinIDs("lines") {
		lines = append(lines, o.saleLines(id)...)
	}
	slices.Sort(lines)
	return lines
}

func joinIDs(source string) []string {
	return map[string][]string{
		"customers": {"C1", "C2", "C3"}, "addresses": {"A1", "A2"}, "cities": {"T1", "T2"}, "heads": {"H1", "H2"}, "lines": {"L1", "L2", "L3", "L4"},
	}[source]
}
