package spec

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var wordPattern = regexp.MustCompile(`[\pL\pM\pN]+`)

// standards turns the business's names into physical ones, and lints the rest.
type standards struct {
	declared bool
	// glossary is keyed by lower-case words joined with underscores.
	glossary      map[string]string
	longestPhrase int
	maxLength     int
	patterns      map[string][]string
	reserved      []string
	exempt        []string
	// typed holds the physical names that the model spells out, which override the glossary.
	typed map[string]bool
}

// resolveStandards merges the standards of every file. The project's own come last, and win over included ones.
func (r *resolver) resolveStandards(documents []*node) {
	s := &r.standards
	s.glossary, s.patterns, s.typed = map[string]string{}, map[string][]string{}, map[string]bool{}
	terms := map[string]*node{}
	for _, document := range documents {
		n := document.get("standards")
		s.declared = s.declared || n != nil
		s.maxLength = cmp.Or(n.get("max_length").integer(), s.maxLength)
		s.reserved = append(s.reserved, lowered(n.get("reserved_words").texts())...)
		s.exempt = append(s.exempt, lowered(n.get("exempt").texts())...)
		for _, kind := range n.get("names").entries() {
			s.patterns[kind.name()] = kind.texts()
		}
		for _, term := range n.get("glossary").entries() {
			words := wordsOf(term.name())
			phrase, abbreviation := strings.Join(words, "_"), strings.Join(wordsOf(term.text()), "_")
			if first := terms[phrase]; first != nil && strings.HasPrefix(first.pos.File, "model/") && s.glossary[phrase] != abbreviation {
				r.problems.Add(term.namePos(), CodeDuplicate, "keep one of them", "%q is already abbreviated at %s", term.name(), first.pos)
			}
			terms[phrase], s.glossary[phrase], s.longestPhrase = term, abbreviation, max(s.longestPhrase, len(words))
		}
	}
	for _, phrase := range slices.Sorted(maps.Keys(terms)) {
		r.project.Glossary = append(r.project.Glossary, Pair{terms[phrase].name(), s.glossary[phrase]})
	}
}

func lowered(texts []string) []string {
	for i, text := range texts {
		texts[i] = strings.ToLower(text)
	}
	return texts
}

func wordsOf(name string) []string {
	return wordPattern.FindAllString(strings.NewReplacer("'", "", "’", "").Replace(strings.ToLower(name)), -1)
}

// SnakeCase spells a business name in lower case, with underscores.
func SnakeCase(name string) string { return strings.Join(wordsOf(name), "_") }

// physical abbreviates a name, trying the longest phrases first.
func (s *standards) physical(name string) string {
	var parts []string
	for words := wordsOf(name); len(words) > 0; {
		part, used := words[0], 1
		for size := min(s.longestPhrase, len(words)); size > 0; size-- {
			if abbreviation, ok := s.glossary[strings.Join(words[:size], "_")]; ok {
				part, used = abbreviation, size
				break
			}
		}
		if words = words[used:]; part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "_")
}

// physicalName is a node's typed `name`, or else what the standards make of its business name.
func (s *standards) physicalName(n *node, business string) string {
	if typed := n.get("name").text(); typed != "" {
		s.typed[typed] = true
		return typed
	}
	return s.physical(business)
}

// lintNames applies only to a project that declares standards.
func (r *resolver) lintNames() {
	if !r.standards.declared {
		return
	}
	for _, e := range r.project.Entities {
		if !e.IsTable {
			continue
		}
		r.lintName(e.Physical, e.Pos, "entities")
		for _, a := range e.Attributes {
			r.lintName(a.Physical, a.Pos, "")
		}
	}
	lintTable := func(t *Table, kind string, lookups []*Lookup) {
		r.lintName(t.Name, t.Pos, kind)
		for _, c := range t.Columns {
			r.lintName(c.Name, c.Pos, "")
		}
		for _, l := range lookups {
			r.lintName(l.Name, l.Pos, "surrogate_keys")
			for _, c := range l.Copies {
				r.lintName(c.Name, l.Pos, "")
			}
			r.lintName(l.LateFlag, l.Pos, "")
		}
	}
	for _, d := range r.project.Dimensions {
		if d.External == nil {
			lintTable(&d.Table, "dimensions", d.Outriggers)
			for _, c := range d.Extras {
				r.lintName(c.Name, c.Pos, "")
			}
			r.lintName(d.SurrogateKey, d.Pos, "surrogate_keys")
		}
	}
	for _, f := range r.project.Facts {
		if f.InStar() {
			lintTable(&f.Table, "facts", f.Lookups)
		}
	}
}

func (r *resolver) lintName(name string, pos Pos, kind string) {
	s, lower := &r.standards, strings.ToLower(name)
	if name == "" || slices.Contains(s.exempt, lower) {
		return
	}
	report := func(fix, format string, args ...any) {
		r.problems.Add(pos, CodeStandard, fix+", or list it under `exempt` in the standards", "%q "+format, append([]any{name}, args...)...)
	}
	const rename = "choose another physical name"
	switch standard := s.physical(name); {
	case isKeyword(lower) || slices.Contains(s.reserved, lower):
		report(rename, "is a reserved word")
	case name != lower:
		report("write "+lower, "is not in lower case")
	case standard != SnakeCase(name) && !s.typed[name]:
		report("write "+standard, "does not follow the glossary")
	case s.maxLength > 0 && utf8.RuneCountInString(name) > s.maxLength:
		report("shorten it, abbreviate a word in the glossary", "is longer than %d characters", s.maxLength)
	case s.patterns[kind] != nil && !matchesAny(s.patterns[kind], name):
		report(rename, "is not like %s", strings.Join(s.patterns[kind], " or "))
	}
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matches, _ := path.Match(strings.ToLower(glob), strings.ToLower(name))
		return matches || strings.EqualFold(glob, name)
	})
}

// isKeyword knows the words that need quotes as a name on at least one engine.
func isKeyword(word string) bool {
	const keywords = ` account all alter analyse analyze and anti any array as asc asof asymmetric at between both by case cast check collate
 column connect connection constraint create cross current current_date current_time current_timestamp current_user database default
 deferrable delete desc describe distinct do drop else end except exists false fetch following for foreign from full grant group having
 ilike in increment initially inner insert intersect into is issue join lambda lateral leading left like limit localtime localtimestamp
 minus natural not null of offset on only or order organization outer pivot placing primary qualify references regexp returning revoke
 right rlike row rows sample schema select semi set show some start summarize symmetric table tablesample then to trailing trigger true
 try_cast union unique unpivot update user using values variadic view when whenever where window with`
	return slices.Contains(strings.Fields(keywords), word)
}
