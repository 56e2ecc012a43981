package spec

import (
	"fmt"
	"slices"
	"strings"
)

// owner is a key by which the rows of a place can be told to be an erased member's.
type owner struct {
	place *place
	key   []*field
	// as has the types in which the key is compared. route is nil if it is the member's own key.
	as    []Type
	route *route
	// reader is the table's owner that this one was found from, if the place is that table's source.
	reader *owner
}

// route leads from the rows of one owner, by some of their columns, to the rows that those point at.
type route struct {
	from    *owner
	columns []*field
	// target is the key that they equal.
	target []*field
}

// name stays the same for as long as the model has the route.
func (r *route) name() string {
	if r == nil {
		return ""
	}
	names := func(fields []*field) string { return strings.Join(Names(columnsOf(fields)), ", ") }
	own := fmt.Sprintf("%s (%s) by (%s) to %s", r.from.place, names(r.from.key), names(r.columns), r.target[0].place)
	return strings.TrimPrefix(r.from.route.name()+"; "+own, "; ")
}

func (o *owner) is(other *owner) bool {
	return slices.Equal(o.key, other.key) && o.route.name() == other.route.name()
}

// moved gives the same key in other columns. It is nil if one of those is.
func (o *owner) moved(key []*field) *owner {
	if o == nil || slices.Contains(key, nil) {
		return nil
	}
	next := &owner{place: key[0].place, key: key, as: slices.Clone(o.as), route: o.route}
	for i, f := range key {
		next.as[i] = next.as[i].ComparedWith(f.Type)
	}
	return next
}

// across gives the owner of the rows whose `target` equals some columns of this one's rows.
func (o *owner) across(columns, target []*field) *owner {
	if len(columns) == 0 || slices.Contains(columns, nil) || slices.ContainsFunc(columns, func(f *field) bool { return f.follows }) {
		return nil
	}
	direct := o.moved(mapped(o.key, func(f *field) *field {
		if i := slices.Index(columns, f); i >= 0 {
			return target[i]
		}
		return nil
	}))
	if direct != nil {
		return direct
	}
	pointed := &owner{route: &route{o, columns, target}, as: mapped(columns, func(f *field) Type { return f.Type })}
	return pointed.moved(target)
}

// up gives the owner of the rows that a feed brings to this one's, or nil if nothing says which those are.
func (o *owner) up(from *feed) *owner {
	if from.lookup != nil {
		if d := from.lookup.Dimension; !d.Junk && slices.Equal(o.key, o.place.fieldsOf(from.lookup.Key)) {
			return o.moved(from.from.fieldsOf(d.Key))
		}
		return nil
	}
	if found := o.copiedFrom(from); found != nil {
		return found
	}
	if found := o.joinedTo(from); found != nil || o.reader == nil || from.from.table == nil {
		return found
	}
	// The table that reads the query may store what identifies the feed's rows.
	key := from.from.identity()
	return o.reader.across(mapped(key, func(part *field) *field {
		return find(o.reader.place.fields, func(stored *field) bool {
			return slices.ContainsFunc(stored.equals(), func(in input) bool { return slices.Contains(in.from.equals(), input{feed: from, from: part}) })
		})
	}), key)
}

func (o *owner) copiedFrom(from *feed) *owner {
	found := o.moved(mapped(o.key, func(f *field) *field { return f.up(from) }))
	if found != nil && found.place.table == nil {
		found.reader = o
	}
	return found
}

// joinedTo follows the joins of a source, from the feeds that have the key to another feed. It takes the fewest steps.
func (o *owner) joinedTo(wanted *feed) *owner {
	var queue []*feed
	owners := map[*feed]*owner{}
	for _, from := range o.place.feeds {
		if owners[from] = o.copiedFrom(from); owners[from] != nil {
			queue = append(queue, from)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, next := range o.place.feeds {
			var ours, theirs []*field
			for _, tie := range o.place.ties {
				if side := slices.IndexFunc(tie[:], func(end input) bool { return end.feed == next }); side >= 0 && tie[1-side].feed == queue[0] {
					ours, theirs = append(ours, tie[1-side].from), append(theirs, tie[side].from)
				}
			}
			if found := owners[queue[0]].across(ours, theirs); found != nil && owners[next] == nil {
				owners[next], queue = found, append(queue, next)
			}
		}
	}
	return owners[wanted]
}

// down gives the owner of the rows that are made from this one's, or nil if they lack the key.
// isKey says whether a column is known to hold members' keys. A nil owner has none downstream either.
func (o *owner) down(to *feed, isKey func(*field) bool) *owner {
	switch {
	case o == nil:
		return nil
	case to.lookup != nil:
		return o.across(o.place.fieldsOf(to.lookup.Dimension.Key), to.to.fieldsOf(to.lookup.Key))
	default:
		return o.moved(mapped(o.key, func(f *field) *field { return f.down(to, isKey) }))
	}
}

// up finds the column of a feed that a part of a key equals, or gives nil.
func (f *field) up(from *feed) *field {
	for _, in := range f.equals() {
		if in.feed == from {
			return in.from
		}
	}
	// A table's own SQL reads the columns of its source, whatever the table stores under those names.
	return f.computedIn(from.from, func(name string) bool { return !f.IsUnstored() || f.place.field(name).isPassed(from) })
}

// down finds the column that holds a part of a key where a feed leads, or gives nil.
func (f *field) down(to *feed, isKey func(*field) bool) *field {
	found := find(to.to.fields, func(other *field) bool {
		return !other.follows && slices.Contains(other.equals(), input{feed: to, from: f}) && (!other.isMixed(isKey) || isKey(other))
	})
	if found != nil || !f.IsUnstored() {
		return found
	}
	isSame := func(other *field) bool {
		return other.SQL.tokens(nil) == f.SQL.tokens(nil) && other.Type == f.Type && len(other.Uses) == 0
	}
	if same := find(to.to.fields, isSame); same != nil && to.to.table != nil {
		return same
	}
	return f.computedIn(to.to, func(name string) bool { return to.to.field(name).isPassed(to) })
}

// isMixed reports whether a column holds other things besides members' keys. After a UNION, a supplier may have a customer's number.
func (f *field) isMixed(isKey func(*field) bool) bool {
	copied := slices.DeleteFunc(slices.Clone(f.inputs), func(in input) bool { return in.use != copies })
	return f.isAltered || len(copied) > 1 && slices.ContainsFunc(copied, func(in input) bool { return !isKey(in.from) })
}

// isPassed reports whether a field is the feed's column of the same name and type.
func (f *field) isPassed(from *feed) bool {
	if f == nil {
		return false
	}
	same := from.from.field(f.Name)
	return same != nil && same.Type == f.Type && slices.Contains(f.equals(), input{feed: from, from: same})
}

// computedIn gives a key that SQL computes as a column of another place, which does not store it but has all that it reads.
func (f *field) computedIn(other *place, isPassed func(name string) bool) *field {
	if f.SQL == nil || len(f.Uses) > 0 {
		return nil
	}
	for _, name := range f.SQL.Syntax.Columns {
		if other.field(name.Text) == nil || !isPassed(name.Text) {
			return nil
		}
	}
	if same := find(other.unstored, func(c *field) bool { return c.SQL == f.SQL }); same != nil {
		return same
	}
	name := fmt.Sprint(len(other.unstored)+1, computedKey)
	other.unstored = append(other.unstored, &field{Column: &Column{Name: name, Type: f.Type, SQL: f.SQL}, place: other})
	return other.unstored[len(other.unstored)-1]
}

// computedKey ends the name of such a column. No name in a model has this sign.
const computedKey = "#key"

// IsUnstored reports whether a part of a Match's key is worked out, by its SQL, from the stored columns.
func (c *Column) IsUnstored() bool { return strings.HasSuffix(c.Name, computedKey) }

// identity lists the columns of a table that say what a row speaks of. A source that keeps every change has several rows for each.
func (p *place) identity() []*field {
	if p.table.IsPartial() {
		return p.fieldsOf(p.table.Filling.Series)
	}
	for _, reader := range p.readers {
		if s := reader.to.source; s != nil && s.Computed != nil {
			if h := s.Computed.Latest; h != nil {
				return p.fieldsOf(h.Key)
			}
			for _, j := range s.Computed.Joining.all() {
				if &j.Kept.Table == p.table {
					return p.fieldsOf(j.PartnerKey)
				}
			}
		}
	}
	return p.fieldsOf(p.table.Key)
}

func (j *Joining) all() []*Join {
	if j == nil {
		return nil
	}
	return j.Joins
}

// ComparedWith gives the type in which values of two types are the same key. Text gives way to any other type, so 007 is 7.
func (t Type) ComparedWith(other Type) Type {
	switch {
	case t == other || other.Kind == String:
		return t
	case t.Kind == String:
		return other
	case t.IsInteger() && other.IsInteger():
		return Type{Kind: BigInt}
	case t.IsTime() && other.IsTime():
		return Type{Kind: Timestamp}
	case !t.IsNumber() || !other.IsNumber():
		return Type{Kind: String}
	case t.Kind == Double || other.Kind == Double:
		return Type{Kind: Double}
	default:
		return Type{Decimal, maxPrecision, max(t.Scale, other.Scale)}
	}
}
