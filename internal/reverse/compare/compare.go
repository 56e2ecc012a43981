// Package compare is `diff`: it holds the model against a warehouse, the migrations or a git revision.
package compare

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/internal/display"
	"starloom/internal/fault"
	"starloom/spec"
)

// What a model can be compared with, beside a revision.
const (
	Live       = "live"
	Migrations = "migrations"
)

// Refused is the risk of a change that no migration can make.
const Refused ddl.Risk = "refused"

// Report lists the changes that would lead to the model.
type Report struct {
	Against     string       `json:"against"`
	Drift       bool         `json:"drift"`
	Differences []ddl.Change `json:"differences"`
	Notes       []string     `json:"notes"`

	// Script is empty if there is no drift, or if a change is refused.
	Script string `json:"-"`
	// ScriptWarnings say what to know before putting it among the migrations.
	ScriptWarnings []string `json:"-"`
}

// baseline is what the model is held against.
type baseline struct {
	name   string
	tables []ddl.Table
	// unseeded names the dimensions that have lost their unknown member.
	unseeded []string
	notes    []string
}

// Run changes nothing.
func Run(ctx context.Context, driver engine.Driver, p *spec.Project, against string) (Report, error) {
	d := driver.Dialect()
	folder, err := ddl.OpenFolder(p.Dir, d.Engine())
	if _, isSystem := errors.AsType[*fs.PathError](err); isSystem {
		return Report{}, err
	} else if err != nil {
		return Report{}, fault.Mark(err)
	}
	wanted, base := ddl.Constrained(d, p), baseline{name: "ddl/" + d.Engine(), tables: folder.Tables}
	switch against {
	case Live:
		base, err = observe(ctx, driver, p, folder, wanted)
	case Migrations:
	default:
		base, err = atRevision(ctx, d, p, against)
	}
	if err != nil {
		return Report{}, err
	}
	changes, refused := base.changes(d, wanted)
	unwritten, _ := baseline{tables: folder.Tables}.changes(d, wanted)
	isNextMigration := slices.EqualFunc(changes, unwritten, func(a, b ddl.Change) bool { return slices.Equal(a.Statements, b.Statements) })
	if !isNextMigration && d.Capabilities().AtomicMigrations {
		// As a migration, the script also runs on warehouses that never drifted, so it needs IF NOT EXISTS.
		changes, _ = base.changes(dialect.Repeatable(d), wanted)
	}
	r := Report{Against: base.name, Drift: len(changes)+len(refused) > 0, Notes: append([]string{}, base.notes...)}
	if r.Drift && len(refused) == 0 {
		r.Script = p.Redact(folder.Next("diff", ddl.Migration{Changes: changes}).Script)
	}
	if losses := (ddl.Migration{Changes: changes}).Destructive(); len(losses) > 0 {
		r.ScriptWarnings = append(r.ScriptWarnings, "the script loses data: "+strings.Join(losses, "; "))
	}
	if !isNextMigration && (len(unwritten) > 0 || len(base.notes) > 0 || against != Live) {
		r.ScriptWarnings = append(r.ScriptWarnings, "as a migration, the script would repeat others; for one that fits in ddl/"+d.Engine()+
			", run `starloom migrate new` and `starloom migrate up`, and compare with the live target")
	}
	r.Differences = redacted(p, append(refused, changes...))
	return r, nil
}

// Changes lists what leads from some tables to others, and first what no migration can do.
func Changes(p *spec.Project, before, wanted []ddl.Table) []ddl.Change {
	changes, refused := baseline{tables: before}.changes(dialect.For(p.Target.Engine), wanted)
	return redacted(p, append(refused, changes...))
}

func redacted(p *spec.Project, changes []ddl.Change) []ddl.Change {
	shown := []ddl.Change{}
	for _, change := range changes {
		statements := []string{}
		for _, statement := range change.Statements {
			statements = append(statements, p.Redact(statement))
		}
		change.Summary, change.Statements = p.Redact(change.Summary), statements
		shown = append(shown, change)
	}
	return shown
}

func (b baseline) changes(d dialect.Dialect, wanted []ddl.Table) (changes, refused []ddl.Change) {
	m, err := ddl.Diff(d, b.tables, wanted)
	if refusal, ok := errors.AsType[ddl.RefusedError](err); ok {
		for _, reason := range refusal.Reasons {
			refused = append(refused, ddl.Change{Summary: reason, Risk: Refused, Advice: "no migration can do this; `starloom migrate new` gives the way forward"})
		}
		m, _ = ddl.Diff(d, withoutRefused(b.tables, wanted), withoutRefused(wanted, b.tables))
	}
	for _, table := range wanted {
		if slices.Contains(b.unseeded, table.Name) {
			m.Changes = append(m.Changes, ddl.Change{
				Action: ddl.Rewrite, Table: table.Name, Summary: "insert the unknown member of " + table.Name, Risk: ddl.Safe,
				Statements: []string{ddl.InsertUnknownMember(d, table)},
			})
		}
	}
	return m.Changes, refused
}

// withoutRefused blanks out the differences from the other tables that no migration can make.
// Once both sides have been through it, their remaining differences can be listed.
func withoutRefused(tables, others []ddl.Table) []ddl.Table {
	tables = slices.Clone(tables)
	for i := range tables {
		t := &tables[i]
		at := slices.IndexFunc(others, func(other ddl.Table) bool {
			return strings.EqualFold(other.Name, t.Name) || strings.EqualFold(other.RenamedFrom, t.Name) || strings.EqualFold(other.Name, t.RenamedFrom)
		})
		if at < 0 {
			continue
		}
		other := others[at]
		isRebuilt := t.Kind != other.Kind || t.History != other.History
		if isRebuilt {
			t.Kind, t.History = ddl.KindOther, ddl.History{}
		}
		t.Schema, t.Columns = min(t.Schema, other.Schema), slices.Clone(t.Columns)
		if strings.EqualFold(t.Name, other.Name) {
			t.Name = max(t.Name, other.Name)
		}
		for j, c := range t.Columns {
			theirs, _ := other.Column(c.Name)
			if c.Role.Kind == ddl.RoleKey || theirs.Role.Kind == ddl.RoleKey || isRebuilt && c.Role.IsSCD() && theirs.Role.Kind == ddl.RoleOrdinary {
				t.Columns[j].Role = ddl.Role{}
			}
		}
	}
	return tables
}

// Text lists each difference as the change that would remove it.
func (r Report) Text(out io.Writer) {
	if against := display.Printable(r.Against); r.Drift {
		fmt.Fprintf(out, "%s between the model and %s. To match the model:\n", display.Count(len(r.Differences), "difference"), against)
	} else {
		fmt.Fprintf(out, "no difference between the model and %s\n", against)
	}
	for _, change := range r.Differences {
		fmt.Fprintf(out, "  %-11s  %s\n", change.Risk, display.Printable(change.Summary))
		if change.Advice != "" {
			fmt.Fprintf(out, "  %-11s  %s\n", "", display.Printable(change.Advice))
		}
	}
	for _, note := range r.Notes {
		fmt.Fprintln(out, "note: "+display.Printable(note))
	}
}
