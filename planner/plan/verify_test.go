package plan

import (
	"strings"
	"testing"
)

func TestVerify(t *testing.T) {
	a, b, c := NewParam("a"), NewParam("b"), NewParam("c")
	gives := func(p Param, conditions ...Condition) Statement {
		return Statement{Role: Probe, Gives: []Param{p}, If: conditions}
	}
	reads := func(p Param, conditions ...Condition) Statement {
		return Statement{Role: Write, SQL: SQL{{Text: "SELECT ", Param: p}}, If: conditions}
	}
	ifA, unlessA, ifB := Condition{Param: a}, Condition{Param: a, Not: true}, Condition{Param: b}
	alone := func(statements ...Statement) []*Step {
		return []*Step{{ID: "t.one", Table: "t", Statements: statements}}
	}
	first := alone(gives(a))[0]
	second := func(table string, after ...*Step) *Step {
		return &Step{ID: table + ".two", Table: table, After: after, Statements: []Statement{reads(a)}}
	}
	for name, test := range map[string]struct {
		steps []*Step
		fault string
	}{
		"the executor's own":        {alone(reads(Now)), ""},
		"given, then read":          {alone(gives(a), reads(a)), ""},
		"read, then given":          {alone(reads(a), gives(a)), "statement 1 reads $a"},
		"read by its own producer":  {alone(Statement{Role: Probe, Gives: []Param{a}, SQL: reads(a).SQL}), "statement 1 reads $a"},
		"an unknown condition":      {alone(reads(Now, unlessA)), "statement 1 depends on $a"},
		"under the same condition":  {alone(gives(a), gives(b, ifA), reads(b, ifA)), ""},
		"given only sometimes":      {alone(gives(a), gives(b, ifA), reads(b)), "statement 3 reads $b"},
		"given in the other case":   {alone(gives(a), gives(b, ifA), reads(b, unlessA)), "statement 3 reads $b"},
		"given either way":          {alone(gives(a), gives(b, ifA), gives(b, unlessA), reads(b)), ""},
		"implied by a condition":    {alone(gives(a), gives(b, ifA), gives(c, ifA), reads(c, ifB)), ""},
		"from an earlier step":      {[]*Step{first, second("t", first)}, ""},
		"from another table":        {[]*Step{first, second("u", first)}, "u.two: statement 1 reads $a"},
		"a step that does not wait": {[]*Step{first, second("t")}, "shares a connection with t.one"},
		"an edge to no step":        {[]*Step{second("t", first)}, "does not come before it"},
		"an edge to a later step":   {[]*Step{second("t", first), first}, "does not come before it"},
		"one name twice":            {[]*Step{first, {ID: first.ID}}, "the same name"},
		"an empty step":             {alone(), "no statement"},
	} {
		err := Plan{Steps: test.steps}.Verify()
		if (err == nil) != (test.fault == "") || err != nil && !strings.Contains(err.Error(), test.fault) {
			t.Errorf("%s: got %v, want %q", name, err, test.fault)
		}
	}
}

func TestFillRefusesAParameterWithoutAValue(t *testing.T) {
	sql := SQL{{Text: "SELECT '$run', ", Param: Run}, {Text: ", ", Param: Now}}
	if got, err := sql.Fill(Values{Run: "1"}, Values{Run: "2", Now: "3"}); got != "SELECT '$run', 1, 3" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := sql.Fill(Values{Run: "1"}); err == nil || !strings.Contains(err.Error(), "$now") {
		t.Errorf("got %v", err)
	}
}
