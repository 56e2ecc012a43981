package sqlparse

import (
	"fmt"
	"strings"
	"testing"

	"starloom/spec"
)

func TestResultsOfAQuery(t *testing.T) {
	s := open(t)
	for list, want := range map[string]string{
		"a, o.b as c, a + 1 as d":         "a=.a c=o.b d=.",
		"o.*, *":                          "*=o. *=.",
		"a, * replace (a + 1 as b), c":    "a=.a",
		"* rename (a as b), c":            "",
		"columns('a') + 1, c":             "",
		"o.a.b, b":                        "",
		"cast(a as int) as a, b as \"B\"": "a=. B=.b",
	} {
		var got []string
		for _, r := range parse(t, s, spec.Snippet{Text: "select " + list + " from o", IsQuery: true}).Results {
			if r.IsStar {
				r.Name = "*"
			}
			got = append(got, fmt.Sprintf("%s=%s.%s", r.Name, r.From.Alias, r.From.Column))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s gives %q, not %q", list, got, want)
		}
	}
}

func TestWhatReadsTheClock(t *testing.T) {
	s := open(t)
	for value, want := range map[string]bool{
		"current_date": true, "CURRENT_TIMESTAMP": true, "current_date()": true, "year(now())": true, "(select today())": true, "age(a)": true,
		"age(a, b)": false, "today": false, "'now()'": false, "unix_timestamp(a)": false,
	} {
		if got := parse(t, s, spec.Snippet{Text: "select " + value + " from o", IsQuery: true}).ReadsClock; got != want {
			t.Errorf("%s reads the clock: %t", value, got)
		}
	}
}
