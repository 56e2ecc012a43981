package planner

import "starloom/ddl"

// planRebuild works every member out again, after a migration changed what the log means.
func (b *dimensionBuilder) planRebuild() {
	b.begin("rebuild", "Rebuild every member from the log, as a migration asked")
	b.needs(b.adopted)
	b.let("adopted_keys", b.renderIf(b.d.Adopt != nil, "UNION SELECT {key} FROM {adopted}", "adopted", b.TableName(ddl.Adopted(b.d)))...)
	b.alias("everyone", "", "SELECT {key} FROM {log}\n{adopted_keys}")
	b.let("touched", b.scope["everyone"]...)
	b.rebuildFrom("SELECT {log_columns} FROM {log}")
	b.publish()
	b.let("mark", b.Dialect.Text(ddl.MarkRebuild))
	b.add(Write, "", "DELETE FROM {marks} WHERE table_name = {table_name} AND mark = {mark}")
}

// rebuildFrom is rebuild for rows of the log, of either kind of feed.
func (b *dimensionBuilder) rebuildFrom(logged string) {
	if b.d.Snapshots {
		b.observeSnapshots(logged)
	} else {
		b.let("observations", b.render(logged))
	}
	b.rebuild()
}
