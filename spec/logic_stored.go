package spec

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// logicHeader starts what ledger format 3 records. Format 2 recorded fewer parts, and format 1 none.
const logicHeader = "v3"

// spoilt is the digest of a part whose stored values no logic of today would give.
const spoilt = "!"

// Flags are stored as parts, and say what has been decided about a delivery's rows.
const (
	// keptFlag is on rows of older logic that the user has accepted.
	keptFlag = "+kept"
	// demotedFlag is on those of them that were ranked in another way, and so rank below all newer rows.
	demotedFlag = "+demoted"
	// eraFlag is on those that were also dated in another way. Its value tells one such way from another.
	eraFlag = "+era"
	// retypedFlag is on the rows of a dimension whose `scd` a migration has just changed.
	retypedFlag = "+retyped"
	// rereadFlag is on rows that cannot be used until their delivery is read again.
	rereadFlag = "+reread"
	// restartFlag is on rows that were stored under another key or feed. Its value lists the columns that both keys have.
	restartFlag = "+restart"
	// rekeyedFlag is on them too if it was the key.
	rekeyedFlag = "+rekeyed"
)

// DatingMarkers are texts of which a delivery's recorded logic has one, if a column and not the clock dated its rows.
func DatingMarkers(d *Dimension) []string {
	if d.Snapshots {
		return []string{snapshotAtPart + "="}
	}
	return []string{effectiveAtPart + "=", eraFlag}
}

// StoredLogic is the logic that computed a delivery's rows, to be compared with its table's.
type StoredLogic struct {
	table *Table
	today []logicPart
	parts map[string]string
}

// LogicEdit is what a migration appends to each delivery's logic when it changes the stored rows.
// Appending one twice does no more than appending it once.
type LogicEdit string

// LogicRenamed moves a column's part to its new name.
func LogicRenamed(from, to string) LogicEdit {
	return LogicEdit(columnPart(to) + "<" + columnPart(from))
}

// LogicMissing says that the stored rows lack the values of a column, or of SequencePart.
func LogicMissing(name string) LogicEdit { return LogicEdit(columnPart(name) + "=" + spoilt) }

// LogicEmptied is LogicMissing for only those deliveries that had the part.
func LogicEmptied(name string) LogicEdit { return LogicEdit(columnPart(name) + spoilt) }

// LogicRestarted says that the table must start over under a new feed, or a new key that shares some columns with the old.
func LogicRestarted(shared []string, isRekeyed bool) LogicEdit {
	edit := restartFlag + "=" + strings.ToLower(strings.Join(shared, ","))
	if isRekeyed {
		edit += " " + rekeyedFlag
	}
	return LogicEdit(edit)
}

const (
	// LogicRetyped says that a dimension's `scd` has changed.
	LogicRetyped LogicEdit = retypedFlag
	// LogicReread says that the rows must be read again.
	LogicReread LogicEdit = rereadFlag
)

// LogicFilled says that a migration has given the stored rows a column's values.
// A `backfill` is not what a load would give, but to write one is to accept that.
func (t *Table) LogicFilled(c *Column) LogicEdit {
	values := newDigester(t.AsRead(), true)
	edit := columnPart(c.Name) + "=" + values.column(c)
	if c.Backfill != nil {
		edit += " " + keptFlag
	}
	return LogicEdit(edit)
}

// Read gives the logic that a delivery of the same table has recorded.
func (l StoredLogic) Read(recorded string) StoredLogic {
	entries, isFormat3 := strings.CutPrefix(recorded, logicHeader+" ")
	l.parts = map[string]string{}
	for entry := range strings.FieldsSeq(strings.ToLower(entries)) {
		if to, from, isRename := strings.Cut(entry, "<"); isRename {
			if moved, ok := l.parts[from]; ok {
				l.parts[to] = moved
				delete(l.parts, from)
			}
		} else if name, value, _ := strings.Cut(entry, "="); !strings.HasSuffix(name, spoilt) {
			l.parts[name] = value
		} else if name = strings.TrimSuffix(name, spoilt); l.parts[name] != "" || !isFormat3 {
			l.parts[name] = spoilt
		}
	}
	if !isFormat3 {
		l.upgrade()
	}
	return l
}

// upgrade turns the parts of an older format into today's. What that format did not record is taken to be unedited.
func (l StoredLogic) upgrade() {
	t := l.table
	unedited := map[string]string{}
	for _, part := range t.format2Parts() {
		unedited[strings.ToLower(part.Name)] = part.Value
	}
	maps.DeleteFunc(l.parts, func(name, value string) bool { return value != "" && unedited[name] == value })
	for _, part := range l.today {
		if _, isRecorded := l.parts[part.name]; !isRecorded {
			l.parts[part.name] = part.digest
		}
	}
}

func (t *Table) format2Parts() []Pair {
	parts := []Pair{{":timezone", digest(t.Source.Timezone)}, {":deleted_when", digest(t.DeletedWhen.tokens(nil))}, {":query", digest(t.Source.Query.tokens(nil))}}
	for _, c := range t.Columns {
		parts = append(parts, Pair{c.Name, digest(c.SQL.tokens(nil) + strings.Join(mapped(t.Inputs(c), func(s *SourceColumn) string { return s.Format }), ""))})
	}
	return parts
}

// Format2Logic is the table's logic as format 2 would have recorded it.
func (t *Table) Format2Logic() string {
	return strings.Join(mapped(t.format2Parts(), func(part Pair) string { return part.Name + "=" + part.Value }), " ")
}

// String is the form that a delivery records.
func (l StoredLogic) String() string {
	entries := []string{logicHeader}
	for _, name := range slices.Sorted(maps.Keys(l.parts)) {
		entries = append(entries, strings.TrimSuffix(name+"="+l.parts[name], "="))
	}
	return strings.Join(entries, " ")
}

func (l StoredLogic) has(name string) bool {
	_, ok := l.parts[name]
	return ok
}

// Changed names, in order, the columns and settings by which a load would now give other rows.
// A looser rule matters only to a delivery that had bad rows.
func (l StoredLogic) Changed(hadBadRows bool) (changed []string) {
	for _, part := range l.today {
		switch {
		case strings.HasPrefix(part.name, rulePrefix):
			if !l.has(part.name) && !slices.Contains(changed, part.column) {
				changed = append(changed, part.label)
			}
		case part.name == UnchangedColumn:
			// The setting that brings it speaks for it.
		case !strings.ContainsAny(part.name, settingPrefix+optionalPrefix) && l.parts[part.name] != part.digest:
			changed = append(changed, find(l.table.Columns, func(c *Column) bool { return columnPart(c.Name) == part.name }).Name)
		}
	}
	for _, c := range l.table.Source.Columns {
		if !c.Optional && l.has(optionalPart(c)) {
			changed = append(changed, "`optional` on "+c.Name)
		}
	}
	// The parts that judge rows also change with most of the above, and would add nothing to them.
	isExplained := len(changed) > 0
	for _, name := range l.changedSettings() {
		if name == badRowsPart && (isExplained || !hadBadRows) || name == typesPart && (isExplained || !l.table.Source.Quarantine) {
			continue
		}
		changed = append(changed, settingLabel(name))
	}
	slices.Sort(changed)
	return slices.Compact(changed)
}

func settingLabel(name string) string {
	return strings.TrimSuffix(strings.TrimPrefix(name, settingPrefix), formatSuffix)
}

func (l StoredLogic) changedSettings() (names []string) {
	today := map[string]string{}
	for _, part := range l.today {
		today[part.name] = part.digest
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(today)), slices.Collect(maps.Keys(l.parts))) {
		if strings.HasPrefix(name, settingPrefix) && l.parts[name] != today[name] && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// HasMoved reports whether the source's `path` is all that has changed. That is no edit to a file which the new path has too.
func (l StoredLogic) HasMoved(hadBadRows bool) bool {
	return l.table.Source.IsFiles() && slices.Contains(l.changedSettings(), pathPart) && len(l.Moved().Changed(hadBadRows)) == 0
}

// Moved is the logic with today's `path`.
func (l StoredLogic) Moved() StoredLogic {
	l.parts = maps.Clone(l.parts)
	l.parts[pathPart] = digest(l.table.Source.Path)
	return l
}

// Reranked names those of `effective_at` and `sequence` that were added, changed or removed.
func (l StoredLogic) Reranked() (settings []string) {
	changed := l.changedSettings()
	for _, name := range []string{effectiveAtPart, SequencePart} {
		if slices.Contains(changed, name) {
			settings = append(settings, settingLabel(name))
		}
	}
	return settings
}

// IsResequenced reports whether the rows' stored sequence cannot be compared with that of new ones.
func (l StoredLogic) IsResequenced() bool { return slices.Contains(l.changedSettings(), SequencePart) }

// IsRedated reports the same of the times at which a dimension's rows took effect.
func (l StoredLogic) IsRedated() bool {
	d := l.table.dimension
	// Where a sequence alone ranks the rows, they have no time.
	mayBeTimeless := d != nil && d.SCD == 1 && d.EffectiveAt == nil && !d.Snapshots
	return slices.Contains(l.changedSettings(), effectiveAtPart) || mayBeTimeless && l.IsResequenced()
}

// Accepted is today's logic, for rows that stay as older logic left them. If they were
// dated in another way, `era` must be a number that no earlier acceptance has used.
func (l StoredLogic) Accepted(era int64) StoredLogic {
	accepted := l
	accepted.parts = map[string]string{keptFlag: ""}
	for _, part := range l.today {
		accepted.parts[part.name] = part.digest
	}
	if l.IsDemoted() || len(l.Reranked()) > 0 {
		accepted.parts[demotedFlag] = ""
	}
	if l.has(eraFlag) {
		accepted.parts[eraFlag] = l.Era()
	} else if l.IsRedated() {
		accepted.parts[eraFlag] = strconv.FormatInt(era, 10)
	}
	return accepted
}

// IsCurrent reports whether nothing has been edited or decided since the rows were computed.
func (l StoredLogic) IsCurrent() bool {
	return len(l.Changed(true)) == 0 && !l.IsKept() && !l.AwaitsReshape()
}

// IsKept reports whether the user has accepted older logic for the rows.
func (l StoredLogic) IsKept() bool { return l.has(keptFlag) }

// IsDemoted reports whether that logic ranked them in another way.
func (l StoredLogic) IsDemoted() bool { return l.has(demotedFlag) }

// Era is the same for kept rows that were dated in the same, older way. It is empty for other rows.
func (l StoredLogic) Era() string { return l.parts[eraFlag] }

// NeedsReread reports whether a migration has asked for the rows to be read again.
func (l StoredLogic) NeedsReread() bool { return l.has(rereadFlag) }

// InvitesReread reports whether a migration has changed the dimension's `scd`, and its log is dated or ranked in an older way.
func (l StoredLogic) InvitesReread() bool { return l.has(retypedFlag) && len(l.Reranked()) > 0 }

// Restart reports whether the rows were stored under another key or feed, and gives the columns that both keys have.
func (l StoredLogic) Restart() (shared []*Column, restarts bool) {
	names := strings.Split(l.parts[restartFlag], ",")
	return slices.DeleteFunc(slices.Clone(l.table.Key), func(c *Column) bool { return !slices.Contains(names, columnPart(c.Name)) }), l.has(restartFlag)
}

// IsRekeyed reports whether it was another key.
func (l StoredLogic) IsRekeyed() bool { return l.has(rekeyedFlag) }

// AwaitsReshape reports whether a migration has left the rows of no use until a run has worked them out again.
func (l StoredLogic) AwaitsReshape() bool { return l.NeedsReread() || l.has(restartFlag) }

// Reshaped is the logic once that has been done.
func (l StoredLogic) Reshaped() StoredLogic {
	l.parts = maps.Clone(l.parts)
	for _, flag := range []string{rereadFlag, restartFlag, rekeyedFlag} {
		delete(l.parts, flag)
	}
	return l
}

// Settled is the logic without a request that has nothing left to ask for.
func (l StoredLogic) Settled() StoredLogic {
	if l.has(retypedFlag) && !l.InvitesReread() {
		l.parts = maps.Clone(l.parts)
		delete(l.parts, retypedFlag)
	}
	return l
}
