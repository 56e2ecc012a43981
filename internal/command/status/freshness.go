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

// Source is a source that has a `freshness`.
type Source struct {
	Name string `json:"name"`
	// SilentSince is when it last brought something new or, if it never has, when it was first read.
	SilentSince time.Time `json:"silent_since"`
	// State is fresh, warn or fail; Limit is the silence that it has passed.
	State string `json:"state"`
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
		for _, row := range r.rows("SELECT heard FROM (%s) AS ledgers WHERE heard IS NOT NULL", executor.Verbatim(planner.LastHeard(p, r.w.Location, source))) {
			s := Source{Name: source.Name, SilentSince: row.Time(0), State: "fresh", silence: r.now.Sub(row.Time(0))}
			if i := slices.IndexFunc(source.Freshness, func(limit spec.Silence) bool { return s.silence > limit.Limit }); i >= 0 {
				s.State, s.Limit = map[bool]string{true: "fail", false: "warn"}[source.Freshness[i].Fail], source.Freshness[i].Written
			}
			sources = append(sources, s)
		}
	}
	return sources
}

// Problems has one for each source that has been silent for too long.
func (r Report) Problems() (problems []executor.Problem) {
	for _, s := range r.Sources {
		if severity, isStale := map[string]executor.Severity{"warn": executor.Warning, "fail": executor.Error}[s.State]; isStale {
			problems = append(problems, executor.Problem{Severity: severity, Message: "source " + s.Name + " has brought nothing new for more than " + s.Limit})
		}
	}
	return problems
}

func (r Report) writeSources(out io.Writer) {
	for _, s := range r.Sources {
		fmt.Fprintf(out, "source %s: %s; nothing new since %s\n", s.Name, map[bool]string{true: "fresh", false: "stale"}[s.Limit == ""], s.SilentSince.Format(time.DateTime))
	}
}
