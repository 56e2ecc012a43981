package importer

import (
	"cmp"
	"slices"
	"strings"

	"starloom/internal/reverse/naming"
	"starloom/spec"
)

// describes reports whether a source lists the members that another refers to: its key is one
// identifier, perhaps with a time, which the other has among its columns but is not keyed by alone.
func (s *sampled) describes(other *sampled) bool {
	if !s.listsMembers() || other.key == nil || !slices.Contains(other.columns, s.key[0]) {
		return false
	}
	// Of two sources with the same identifier, one with no time in its key describes one that has.
	return !other.listsMembers() || other.key[0] != s.key[0] || len(other.key) > len(s.key)
}

func (s *sampled) listsMembers() bool {
	return len(s.key) > 0 && s.key[0].name != "id" && keyName.MatchString(naming.Column(s.key[0].name)) && (len(s.key) == 1 || len(s.key) == 2 && s.key[1].isTime())
}

func (c sampledColumn) isTime() bool {
	return c.kind.Kind == spec.Date || c.kind.Kind == spec.Timestamp
}

// addStar gives each sample that has a key a table: a dimension if another refers to it, and otherwise a fact.
func (d *draft) addStar(all []*sampled, files []file) {
	dimensions := map[*sampled]string{}
	for _, s := range all {
		if slices.ContainsFunc(all, s.describes) {
			dimensions[s] = d.modelled.claim("dim_" + s.name)
		}
	}
	for i, s := range all {
		if s.key == nil {
			continue
		}
		var key []string
		stored := block()
		for _, c := range s.columns {
			if slices.Contains(s.key, c) {
				key = append(key, c.name)
			} else {
				stored.set(c.name, word(""))
			}
		}
		m, section := block().text("source", s.name), "dimensions"
		table := Drafted{dimensions[s], string(dimension), []string{"guessed a dimension, as another source has its key: " + key[0]}}
		switch {
		case table.Name == "":
			table = Drafted{d.modelled.claim("fact_" + s.name), string(fact), []string{"a first table, as the model has none; guessed the grain from the rows: " + strings.Join(key, ", ")}}
			section = "facts"
			table.Notes = append(table.Notes, s.addLookups(m.list("grain", key), all, dimensions)...)
		case len(key) == 2:
			m.list("key", key[:1]).set("scd", word("2")).text("effective_at", key[1])
		default:
			m.list("key", key).set("scd", word("1"))
		}
		files[i].content.set(section, block().set(table.Name, m.set("columns", stored.Node).Node).noted(table.Notes).Node)
		files[i].tables = append(files[i].tables, table)
	}
}

func (s *sampled) addLookups(m mapping, all []*sampled, dimensions map[*sampled]string) (notes []string) {
	lookups, taken, when := block(), nameSet{}, slices.IndexFunc(s.columns, sampledColumn.isTime)
	for _, c := range s.columns {
		taken.claim(c.name)
	}
	for _, other := range where(all, func(other *sampled) bool { return other.describes(s) }) {
		lookup := inline().text("dimension", dimensions[other])
		if hasVersions := len(other.key) == 2; hasVersions && when < 0 {
			lookup.text("version", "current")
		} else if hasVersions && !m.has("event_time") {
			m.text("event_time", s.columns[when].name)
			notes = append(notes, "guessed that versions are looked up at "+s.columns[when].name)
		}
		lookups.set(taken.claim(cmp.Or(keyName.ReplaceAllString(naming.Column(other.key[0].name), ""), other.name)+"_sk"), lookup.Node)
	}
	m.set("lookups", lookups.Node)
	return notes
}
