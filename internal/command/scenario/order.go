package scenario

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"time"

	"starloom/spec"
)

// The first two seeds give the orders that most often show a difference: reversed, and all in one run.
const (
	seedReversed = 1
	seedTogether = 2
)

// batch is a run of a shuffled order.
type batch struct {
	deliveries []*delivery
	// pinned, if set, is a delivery among them whose original clock the run must keep.
	pinned *delivery
	now    time.Time
}

// isPinned reports whether a delivery means something else in another run: a table's state, a file
// that is rewritten, or rows that the run's clock dates. These keep their order and clock.
func (s *sandbox) isPinned(script *script, d *delivery) bool {
	isRewritten := slices.ContainsFunc(script.deliveries, func(other *delivery) bool { return other != d && other.input == d.input && other.path == d.path })
	return !d.IsFiles() || isRewritten || d.Partitions != nil && d.Partitions.Last > 0 || slices.ContainsFunc(s.project.Dimensions, func(dimension *spec.Dimension) bool {
		isDated := dimension.SnapshotAt != nil || !dimension.Snapshots && (dimension.SCD == 1 || dimension.EffectiveAt != nil)
		return dimension.Source == d.Source && !isDated
	})
}

// canSplit reports whether a delivery's rows mean the same if they come in two files.
func (s *sandbox) canSplit(d *delivery) bool {
	ranksByPath := slices.ContainsFunc(s.project.Order, func(t *spec.Table) bool {
		return t.Source == d.Source && t.RanksByPath()
	})
	isSnapshot := slices.ContainsFunc(s.project.Dimensions, func(dimension *spec.Dimension) bool { return dimension.Source == d.Source && dimension.Snapshots })
	replaces := slices.ContainsFunc(s.project.Facts, func(f *spec.Fact) bool { return f.Source == d.Source && len(f.ReplaceBy) > 0 })
	return len(d.rows) > 1 && !d.isNamed && !ranksByPath && !isSnapshot && !replaces
}

// split deals a delivery's rows into two files.
func (d *delivery) split(random *rand.Rand) []*delivery {
	rows := slices.Clone(d.rows)
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	cut := 1 + random.IntN(len(rows)-1)
	var parts []*delivery
	for i, some := range [][]givenRow{rows[:cut], rows[cut:]} {
		part, extension := *d, path.Ext(d.path)
		part.rows, part.path = some, fmt.Sprintf("%s-part-%d%s", strings.TrimSuffix(d.path, extension), i+1, extension)
		parts = append(parts, &part)
	}
	return parts
}

// order deals a script's deliveries into runs. A seed always gives the same ones.
func (s *sandbox) order(script *script, seed uint64) []*batch {
	random := rand.New(rand.NewPCG(seed, 0))
	var all, adopted, pinned []*delivery
	for _, d := range script.deliveries {
		switch {
		case d.isAdopted():
			adopted = append(adopted, d)
		case s.isPinned(script, d):
			all, pinned = append(all, nil), append(pinned, d)
		case seed != seedReversed && seed != seedTogether && s.canSplit(d) && random.IntN(2) == 0:
			all = append(all, d.split(random)...)
		default:
			all = append(all, d)
		}
	}
	if seed == seedReversed {
		slices.Reverse(all)
	} else if seed != seedTogether {
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	}
	batches := []*batch{{deliveries: adopted}}
	for i, d := range all {
		last, isPinned := batches[len(batches)-1], d == nil
		if isPinned {
			d, pinned = pinned[0], pinned[1:]
		}
		isApart := seed == seedReversed || seed != seedTogether && random.IntN(3) > 0
		if i > 0 && isApart || isPinned && last.pinned != nil && last.pinned.run != d.run {
			last = &batch{}
			batches = append(batches, last)
		}
		if last.deliveries = append(last.deliveries, d); isPinned {
			last.pinned = d
		}
	}
	return withClocks(batches, script.Runs[len(script.Runs)-1].Now)
}

// withClocks runs each batch as late as it can be, so that rows wait as little as they can, and ends when the scenario does.
func withClocks(batches []*batch, end time.Time) []*batch {
	now := end
	for _, b := range slices.Backward(batches) {
		if b.pinned != nil {
			now = b.pinned.now
		}
		b.now = now
	}
	if batches[len(batches)-1].now.Before(end) {
		return append(batches, &batch{now: end})
	}
	return batches
}

// describe names each run's deliveries and, of one that was split, the lines of its rows.
func describe(batches []*batch) (runs []string) {
	const mostLines = 8
	for _, b := range batches {
		var names []string
		for _, d := range b.deliveries {
			name := d.String()
			if !d.IsFiles() || d.isNamed {
				name += fmt.Sprintf(" (of run %d)", d.run)
			} else if d.fixture == "" && strings.Contains(d.path, "-part-") && len(d.rows) <= mostLines {
				var lines []int
				for _, row := range d.rows {
					lines = append(lines, row.pos.Line)
				}
				slices.Sort(lines)
				name += " (lines " + strings.Trim(fmt.Sprint(lines), "[]") + ")"
			}
			names = append(names, name)
		}
		slices.Sort(names)
		runs = append(runs, strings.Join(names, ", "))
	}
	return runs
}
