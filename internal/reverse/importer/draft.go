package importer

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/internal/reverse/catalog"
	"starloom/spec"
)

// draft turns a catalog's tables into model files.
type draft struct {
	target spec.Target
	// recorded holds the tables of the project's snapshot and model, by name in lower case.
	recorded map[string]ddl.Table
	rules    []*rules
	// binds reports whether a check can be run on a row of some columns.
	binds func(condition string, columns []*column) bool

	// These hold what the project's other files declare.
	modelled, sourceNames, entityNames, domainNames nameSet
	hasGlossary                                     bool

	// unread lists the schemas that were not asked for.
	unread        []string
	skipped       []catalog.Skipped
	tables        []*table
	bySurrogate   map[string]*table
	relationships map[*table][]relationship
	domains       mapping
}

// file is a model file, named without its extension.
type file struct {
	name    string
	content mapping
	tables  []Drafted
}

func (d *draft) model(found []*catalog.Table) (files []file) {
	d.relationships, d.domains = map[*table][]relationship{}, block()
	d.gather(found)
	d.classify()
	for _, t := range d.of(dimension) {
		d.readDimension(t)
	}
	for _, t := range d.of(dimension) {
		d.readExtras(t)
	}
	for _, t := range d.of(fact) {
		d.readFact(t)
	}
	for _, t := range d.of(entity) {
		t.readEntity()
	}
	d.readMissing()
	d.relate()
	readers := map[string][]string{}
	for _, t := range where(d.tables, func(t *table) bool { return !t.isModelled }) {
		if t.kind != entity {
			files = append(files, file{t.Name, d.tableYAML(t), nil})
			files[len(files)-1].tables = []Drafted{t.drafted()}
		}
		for _, role := range t.Readers {
			readers[role] = append(readers[role], t.Name)
		}
	}
	grants := block()
	for _, role := range slices.Sorted(maps.Keys(readers)) {
		grants.list(role, readers[role])
	}
	files = append(files, d.entitiesYAML(), file{name: "grants", content: block().set("grants", grants.Node)})
	return where(append(files, file{name: "domains", content: block().set("domains", d.domains.Node)}), func(f file) bool { return len(f.content.Content) > 0 })
}

func (t *table) drafted() Drafted {
	if t.isVersions {
		return Drafted{t.Name, "type 2 dimension", t.notes}
	}
	return Drafted{t.Name, string(t.kind), t.notes}
}

// addSource makes up a source, as no table says where its rows come from.
func (d *draft) addSource(sources mapping, t *table) string {
	name, columns := usable(cmp.Or(stem(t.Name), t.Name)), block()
	if d.sourceNames.has(name) {
		name = usable(t.Name + "_rows")
	}
	name = d.sourceNames.claim(name)
	for _, c := range slices.Concat(t.stored, t.inputs) {
		columns.text(c.Name, c.Type.String())
	}
	notes := []string{"guessed: set the path, or a table or query, to where the rows come from"}
	if len(t.inputs) > 0 {
		notes = append(notes, "guessed a name for what loads need and the table does not keep: "+listed(t.inputs))
	}
	sources.set(name, block().text("path", "landing/"+name).set("columns", columns.Node).Node).noted(notes)
	return name
}

func (d *draft) tableYAML(t *table) mapping {
	sources, columns, lookups, checks := block(), block(), block(), d.checks(t)
	m := block().text("description", t.Comment).text("schema", t.Schema).list("tags", tags(t.Tags))
	if !t.isExternal {
		m.text("source", d.addSource(sources, t))
	}
	if t.kind == fact {
		m.list("grain", names(t.key))
	} else if m.list("key", names(t.key)); t.surrogate.Name != strings.TrimPrefix(t.Name, "dim_")+"_sk" {
		m.text("surrogate_key", t.surrogate.Name)
	}
	if t.isVersions {
		m.set("scd", word("2"))
	}
	m.Content = append(m.Content, t.settings.Content...)
	for _, c := range t.stored {
		if settings := d.columnYAML(t, c, inline(), checks[c]); len(settings.Content) > 0 || !slices.Contains(t.key, c) {
			columns.set(c.Name, settings.short())
		}
	}
	columns.Content = append(columns.Content, t.derived.Content...)
	for _, l := range t.lookups {
		lookups.set(l.Name, t.lookupYAML(l).Node)
	}
	m.list("cluster_by", t.clustering()).set("columns", columns.Node).set("lookups", lookups.Node)
	if t.kind == dimension && !t.isExternal {
		m.set("unknown_member", t.unknownMember().Node)
	}
	return block().set("sources", sources.Node).set(string(t.kind)+"s", block().set(t.Name, m.Node).noted(t.notes).Node)
}

func (d *draft) columnYAML(t *table, c *column, m mapping, checks []string) mapping {
	if last := len(checks) - 1; t.isOwn && last > 0 {
		// A model gives a column only one check, so a second one must have come from its domain.
		domain := d.domainNames.claim(usable(t.Name + "_" + c.Name))
		d.domains.set(domain, block().text("type", c.Type.String()).text("check", catalog.Respell(checks[last], dialect.For(d.target.Engine), func(name string) (string, bool) {
			return "value", strings.EqualFold(name, t.spelt[c])
		})).Node)
		m.text("domain", domain)
		checks = checks[:last]
	} else if t.kind == entity || t.isExternal {
		m.text("type", c.Type.String())
	}
	description, additive := c.Comment, ""
	for kind, warning := range map[string]string{"semi": "(semi-additive: do not sum over time)", "none": "(not additive: do not sum)"} {
		if rest, ok := strings.CutSuffix(c.Comment, warning); ok && t.kind == fact {
			description, additive = strings.TrimSpace(rest), kind
		}
	}
	m.text("description", description).text("additive", additive).flag("required", c.NotNull && !slices.Contains(t.key, c))
	if len(checks) > 0 {
		combined := checks[0]
		if len(checks) > 1 {
			combined = "(" + strings.Join(checks, ") AND (") + ")"
		}
		condition, _ := d.spell(t, combined)
		m.text("check", condition)
	}
	if recorded, _ := t.recorded.Column(c.Name); t.isVersions && recorded.Role.Kind == ddl.RoleOverwritten {
		m.set("scd", word("1"))
	} else if recorded.Role.Kind == ddl.RoleFirst {
		m.set("scd", word("0"))
	}
	return m.list("tags", tags(c.Tags))
}

func (t *table) declared(name string) *column {
	return first(t.Columns, func(c *column) bool { return strings.EqualFold(t.spelt[c], name) })
}

func (t *table) clustering() (columns []string) {
	const most = 4
	for _, name := range t.ClusterBy {
		c := t.declared(name)
		isKept := slices.Contains(t.stored, c) || c == t.surrogate || t.isOwn && !spec.IsReserved(name) ||
			slices.ContainsFunc(t.lookups, func(l *lookup) bool {
				return l.column == c || slices.ContainsFunc(l.copies, func(pair [2]*column) bool { return pair[0] == c })
			})
		if c != nil && isKept && (len(columns) < most || t.isOwn) {
			columns = append(columns, c.Name)
		} else {
			t.note("left %s out of cluster_by", name)
		}
	}
	return columns
}

var notInTag = regexp.MustCompile(`[.,\-/:=]`)

func tags(declared []catalog.Tag) (written []string) {
	for _, tag := range declared {
		name := notInTag.ReplaceAllString(folded(tag.Name, ""), "_")
		if tag.Value != "" && !strings.EqualFold(tag.Value, "true") {
			name += "=" + tag.Value
		}
		if strings.TrimSpace(tag.Name) != "" {
			written = append(written, name)
		}
	}
	return written
}

// checks gives each check to the first column that it reads.
func (d *draft) checks(t *table) map[*column][]string {
	checks, declared := map[*column][]string{}, t.Declares(catalog.Check)
	if t.isOwn {
		slices.SortFunc(declared, func(a, b catalog.Constraint) int { return cmp.Compare(a.Name, b.Name) })
	}
	for _, k := range declared {
		var read []*column
		catalog.Respell(k.Condition, dialect.DuckDB{}, func(name string) (string, bool) {
			read = append(read, t.declared(name))
			return "", false
		})
		read = without(read, nil)
		owner := cmp.Or(first(t.stored, func(c *column) bool {
			return strings.EqualFold(k.Name, t.Name+"__"+c.Name+"_check_"+strconv.Itoa(len(checks[c])+1))
		}), first(read, func(*column) bool { return true }))
		switch _, binds := d.spell(t, k.Condition); {
		case t.kind == entity && !t.isOwn:
			t.note("left out CHECK (%s): Starloom checks only the rows that it loads", k.Condition)
		case owner == nil || len(without(read, t.stored...)) > 0:
			t.note("left out CHECK (%s): a check is on columns of the source", k.Condition)
		case !binds:
			t.note("left out CHECK (%s): DuckDB cannot run it", k.Condition)
		default:
			checks[owner] = append(checks[owner], k.Condition)
		}
	}
	return checks
}

// spell writes a condition for the target, with quotes only if the names need them.
func (d *draft) spell(t *table, condition string) (sql string, binds bool) {
	with := func(engine dialect.Dialect, isQuoted bool) string {
		return catalog.Respell(condition, engine, func(name string) (string, bool) {
			c := t.declared(name)
			if c == nil {
				return "", false
			}
			if isQuoted {
				return engine.Quote(c.Name), true
			}
			return c.Name, true
		})
	}
	target := dialect.For(d.target.Engine)
	for _, isQuoted := range []bool{false, true} {
		if d.binds(with(dialect.DuckDB{}, isQuoted), t.stored) {
			return with(target, isQuoted), true
		}
	}
	// Another engine may have functions that the embedded one lacks, so it gets the benefit of the doubt.
	return with(target, false), !target.Capabilities().IsEmbedded
}
