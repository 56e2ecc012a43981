package planner

import (
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/spec"
)

// erasedRow stands in the quarantine for a bad row about an erased member.
const erasedRow = `'{"erased": true}'`

// MemberText is SQL for a business key as the ledger of erasures spells it.
func MemberText(d dialect.Dialect, parts []string) string {
	return strings.Join(each(parts, func(part string) string { return "CAST(" + part + " AS " + d.Type(textType) + ")" }), " || chr(31) || ")
}

// Erase plans the blanking of what is stored about the members that the ledger lists as unfinished.
// Every statement can be repeated. The repair that follows carries the blanks into copies.
func Erase(p *spec.Project, at ddl.Location, dimensions []*spec.Dimension) Plan {
	c, builders := newCompiler(p, at, Options{}), map[*spec.Table]*builder{}
	for _, d := range dimensions {
		var steps []*Step
		for i, subject := range p.Subjects(d) {
			if builders[subject.Table] == nil {
				builders[subject.Table] = c.newBuilder(subject.Table)
			}
			b := builders[subject.Table]
			steps = append(steps, b.begin(fmt.Sprintf("erase.%s.%d", d.Name, i+1), "Blank the personal values of erased members of "+d.Name))
			b.let("erased", b.render("(SELECT DISTINCT member AS _was FROM {erasures} WHERE table_name = {of} AND NOT finished)", "erasures", at.TableName(ddl.Erasures), "of", at.Dialect.Text(d.Name)))
			b.erase(subject.Key)
		}
		b := builders[&d.Table]
		b.begin("erased", "Record that they are erased")
		b.needs(steps...)
		b.add(Write, "", "UPDATE {erasures} SET finished = TRUE WHERE table_name = {table_name}")
	}
	// A run that was cut short may have left rows in work tables.
	for _, step := range Load(p, at, Options{}).Steps {
		if step.ID == stepID(step.Table, "clean") {
			step.After = []string{}
			for i := range step.Statements {
				step.Statements[i].If = nil
			}
			for _, earlier := range c.steps {
				step.After = append(step.After, when(earlier.Table == step.Table, earlier.ID)...)
			}
			c.steps, c.planned[step.ID] = append(c.steps, step), step
		}
	}
	return Plan{Steps: c.inOrder()}
}

func (b *builder) erase(key []*spec.Column) {
	b.let("is_theirs", MemberText(b.Dialect, each(b.quoted(key), func(name string) string { return "t." + name }))+" = s._was")
	erasable := b.project.Erasable(b.table)
	i := slices.IndexFunc(b.project.Dimensions, func(d *spec.Dimension) bool { return &d.Table == b.table })
	if i >= 0 && len(erasable) > 0 {
		d := b.project.Dimensions[i]
		b.probeCounters(d)
		for _, extra := range d.Extras {
			erasable = append(erasable, when(extra.Via == nil && slices.Contains(erasable, extra.Of), extra)...)
		}
	}
	for _, table := range ddl.Tables(b.project) {
		if table.Owner() == b.table.Name && !table.Derived {
			b.blank(table, erasable)
		}
	}
	if i >= 0 && len(erasable) > 0 {
		d := b.project.Dimensions[i]
		b.let("sk", b.Dialect.Quote(d.SurrogateKey))
		b.let("dimension", b.TableName(ddl.Dimension(d)))
		b.insert(ddl.Changes(d), "_change = $next_change", "Tell the lookups to copy the blanks", `
			SELECT $next_change, t.{sk}, {first_instant}, {last_instant}, NULL, FALSE
			FROM {dimension} AS t JOIN {erased} AS s ON {is_theirs}
			WHERE t.{sk} > 0`)
		b.setMark(d.Name, ddl.MarkChange, "$next_change", "NULL", "")
	}
	b.add(Write, "The next run writes the mirror afresh", "DELETE FROM {marks} WHERE table_name = {table_name} AND mark = '"+ddl.MarkMirror+"'")
	b.blankQuarantine(key)
}

func (b *builder) blank(table ddl.Table, erasable []*spec.Column) {
	var names, blanks []string
	for _, c := range erasable {
		if _, isThere := table.Column(c.Name); isThere {
			names, blanks = append(names, b.Dialect.Quote(c.Name)), append(blanks, dialect.Literal(b.Dialect, c.Blank(), c.Type)+" AS "+b.Dialect.Quote(c.Name))
		}
	}
	if len(names) == 0 {
		return
	}
	_, isDated := table.Column("_updated_at")
	b.let("blanks", blanks...)
	b.let("assignments", each(append(names, when(isDated, "_updated_at")...), func(name string) string { return name + " = s." + name })...)
	b.let("real", when(table.Seeded, "AND t."+b.Dialect.Quote(table.Columns[0].Name)+" > 0")...)
	b.let("target", b.TableName(table))
	b.add(Write, "", `
		MERGE INTO {target} AS t
		USING (SELECT _was, {blanks}, $now AS _updated_at FROM {erased} AS e) AS s
		  ON {is_theirs} {real}
		WHEN MATCHED THEN UPDATE SET {assignments}`)
}

// blankQuarantine looks for the key in each bad row's JSON, as text or as a number.
func (b *builder) blankQuarantine(key []*spec.Column) {
	var matches []string
	for i, column := range key {
		part, field := fmt.Sprintf("split_part(s._was, chr(31), %d)", i+1), ":"
		if column.From != nil {
			field = `"` + column.From.Name + `":`
		}
		text := b.Dialect.Text
		escaped := fmt.Sprintf("replace(replace(%s, %s, %s), %s, %s)", part, text(`\`), text(`\\`), text(`"`), text(`\"`))
		matches = append(matches, anyOf(each([][3]string{{field + `"`, escaped, `"`}, {field, part, ","}, {field, part, "}"}}, func(needle [3]string) string {
			return "contains(t.content, " + text(needle[0]) + " || " + needle[1] + " || " + text(needle[2]) + ")"
		})))
	}
	b.let("quarantine", b.TableName(ddl.Quarantine))
	b.let("matches", strings.Join(matches, " AND "))
	b.let("nothing", erasedRow)
	b.add(Write, "", `
		MERGE INTO {quarantine} AS q
		USING (
		  SELECT DISTINCT t.content FROM {quarantine} AS t CROSS JOIN {erased} AS s
		  WHERE t.table_name = {table_name} AND {matches}
		) AS theirs ON q.table_name = {table_name} AND q.content = theirs.content
		WHEN MATCHED THEN UPDATE SET content = {nothing}, reason = 'erased'`)
}

// joinErasures gives the joins that find a batch's rows about erased members, and the condition that holds for those rows.
func (b *builder) joinErasures() (joins []string, isErased string) {
	var found []string
	for _, d := range b.project.Dimensions {
		if !b.options.Erased[d.Name] {
			continue
		}
		for _, subject := range b.project.Subjects(d) {
			if subject.Table == b.table {
				name := b.Dialect.Quote(fmt.Sprint("erased#", len(found)))
				joins = append(joins, fmt.Sprintf("LEFT JOIN (SELECT DISTINCT member AS %s FROM %s WHERE table_name = %s) AS e%d\n  ON %[1]s = %[5]s",
					name, b.TableName(ddl.Erasures), b.Dialect.Text(d.Name), len(found), MemberText(b.Dialect, b.quoted(subject.Key))))
				found = append(found, name+" IS NOT NULL")
			}
		}
	}
	return joins, anyOf(found)
}
