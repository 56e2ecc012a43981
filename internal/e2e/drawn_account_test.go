package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// landedFile is a file that the test has written, under whatever name it has now.
type landedFile struct {
	feed, path string
	// padding stays the same for life, so that a file that grows begins with the bytes that it had.
	padding int
	// serial and rows are those of its latest content.
	serial int
	rows   []textRow

	isRemoved, isUnloaded bool
	unloadedTexts         []string
}

func (f *landedFile) text() string { return feedFile(f.feed, f.padding, f.rows) }

// standingDelivery is some content of a file that the warehouse must reflect.
type standingDelivery struct {
	file *landedFile
	// day is that of the run that loaded it. Each step of a history has a day of its own.
	day, serial int
	rows        []textRow
}

func (d standingDelivery) isReadable() bool { return !d.file.isRemoved && d.serial == d.file.serial }

// account is the test's own record of what the warehouse must hold. It learns nothing from the ledgers.
type account struct {
	model    drawnModel
	files    []*landedFile
	standing []standingDelivery
	erased   []string
	// serials counts the contents and names that have been made.
	serials int
}

func (a *account) nextSerial() int {
	a.serials++
	return a.serials
}

func (a *account) newFile(feed string, rows []textRow) *landedFile {
	serial := a.nextSerial()
	file := &landedFile{feed: feed, path: fmt.Sprintf("%s/%d.csv", feed, serial), padding: serial, serial: serial, rows: rows}
	a.files = append(a.files, file)
	return file
}

func (a *account) stand(file *landedFile, day int) {
	a.standing = append(a.standing, standingDelivery{file, day, file.serial, file.rows})
}

// withdraw takes back one of a file's contents.
func (a *account) withdraw(file *landedFile, serial int) {
	i := slices.IndexFunc(a.standing, func(d standingDelivery) bool { return d.file == file && d.serial == serial })
	file.isUnloaded = file.isUnloaded || serial == file.serial
	file.unloadedTexts = append(file.unloadedTexts, feedFile(file.feed, file.padding, a.standing[i].rows))
	a.standing = slices.Delete(a.standing, i, i+1)
}

func (a *account) deliveries(matches func(standingDelivery) bool) []standingDelivery {
	return slices.DeleteFunc(slices.Clone(a.standing), func(d standingDelivery) bool { return !matches(d) })
}

func (a *account) rowsOfRun(feed string, day int) (rows []textRow) {
	for _, d := range a.deliveries(func(d standingDelivery) bool { return d.file.feed == feed && d.day == day }) {
		rows = append(rows, d.rows...)
	}
	return rows
}

// hasConflicts reports whether a model could not rank the rows of some run.
func (a *account) hasConflicts(m drawnModel) bool {
	return slices.ContainsFunc(a.standing, func(d standingDelivery) bool {
		rows := a.rowsOfRun(d.file.feed, d.day)
		return len(m.feed(d.file.feed).untied(rows, nil)) < len(rows)
	})
}

// hasRival reports whether the order matters between a delivery and any other.
func (a *account) hasRival(d standingDelivery) bool {
	f := a.model.feed(d.file.feed)
	return f.isDatedByClock || slices.ContainsFunc(a.standing, func(other standingDelivery) bool {
		return other.file.feed == f.name && other.serial != d.serial && f.areRivals(d.rows, other.rows)
	})
}

// refusal says what the design allows a command to do.
type refusal int

const (
	mustSucceed refusal = iota
	mayRefuse
	mustRefuse
)

// judgeRewrite says whether new rows for a file stop its batch until the source has vanished_rows.
func (a *account) judgeRewrite(file *landedFile, rows []textRow) refusal {
	switch f := a.model.feed(file.feed); {
	case f.vanishedRows != "" || file.isUnloaded || a.model.has("snapshots_by_run") && f.isSnapshots:
		return mustSucceed
	case f.isSnapshots && rows[0]["taken"] < file.rows[0]["taken"]:
		return mustRefuse
	case f.isSnapshots:
		return mustSucceed
	case a.lacksRows(f, goodRows(file.rows), rows):
		return mustRefuse
	// The design does not say whether a quarantined row counts as one that a file has.
	case a.lacksRows(f, file.rows, goodRows(rows)),
		f.name == "lines" && a.model.has("junk") && lacksRows(file.rows, goodRows(rows), "status"):
		return mayRefuse
	default:
		return mustSucceed
	}
}

// lacksRows goes by whole groups for a table with replace_by, where it is no loss that a group shrinks.
func (a *account) lacksRows(f feedRules, earlier, later []textRow) bool {
	if f.isTimedBySequence {
		return lacksRows(earlier, later, append([]string{"seq"}, f.identity...)...)
	} else if f.group == "" {
		return lacksRows(earlier, later, f.identity...)
	}
	return lacksRows(earlier, later, f.group) || a.model.has("second_fact") && lacksRows(earlier, later, f.identity...)
}

// supersede takes away what a file's latest content replaces of its earlier contents.
func (a *account) supersede(file *landedFile, previousSerial int) {
	f := a.model.feed(file.feed)
	var standing []standingDelivery
	for _, d := range a.standing {
		if d.file == file && !a.outlivesRewrite(d, d.serial == previousSerial) {
			continue
		}
		if d.file == file && f.isDatedByClock && !f.isSnapshots && (f.vanishedRows != "keep" || d.serial == previousSerial && d.isOutgrown()) {
			d.rows = slices.DeleteFunc(goodRows(d.rows), func(r textRow) bool { return !hasRowLike(file.rows, r, f.identity) })
		}
		standing = append(standing, d)
	}
	a.standing = standing
}

// isOutgrown reports whether the delivery's file now starts with all that it held then.
func (d standingDelivery) isOutgrown() bool {
	return strings.HasPrefix(d.file.text(), feedFile(d.file.feed, d.file.padding, d.rows))
}

func (a *account) outlivesRewrite(d standingDelivery, isPrevious bool) bool {
	f := a.model.feed(d.file.feed)
	if !f.isSnapshots || f.isDatedByClock {
		return f.isDatedByClock || f.vanishedRows == "keep" && (!isPrevious || !d.isOutgrown())
	}
	was, is := d.rows[0]["taken"], d.file.rows[0]["taken"]
	return was < is || was > is && (f.vanishedRows == "keep" || !isPrevious)
}

// personalColumns lists the feeds' columns that an erasure must blank under today's model.
func (a *account) personalColumns() []string {
	return strings.Fields("email" + a.model.when("phone more_pii", " phone") + a.model.when("lookup more_pii", " address"))
}

func (a *account) withoutErased(rows []textRow) (blanked []textRow) {
	for _, r := range rows {
		for _, column := range a.personalColumns() {
			if slices.Contains(a.erased, r["person"]) {
				r = r.with(column, "")
			}
		}
		blanked = append(blanked, r)
	}
	return blanked
}

// freshRun is one apply on a fresh warehouse. Its files are held by their paths.
type freshRun struct {
	day   int
	files map[string]string
}

func (r freshRun) equals(other freshRun) bool {
	return r.day == other.day && maps.Equal(r.files, other.files)
}

// freshRuns loads what stands in as few runs as the definition allows: only a delivery that has a rival keeps its run.
// Erased values are blanked in the files, so that the fresh warehouse needs no erasure of its own.
func (a *account) freshRuns() []freshRun {
	runs := []freshRun{{day: 1, files: map[string]string{}}}
	ordered := a.deliveries(a.hasRival)
	if len(ordered) > 0 {
		runs[0].day = ordered[0].day
	}
	for _, d := range a.standing {
		run := runs[0]
		if a.hasRival(d) {
			if d.day != runs[len(runs)-1].day {
				runs = append(runs, freshRun{day: d.day, files: map[string]string{}})
			}
			run = runs[len(runs)-1]
		}
		run.files[fmt.Sprintf("%s/%d.csv", d.file.feed, d.serial)] = feedFile(d.file.feed, d.serial, a.withoutErased(d.rows))
	}
	return runs
}
