package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/internal/reverse/naming"
	"starloom/spec"
)

// These match a name without its underscores.
var (
	versionStart = regexp.MustCompile(`^(dbt|dw|scd|row|record|rec)?((valid|effective|eff|active)(from|start|begin)(date|dt|ts|at|time|datetime|timestamp)?|startat)$`)
	versionEnd   = regexp.MustCompile(`^(dbt|dw|scd|row|record|rec)?((valid|effective|eff|active)(to|end|until|thru)(date|dt|ts|at|time|datetime|timestamp)?|endat)$`)
	// Ordinary things such as promotions have a start and an end too, so these names mean
	// versions only beside a current flag or a prefix.
	looseStart  = regexp.MustCompile(`^(dw|scd|row|record|rec)?(start|begin|effective|eff|from)(date|dt|ts|at|time|datetime|timestamp)?$`)
	looseEnd    = regexp.MustCompile(`^(dw|scd|row|record|rec)?(end|expiry|expiration|exp|to)(date|dt|ts|at|time|datetime|timestamp)?$`)
	versionWord = regexp.MustCompile(`^(dw|scd|row|rec)`)
	currentFlag = regexp.MustCompile(`^(dw|scd|row|record)?(is)?(current|latest)(row|record|version)?(flag|flg|ind|indicator)?$`)
)

func (t *table) matching(pattern *regexp.Regexp, fits func(spec.Type) bool) *column {
	return first(t.stored, func(c *column) bool { return fits(c.Type) && pattern.MatchString(naming.Letters(c.Name)) })
}

// versionColumns finds the start of a type 2 table's versions, with their end, their current flag or both.
func (t *table) versionColumns() []*column {
	current := t.matching(currentFlag, func(spec.Type) bool { return true })
	start, end := t.matching(versionStart, spec.Type.IsTime), t.matching(versionEnd, spec.Type.IsTime)
	if loose := t.matching(looseStart, spec.Type.IsTime); start == nil && loose != nil && (current != nil || versionWord.MatchString(words(loose.Name))) {
		start = loose
	}
	if end == nil {
		end = t.matching(looseEnd, spec.Type.IsTime)
	}
	if start == nil || end == nil && current == nil {
		return nil
	}
	return without([]*column{start, end, current}, nil)
}

// likelySurrogate finds a whole number that stands for a row, and means nothing else.
func (t *table) likelySurrogate() *column {
	if t.isOwn {
		return t.Columns[max(0, slices.IndexFunc(t.Columns, func(c *column) bool { return strings.HasPrefix(c.Comment, "Surrogate key; -1") }))]
	}
	isWhole := func(c *column) bool { return c.Type.IsInteger() || c.Type.Kind == spec.Decimal && c.Type.Scale == 0 }
	candidates := t.primary
	if len(candidates) == 0 {
		isNamedAfterIt := func(c *column) bool {
			return isWhole(c) && surrogateName.MatchString(naming.Column(c.Name)) && t.isAbout(subjectOf(c))
		}
		candidates = []*column{cmp.Or(first(t.Columns, func(c *column) bool { return c.Identity }), first(t.Columns, isNamedAfterIt), t.Columns[0])}
	}
	c := candidates[0]
	if len(candidates) == 1 && isWhole(c) && (c.Identity || surrogateName.MatchString(naming.Column(c.Name)) || t.UnknownMember(t.spelt[c]) != nil || t.versionColumns() != nil && t.primary != nil) {
		return c
	}
	return nil
}

// classify decides what each table is, by the strongest evidence first.
func (d *draft) classify() {
	decide := func(k kind, why string, holds func(*table) bool) {
		for _, t := range d.tables {
			if t.kind != "" || !holds(t) {
				continue
			}
			if t.kind = k; why != "" {
				t.note("guessed to be a %s: %s", k, why)
			}
		}
	}
	referredBy := func(t *table, wanted func(*table) bool) bool {
		return slices.ContainsFunc(d.tables, func(child *table) bool {
			return child != t && wanted(child) && slices.ContainsFunc(child.references, func(r reference) bool { return r.parent == t })
		})
	}
	decide(dimension, "", func(t *table) bool { return t.isOwn && t.Column("_retired") != nil })
	decide(entity, "", func(t *table) bool {
		return t.recorded.Kind == ddl.KindEntity || t.isOwn && len(t.sides) == 0 && !factName.MatchString(naming.Table(t.Name))
	})
	decide(fact, "", func(t *table) bool { return t.isOwn })
	decide(fact, "its name says so", func(t *table) bool { return factName.MatchString(naming.Table(t.Name)) })
	decide(dimension, "its name says so", func(t *table) bool { return dimensionName.MatchString(naming.Table(t.Name)) })
	decide(dimension, "it has a surrogate key and versions, or an unknown member", func(t *table) bool {
		key := t.likelySurrogate()
		return key != nil && (t.versionColumns() != nil || t.UnknownMember(t.spelt[key]) != nil)
	})
	decide(dimension, "a fact refers to it", func(t *table) bool { return referredBy(t, func(child *table) bool { return child.kind == fact }) })
	decide(dimension, "its surrogate key is named like one", func(t *table) bool {
		key := t.likelySurrogate()
		return key != nil && surrogateName.MatchString(naming.Column(key.Name)) && !slices.ContainsFunc(t.references, func(r reference) bool { return r.parent != t })
	})
	for _, t := range d.of(dimension) {
		t.surrogate = t.likelySurrogate()
	}
	decide(fact, "it refers to a dimension, and nothing refers to it", func(t *table) bool {
		return !referredBy(t, func(*table) bool { return true }) && (slices.ContainsFunc(t.references, func(r reference) bool { return r.parent.kind == dimension }) ||
			slices.ContainsFunc(t.Columns, func(c *column) bool { return d.dimensionNamedBy(c) != nil }))
	})
	decide(entity, "", func(*table) bool { return true })
}

func (d *draft) of(k kind) []*table {
	return where(d.tables, func(t *table) bool { return t.kind == k })
}

// dimensionNamedBy finds the dimension whose surrogate key's name ends that of a column.
func (d *draft) dimensionNamedBy(c *column) (best *table) {
	if !c.Type.IsNumber() {
		return nil
	}
	if d.bySurrogate == nil {
		d.bySurrogate = map[string]*table{}
		for _, t := range d.of(dimension) {
			if t.surrogate == nil || subjectOf(t.surrogate) == "" {
				continue
			}
			name := strings.ReplaceAll(markLast(t.surrogate.Name), "_", "")
			d.bySurrogate[name] = cmp.Or(d.bySurrogate[name], t)
		}
	}
	for _, rest := range endings(markLast(c.Name)) {
		if best = d.bySurrogate[rest]; best != nil {
			break
		}
	}
	return best
}
