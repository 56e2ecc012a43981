package executor

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
	"starloom/executor/ledger"
	"starloom/internal/fault"
	"starloom/spec"
)

var (
	repeatablePattern = regexp.MustCompile(`^CREATE (TABLE|SCHEMA) IF NOT EXISTS `)
	renamePattern     = regexp.MustCompile(`^ALTER TABLE ((.+\.)\S+) RENAME (?:COLUMN (\S+) )?TO (?:.+\.)?(\S+)$`)
)

// Migration is a file, and how far the warehouse has come with it.
type Migration struct {
	ddl.File
	// Done counts the statements that were applied.
	Done      int
	Finished  bool
	AppliedAt time.Time
}

// Migrations compares the files with the ledger, and refuses a file that was
// edited or removed after it ran. A nil warehouse has applied nothing.
func (w *Warehouse) Migrations(ctx context.Context, files []ddl.File) ([]Migration, error) {
	migrations, checksums := make([]Migration, len(files)), map[int][]string{}
	for i, file := range files {
		migrations[i].File = file
	}
	if w == nil {
		return migrations, nil
	}
	applied, err := w.Ledgers().Migrations(ctx)
	if err != nil {
		return nil, err
	}
	last := -1
	for _, entry := range applied {
		last = slices.IndexFunc(files, func(f ddl.File) bool { return f.Version == entry.Version })
		if last < 0 {
			return nil, fault.Errorf("%s was applied to this warehouse but is not in the project; restore it from version control", entry.File)
		}
		m := &migrations[last]
		if checksums[last] == nil {
			checksums[last] = m.Checksums()
		}
		if entry.Statement >= len(checksums[last]) || checksums[last][entry.Statement] != entry.Checksum {
			return nil, fault.Errorf("%s differs from the %s that was applied; restore it, and put the change in a new migration", m.Path, entry.File)
		}
		m.Done, m.Finished, m.AppliedAt = entry.Statement, entry.Statement == ledger.WholeFile, entry.At
	}
	for _, m := range migrations[:max(last, 0)] {
		if !m.Finished {
			return nil, fault.Errorf("%s has not run, but %s has; give it a number after the last", m.Path, files[last].Path)
		}
	}
	return migrations, nil
}

// Migrate runs what is left of a migration, recording each statement.
func (w *Warehouse) Migrate(ctx context.Context, m Migration, now time.Time) error {
	statements, checksums := m.Statements(), m.Checksums()
	entry := func(number int) ledger.Applied {
		return ledger.Applied{Version: m.Version, File: m.Path, Statement: number, Checksum: checksums[number], At: now}
	}
	recordFinished := w.Ledgers().RecordAppliedSQL(entry(ledger.WholeFile))
	if err := w.Conn.Exec(ctx, w.Dialect.Use(w.Catalog, w.Schema)); err != nil {
		return err
	}
	if w.Dialect.Capabilities().AtomicMigrations && m.Done == 0 {
		// One commit is far quicker than one per statement. If the file is at
		// fault, the slow way below finds the statement and keeps those before it.
		var script []string
		for _, statement := range statements {
			script = append(script, w.Fill(statement.SQL))
		}
		if err := w.Restructure(ctx, append(script, recordFinished...)); !fault.Is(err) && !needsSeparateCommits(err) {
			return err
		}
	}
	var done []ledger.Applied
	for i := m.Done; i < len(statements); i++ {
		script := []string{w.Fill(statements[i].SQL)}
		// A statement that can be repeated is recorded along with a later one, which saves a commit.
		if done = append(done, entry(i+1)); !repeatablePattern.MatchString(script[0]) {
			script = append(script, w.Ledgers().RecordAppliedSQL(done...)...)
		}
		if createsSchema.MatchString(script[0]) {
			// On Snowflake, that makes it the current one.
			script = append(script, w.Dialect.Use(w.Catalog, w.Schema))
		}
		if i == m.Done && w.isAlreadyRenamed(ctx, script[0]) {
			script = script[1:]
		}
		if err := w.Restructure(ctx, script); err != nil {
			if slices.ContainsFunc(w.Project.Order, (*spec.Table).IsPersonal) {
				err = withoutValues(w.Project, err)
			}
			return fmt.Errorf("%s:%d: statement %d failed, and the next run resumes there: %w", m.Path, statements[i].Line, i+1, err)
		}
		if !repeatablePattern.MatchString(script[0]) {
			done = nil
		}
	}
	return engine.ExecAll(ctx, w.Conn, recordFinished)
}

var createsSchema = regexp.MustCompile(`(?im)^\s*CREATE\s+(?:\w+\s+){0,3}SCHEMA\b`)

// isAlreadyRenamed reports that a rename took effect in a run that died before it could record it.
func (w *Warehouse) isAlreadyRenamed(ctx context.Context, statement string) bool {
	match := renamePattern.FindStringSubmatch(statement)
	if match == nil || w.Dialect.Capabilities().AtomicMigrations {
		return false
	}
	table, schema, column, name := match[1], match[2], match[3], match[4]
	before, after := "* FROM "+table, "* FROM "+schema+name
	if column != "" {
		before, after = column+" FROM "+table, name+" FROM "+table
	}
	_, lacksOld := w.Conn.Query(ctx, "SELECT "+before+" LIMIT 0")
	_, lacksNew := w.Conn.Query(ctx, "SELECT "+after+" LIMIT 0")
	return fault.Is(lacksOld) && lacksNew == nil
}

// needsSeparateCommits spots DuckDB's refusal to alter a table that the same transaction has written to.
func needsSeparateCommits(err error) bool {
	return err != nil && strings.Contains(err.Error(), "TransactionContext Error")
}
