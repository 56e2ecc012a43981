package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"starloom/executor/engine"
	"starloom/executor/landing"
	"starloom/executor/ledger"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/planner/plan"
	"starloom/planner/reader"
	"starloom/spec"
)

// arrivals is what a session knows of the deliveries that it is loading.
type arrivals struct {
	source *spec.Source
	batch  *landing.Batch
	// inPlace is set where a remote engine reads the files itself.
	inPlace bool
	// files holds the due files. New ones are numbered from `first` on.
	files      []*landing.File
	byDelivery map[int64]*landing.File
	first      int64
	// loaded holds the table's standing deliveries, by number, and withdrawn those that the batch unloads or reads again.
	loaded    []ledger.Delivery
	withdrawn []int64
	// triesCopies is set if the due files are copies, which are only tried.
	triesCopies bool
	// movesWindow is set if the source has a moving window, and the ledger does not yet say that it was listed today.
	movesWindow bool
	// ignored is what the ledger should know of the undeclared columns, if this batch has brought new ones.
	ignored []string
	// captured is the same for the database's tables that its change events are of.
	captured string
	// starts gives the number of each delivery's first record.
	starts map[int64]int64
}

func (a *arrivals) closeBatch() error {
	if a.batch == nil {
		return nil
	}
	return a.batch.Close()
}

// read does a Read: it finds what is due and, if there is anything, selects the rows of each of its layouts.
func (s *session) read(ctx context.Context, statement plan.Statement) error {
	input := statement.Input
	layouts, err := s.prepare(ctx, input)
	if err != nil || !s.params.Meet(plan.Condition{Param: plan.Deliveries}) {
		return err
	}
	s.set(plan.HasWorkTables, true)
	conn := s.conn
	if statement.Embedded || !s.Dialect.Capabilities().UploadsRows {
		if conn, err = s.embedded(ctx); err != nil {
			return err
		}
	}
	selects := make([]string, len(layouts))
	for i, layout := range layouts {
		for _, prepare := range input.Prepare {
			if err := s.exec(ctx, conn, prepare, layout); err != nil {
				return err
			}
		}
		if selects[i], err = input.Select.Fill(layout, s.params); err != nil {
			return err
		}
	}
	if len(selects) == 0 {
		return s.exec(ctx, conn, slices.Concat(plan.SQL{{Text: input.Create}}, input.Empty), nil)
	}
	return s.blameParquet(ctx, s.explain(ctx, conn.Exec(ctx, input.Create+strings.Join(selects, "\nUNION ALL\n"))))
}

// exec runs SQL that has some parameters of its own.
func (s *session) exec(ctx context.Context, conn engine.Conn, sql plan.SQL, own plan.Values) error {
	filled, err := sql.Fill(own, s.params)
	if err != nil {
		return err
	}
	return conn.Exec(ctx, filled)
}

// checkContractOnly lets a table that has drifted report its files' faults as well.
func (s *session) checkContractOnly(ctx context.Context, step *plan.Step) error {
	for _, statement := range step.Statements {
		if statement.Role == plan.Read {
			_, err := s.prepare(ctx, statement.Input)
			return err
		}
	}
	return nil
}

// explain puts the file and line in place of the reader's own account, where it can.
func (s *session) explain(ctx context.Context, err error) error {
	if err == nil || s.batch == nil || s.inPlace || !fault.Is(err) {
		return s.hideValues(err)
	}
	if precise := errors.Join(s.batch.Unchanged(ctx), s.batch.Malformed()); precise != nil {
		return precise
	}
	message := err.Error()
	for _, file := range s.batch.Due {
		message = strings.ReplaceAll(message, file.Readable, file.Shown)
	}
	return s.hideValues(fault.Errorf("%s", message))
}

// prepare checks the contract and numbers the deliveries. It returns the parameters of each layout that has rows.
func (s *session) prepare(ctx context.Context, input *plan.Input) ([]plan.Values, error) {
	s.arrivals = arrivals{source: input.Source, inPlace: input.InPlace}
	s.listDeliveries(nil, input.IsTrial)
	if s.awaitsUpstream(input) {
		return nil, nil
	}
	for _, table := range input.YieldsTo {
		if _, s.result.HasMore = s.backlogged.Load(table); s.result.HasMore {
			s.set(plan.Yielded, true)
			return nil, nil
		}
	}
	if !input.Source.IsFiles() {
		return s.prepareRelation(ctx, input)
	}
	if err := s.findFiles(ctx, input); err != nil {
		return nil, err
	}
	canRead := s.Dialect.CanRead
	if !s.inPlace && len(s.batch.Due) > 0 {
		canRead = dialect.DuckDB{}.CanRead
		if _, err := s.embedded(ctx); err != nil {
			return nil, err
		}
		if err := s.batch.Download(ctx); err != nil {
			return nil, err
		}
	}
	layouts, err := s.batch.Layouts(landing.Inspector{
		CanRead: canRead,
		Fields:  func(files []*landing.File) ([][]dialect.Field, error) { return s.describeFiles(ctx, files) },
	})
	if err == nil || fault.Is(err) {
		// Another table's events lack this one's columns, and this says why.
		err = cmp.Or(s.admitTables(ctx, input), err)
	}
	for _, warning := range s.batch.Warnings {
		s.note(Notice, warning)
	}
	if err == nil {
		err = s.reportIgnored(ctx)
	}
	if err != nil {
		return nil, err
	}
	return s.numberFiles(ctx, input, layouts)
}

func (s *session) numberFiles(ctx context.Context, input *plan.Input, layouts []*landing.Layout) ([]plan.Values, error) {
	s.byDelivery = map[int64]*landing.File{}
	number := func(files []*landing.File) {
		for _, file := range files {
			if file.Delivery = cmp.Or(file.Delivery, s.first+int64(len(s.files))); s.byDelivery[file.Delivery] == nil {
				s.files, s.byDelivery[file.Delivery] = append(s.files, file), file
			}
		}
	}
	var described []plan.Values
	for _, layout := range layouts {
		if number(layout.Files); !s.inPlace {
			described = append(described, reader.ForFiles(s.source, layout.ForReader()).Values())
			continue
		}
		chunks, err := s.describeObjects(ctx, layout)
		if err != nil {
			return nil, err
		}
		described = append(described, chunks...)
	}
	number(s.batch.Due)
	return described, s.listFiles(ctx, input)
}

func (s *session) numberAfter(last int64) {
	s.first = last + 1
	s.set(plan.FirstDelivery, s.first)
}

func (s *session) prepareRelation(ctx context.Context, input *plan.Input) ([]plan.Values, error) {
	last, err := s.ledgers().LastDelivery(ctx, s.result.Name)
	if err != nil {
		return nil, err
	}
	s.numberAfter(last)
	describe := s.describeRelation
	if input.Source.Extract != nil {
		describe = s.extracted
	}
	layout, err := describe(ctx, input)
	if err != nil {
		return nil, err
	}
	s.listDeliveries([]listed{{fate: plan.New, Number: s.first, Path: input.Source.Name, Run: s.number, LoadedAt: s.Now}}, input.IsTrial)
	return []plan.Values{layout}, nil
}

// describeRelation gives the parameters with which the target reads a table or query of its own.
func (s *session) describeRelation(ctx context.Context, input *plan.Input) (plan.Values, error) {
	source := input.Source
	relation, err := input.Relation.Fill(s.params)
	if err != nil {
		return nil, err
	}
	live, err := s.conn.Query(ctx, reader.NoRows(relation))
	if err != nil {
		return nil, fmt.Errorf("%s: %s cannot be read: %w", source.Pos, source.Name, err)
	}
	contract := landing.Match(source, live.Fields, nil, s.Dialect.CanRead)
	if len(contract.Problems) > 0 {
		return nil, fault.Errorf("%s: %s", source.Name, strings.Join(contract.Problems, "\n"+source.Name+": "))
	}
	return reader.ForRelation(s.Dialect, source, reader.Shape{Fields: live.Fields, Positions: contract.Fields}).Values(), nil
}

// addFindings adds what the run records of the listing, such as the files that
// needed no loading, so that the next run need not read them to find that out.
func (s *session) addFindings(found *ledger.Findings) {
	if s.batch != nil {
		found.Sightings = append(found.Sightings, s.batch.Sightings...)
	}
	if s.batch != nil && !s.result.Failed {
		found.Repeats = append(found.Repeats, ledgerFiles(s.result.Name, s.batch.Repeats)...)
		if s.ignored != nil {
			found.Ignored = append(found.Ignored, ledger.Ignored{Table: s.result.Name, Digests: s.ignored})
		}
		if s.captured != "" {
			found.Captured = append(found.Captured, ledger.Captured{Table: s.result.Name, Detail: s.captured})
		}
		if s.movesWindow && !s.result.HasMore {
			found.Listed = append(found.Listed, s.result.Name)
		}
	}
}

func ledgerFiles(table string, files []*landing.File) []ledger.File {
	entries := make([]ledger.File, len(files))
	for i, f := range files {
		entries[i] = ledger.File{Table: table, Path: f.Path, Fingerprint: f.Fingerprint, PathValues: f.PathValues(), Stamp: f.Stamp, ContentSize: f.ContentSize}
	}
	return entries
}
