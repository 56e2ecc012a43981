package spec

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Debezium is the envelope of that tool's change events.
const Debezium = "debezium"

// The columns that an envelope adds to its source.
const (
	OpColumn          = "_op"
	CommittedAtColumn = "_committed_at"
	PositionColumn    = "_position"
)

// UnavailableValue is what Debezium sends for a large value that an update left as it was.
const UnavailableValue = "__debezium_unavailable_value"

// DigitsFormat says that a number which an envelope has as text is written out, and is not base64.
const DigitsFormat = "digits"

var base64Format = regexp.MustCompile(`^base64\((-?\d{1,4})\)$`)

// Base64Scale gives the number of places that a format such as base64(2) names.
func Base64Scale(format string) (scale int, isBase64 bool) {
	match := base64Format.FindStringSubmatch(format)
	if match == nil {
		return 0, false
	}
	scale, _ = strconv.Atoi(match[1])
	return scale, true
}

func (r *resolver) checkNumberFormat(n *node) {
	if _, isBase64 := Base64Scale(n.value); !isBase64 && n.value != DigitsFormat {
		r.problems.Add(n.pos, CodeBadValue, "use `digits`, or `base64(2)` with the scale that the column has in the database", "%q is not a format of a number", n.value)
	}
}

// resolveEnvelope adds the envelope's own columns to a source of files.
func (r *resolver) resolveEnvelope(s *Source, n *node) {
	written := n.get("envelope")
	switch {
	case !n.has("envelope"):
		r.forbid(n, "without an `envelope`", "envelope_table")
		return
	case written == nil || len(s.Columns) == 0:
		return
	case s.Format != JSONL:
		r.problems.Add(written.pos, CodeConflict, "set `format: json`", "an envelope is read from JSON, and these files are %s", s.Format)
	}
	r.forbid(n, "beside an `envelope`, whose deletes do not say which elements they had", "explode")
	s.Envelope, s.EnvelopeTables = written.value, n.get("envelope_table").texts()
	for _, c := range []*SourceColumn{
		{Name: OpColumn, Type: Type{Kind: String}, Description: "The kind of change: r (snapshot), c, u or d"},
		{Name: CommittedAtColumn, Type: Type{Kind: Timestamp}, Description: "When the database made the change"},
		{Name: PositionColumn, Type: Type{Kind: String}, Description: "The change's place in the database's log, as text that sorts in that order"},
	} {
		if own := find(s.Columns, func(own *SourceColumn) bool { return strings.EqualFold(own.Name, c.Name) }); own != nil {
			r.problems.Add(own.Pos, CodeDuplicate, "leave it out, or read the row's field under another name with `from`", "the envelope adds its own %q", c.Name)
			continue
		}
		c.Header, c.Pos, c.IsOfEnvelope = c.Name, written.pos, true
		s.Columns = append(s.Columns, c)
	}
	unchanged := s.Unchanged
	if (unchanged.Any() || !n.has("unchanged_values")) && !slices.Contains(unchanged.Texts, UnavailableValue) {
		unchanged.Texts = append(unchanged.Texts, UnavailableValue)
	}
	// Only text, bytes and lists are long enough for the database to leave them out.
	onlyText := !s.Unchanged.Any()
	s.setUnchanged(unchanged, func(c *SourceColumn) bool { return !c.IsOfEnvelope && (!onlyText || c.Type.Kind == String) })
}

// setDefault gives a key a value unless it is written.
func (n *node) setDefault(key, value string) {
	if !n.has(key) {
		n.setText(key, value)
	}
}

const isDeleteEvent = OpColumn + " = 'd'"

// keepByEnvelope gives the defaults to a source that is about to be kept. `n` is its node.
func (r *resolver) keepByEnvelope(s *Source, n *node) {
	if s.Envelope == "" {
		return
	}
	r.checkSeesDeletes(r.resolveExpr(n.get("deleted_when")))
	n.setDefault("deleted_when", isDeleteEvent)
	n.setDefault("sequence", PositionColumn)
	if !slices.Contains(n.get("key").texts(), CommittedAtColumn) {
		n.setDefault("effective_at", CommittedAtColumn)
	}
	if at := s.Column(n.get("effective_at").text()); at != nil {
		at.DatesRows = true
	}
}

// takesEnvelope reports whether the table is loaded from the events themselves, and has a use for their order and their deletes.
func (t *tableResolver) takesEnvelope() bool {
	return t.table.Source != nil && t.table.Source.Envelope != "" && !t.node.get("junk").isTrue()
}

// defaultToEnvelope runs before the table's columns are read.
func (t *tableResolver) defaultToEnvelope() {
	if !t.takesEnvelope() || t.table.fact != nil && t.table.fact.Kind == Kept {
		return
	}
	t.node.setDefault("sequence", PositionColumn)
	if t.checkSeesDeletes(t.table.DeletedWhen); !t.node.has("deleted_when") {
		t.table.DeletedWhen = t.resolveExpr(textNode(t.table.Pos, isDeleteEvent))
	}
}

// checkSeesDeletes reports a `deleted_when` that would have a delete loaded as a row. One that reads no column at all is taken to mean that.
func (r *resolver) checkSeesDeletes(when *Expr) {
	if when != nil && len(when.Syntax.Columns) > 0 && !when.Mentions(OpColumn) {
		r.problems.Add(when.Pos, CodeConflict, fmt.Sprintf("start it with `%s OR`", isDeleteEvent), "this `deleted_when` takes the place of the envelope's, so a delete would be loaded as a row")
	}
}

// checkRanksDeletes reports a `sequence` that a delete has no value for. The delete would lose to the row that it is meant to end.
func (t *tableResolver) checkRanksDeletes() {
	if !t.takesEnvelope() {
		return
	}
	for _, c := range t.table.SequenceColumns() {
		if c.Type.Kind == "" || c.Name == PathColumn || slices.ContainsFunc(t.table.Inputs(c), func(input *SourceColumn) bool { return input.IsOfEnvelope }) {
			continue
		}
		t.problems.Add(t.node.get("sequence").pos, CodeConflict, "remove `sequence`, so that the database's log ranks the rows",
			"%q cannot rank a delete, which has no new value for it", c.Name)
	}
}

// dateByEnvelope runs once it is known whether the dimension keeps history.
func (t *tableResolver) dateByEnvelope(d *Dimension) {
	if !t.takesEnvelope() || d.Snapshots {
		return
	}
	if !t.node.has("effective_at") && d.KeepsHistory() {
		d.EffectiveAt = t.named(textNode(d.Pos, CommittedAtColumn))
	}
	if d.EffectiveAt != nil {
		for _, input := range d.Inputs(d.EffectiveAt) {
			input.DatesRows = input.DatesRows || !slices.ContainsFunc(d.Key, func(key *Column) bool { return slices.Contains(d.Inputs(key), input) })
		}
	}
}

// IsDatedByLog reports whether a table's rows are ranked by their place in a database's log, and dated by the times that came with them.
// Those times can be out of that order, as when a snapshot is dated after a change that it lacks. The log then decides.
func (t *Table) IsDatedByLog(at *Column) bool {
	return at.IsEnvelopes(CommittedAtColumn) && t.Sequence.IsEnvelopes(PositionColumn)
}

// IsEnvelopes reports whether a column holds one of the envelope's own as it is.
func (c *Column) IsEnvelopes(name string) bool {
	return c != nil && c.From != nil && c.From.IsOfEnvelope && c.From.Name == name
}
