package ledger

import (
	"cmp"
	"context"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
)

// Delivery is one content of a file, or one reading of a table or query, and what a table did with it.
type Delivery struct {
	File
	// Number is what the table's rows hold in _delivery. It is 0 if they were never loaded.
	Number   int64
	State    State
	Run      int64
	LoadedAt time.Time
	// MovedFrom is the path under which it was recorded, if its file has been given another since.
	MovedFrom string
	// Displaced is set once another delivery's file has been moved to its Path.
	Displaced bool
}

// FirstPath is what the delivery's rows know it by, wherever its file has gone.
func (d Delivery) FirstPath() string { return cmp.Or(d.MovedFrom, d.Path) }

// File is a file as one table found it.
type File struct {
	Table string
	// Path is where the file was last seen.
	Path string
	// Fingerprint identifies the uncompressed content.
	Fingerprint string
	// PathValues holds the values that columns take from the path.
	PathValues string
	// Stamp changes whenever the file is written. While it is the same, the content is not read again.
	Stamp string
	// ContentSize counts the bytes of the uncompressed content. It is 0 if that is not known.
	ContentSize int64
}

// State is what became of a delivery.
type State string

// The states.
const (
	Loaded State = "loaded"
	// Repeat is content that the table had already loaded.
	Repeat State = "repeat"
	// Unloaded was loaded, and then taken back.
	Unloaded State = "unloaded"
	// Replaced was loaded, until its file was rewritten.
	Replaced State = "replaced"
	// SetAside was taken back before it was loaded.
	SetAside State = "set aside"
)

// IsTakenBack reports whether `unload` has named the delivery.
func (s State) IsTakenBack() bool { return s == Unloaded || s == SetAside }

const selectDeliveries = "SELECT * FROM %s "

func deliveryOf(row engine.Row) Delivery {
	// An older format lacks the last columns.
	row = append(row, make(engine.Row, len(ddl.Deliveries.Columns))...)
	d := Delivery{
		Table: row.Text(0), Number: row.Int(1), Path: row.Text(2), Fingerprint: row.Text(3), PathValues: row.Text(4), Stamp: row.Text(5),
		Run: row.Int(7), LoadedAt: row.Time(8), ContentSize: row.Int(10), MovedFrom: row.Text(12), Displaced: row[13] == true,
	}
	switch isSkipped := row[6] == true; {
	case !isSkipped:
		d.State = Loaded
	case row[1] == nil:
		d.State = Repeat
	case d.Number == 0:
		d.State = SetAside
	case row[11] != nil:
		d.State = Replaced
	default:
		d.State = Unloaded
	}
	return d
}

// Deliveries lists one table's deliveries, oldest first.
func (l Ledgers) Deliveries(ctx context.Context, table string) ([]Delivery, error) {
	return read(ctx, l, l.sql(selectDeliveries+"WHERE table_name = %s ORDER BY run, coalesce(delivery, 0), path", ddl.Deliveries, table), deliveryOf)
}

// AllDeliveries lists every table's deliveries, by run, table and path.
func (l Ledgers) AllDeliveries(ctx context.Context) ([]Delivery, error) {
	return read(ctx, l, l.sql(selectDeliveries+"ORDER BY run, table_name, path", ddl.Deliveries), deliveryOf)
}

// LastDelivery is the highest number that a table has given a delivery, or 0.
func (l Ledgers) LastDelivery(ctx context.Context, table string) (int64, error) {
	return l.number(ctx, l.sql("SELECT max(delivery) FROM %s WHERE table_name = %s", ddl.Deliveries, table))
}

// DeliveredTables names the tables that have any delivery.
func (l Ledgers) DeliveredTables(ctx context.Context) ([]string, error) {
	return read(ctx, l, l.sql("SELECT DISTINCT table_name FROM %s", ddl.Deliveries), firstText)
}

// SetAside keeps due files from being loaded until their content changes. The entries belong to the next run.
func (l Ledgers) SetAside(ctx context.Context, files []File, now time.Time) error {
	last, err := l.LastRun(ctx)
	if err != nil {
		return err
	}
	return engine.ExecAll(ctx, l.conn, l.insertSkipped(files, SetAside, last.Number+1, now))
}

// insertSkipped records files that were not loaded, as a Repeat or as SetAside.
func (l Ledgers) insertSkipped(files []File, state State, run int64, now time.Time) []string {
	rows := make([]engine.Row, len(files))
	for i, f := range files {
		rows[i] = engine.Row{f.Table, nil, f.Path, f.Fingerprint, f.PathValues, f.Stamp, true, run, now, nil, f.ContentSize, nil, nil, nil}
		if state == SetAside {
			rows[i][1] = 0
		}
	}
	return l.insert(ddl.Deliveries, rows...)
}

// Sighting is news of a known file that needs no loading: it has another path or
// stamp, or a fingerprint in place of one that an older format recorded.
type Sighting struct{ Before, After Delivery }

// IsMove reports whether the file has another path.
func (s Sighting) IsMove() bool { return s.Before.Path != s.After.Path }

// RecordSightings brings the entries of known files up to date.
func (l Ledgers) RecordSightings(ctx context.Context, sightings []Sighting) error {
	return engine.ExecAll(ctx, l.conn, l.updateSighted(sightings))
}

// updateSighted is one statement, so that files which took one another's names move together.
func (l Ledgers) updateSighted(sightings []Sighting) []string {
	if len(sightings) == 0 {
		return nil
	}
	rows := make([]engine.Row, len(sightings))
	for i, s := range sightings {
		rows[i] = engine.Row{
			s.Before.Table, s.Before.Run, s.Before.FirstPath(), s.Before.Fingerprint,
			s.After.Path, s.After.Displaced, s.After.Fingerprint, s.After.ContentSize, s.After.Stamp,
		}
	}
	return []string{l.sql(`MERGE INTO %s AS t
USING (SELECT * FROM (VALUES (%s)) AS v (table_name, run, first_path, old_fingerprint, path, displaced, fingerprint, content_size, stamp)) AS s
  ON t.table_name = s.table_name AND t.run = s.run AND coalesce(t.first_path, t.path) = s.first_path AND t.fingerprint = s.old_fingerprint
WHEN MATCHED THEN UPDATE SET path = s.path, first_path = nullif(s.first_path, s.path), displaced = s.displaced,
  fingerprint = s.fingerprint, content_size = s.content_size, stamp = s.stamp`, ddl.Deliveries, engine.Verbatim(engine.Tuples(l.at.Dialect, rows)))}
}
