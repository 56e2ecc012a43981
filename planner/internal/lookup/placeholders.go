package lookup

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// A placeholder lasts while a row of a lookup that infers points at it. To find that out takes a scan
// of the facts, so a dimension sweeps its placeholders only when a write has left it a request.

// Infers reports whether a lookup makes placeholders. No other lookup is satisfied by one.
func Infers(l *spec.Lookup) bool { return l.Missing == spec.Infer }

// shunsPlaceholders reports whether the dimension has placeholders that this lookup must not see.
func (l Link) shunsPlaceholders() bool { return l.Dimension.HasInferred() && !Infers(l.Lookup) }

// SweepRequests names a dimension's requests. Unlike other marks, it may have several.
func SweepRequests(d *spec.Dimension) sql.Mark { return sql.Mark{Table: d.Name, Name: ddl.MarkSweep} }

// RequestSweep goes with the writes after which one of the lookup's placeholders may have no row.
func (l Link) RequestSweep(s sql.Step) { l.request(s, "released") }

// RequestSweepUntilUsed goes with the making of placeholders for a batch, which may yet fail to load.
func (l Link) RequestSweepUntilUsed(s sql.Step) { l.request(s, "made") }

// WithdrawSweepRequest goes with the writes that store that batch.
func (l Link) WithdrawSweepRequest(s sql.Step) {
	s.Note("The new placeholders have their rows").Delete(ddl.Marks, l.isRequest("made"))
}

func (l Link) request(s sql.Step, reason string) {
	requests := SweepRequests(l.Dimension)
	s.Note("Have "+l.Dimension.Name+" look for placeholders that no row needs").Append(ddl.Marks, l.isRequest(reason),
		sql.Queryf("SELECT {1}, {2}, {3}, {4}", s.Text(requests.Table), s.Text(requests.Name), sql.Run, l.requester(reason)))
}

func (l Link) isRequest(reason string) sql.Cond {
	return sql.And(l.g.IsMark(SweepRequests(l.Dimension)), sql.Condf("reached = {1} AND detail = {2}", sql.Run, l.requester(reason)))
}

func (l Link) requester(reason string) sql.Expr {
	return l.g.Text(l.Holder().Name + "." + l.Name + " " + reason)
}
