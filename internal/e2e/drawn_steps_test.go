package e2e

import "slices"

// historyStep is drawn without a look at the steps before it, so that a history with any step left out is still one.
// A step that has nothing to work on is passed over.
type historyStep struct {
	kind string
	// pick chooses among the files, edits or days that the step could be about.
	pick int
	// arrivals are new files. Several kinds of step bring some along.
	arrivals []feedArrival
	// spare holds rows for a step that changes a file, by feed. fates says what becomes of each row that the file has.
	spare map[string][]textRow
	fates []rowFate
	// crashAt numbers the statement at which the step's command first dies, unless it is 0.
	crashAt int
	// selectsFirst runs a part of the model before the whole.
	selectsFirst  bool
	isClockBehind bool
}

type feedArrival struct {
	feed string
	rows []textRow
}

type rowFate int

const (
	rowStays rowFate = iota
	rowChanges
	rowGoes
)

// stepKind is something that a user or a feed does. play reports whether there was anything to do it to.
type stepKind struct {
	name   string
	weight int
	play   func(*playedHistory, historyStep) bool
}

func stepKinds() []stepKind {
	return []stepKind{
		{"deliver", 20, (*playedHistory).deliver},
		{"bad_file", 2, (*playedHistory).deliverBadFile},
		{"repeat", 3, (*playedHistory).repeatRows},
		{"copy", 4, (*playedHistory).copyFile},
		{"resend", 6, (*playedHistory).resendUnloaded},
		{"rewrite", 14, (*playedHistory).rewrite},
		{"grow", 4, (*playedHistory).grow},
		{"compress", 3, (*playedHistory).compress},
		{"move", 3, (*playedHistory).move},
		{"remove", 3, (*playedHistory).remove},
		{"unload", 12, (*playedHistory).unloadFiles},
		{"unload_run", 4, (*playedHistory).unloadRun},
		{"reload", 3, (*playedHistory).reloadAll},
		{"reload_days", 5, (*playedHistory).reloadDays},
		{"erase", 8, (*playedHistory).erase},
		{"edit", 16, (*playedHistory).editModel},
	}
}

// drawnCase is a model and what happens to it.
type drawnCase struct {
	model drawnModel
	steps []historyStep
	// length is the number of steps to play. More are drawn, as some will be passed over.
	length int
}

func (d dice) drawCase(wantedTrait string) drawnCase {
	c := drawnCase{model: d.model(wantedTrait), length: max(1, *drawnSteps-d.IntN(3))}
	var kinds []string
	for _, kind := range stepKinds() {
		if !d.without[kind.name] {
			kinds = append(kinds, slices.Repeat([]string{kind.name}, kind.weight)...)
		}
	}
	for i := range 4 * c.length {
		kind := kinds[d.IntN(len(kinds))]
		if i == 0 || i == 1 && d.chance(50) {
			kind = "deliver"
		}
		c.steps = append(c.steps, d.step(c.model, kind, i == 0))
	}
	return c
}

func (d dice) step(m drawnModel, kind string, isFirst bool) historyStep {
	s := historyStep{
		kind: kind, pick: d.IntN(1 << 20), spare: map[string][]textRow{},
		selectsFirst: d.chance(8) && !d.without["select"], isClockBehind: d.chance(6) && !d.without["clock_behind"],
	}
	if !isFirst && d.chance(20) && !d.without["crash"] {
		s.crashAt = 1 + d.IntN(1+d.IntN(24))
	}
	share := 25
	if isFirst {
		share = 85
	} else if kind == "deliver" {
		share = 60
	}
	// An edit may add the regions, so their rows are drawn for any model with a dimension.
	feeds := m.feeds()
	if m.has("dimension") && m.feed("regions").name == "" {
		feeds = append(feeds, feedRules{name: "regions"})
	}
	for _, f := range feeds {
		s.spare[f.name] = d.rows(m, f, 1+d.IntN(2))
		for _, percent := range []int{share, share / 4} {
			if d.chance(percent) {
				s.arrivals = append(s.arrivals, feedArrival{f.name, d.rows(m, f, 1+d.IntN(5))})
			}
		}
	}
	for range 5 {
		s.fates = append(s.fates, []rowFate{rowStays, rowStays, rowChanges, rowChanges, rowGoes}[d.IntN(5)])
	}
	return s
}

// simpler lists the cases that have one step, trait, crash, file or row fewer, the largest cuts first.
func (c drawnCase) simpler() (cases []drawnCase) {
	withStep := func(i int, change func(*historyStep)) {
		steps := slices.Clone(c.steps)
		change(&steps[i])
		cases = append(cases, drawnCase{c.model, steps, c.length})
	}
	for i := range slices.Backward(c.steps) {
		cases = append(cases, drawnCase{c.model, allBut(c.steps, i), c.length})
	}
	for _, t := range modelTraits {
		if smaller := c.model.toggled(t.name); c.model[t.name] && smaller.tables() > 0 {
			cases = append(cases, drawnCase{smaller, c.steps, c.length})
		}
	}
	for i, s := range c.steps {
		if s.crashAt > 0 || s.selectsFirst || s.isClockBehind {
			withStep(i, func(s *historyStep) { s.crashAt, s.selectsFirst, s.isClockBehind = 0, false, false })
		}
		for j := range s.arrivals {
			withStep(i, func(s *historyStep) { s.arrivals = allBut(s.arrivals, j) })
		}
	}
	for i, s := range c.steps {
		for j, arrival := range s.arrivals {
			for k := range arrival.rows {
				withStep(i, func(s *historyStep) {
					s.arrivals = slices.Clone(s.arrivals)
					s.arrivals[j].rows = allBut(arrival.rows, k)
				})
			}
		}
	}
	return cases
}

func allBut[T any](items []T, i int) []T { return slices.Concat(items[:i], items[i+1:]) }
