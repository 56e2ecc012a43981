package fact

import sql "starloom/planner/internal/sqlgen"

// The kept table of a fact that takes partial changes holds several rows for one of the fact's, which are later read in order.

// ordersByDelivery reports whether a change that is sent again can overtake others. A table that gives a ranked row again has not sent it again.
func (f fact) ordersByDelivery() bool {
	return f.model.IsPartial() && (f.model.Source.IsFiles() || f.model.Sequence == nil)
}

// changesOrder holds where a change n repeats the stored one o, but must take its place so as to come later.
// A trial of a copy asks only whether it would overtake another change now.
func (f fact) changesOrder() sql.Cond {
	overtakes := sql.Cond("ties._latest > o._delivery").If(f.model.Source.IsFiles())
	return sql.And("n._delivery <> o._delivery", sql.Or(sql.Not(sql.Trial.IsTrue()), overtakes)).If(f.ordersByDelivery())
}

// joinLatestTies gives a trial's rows n the last delivery among the changes that only deliveries rank against them.
func (f fact) joinLatestTies() sql.Clause {
	if !f.ordersByDelivery() || !f.model.Source.IsFiles() {
		return ""
	}
	return sql.Clausef("LEFT JOIN (SELECT {1}, max(_delivery) AS _latest FROM {2} AS f WHERE {3} GROUP BY {1}) AS ties ON {ties=n.1}",
		f.Columns(f.model.Identity()).With(f.Sequence()), f.placed(), sql.Trial.IsTrue())
}

// isUnseen holds for a winner that a reader of new deliveries alone would miss. Partial changes are read along with their deletes.
func (f fact) isUnseen() sql.Cond {
	return sql.Or("_known", sql.Condf("_delivery < {1}", sql.FirstDelivery), sql.Cond("_deleted").If(f.model.IsPartial()))
}
