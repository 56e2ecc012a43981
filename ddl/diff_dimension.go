package ddl

import (
	"fmt"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

// A migration leaves a dimension in a state that every lookup can use, with each fact's key still in it.
// The next run then rebuilds it from its log, which keeps the keys of the rows that stay.

// changeType goes between one row per member and versions. It comes before the columns are altered.
func (f *differ) changeType(old, table Table) {
	d, summary := f.dialect, fmt.Sprintf("%s was type %d and becomes type %d", table.Name, old.History.SCD, table.History.SCD)
	if table.History.SCD == 1 {
		f.add(Alter, table, "", summary+", so only each member's latest version stays", Destructive, retirement(d, old, "_link_to < "+d.Timestamp(LastInstant))...)
	} else {
		f.add(Alter, table, "", summary+", with the history that its log holds", Breaking)
	}
	f.noteLogic(table, spec.LogicRetyped)
	f.rebuild(table)
	f.afterwards = append(f.afterwards, func() {
		statements := logRedating(d, table)
		if table.History.SCD == 2 {
			statements = append(statements, firstVersions(d, table)...)
		}
		statements = append(statements, relinkReaders(d, table)...)
		f.add(Rewrite, table, "", "make the stored rows of "+table.Name+" those of its new type", Safe, statements...).Side = true
	})
}

// logRedating is for a feed that a sequence ranks and no column dates. As type 1 its rows have no time, and as type 2 that of their run.
func logRedating(d dialect.Dialect, t Table) []string {
	if t.Feed.IsDated || t.History.FromSnapshots {
		return nil
	}
	isDue, time := "t._effective_at = "+d.Timestamp(Epoch), "s.loaded_at"
	if t.History.SCD == 1 {
		if !t.Feed.IsRanked {
			return nil
		}
		isDue, time = "t._effective_at >= s.loaded_at AND t._sequence IS NOT NULL", d.Timestamp(Epoch)
	}
	return []string{fmt.Sprintf(`MERGE INTO %s AS t
USING (SELECT delivery, min(loaded_at) AS loaded_at FROM %s WHERE table_name = %s GROUP BY delivery) AS s
  ON t._delivery = s.delivery AND %s
WHEN MATCHED THEN UPDATE SET _effective_at = %s`, placeholderName(d, sideTable(t.Name, KindLog, "")), placeholderName(d, Deliveries), d.Text(t.Name), isDue, time)}
}

// firstVersions makes each member's row its only version. That starts when the
// feed last gave its values, so the rebuild hands its key to the latest version.
func firstVersions(d dialect.Dialect, t Table) []string {
	name, isMember := placeholderName(d, t), d.Quote(t.Columns[0].Name)+" > 0"
	time, hasValues := "_effective_at", "NOT _deleted"
	if t.History.FromSnapshots {
		time, hasValues = "coalesce(_effective_at, _snapshot_at)", "_state = 'present'"
	}
	var isSame []string
	for _, column := range t.keyNames() {
		isSame = append(isSame, "t."+d.Quote(column)+" = s."+d.Quote(column))
	}
	return []string{
		fmt.Sprintf("UPDATE %s\nSET valid_from = %s, valid_to = %s, is_current = NOT _retired, _link_from = %s, _link_to = %s\nWHERE %s",
			name, d.Timestamp(Epoch), d.Timestamp(OpenEnd), d.Timestamp(FirstInstant), d.Timestamp(LastInstant), isMember),
		fmt.Sprintf(`MERGE INTO %s AS t
USING (SELECT %[2]s, max(%s) AS _at FROM %s WHERE %s GROUP BY %[2]s) AS s
  ON %[6]s AND t.%s
WHEN MATCHED THEN UPDATE SET valid_from = s._at`,
			name, dialect.List(d, t.keyNames()), time, placeholderName(d, sideTable(t.Name, KindLog, "")), hasValues, strings.Join(isSame, " AND "), isMember),
	}
}

// retirement takes some rows out of a dimension as a load would: they stay until every lookup has moved off them.
func retirement(d dialect.Dialect, t Table, rows string) []string {
	name, sk, marks := placeholderName(d, t), d.Quote(t.Columns[0].Name), placeholderName(d, Marks)
	isDue, isCounter := sk+" > 0 AND NOT _retired AND "+rows, "table_name = "+d.Text(t.Name)+" AND mark = "+d.Text(MarkChange)
	assignments := "_retired = TRUE, _updated_at = " + d.Clock()
	if t.History.SCD == 2 {
		assignments += ", valid_to = valid_from, is_current = FALSE, _link_from = NULL, _link_to = NULL"
	}
	return []string{
		fmt.Sprintf(`INSERT INTO %s (_change, _was, _from, _to, _retired)
SELECT (SELECT max(reached) + 1 FROM %s WHERE %s), %s, %s, %s, TRUE
FROM %s AS d
WHERE %s
  AND NOT EXISTS (SELECT 1 FROM %[1]s AS c WHERE c._was = d.%[4]s AND c._retired)`,
			placeholderName(d, sideTable(t.Name, KindChanges, "")), marks, isCounter, sk, d.Timestamp(FirstInstant), d.Timestamp(LastInstant), name, isDue),
		fmt.Sprintf("UPDATE %s SET %s\nWHERE %s", name, assignments, isDue),
		fmt.Sprintf("UPDATE %s SET reached = reached + 1 WHERE %s", marks, isCounter),
	}
}

// relinkReaders has every lookup into a dimension link all of its rows again.
func relinkReaders(d dialect.Dialect, t Table) (statements []string) {
	for _, l := range t.Readers {
		statements = append(statements, relinkAll(d, l.Holder().Name, l.Name))
	}
	return statements
}

// reseed gives the unknown member a column's value, and the placeholders too, as they are made from it.
func (f *differ) reseed(t Table, c Column) []string {
	d, rows := f.dialect, isUnknownMember(f.dialect, t)
	var relinks []string
	isMembersOwn := c.Role.identifiesRows() || isDimensionsOwn(t, c) || c.FromLog && c.Role.Kind == RoleOrdinary
	if f.hasPlaceholders[t.Name] && !isMembersOwn {
		rows, relinks = rows+" OR "+spec.IsInferred, relinkReaders(d, t)
	}
	return append([]string{fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s", placeholderName(d, t), d.Quote(c.Name), dialect.Literal(d, c.Seed, c.Type), rows)}, relinks...)
}
