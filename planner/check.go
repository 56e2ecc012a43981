package planner

import (
	"fmt"
	"slices"

	"starloom/ddl"
	"starloom/spec"
)

// Check plans proofs of the model's rules on the stored tables. Each step is
// one rule, and none writes.
func Check(p *spec.Project, at ddl.Location, options Options) Plan {
	c := newCompiler(p, at, options)
	for _, d := range p.Dimensions {
		if c.selects(&d.Table) && d.External == nil {
			c.newDimensionBuilder(d).planChecks()
		}
	}
	for _, f := range p.Facts {
		if c.selects(&f.Table) {
			c.newFactBuilder(f).planChecks()
		}
	}
	c.planWatchers(false)
	return Plan{Steps: c.steps}
}

// prove fails if the query gives any row; the row's columns go into the message.
func (b *builder) prove(shown []*spec.Column, fault, template string) {
	b.let("offenders", b.render(template))
	b.let("message", b.describe(shown)+" || "+b.Dialect.Text(": "+fault))
	b.let("shown", b.quoted(shown)...)
	b.add(Gate, "", `
		SELECT {no_row}, {message}, count(*) OVER ()
		FROM (
		  {offenders}
		) AS offenders
		ORDER BY {shown}
		LIMIT 5`)
}

func (b *dimensionBuilder) planChecks() {
	d := b.d
	sk := []*spec.Column{{Name: d.SurrogateKey}}
	b.let("members", b.render("(SELECT * FROM {dimension} WHERE {is_member}) AS d"))
	b.begin("keys", "Surrogate keys are unique, and the unknown member is there")
	b.prove(sk, "the key is repeated, or zero", "SELECT {sk} FROM {dimension} GROUP BY {sk} HAVING count(*) > 1 OR {sk} = 0")
	b.prove(sk, "the unknown member is missing", "SELECT -1 AS {sk} WHERE NOT EXISTS (SELECT 1 FROM {dimension} WHERE {sk} = -1)")
	for _, l := range d.Outriggers {
		b.checkOutrigger(b.link(l))
	}
	if d.SCD == 1 {
		b.begin("members", "Each member has one row")
		b.prove(d.Key, "the member has several rows", "SELECT {key} FROM {members} GROUP BY {key} HAVING count(*) > 1")
		return
	}
	b.begin("versions", "Versions do not overlap, only the last can be open, and only a delete leaves a gap")
	b.let("link_range", b.linkRange("valid_from", adjacentStart)...)
	b.let("gap", choose(d.CanDelete() || d.Adopt != nil, "FALSE", "valid_to <> coalesce(_start, "+b.Dialect.Timestamp(ddl.OpenEnd)+")"))
	b.prove(append(slices.Clone(d.Key), &spec.Column{Name: spec.ValidFrom}), "the version is empty, overlaps the next, leaves a gap or is wrongly flagged", `
		SELECT * FROM (
		  SELECT {key}, valid_from, valid_to, is_current, _link_from AS _from, _link_to AS _to, lead(valid_from) OVER w AS _start,
		    {link_range}
		  FROM {members}
		  WINDOW w AS (PARTITION BY {key} ORDER BY valid_from)
		) AS v
		WHERE valid_to <= valid_from OR valid_to > _start OR is_current <> (valid_to = {open_end}) OR {gap}
		  OR _from IS DISTINCT FROM _link_from OR _to IS DISTINCT FROM _link_to`)
	overwritten := slices.DeleteFunc(slices.Clone(d.NonKey()), func(c *spec.Column) bool { return c.History != spec.Overwritten })
	if len(overwritten) > 0 {
		b.begin("overwritten", "A column with `scd: 1` has one value in all of a member's versions")
		b.let("overwritten", b.quoted(overwritten)...)
		b.prove(d.Key, "its versions differ in an `scd: 1` column",
			"SELECT {key} FROM (SELECT DISTINCT {key}, {overwritten} FROM {members}) AS v GROUP BY {key} HAVING count(*) > 1")
	}
}

func (b *dimensionBuilder) checkOutrigger(l link) {
	b.begin("links."+l.Name, "Every "+l.Name+", and what is copied with it, is what the lookup gives now")
	b.addSQL(Probe, "", l.markProbe())
	b.warnIfBehind(l)
	b.conditions = []string{"!behind"}
	b.let("disagrees", l.disagrees(len(l.outputs())))
	b.let("join", l.joinSQL(bySorting))
	b.let("ruled", withReserved(b.render("(SELECT * FROM {dimension} WHERE {is_member})"), l))
	b.let("real", when(b.d.HasInferred(), "AND NOT f."+spec.IsInferred)...)
	b.prove(b.d.Key, "the row's link or copies are not those of its member", `
		SELECT {f.key}
		FROM {ruled} AS f
		{join}
		WHERE {disagrees} {real}`)
}

func (b *builder) warnIfBehind(l link) {
	b.only("behind", func() {
		b.let("message", b.Dialect.Text(fmt.Sprintf("%s is behind %s, so rows that await repair were not checked; run `starloom reconcile`", l.Name, l.Dimension.Name)))
		b.add(Warn, "", "SELECT {no_row}, {message}, 1")
	})
}

func (b *factBuilder) planChecks() {
	b.begin("grain", "Each grain has one row")
	b.prove(b.f.Key, "the grain has several rows", "SELECT {key} FROM {stored} AS f GROUP BY {key} HAVING count(*) > 1")
	b.checkValues()
	if c := b.computation(); c != nil && c.Weight != nil {
		per := slices.DeleteFunc(slices.Clone(b.f.Columns), func(column *spec.Column) bool { return !slices.Contains(c.Weight.Per, column.From) })
		b.begin("weights", "The weights of each group sum to 1")
		b.let("per", b.quoted(per)...)
		b.let("weight", b.Dialect.Quote(c.Weight.Column.Name))
		b.prove(per, "its weights do not sum to 1", "SELECT {per} FROM {stored} AS f GROUP BY {per} HAVING abs(coalesce(sum({weight}), 0) - 1) > 1e-6")
	}
	for _, l := range b.links {
		b.aim(l)
		b.checkForeignKey(l)
		b.checkLinks(l)
		b.begin("queue."+l.Name, "A row is queued exactly if its member is missing")
		b.addSQL(Probe, "", l.markProbe())
		b.conditions = []string{"!relink_all"}
		b.let("flag_differs", choose(l.LateFlag != "", b.Dialect.Quote(l.LateFlag)+" <> (_given_up_at IS NULL)", "FALSE"))
		b.prove(b.f.Key, "the row and its entry in the queue disagree", `
			SELECT {key}
			FROM (SELECT *, TRUE AS _known FROM {stored} AS f WHERE {late}) AS f
			FULL JOIN (
			  SELECT {key}, _queued_at, NULL AS _given_up_at FROM {pending} WHERE _lookup = {lookup}
			  UNION ALL
			  SELECT {key}, _queued_at, _given_up_at FROM {given_up} WHERE _lookup = {lookup}
			) AS q USING ({key})
			WHERE _known IS NULL OR _queued_at IS NULL OR {flag_differs}`)
	}
}

// checkValues only warns: a rule guards the rows that were loaded after it was written.
func (b *factBuilder) checkValues() {
	isBegun := false
	for _, c := range b.f.NonKey() {
		rules := when(c.Required, [2]string{b.Dialect.Quote(c.Name) + " IS NOT NULL", "is required, but empty"})
		for _, check := range c.Checks {
			rules = append(rules, when(b.f.Stores(check), [2]string{b.expression(check), "breaks the check " + check.Shown})...)
		}
		for _, rule := range rules {
			if !isBegun {
				b.begin("values", "Stored rows meet today's `check` and `required`")
			}
			isBegun = true
			b.let("rule", rule[0])
			b.let("message", b.Dialect.Text("stored rows in which "+c.Name+" "+rule[1]+": "))
			b.add(Warn, "", "SELECT {no_row}, {message} || count(*), 1 FROM {fact} WHERE NOT {rule} HAVING count(*) > 0")
		}
	}
}

func (b *factBuilder) checkForeignKey(l link) {
	d := l.Dimension
	b.begin("foreign_key."+l.Name, "Every "+l.Name+" is a row of "+d.Name)
	b.let("dimension", b.TableName(ddl.Dimension(d)))
	b.let("sk", b.Dialect.Quote(d.SurrogateKey))
	if source := d.External; source != nil {
		b.let("dimension", b.qualify(source.Table))
		b.let("sk", b.Dialect.Quote(source.Column(d.SurrogateKey).Header))
	}
	b.prove([]*spec.Column{{Name: l.Name}}, d.Name+" has no such row",
		"SELECT DISTINCT {fk} FROM {fact} AS f WHERE NOT EXISTS (SELECT 1 FROM {dimension} AS d WHERE d.{sk} = f.{fk})")
}

// checkLinks excuses the rows that a repair has yet to reach, and says that one is due.
func (b *factBuilder) checkLinks(l link) {
	b.begin("links."+l.Name, "Every "+l.Name+", and what is copied with it, is what the lookup gives now")
	b.addSQL(Probe, "", l.markProbe())
	b.warnIfBehind(l)
	b.conditions = []string{"!relink_all"}
	b.let("unpassed", l.unpassedChanges())
	b.let("concerns", l.concerns())
	b.let("disagrees", l.disagrees(1+len(l.Copies)))
	b.let("ruled", withReserved(b.scope["stored"][0], l))
	b.chooseJoin([]link{l}, "TRUE", func(how join) {
		b.let("join", l.joinSQL(how))
		b.prove(b.f.Key, "the row's link or copies are not those of its member", `
			SELECT {f.key}
			FROM (
			  SELECT f.* FROM {ruled} AS f
			  {join}
			  WHERE {disagrees}
			) AS f
			WHERE NOT ($behind AND f.{fk} = -1)
			  AND NOT EXISTS (SELECT 1 FROM {given_up} AS g WHERE g._lookup = {lookup} AND {g=f.key})
			  AND NOT EXISTS (
			    SELECT 1 FROM (
			      {unpassed}
			    ) AS m WHERE {concerns}
			  )`)
	})
}
