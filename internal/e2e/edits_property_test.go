package e2e

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// editable is a model that remembers what its parts are called now, and what they were called at the last migration.
type editable struct {
	names, former map[string]string
	// settings holds more YAML for the inside of a part's flow mapping.
	settings map[string]map[string]string
	// extras holds further columns, by their table.
	extras  map[string][]string
	lookups []string
	// missing and scd are "reject" and "2", unless a detour has changed them.
	missing, scd string
}

func (m *editable) part(part, settings string) string {
	all := []string{settings}
	if former := m.former[part]; former != "" && former != m.names[part] {
		all = append(all, "renamed_from: "+former)
	}
	for _, key := range []string{"type", "required", "description", "tags", "check", "cluster_by"} {
		if value := m.settings[part][key]; value != "" {
			all = append(all, key+": "+value)
		}
	}
	return m.names[part] + ": {" + strings.Join(all, ", ") + "}"
}

func (m *editable) yaml() string {
	columns := func(table string, own ...string) string {
		return "columns: {" + strings.Join(append(own, m.extras[table]...), ", ") + "}"
	}
	link := fmt.Sprintf("dimension: %s, key: [item]", m.names["dimension"])
	lookups := []string{m.part("lookup", link+", missing: "+m.missing+", copy: ["+m.names["color"]+"]")}
	for _, name := range m.lookups {
		lookups = append(lookups, name+": {"+link+", version: current}")
	}
	sources, _, _ := strings.Cut(shop{}.yaml(), "dimensions:")
	return fmt.Sprintf("%sdimensions: {%s}\nfacts: {%s}\n", sources,
		m.part("dimension", "source: items, surrogate_key: item_sk, scd: "+m.scd+", effective_at: at, key: ["+m.names["key"]+"], "+columns("dimension", m.part("key", "from: item"), m.part("color", "from: color"))),
		m.part("fact", "source: sales, event_time: at, "+deletes+", sequence: seq, grain: ["+m.names["grain"]+"], lookups: {"+strings.Join(lookups, ", ")+"}, "+
			columns("fact", m.part("grain", "from: sale"), m.part("amount", "from: amount"))))
}

func (m *editable) edit(t *rapid.T, serial int) {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	toggle := func(part, key, value string) {
		if m.settings[part][key] != "" {
			value = ""
		}
		m.settings[part][key] = value
	}
	switch table := pick("dimension", "fact"); pick("rename", "rename", "retype", "require", "describe", "add", "drop", "lookup", "constrain") {
	case "rename":
		part := pick("dimension", "fact", "key", "color", "grain", "amount", "lookup")
		m.names[part] = fmt.Sprintf("%s_%d", part, serial)
	case "retype":
		m.settings[pick("amount", "grain")]["type"] = pick("bigint", "string", "int")
	case "require":
		toggle(pick("amount", "color"), "required", "true")
	case "describe":
		toggle(pick(table, "color", "amount"), pick("description", "tags"), "pii")
	case "add":
		m.extras[table] = append(m.extras[table], fmt.Sprintf("extra_%d: %s", serial, pick("{type: int, sql: 1}", "{type: string, sql: 'cast(null as string)'}")))
	case "drop":
		m.extras[table], m.lookups = nil, nil
	case "lookup":
		m.lookups = append(m.lookups, fmt.Sprintf("other_%d_sk", serial))
	case "constrain":
		toggle("amount", "check", "1 = 1")
		toggle("fact", "cluster_by", "[at]")
	}
}

// detour loads the model once under another `missing` and type. The test's last checks show that this has lost nothing.
func (m *editable) detour(t *rapid.T, p *project) {
	m.former = nil
	for _, next := range [][2]string{{rapid.SampledFrom([]string{"unknown", "infer", "fail"}).Draw(t, "missing"), rapid.SampledFrom([]string{"1", "2"}).Draw(t, "scd")}, {"reject", "2"}} {
		m.missing, m.scd = next[0], next[1]
		p.model(m.yaml()).migrated().apply()
		p.run("check")
	}
}

func (m *editable) contents(p *project) []string {
	p.t.Helper()
	return p.rows(strings.NewReplacer(
		"DIM", m.names["dimension"], "FACT", m.names["fact"], "KEY", m.names["key"], "COLOR", m.names["color"],
		"GRAIN", m.names["grain"], "AMOUNT", m.names["amount"], "LINK", m.names["lookup"]).Replace(`
		select concat_ws(' ', 'version', item_sk, KEY, COLOR, valid_from, valid_to) from DIM
		union all select concat_ws(' ', 'logged', KEY, COLOR, _effective_at) from DIM__log
		union all select concat_ws(' ', 'sale', GRAIN, AMOUNT, LINK, COLOR, _loaded_at) from FACT
		union all select concat_ws(' ', 'held', GRAIN, AMOUNT) from FACT__held
		union all select concat_ws(' ', 'deleted', GRAIN, _sequence) from FACT__tombstones
		union all select concat_ws(' ', 'pending', GRAIN, _queued_at) from FACT__pending where _lookup = 'LINK'
		order by 1`))
}

func TestRandomEditsLoseNothing(test *testing.T) {
	onEachEngine(test, func(test *testing.T, e testEngine) {
		if e.name == withoutTransactions().name {
			test.Skip("its migrations differ only by IF EXISTS")
		}
		rapid.Check(test, func(t *rapid.T) {
			m := &editable{names: map[string]string{}, settings: map[string]map[string]string{}, extras: map[string][]string{}, missing: "reject", scd: "2"}
			for part := range strings.FieldsSeq("dimension fact key color grain amount lookup") {
				m.names[part], m.settings[part] = part+"_0", map[string]string{}
			}
			p := newProject(test, e, m.yaml())
			p.t = t
			p.items("a", "red@1", "blue@3", "red@5", "B=grey@2").sales("a", "1=A@2#1", "2=A@4#1", "3=C@4#1", "4=-@4#9").apply()
			want := m.contents(p)
			p.must(os.RemoveAll(p.path("items")))
			p.must(os.RemoveAll(p.path("sales")))
			for round := range 2 {
				m.former = maps.Clone(m.names)
				for i := range rapid.IntRange(2, 5).Draw(t, "edits") {
					m.edit(t, 10*round+i+1)
				}
				p.model(m.yaml()).run("migrate", "new", "--allow-destructive")
				p.apply()
				p.same("the warehouse after this edit:\n"+m.yaml(), m.contents(p), want)
			}
			m.detour(t, p)
			// This needs the log, the held row and the tombstone.
			p.items("b", "pink@4", "C=green@1").sales("b", "4=A@2#1").apply()
			now := slices.DeleteFunc(m.contents(p), func(line string) bool { return !strings.HasPrefix(line, "sale") })
			if len(now) != 3 || !strings.Contains(now[1], "pink") || !strings.Contains(now[2], "green") {
				t.Fatalf("after late data: %q", now)
			}
			p.matchesItsModel()
		})
	})
}
