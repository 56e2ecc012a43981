package e2e

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// drawnModel is the set of the names of its traits. An edit adds or removes one.
type drawnModel map[string]bool

// trait is one thing that a model may have.
type trait struct {
	name    string
	percent int
	// needs lists conditions on the traits above this one, all of which must hold. "a|!b" is "a, or not b".
	needs string
	edits editing
}

// editing says whether a trait may change once the warehouse is loaded.
type editing int

const (
	neverEdited editing = iota
	onlyAdded
	addedOrRemoved
)

// modelTraits describe up to three feeds (people, their regions and order lines) and the tables that are made of them.
var modelTraits = []trait{
	{"dimension", 72, "", neverEdited},
	{"fact", 70, "", neverEdited},
	{"fact_joins", 14, "fact", neverEdited},
	{"fact_query", 16, "fact !fact_joins", neverEdited},
	{"milestones", 9, "fact !fact_joins !fact_query", neverEdited},
	{"weights", 9, "fact !fact_joins !fact_query !milestones", neverEdited},

	{"snapshots", 25, "dimension !fact_joins", neverEdited},
	{"snapshots_by_run", 20, "snapshots", neverEdited},
	{"dated", 65, "dimension|fact_joins", addedOrRemoved},
	{"people_sequence", 55, "dimension|fact_joins", addedOrRemoved},
	{"people_deletes", 45, "dimension|fact_joins", addedOrRemoved},
	{"people_quarantine", 20, "dimension|fact_joins", neverEdited},
	{"people_vanish", 45, "dimension|fact_joins", neverEdited},
	{"people_roll", 30, "dimension|fact_joins !people_vanish", neverEdited},
	{"dimension_joins", 22, "dimension !snapshots", neverEdited},
	{"dimension_query", 14, "dimension !snapshots !dimension_joins !fact_joins", neverEdited},
	{"outrigger", 20, "dimension !dimension_joins !dimension_query", onlyAdded},
	// Over a query, only effective_at can date a history: the query's result does not say when it changed.
	{"scd2", 60, "dimension dated|!dimension_query", addedOrRemoved},
	{"scd0", 15, "dimension !scd2 dated|!dimension_query", addedOrRemoved},
	{"scd0_column", 20, "dimension !scd0 dated|!dimension_query", addedOrRemoved},
	{"scd1_column", 30, "scd2", addedOrRemoved},
	{"scd3", 25, "dimension !scd0 dated|!dimension_query", addedOrRemoved},
	{"scd6", 25, "scd2", addedOrRemoved},
	{"scd7", 25, "scd2", addedOrRemoved},
	{"city_logic", 15, "dimension", addedOrRemoved},
	{"phone", 40, "dimension", addedOrRemoved},
	{"hierarchy", 10, "dimension", onlyAdded},

	{"regions_dated", 55, "outrigger|dimension_joins|fact_joins !dimension_query !fact_query", addedOrRemoved},
	{"regions_sequence", 60, "outrigger|dimension_joins|fact_joins|dimension_query|fact_query", addedOrRemoved},
	{"regions_deletes", 45, "outrigger|dimension_joins|fact_joins !dimension_query !fact_query", addedOrRemoved},
	{"regions_vanish", 60, "outrigger|dimension_joins|fact_joins|dimension_query|fact_query", neverEdited},
	{"outrigger_by_time", 50, "outrigger scd2 regions_dated", addedOrRemoved},
	{"waits_for_partner", 45, "dimension_joins|fact_joins|dimension_query|fact_query", addedOrRemoved},
	{"query_filters", 50, "dimension_query|fact_query", addedOrRemoved},
	{"query_ranks", 25, "fact_query", addedOrRemoved},

	{"lines_sequence", 55, "fact", addedOrRemoved},
	{"lines_deletes", 45, "fact !milestones", addedOrRemoved},
	{"lines_quarantine", 25, "fact", neverEdited},
	{"lines_vanish", 45, "fact", neverEdited},
	{"lines_roll", 30, "fact !lines_vanish", neverEdited},
	{"replace_inside_grain", 25, "fact", addedOrRemoved},
	{"replace_outside_grain", 20, "fact !replace_inside_grain !milestones !weights", addedOrRemoved},
	{"wide_grain", 15, "fact !milestones !weights", addedOrRemoved},
	{"amount_logic", 15, "fact", addedOrRemoved},
	{"lookup", 90, "fact dimension", onlyAdded},
	{"infer", 33, "lookup", addedOrRemoved},
	{"reject", 40, "lookup !infer", addedOrRemoved},
	{"current_version", 20, "lookup scd2", addedOrRemoved},
	{"outside_history", 30, "lookup scd2", addedOrRemoved},
	{"second_lookup", 15, "lookup !milestones", onlyAdded},
	{"second_fact", 25, "lookup !fact_joins !fact_query !milestones !weights", neverEdited},
	{"junk", 12, "fact !fact_joins !fact_query !milestones !weights", neverEdited},
	{"summary", 14, "fact", onlyAdded},
	{"extract", 10, "fact !summary", onlyAdded},
	{"wide_key", 12, "dimension !lookup !hierarchy !fact_joins !dimension_query", addedOrRemoved},
	{"more_pii", 50, "dimension", onlyAdded},
	{"two_sequences", 25, "people_sequence|regions_sequence", neverEdited},
	{"people_partial", 20, "dimension|fact_joins !snapshots", neverEdited},
	{"lines_partial", 20, "fact !replace_inside_grain !replace_outside_grain !junk", neverEdited},
}

func traitNamed(name string) trait {
	i := slices.IndexFunc(modelTraits, func(t trait) bool { return t.name == name })
	if i < 0 {
		panic("no trait is called " + name)
	}
	return modelTraits[i]
}

// has takes conditions that are written as a trait's needs are.
func (m drawnModel) has(conditions string) bool {
	holds := func(choice string) bool {
		name, isNegated := strings.CutPrefix(choice, "!")
		return m[traitNamed(name).name] != isNegated
	}
	for condition := range strings.FieldsSeq(conditions) {
		if !slices.ContainsFunc(strings.Split(condition, "|"), holds) {
			return false
		}
	}
	return true
}

// toggled adds or removes a trait, and then removes the traits whose needs are no longer met.
func (m drawnModel) toggled(name string) drawnModel {
	next := maps.Clone(m)
	next[name] = !m[name]
	for _, t := range modelTraits {
		if !next[t.name] || !next.has(t.needs) {
			delete(next, t.name)
		}
	}
	return next
}

// edits lists the traits that can be toggled without taking away one that must stay.
func (m drawnModel) edits() (names []string) {
	for _, t := range modelTraits {
		next := m.toggled(t.name)
		losesTooMuch := slices.ContainsFunc(m.names(), func(name string) bool { return !next[name] && traitNamed(name).edits != addedOrRemoved })
		if t.edits != neverEdited && next[t.name] != m[t.name] && !losesTooMuch {
			names = append(names, t.name)
		}
	}
	return names
}

func (m drawnModel) names() []string { return slices.Sorted(maps.Keys(m)) }

// tables counts kept sources too. The time of a case grows with it.
func (m drawnModel) tables() (tables int) {
	for name := range strings.FieldsSeq(`dimension fact outrigger hierarchy second_fact junk summary extract milestones weights
		dimension_query fact_query dimension_joins fact_joins dimension_query|fact_query|dimension_joins|fact_joins`) {
		if m.has(name) {
			tables++
		}
	}
	return tables
}

// dice makes a case's random choices.
type dice struct {
	*rand.Rand
	// without holds the traits and kinds of step that must not be drawn.
	without map[string]bool
}

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

// among picks one of some values that are separated by bars.
func (d dice) among(values string) string {
	choices := strings.Split(values, "|")
	return choices[d.IntN(len(choices))]
}

// model draws until the wanted trait is there, so that a run of consecutive seeds has even the rare ones.
// It gives that up in the end, because the trait may need one that is left out.
func (d dice) model(wanted string) drawnModel {
	const patience = 2000
	for tries := 0; ; tries++ {
		m := drawnModel{}
		for _, t := range modelTraits {
			if d.chance(t.percent) && !d.without[t.name] && m.has(t.needs) {
				m[t.name] = true
			}
		}
		if m.tables() > 0 && m.tables() <= *drawnTables && (m[wanted] || tries > patience) {
			return m
		}
	}
}
