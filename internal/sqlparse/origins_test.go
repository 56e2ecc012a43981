package sqlparse

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"starloom/spec"
)

func TestOriginsOfAColumn(t *testing.T) {
	tables := map[string][]string{"people": {"id", "mail", "home", "boss"}, "homes": {"home", "street"}}
	s := open(t)
	// Each origin of the column v is marked = if it is copied, ~ if it is shown, and ? if it only decides.
	for sql, want := range map[string]string{
		"select cast(p.id as int) as v from people p":                                        "=people0.id",
		"with w(v) as (select id from people) select * from w":                               "=people0.id",
		"select * exclude (id) rename (mail as v) from people":                               "=people0.mail",
		"select * replace (lower(v) as v) from (select mail v from people)":                  "~people0.mail",
		"select b.mail v from people p join people b on b.id = p.boss":                       "=people1.mail; people1.id=people0.boss",
		"select street v from people left join homes using (home)":                           "=homes1.street; people0.home=homes1.home",
		"select (select street from homes h where h.home = p.home) v from people p":          "=homes1.street; homes1.home=people0.home",
		"select id v from people union all select home from homes":                           "=people0.id =homes1.home",
		"select id v from people except select home from homes":                              "=people0.id",
		"select case when boss > 0 then mail end v from people":                              "~people0.mail ?people0.boss",
		"select arg_max(mail, boss) v from people":                                           "~people0.mail ?people0.boss",
		"select mail as m, m || '!' as v from people":                                        "~people0.mail",
		"select to_json(h) v from homes h":                                                   "~homes0.home ~homes0.street",
		"select v from people, unnest(string_split(mail, ',')) u(v)":                         "~people0.mail",
		"select * from homes unpivot (v for n in (street))":                                  "~homes0.home ~homes0.street",
		"select o.v from outside o join people p on p.id = o.id or p.boss = o.id where true": "",
	} {
		origins := parse(t, s, spec.Snippet{Text: sql, IsQuery: true}).Trace(func(table spec.TableName) []string { return tables[table.Text] })
		name := func(o spec.Origin) string { return fmt.Sprint(origins.Scans[o.Scan].Text, o.Scan, ".", o.Column) }
		var marked []string
		v := origins.Output("v")
		for _, origin := range v.Reads {
			mark := "?"
			if slices.Contains(v.Copies, origin) {
				mark = "="
			} else if slices.Contains(v.Shows, origin) {
				mark = "~"
			}
			marked = append(marked, mark+name(origin))
		}
		got := strings.Join(marked, " ")
		for _, tie := range origins.Ties {
			got += "; " + name(tie[0]) + "=" + name(tie[1])
		}
		if got != want {
			t.Errorf("%s\ngot  %s\nwant %s", sql, got, want)
		}
	}
}
