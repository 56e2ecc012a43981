package plan

import (
	"errors"
	"fmt"
	"slices"
)

// Verify proves that the plan can be run as it is listed: every edge leads to an earlier
// step, a table's steps follow one another, and every parameter is given before it is read.
func (p Plan) Verify() error {
	listed, ids := map[*Step]bool{}, map[string]bool{}
	previous, given := map[string]*Step{}, map[string]producers{}
	for _, step := range p.Steps {
		if given[step.Table] == nil {
			given[step.Table] = producers{Now: {nil}, Run: {nil}, HasWebhook: {nil}, Repeated: {nil}, HasWorkTables: {nil}}
		}
		var err error
		switch waits := slices.Concat(step.Needs, step.After); {
		case ids[step.ID]:
			err = errors.New("another step has the same name")
		case len(step.Statements) == 0:
			err = errors.New("it has no statement")
		case slices.ContainsFunc(waits, func(other *Step) bool { return !listed[other] }):
			err = errors.New("it waits for a step that does not come before it")
		case previous[step.Table] != nil && !slices.Contains(waits, previous[step.Table]):
			err = fmt.Errorf("it shares a connection with %s, but does not wait for it", previous[step.Table].ID)
		default:
			err = given[step.Table].run(step)
		}
		if err != nil {
			return fmt.Errorf("the plan is faulty at step %s: %w", step.ID, err)
		}
		listed[step], ids[step.ID], previous[step.Table] = true, true, step
	}
	return nil
}

// producers holds, for each parameter, the conditions of each statement so far that gives it.
type producers map[Param][][]Condition

// run follows a step's statements, and adds what they give.
func (given producers) run(step *Step) error {
	for i, statement := range step.Statements {
		for _, c := range statement.If {
			if given[c.Param] == nil {
				return fmt.Errorf("statement %d depends on $%s, which nothing before it gives", i+1, c.Param.name)
			}
		}
		known := given.implied(statement.If)
		for _, param := range statement.reads() {
			if !isCovered(known, given[param]) {
				return fmt.Errorf("statement %d reads $%s, which is not always given before it", i+1, param.name)
			}
		}
		for _, param := range statement.Gives {
			given[param] = append(given[param], known)
		}
	}
	return nil
}

// reads lists the parameters that earlier statements must have given.
func (s Statement) reads() []Param {
	params := s.SQL.Params()
	var own []Param
	switch s.Role {
	case Read:
		for _, sql := range s.Input.Prepare {
			params = append(params, sql.Params()...)
		}
		own = slices.Concat(s.Gives, s.Input.PerLayout)
	case Upload:
		own = []Param{Outbox}
	default:
	}
	return slices.DeleteFunc(params, func(p Param) bool { return slices.Contains(own, p) })
}

// implied adds what follows from some conditions: a parameter that is set was given,
// so any condition that all of its producers share holds too.
func (given producers) implied(conditions []Condition) []Condition {
	known := slices.Clone(conditions)
	for _, c := range conditions {
		if c.Not {
			continue
		}
		for _, shared := range given[c.Param][0] {
			if !slices.ContainsFunc(given[c.Param], func(other []Condition) bool { return !slices.Contains(other, shared) }) {
				known = append(known, shared)
			}
		}
	}
	return known
}

// isCovered reports whether, where the known conditions hold, those of at least one producer do.
// It tries both answers to each condition that is still open.
func isCovered(known []Condition, producers [][]Condition) bool {
	var open Param
	for _, conditions := range producers {
		if slices.ContainsFunc(conditions, func(c Condition) bool { return slices.Contains(known, Condition{c.Param, !c.Not}) }) {
			continue
		}
		i := slices.IndexFunc(conditions, func(c Condition) bool { return !slices.Contains(known, c) })
		if i < 0 {
			return true
		}
		open = conditions[i].Param
	}
	return open.Exists() &&
		isCovered(append(slices.Clone(known), Condition{open, false}), producers) &&
		isCovered(append(slices.Clone(known), Condition{open, true}), producers)
}
