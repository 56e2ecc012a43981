package scenario

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"starloom/ddl"
	"starloom/spec"
)

var needsNoQuotes = regexp.MustCompile(`^\w[\w./-]*$`)

// Reordering is an order of arrival that gave another warehouse.
type Reordering struct {
	Seed uint64 `json:"seed"`
	// Runs names each run's deliveries.
	Runs   []string `json:"runs"`
	Causes []string `json:"likely_causes"`
	Repeat string   `json:"repeat"`
}

// outcome is what every order must end with: all of each sheet, as an expectation.
func (r *replay) outcome(ctx context.Context) (all []*expectation, err error) {
	stored := newContents(ctx, r.Warehouse)
	// A bad row that is delivered twice is set aside twice, or once if its file is skipped.
	for _, s := range slices.DeleteFunc(slices.Clone(r.sandbox.sheets), (*sheet).isQuarantine) {
		e := &expectation{sheet: s, fields: s.orderIndependent()}
		for _, cells := range stored.rows(s, e.fields) {
			e.rows = append(e.rows, wantedRow{cells: cells})
		}
		all = append(all, e)
	}
	return all, stored.err
}

// whyNotShuffle gives the reason, if a scenario sets out to show what depends on order.
func whyNotShuffle(script *script, outcome []*expectation) string {
	switch {
	case !script.Shuffles:
		return "it sets `shuffle: false`"
	case slices.ContainsFunc(script.Runs, func(run *spec.ScenarioRun) bool { return run.Fails != nil }):
		return "which batch is refused depends on order"
	case slices.ContainsFunc(outcome, func(e *expectation) bool { return e.sheet.isGivenUp() && len(e.rows) > 0 }):
		return "which rows are given up depends on order"
	default:
		return ""
	}
}

func (s *sheet) isGivenUp() bool { return s.stored.Kind == ddl.KindGivenUp }

// shuffle tries the orders that differ from each other and from the written one, and reports the first that ends otherwise.
func (t *tester) shuffle(ctx context.Context, script *script, outcome []*expectation, result *Result) error {
	var written []*batch
	for _, run := range script.runs {
		written = append(written, &batch{deliveries: run.deliveries})
	}
	seen := map[string]bool{strings.Join(describe(written), "\n"): true}
	found := make([][]Failure, t.Shuffles)
	group, ctx := errgroup.WithContext(ctx)
	for i := range t.Shuffles {
		seed := t.Seed + uint64(i)
		batches := t.order(script, seed)
		if key := strings.Join(describe(batches), "\n"); !seen[key] {
			seen[key], result.Orders = true, result.Orders+1
			group.Go(func() error {
				return t.timedReplay(ctx, script, result, func(r *replay) (err error) {
					found[i], err = r.playShuffled(ctx, script, batches, outcome)
					return err
				})
			})
		}
	}
	err := group.Wait()
	if i := slices.IndexFunc(found, func(failures []Failure) bool { return failures != nil }); i >= 0 {
		seed := t.Seed + uint64(i)
		result.Failures = found[i]
		result.Reordering = &Reordering{seed, describe(t.order(script, seed)), t.causes(script, found[i]), t.repeatCommand(script, seed)}
	}
	return err
}

func (t *tester) repeatCommand(script *script, seed uint64) string {
	words := []string{script.Name}
	if len(t.project.Targets) > 1 {
		words = append(words, "--target", t.project.Target.Name)
	}
	for i, word := range words {
		if i != 1 && !needsNoQuotes.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return fmt.Sprintf("starloom test %s --shuffle=1 --seed %d", strings.Join(words, " "), seed)
}

// playShuffled lets a run fail: a refused batch stays due, and only the end counts.
func (r *replay) playShuffled(ctx context.Context, script *script, batches []*batch, outcome []*expectation) (failures []Failure, err error) {
	var errs []string
	for _, b := range batches {
		if errs, _, err = r.apply(ctx, b.now, b.deliveries); err != nil {
			return nil, err
		}
	}
	stored := newContents(ctx, r.Warehouse)
	for _, e := range outcome {
		if diff := e.compare(stored.rows(e.sheet, e.fields), r.Project.Redact); diff != nil {
			failures = append(failures, Failure{Pos: script.Pos, Message: "in another order, " + e.sheet.name + " " + diff.summary(), Diff: diff})
		}
	}
	if failures != nil && errs != nil {
		failures = append([]Failure{{Pos: script.Pos, Message: "in another order, the last run fails:\n" + strings.Join(errs, "\n")}}, failures...)
	}
	return failures, stored.err
}

// causes names what depends on order by definition, in the tables that differ.
func (s *sandbox) causes(script *script, failures []Failure) (causes []string) {
	differs := func(name string) bool {
		return slices.ContainsFunc(failures, func(f Failure) bool { return f.Diff != nil && f.Diff.Table == name })
	}
	for _, sheet := range s.sheets {
		// A table that follows a dimension which differs needs no cause of its own.
		follows := slices.ContainsFunc(sheet.fields, func(f *field) bool { return f.target != nil && f.target != sheet && differs(f.target.name) })
		if differs(sheet.name) && !follows {
			causes = append(causes, sheet.causes(script)...)
		}
	}
	if failures[0].Diff == nil && !strings.Contains(failures[0].Message, "has rows that differ") {
		causes = []string{"A batch that a threshold or a guard refuses stays out, and what is in a batch depends on order."}
	}
	return causes
}

func (s *sheet) causes(script *script) (causes []string) {
	d, source := s.dimension, s.table.Source
	add := func(format string) { causes = append(causes, fmt.Sprintf(format, s.table.Name)) }
	switch {
	case s.isGivenUp():
		add("Rows of %s were given up before their member came.")
	case s.name != s.table.Name || source == nil:
	case (source.Computed != nil || source.IsDerived()) && len(source.Reads) > 0:
		add("%s is worked out from other tables: see those that differ too.")
	case len(source.Reads) > 0 && !slices.ContainsFunc(script.deliveries, func(given *delivery) bool { return given.Source == source }):
		add("%s is read from other tables of the model, and keeps what it saw there on the way.")
	case d != nil && d.EffectiveAt == nil && d.SnapshotAt == nil && (d.SCD == 2 || d.Sequence == nil):
		add("%s has no `effective_at`, so its rows are dated by the run that loads them. Name a column that dates them.")
	case s.table.Sequence == nil:
		add("%s has no `sequence`, so of two rows for the same thing the later run wins. Name a column that ranks them, or `_path`.")
	default:
		add("Where rows of %s tie on `sequence`, the later run wins.")
	}
	return causes
}
