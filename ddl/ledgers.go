package ddl

import (
	"fmt"

	"starloom/spec"
)

// FormatVersion is the version of the ledgers, and of the side tables' meaning.
// A binary refuses a warehouse with a higher one.
const FormatVersion = 3

func ledger(name, comment string, columns ...Column) Table {
	return Table{Name: name, State: true, Comment: comment, Columns: columns}
}

func column(name string, t spec.Type) Column { return Column{Name: name, Type: t} }

// The ledgers are the same for every model, so the executor makes them and no
// migration file does.
var (
	Format = ledger("format", "The version of Starloom's own tables", column("version", bigint))

	Lease = ledger("lease", "Who is writing, on remote engines", column("holder", text), column("expires_at", timestamp))

	Migrations = ledger("migrations", "Applied statements; statement 0 marks a finished file",
		column("version", bigint), column("file", text), column("statement", bigint), column("checksum", text), column("applied_at", timestamp))

	Deliveries = ledger("deliveries", "What each table has read. A skipped file is a repeat or, if it has a number, was unloaded or replaced",
		column("table_name", text), column("delivery", bigint), column("path", text), column("fingerprint", text),
		column("path_values", text), column("stamp", text), column("skipped", boolean), column("run", bigint), column("loaded_at", timestamp),
		column("logic", text), column("content_size", bigint), column("replaced_by", bigint), column("first_path", text), column("displaced", boolean))

	Overlaps = ledger("delivery_overlaps", "Pairs of deliveries, loaded in format 2 or earlier, of which one outranked rows of the other",
		column("table_name", text), column("delivery", bigint), column("other", bigint))

	Erasures = ledger("erasures", "The members whose personal values are kept out, by business key",
		column("table_name", text), column("member", text), column("erased_at", timestamp), column("finished", boolean), column("key_columns", text))

	ErasedRows = ledger("erased_rows", "The keys of rows that only erased members point at. A released one has come to be shared, and awaits its values",
		column("table_name", text), column("route", text), column("row_key", text), column("released", boolean))

	Marks = ledger("marks", "How far counters, cursors and lookups have come",
		column("table_name", text), column("mark", text), column("reached", bigint), column("detail", text))

	Intents = ledger("intents", "Writes under way, on engines without transactions",
		column("run", bigint), column("ordinal", bigint), column("step", text), column("statements", text))

	Quarantine = ledger("quarantine", "Bad rows that were set aside",
		column("table_name", text), column("delivery", bigint), column("path", text), column("line", bigint),
		column("reason", text), column("content", text), column("quarantined_at", timestamp))

	Runs = ledger("runs", "One row per run",
		column("run", bigint), column("command", text), column("clock", timestamp), column("seconds", spec.Type{Kind: spec.Double}), column("outcome", text))

	Metrics = ledger("metrics", "Each run's figures; a figure that is absent is zero",
		column("run", bigint), column("table_name", text), column("figure", text), column("amount", spec.Type{Kind: spec.Double}))

	Alerts = ledger("alerts", "Alerts, and whether the webhook is still owed them",
		column("run", bigint), column("table_name", text), column("severity", text), column("message", text), column("raised_at", timestamp), column("unsent", boolean))
)

// Ledgers lists the ledgers that start empty.
func Ledgers() []Table {
	return []Table{Migrations, Deliveries, Marks, Intents, Quarantine, Runs, Metrics, Alerts, Overlaps, Erasures, ErasedRows}
}

// Bootstrap makes the ledgers. Every statement is safe to repeat, and the last
// one records that all are there.
func (l Location) Bootstrap() []string {
	statements := []string{l.Fill(createSchema(l.Dialect, Format)), l.Fill(createSchema(l.Dialect, Table{}))}
	for _, table := range Ledgers() {
		statements = append(statements, l.CreateLedger(table))
	}
	oneRow := func(table Table, values string) string {
		return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s%s AS SELECT %s", l.TableName(table), l.Dialect.TableOptions("", false), values)
	}
	if l.Dialect.Capabilities().NeedsLease {
		// Without the cast, Snowflake would make the column as short as its first value.
		statements = append(statements, oneRow(Lease, "CAST('' AS "+l.Dialect.Type(text)+") AS holder, "+l.Dialect.Timestamp(Epoch)+" AS expires_at"))
	}
	return append(statements, oneRow(Format, fmt.Sprintf("CAST(%d AS BIGINT) AS version", FormatVersion)))
}

// CreateLedger makes a ledger, unless it is there.
func (l Location) CreateLedger(ledger Table) string {
	return l.Fill(createTable(l.Dialect, ledger, true))
}

// The marks that a table keeps.
const (
	// MarkChange counts the writes that changed a dimension, or revised the rows of a fact that others read.
	MarkChange = "change"
	// MarkLastKey is the highest surrogate key ever removed, so that none is used twice.
	MarkLastKey = "last_key"
	MarkAdopted = "adopted"
	MarkMirror  = "mirror"
	MarkCursor  = "cursor"
	// MarkComputed is a computed source's last reading. MarkPassed and MarkWatched say how far the tables that it read had come.
	MarkComputed = "computed"
	MarkPassed   = "passed"
	MarkWatched  = "watched"
	// MarkInherited is the last delivery that a dimension loaded before its source was derived.
	MarkInherited = "inherited"
	// MarkFollows was the one mark of a computed source until format 2.
	MarkFollows = "follows"
	// MarkWaiting counts the rows of a joined source that lack a partner.
	MarkWaiting = "waiting"
	// MarkListed is the day of the last run that loaded all that was due of a source with `partitions.last`.
	MarkListed = "listed"
	// MarkIgnored lists the undeclared columns of a table's files that have been reported.
	MarkIgnored = "ignored"
	// MarkCaptured has, as JSON, the database's tables whose change events a table has loaded, and how far their log has come.
	MarkCaptured = "captured"
	// MarkSweep asks a dimension to remove the placeholders that no row needs. MarkSwept names the lookups that inferred when it last did.
	MarkSweep = "sweep"
	MarkSwept = "swept"
	// MarkErased says what the model had to blank when a dimension's erased members were last blanked.
	MarkErased = "erased"
	// MarkRouted says how far the deliveries had come when the rows that they point at were last looked for.
	MarkRouted = "routed"
	// MarkRebuild asks the next run to rebuild every member of a dimension.
	MarkRebuild = "rebuild"
	// MarkUnloads counts the deliveries that had been unloaded upstream of a dimension over an outside query.
	MarkUnloads = "unloads"
)

// LookupMark names the mark that holds the last change a lookup has passed,
// and the rules that it linked by.
func LookupMark(lookup string) string { return "lookup:" + lookup }
