package executor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"starloom/executor/engine"
	"starloom/executor/landing"
	"starloom/executor/ledger"
	"starloom/internal/fault"
	"starloom/planner/plan"
	"starloom/spec"
)

// listed is a delivery of a batch, and what the batch does with it.
type listed struct {
	ledger.Delivery
	fate plan.Fate
	// replacedBy is the number of its file's later content, or 0.
	replacedBy int64
	// fromPath has the values of the Input's PathColumns, as SQL.
	fromPath []string
}

// listFiles tells the plan of the files that are read, the deliveries that are unloaded, and the earlier contents of those files.
func (s *session) listFiles(ctx context.Context, input *plan.Input) error {
	values, err := s.pathValues(ctx, s.files, input.PathColumns, false)
	if err != nil {
		return err
	}
	var batch []listed
	for i, file := range ledgerFiles(s.result.Name, s.files) {
		entry := listed{fate: plan.New, File: file, Number: s.files[i].Delivery, Run: s.number, LoadedAt: s.Now, fromPath: values[i]}
		if at, isLoaded := s.findLoaded(entry.Number); isLoaded {
			entry.fate, entry.Run, entry.LoadedAt = plan.Reread, s.loaded[at].Run, s.loaded[at].LoadedAt
		}
		batch = append(batch, entry)
	}
	leaving := s.earlierContents(input, s.files)
	for _, number := range s.withdrawn {
		if s.byDelivery[number] == nil {
			leaving = append(leaving, listed{fate: plan.Unloaded, Number: number, LoadedAt: s.Now})
		}
	}
	for _, entry := range leaving {
		entry.fromPath = slices.Repeat([]string{"NULL"}, len(input.PathColumns))
		batch = append(batch, entry)
	}
	s.listDeliveries(batch, input.IsTrial || s.triesCopies)
	return nil
}

// earlierContents lists the standing deliveries that some files held before what they hold now, unless the source keeps those.
func (s *session) earlierContents(input *plan.Input, files []*landing.File) (earlier []listed) {
	// A file may have moved, so the ledger's path for it is that of the delivery which it is, or replaces.
	type place struct {
		path        string
		isDisplaced bool
	}
	byPlace := map[place]*landing.File{}
	for _, file := range files {
		if at, isLoaded := s.findLoaded(cmp.Or(file.Replaces, file.Delivery)); isLoaded {
			byPlace[place{s.loaded[at].Path, s.loaded[at].Displaced}] = file
		}
	}
	for _, old := range s.loaded {
		file := byPlace[place{old.Path, old.Displaced}]
		switch _, isWithdrawn := slices.BinarySearch(s.withdrawn, old.Number); {
		case file == nil || isWithdrawn || s.byDelivery[old.Number] != nil || old.Number > cmp.Or(file.Replaces, file.Delivery):
		case old.Number == file.Replaces && file.Grew:
			earlier = append(earlier, listed{Delivery: old, fate: plan.Outgrown, replacedBy: file.Delivery})
		case (s.source.VanishedRows != spec.KeepVanished || input.NeedsEarlier) && (!old.Displaced || old.Number == file.Replaces):
			earlier = append(earlier, listed{Delivery: old, fate: plan.Rewritten, replacedBy: file.Delivery})
		}
	}
	return earlier
}

func (s *session) findLoaded(number int64) (at int, isLoaded bool) {
	return slices.BinarySearchFunc(s.loaded, number, func(d ledger.Delivery, number int64) int { return cmp.Compare(d.Number, number) })
}

// listDeliveries sets the parameters that describe a batch.
func (s *session) listDeliveries(batch []listed, isTrial bool) {
	rows, numbers := make([]engine.Row, len(batch)), map[plan.Fate][]string{}
	for i, d := range batch {
		for _, value := range d.fromPath {
			rows[i] = append(rows[i], engine.Verbatim(value))
		}
		rows[i] = append(rows[i], d.Number, string(d.fate), d.Run, d.LoadedAt, d.replacedBy, d.Path, d.Fingerprint, d.PathValues, d.Stamp, d.ContentSize)
		numbers[d.fate] = append(numbers[d.fate], strconv.FormatInt(d.Number, 10))
	}
	withdrawn, earlier := slices.Concat(numbers[plan.Reread], numbers[plan.Unloaded]), slices.Concat(numbers[plan.Rewritten], numbers[plan.Outgrown])
	// SQL has no empty list, and no delivery has this number.
	list := func(numbers []string) string { return cmp.Or(strings.Join(numbers, ", "), "-1") }
	s.params[plan.Files], s.params[plan.Withdrawn], s.params[plan.Earlier] = engine.Tuples(s.Dialect, rows), list(withdrawn), list(earlier)
	s.set(plan.Deliveries, len(batch))
	s.set(plan.Withdraws, len(withdrawn)+len(earlier) > 0)
	s.set(plan.Rewrites, len(earlier) > 0)
	s.set(plan.Trial, isTrial)
	if !isTrial {
		s.result.Deliveries = len(numbers[plan.New]) + len(numbers[plan.Reread])
	}
}

// endTrial does a Compare. Copies that would change nothing are repeats.
func (s *session) endTrial(changed []engine.Row) error {
	s.set(plan.Deliveries, 0)
	s.result.Figures = spec.NoFigures()
	var copies []string
	if s.triesCopies {
		for _, file := range s.files {
			copies = append(copies, file.Shown+" (the same as "+file.Original+")")
		}
	}
	if len(changed) == 0 {
		if s.triesCopies {
			s.batch.Repeats = append(s.batch.Repeats, s.files...)
			s.note(Notice, "skipped "+landing.SomeOf(copies))
		}
		return nil
	}
	keys := make([]string, len(changed))
	for i, row := range changed {
		keys[i] = printable(row.Text(2))
	}
	if more := changed[0].Int(3) - int64(len(changed)); more > 0 {
		keys = append(keys, fmt.Sprintf("and %d more", more))
	}
	if s.triesCopies {
		return fault.Errorf("%s would undo what came since, for %s\nif it is meant to, set `sequence: _path`, so that the file that sorts last wins; if not, set it aside with `starloom unload`",
			landing.SomeOf(copies), strings.Join(keys, "; "))
	}
	return fault.Errorf("these differ from what source %s gives; `starloom apply --reload --select %s` mends them:\n%s", s.source.Name, s.result.Name, strings.Join(keys, "\n"))
}
