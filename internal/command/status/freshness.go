package status

import (
	"fmt"
	"io"
	"slices"
	"time"

	"starloom/executor"
	"starloom/planner"
	"starloom/spec"
)

// Freshness says which of its limits a source's silence has passed.
type Freshness string

// The states of a source.
const (
	Fresh Freshness = "fresh"
	Warns Freshness = "warn"
	Fails Freshness = "fail"
)

// Source is a source that has a `freshness`.
type Source struct {
	Name string `json:"name"`
	// SilentSince is when it last brought something new or, if it never has, when it was first read.
	SilentSince time.Time `json:"silent_since"`
	State       Freshness `json:"state"`
	// Limit is the silence that it has passed, if any.
	Limit string `json:"limit,omitempty"`

	silence time.Duration
}

func (r *reader) sources(p *spec.Project) []Source {
	sources := []Source{}
	for _, source := range p.Sources {
		hasDrifted := slices.ContainsFunc(p.Order, func(t *spec.Table) bool { return t.Source == source && r.drift[t.Name] != nil })
		if len(source.Freshness) == 0 || r.w == nil || hasDrifted {
			continue
		}
		for _, row := range r.rows("SELECT heard FROM (" + planner.LastHeard(p, r.w.Location, source) + ") AS ledgers WHERE heard IS NOT NULL") {
			s := Source{Name: source.Name, SilentSince: row.Time(0), State: Fresh, silence: r.now.Sub(row.Time(0))}
			if i := slices.IndexFunc(source.Freshness, func(limit spec.Silence) bool { return s.silence > limit.Limit }); i >= 0 {
				s.State, s.Limit = Warns, source.Freshness[i].Written
				if source.Freshness[i].Fail {
					s.State = Fails
				}
			}
			sources = append(sources, s)
		}
	}
	return sources
}

// Problems has one for each source that has been silent for too long.
func (r Report) Problems() (problems []executor.Problem) {
	for _, s := range r.Sources {
		message := "source " + s.Name + " has brought nothing new for more than " + s.Limit
		switch s.State {
		case Warns:
			problems = append(problems, executor.Problem{Severity: executor.Warning, Message: message})
		case Fails:
			problems = append(problems, executor.Problem{Severity: executor.Error, Message: message})
		case Fresh:
		}
	}
	return problems
}

func (r Report) writeSources(out io.Writer) {
	for _, s := range r.Sources {
		state := "stale"
		if s.State == Fresh {
			state = "fresh"
		}
		fmt.Fprintf(out, "source %s: %s; nothing new since %s\n", s.Name, state, s.SilentSince.Format(time.DateTime))
	}
}
