package sqlgen

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"starloom/planner/plan"
)

func TestConditionsKeepTheirMeaningWhereverTheyStand(t *testing.T) {
	either, both := Or("a", "b"), And("a", "b")
	for want, got := range map[string]Cond{
		"(a OR b) AND c":              And(either, "c"),
		"a AND b OR c":                Or(both, "c"),
		"NOT (a AND b)":               Not(both),
		"NOT (x = 1)":                 Not("x = 1"),
		"NOT f(a OR b)":               Not("f(a OR b)"),
		"x = ' OR ' AND c":            And("x = ' OR '", "c"),
		"c AND (a OR b)":              Condf("c AND {1}", either),
		"(a OR b) AND d":              Condf("{1} AND d", either),
		"(a OR b)\nAND d":             Condf("{1}\nAND d", either),
		"c AND\n(a OR b)":             Condf("c AND\n{1}", either),
		"d OR NOT (a AND b)":          Condf("d OR NOT {1}", both),
		"c <> (a AND b)":              Condf("c <> {1}", both),
		"(a AND b) IS NULL":           Condf("{1} IS NULL", both),
		"CASE WHEN a OR b THEN c END": Condf("CASE WHEN {1} THEN c END", either),
		"c AND (n.x IS DISTINCT FROM o.x OR n.y IS DISTINCT FROM o.y)": Condf("c AND {n<>o.1}", List{"x", "y"}),
	} {
		if string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAbsentFragmentsLeaveNoTrace(t *testing.T) {
	got := Select(`
		SELECT {none,} {some}
		FROM t
		{where}
		{more}`,
		Args{"none": List{""}, "some": List{"a", "", "b"}, "where": Where("", Not("")), "more": UnionAll("", "")})
	if got != "SELECT a, b\nFROM t" {
		t.Errorf("got %q", got)
	}
	if got := Condf("{1} AND {2}", And(), Or()); got != "TRUE AND FALSE" {
		t.Errorf("got %q", got)
	}
}

func TestATemplateMustAgreeWithItsArguments(t *testing.T) {
	for want, fill := range map[string]func(){
		`no argument "key"`:       func() { Select("SELECT {key}", Args{}) },
		`use its argument "kye"`:  func() { Select("SELECT 1", Args{"kye": Expr("a")}) },
		"spells a parameter":      func() { Queryf("SELECT $now") },
		"that was never declared": func() { Queryf("SELECT {1}", Param{}) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("got %s, want a panic about %s", got, want)
				}
			}()
			fill()
		}()
	}
}

func TestOnlyStarloomsOwnParametersAreCutOut(t *testing.T) {
	count := NewParam("count")
	sql, gives := finish(string(Queryf("SELECT {1} AS {2}, {3}, {4}", Now, count, Expr("'$run', METADATA$FILENAME, $1:a"), Expr(opaque("$run {1} $opaque$")))))
	if got := sql.Printed(":"); got != "SELECT :now AS count, '$run', METADATA$FILENAME, $1:a, $run {1} $opaque$" {
		t.Errorf("got %s", got)
	}
	if !slices.Equal(sql.Params(), []plan.Param{plan.Now}) || !slices.Equal(gives, []plan.Param{count.Param}) {
		t.Errorf("it reads %v and gives %v", sql.Params(), gives)
	}
}
