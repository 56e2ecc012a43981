package e2e

import (
	"slices"
	"strings"

	"starloom/cmd/starloom/cli"
)

// pickFile gives nil if no file is eligible.
func (h *playedHistory) pickFile(s historyStep, isEligible func(*landedFile) bool) *landedFile {
	files := slices.DeleteFunc(slices.Clone(h.files), func(f *landedFile) bool { return !isEligible(f) })
	if len(files) == 0 {
		return nil
	}
	return files[s.pick%len(files)]
}

func (f *landedFile) isLoaded() bool { return !f.isUnloaded }

func (f *landedFile) isInPlace() bool { return !f.isUnloaded && !f.isRemoved }

// land writes the files that today's run can take together, and reports whether there were any.
func (h *playedHistory) land(arrivals ...feedArrival) (hasLanded bool) {
	for _, arrival := range arrivals {
		f, sameRun := h.model.feed(arrival.feed), h.rowsOfRun(arrival.feed, h.day)
		rows := f.untied(arrival.rows, sameRun)
		if !f.quarantines {
			rows = goodRows(rows)
		}
		// A run can date only one snapshot.
		if f.name == "" || len(rows) == 0 || f.isSnapshots && f.isDatedByClock && len(sameRun) > 0 {
			continue
		}
		file := h.newFile(f.name, rows)
		h.main.put(file.path, file.text())
		h.stand(file, h.day)
		hasLanded = true
	}
	return hasLanded
}

// loadWith is the end of each step that only brings or changes files.
func (h *playedHistory) loadWith(s historyStep) bool {
	h.land(s.arrivals...)
	if s.selectsFirst && len(h.model.feeds()) > 1 {
		h.count("select")
		h.require(mustSucceed, "apply", "--select", h.model.either("dimension", "dim_person", "fact_line"))
	}
	h.require(mustSucceed, "apply")
	return true
}

func (h *playedHistory) deliver(s historyStep) bool {
	arrivals := s.arrivals
	s.arrivals = nil
	return h.land(arrivals...) && h.loadWith(s)
}

// repeatRows delivers the rows of a file again, in other bytes.
func (h *playedHistory) repeatRows(s historyStep) bool {
	file := h.pickFile(s, (*landedFile).isLoaded)
	return file != nil && h.land(feedArrival{file.feed, file.rows}) && h.loadWith(s)
}

func (h *playedHistory) deliverBadFile(s historyStep) bool {
	feeds := h.model.feeds()
	f := feeds[s.pick%len(feeds)]
	if f.quarantines || f.name == "regions" {
		return false
	}
	file := h.newFile(f.name, []textRow{spoiled(s.spare[f.name][0])})
	h.main.put(file.path, file.text())
	h.require(mustRefuse, "apply").says(file.path)
	if !f.isShared {
		h.compare()
	}
	h.require(mustSucceed, "unload", "--yes", file.path)
	h.files = h.files[:len(h.files)-1]
	return h.loadWith(s)
}

// copyFile puts known content beside its file. Skipping it is right only if loading it would have changed nothing.
func (h *playedHistory) copyFile(s historyStep) bool {
	file := h.pickFile(s, func(f *landedFile) bool { return f.isInPlace() && !h.goesByName(f) })
	if file == nil {
		return false
	}
	path, verdict := h.newPath(file), mustSucceed
	if h.hasRival(standingDelivery{file: file, serial: file.serial, rows: file.rows}) {
		verdict = mayRefuse
	}
	h.main.put(path, file.text())
	if o := h.require(verdict, "apply"); o.code == cli.ExitFault {
		h.count("copy refused")
		o.says(path, "sequence: _path", "unload")
	} else if verdict == mayRefuse {
		h.compareAsIfLoaded(standingDelivery{file, h.day, h.nextSerial(), file.rows})
	}
	h.main.remove(path)
	return true
}

// resendUnloaded delivers the very bytes of an unloaded file under another name.
func (h *playedHistory) resendUnloaded(s historyStep) bool {
	file := h.pickFile(s, func(f *landedFile) bool {
		return f.isUnloaded && len(h.model.feed(f.feed).untied(f.rows, nil)) == len(f.rows)
	})
	if file == nil {
		return false
	}
	again := &landedFile{feed: file.feed, path: h.newPath(file), padding: file.padding, serial: file.serial, rows: file.rows}
	h.files[slices.Index(h.files, file)] = again
	h.main.put(again.path, again.text())
	h.stand(again, h.day)
	return h.loadWith(s)
}

func (h *playedHistory) compress(s historyStep) bool {
	file := h.pickFile(s, func(f *landedFile) bool { return f.isInPlace() && !strings.HasSuffix(f.path, ".gz") })
	return file != nil && h.rename(file, file.path+".gz") && h.loadWith(s)
}

// move also brings a removed file back under a new name.
func (h *playedHistory) move(s historyStep) bool {
	file := h.pickFile(s, func(f *landedFile) bool { return f.isLoaded() && !h.goesByName(f) })
	return file != nil && h.rename(file, h.newPath(file)) && h.loadWith(s)
}

// goesByName reports whether a file's content would be a new delivery under a new name.
func (h *playedHistory) goesByName(file *landedFile) bool {
	return file.feed == "people" && h.model.has("snapshots_by_run")
}

func (h *playedHistory) rename(file *landedFile, path string) bool {
	if !file.isRemoved {
		h.main.remove(file.path)
	}
	file.path, file.isRemoved = path, false
	h.main.put(path, file.text())
	return true
}

func (h *playedHistory) remove(s historyStep) bool {
	file := h.pickFile(s, (*landedFile).isInPlace)
	if file == nil {
		return false
	}
	h.main.remove(file.path)
	file.isRemoved = true
	return h.loadWith(s)
}

func (h *playedHistory) grow(s historyStep) bool {
	s.fates = []rowFate{rowStays}
	return h.rewrite(s)
}

func (h *playedHistory) rewrite(s historyStep) bool {
	file := h.pickFile(s, h.canBeRewritten)
	if file == nil {
		return false
	}
	f := h.model.feed(file.feed)
	rows := f.untied(rewrittenRows(f, file.rows, s), nil)
	if !f.quarantines {
		rows = goodRows(rows)
	}
	// Content that was unloaded from a path would be passed over there.
	text := feedFile(file.feed, file.padding, rows)
	if len(rows) == 0 || text == file.text() || slices.Contains(file.unloadedTexts, text) {
		return false
	}
	verdict, previous := h.judgeRewrite(file, rows), file.serial
	file.serial, file.rows, file.isRemoved, file.isUnloaded = h.nextSerial(), rows, false, false
	h.main.put(file.path, file.text())
	if verdict != mustSucceed {
		h.allowVanishedRows(f, verdict)
		s.arrivals = nil
	}
	h.supersede(file, previous)
	h.stand(file, h.day)
	return h.loadWith(s)
}

// canBeRewritten leaves out the files of which one table would keep rows that another gives up.
func (h *playedHistory) canBeRewritten(file *landedFile) bool {
	f := h.model.feed(file.feed)
	hasEarlierContent := len(h.deliveries(func(d standingDelivery) bool { return d.file == file })) > 0
	return (!f.isShared || !f.isDatedByClock) && (!file.isUnloaded || !hasEarlierContent)
}

func rewrittenRows(f feedRules, old []textRow, s historyStep) (rows []textRow) {
	spare := s.spare[f.name]
	for i, r := range old {
		switch s.fates[i%len(s.fates)] {
		case rowStays:
			rows = append(rows, r)
		case rowChanges:
			for _, column := range []string{"city", "title", "amount", "region", "sold_at", "op", "seq"} {
				if value, isThere := spare[i%len(spare)][column]; isThere && !slices.Contains(f.identity, column) {
					r = r.with(column, value)
				}
			}
			rows = append(rows, r)
		case rowGoes:
		}
	}
	rows = append(rows, spare...)
	if f.name != "people" {
		return rows
	}
	taken := old[0]["taken"]
	if s.kind == "rewrite" && s.pick%5 < 3 {
		taken = spare[0]["taken"]
	}
	for i := range rows {
		rows[i] = rows[i].with("taken", taken)
	}
	return rows
}

// allowVanishedRows tries a rewritten file under the default setting, and does what the refusal advises.
func (h *playedHistory) allowVanishedRows(f feedRules, verdict refusal) {
	o := h.require(verdict, "apply")
	if o.code == cli.ExitDone {
		return
	}
	h.count("rewrite refused")
	if o.says("vanished_rows"); !f.isShared {
		h.compare()
	}
	h.useModel(h.model.toggled(f.name + "_vanish"))
}

func (h *playedHistory) unloadFiles(s historyStep) bool {
	command := []string{"unload", "--yes"}
	for range 1 + s.pick%5/4 {
		if file := h.pickFile(s, (*landedFile).isLoaded); file != nil {
			h.withdraw(file, file.serial)
			command = append(command, file.path)
		}
	}
	if len(command) == 2 {
		return false
	}
	h.require(mustSucceed, command...)
	return true
}

// unloadRun takes back a day's deliveries, if one run loaded them all.
func (h *playedHistory) unloadRun(s historyStep) bool {
	candidates := h.deliveries(func(d standingDelivery) bool { return len(h.runs[d.day]) == 1 })
	if len(candidates) == 0 {
		return false
	}
	day := candidates[s.pick%len(candidates)].day
	for _, d := range h.deliveries(func(d standingDelivery) bool { return d.day == day }) {
		h.withdraw(d.file, d.serial)
	}
	h.require(mustSucceed, "unload", "--yes", "--run", h.runs[day][0])
	return true
}

func (h *playedHistory) reloadAll(historyStep) bool {
	if len(h.standing) == 0 {
		return false
	}
	h.reload(h.standing)
	return true
}

func (h *playedHistory) reloadDays(s historyStep) bool {
	if len(h.standing) == 0 || h.hasClockGoneBack {
		return false
	}
	from := h.standing[s.pick%len(h.standing)].day
	to := from + s.pick%7/5
	h.reload(h.deliveries(func(d standingDelivery) bool { return from <= d.day && d.day <= to }), "--from", juneDay(from), "--to", juneDay(to))
	return true
}

// reload reports whether it was done. It may be refused only for a file that has gone or changed, and must then name it.
func (h *playedHistory) reload(wanted []standingDelivery, flags ...string) bool {
	o := h.require(refusalFor(wanted), append([]string{"apply", "--reload", "--yes"}, flags...)...)
	if o.code == cli.ExitFault {
		h.count("reload refused")
		h.requireLostFileIn(o, wanted)
	}
	// What a file held before it was rewritten cannot be read again. If it still stands, its rows stay reported.
	isIncomplete := refusalFor(wanted) == mayRefuse && strings.Contains(o.String(), "older logic")
	return o.code == cli.ExitDone && !isIncomplete
}

func refusalFor(needed []standingDelivery) refusal {
	if slices.ContainsFunc(needed, func(d standingDelivery) bool { return !d.isReadable() }) {
		return mayRefuse
	}
	return mustSucceed
}

func (h *playedHistory) requireLostFileIn(o outcome, needed []standingDelivery) {
	if !slices.ContainsFunc(needed, func(d standingDelivery) bool { return !d.isReadable() && strings.Contains(o.String(), d.file.feed+"/") }) {
		h.Fatalf("a refusal names no file that has gone\n%s", o)
	}
}

func (h *playedHistory) erase(s historyStep) bool {
	if !h.model.has("dimension !wide_key") {
		return false
	}
	person := []string{"A", "B", "A", "B", "C", "D"}[s.pick%6]
	h.erased = append(h.erased, person)
	h.require(mustSucceed, "erase", "dim_person", "--key", person, "--yes")
	return true
}

// editModel reloads only if Starloom says that it is needed, so an edit that leaves old rows in silence fails the comparison.
func (h *playedHistory) editModel(s historyStep) bool {
	name := h.pickEdit(s)
	if name == "" {
		return false
	}
	h.count("edit " + name)
	layout := h.main.loadModel()
	before := h.main.contents(layout, false).lines()
	h.useModel(h.model.toggled(name))
	told := h.require(mustSucceed, "migrate", "new", "--allow-destructive").String()
	o := h.require(mayRefuse, "apply")
	switch {
	case strings.Contains(o.String(), "--reload") || o.code == cli.ExitDone && strings.Contains(told, "--reload"):
		// Rows of older logic that the user was told of are an exception to the promise, so there is no more to compare.
		h.isOver = len(h.standing) > 0 && !h.reload(h.standing)
	case o.code == cli.ExitFault:
		h.count("edit refused")
		h.requireLostFileIn(o, h.standing)
		h.requireSame("a refused edit changed the warehouse", h.main.contents(layout, false).lines(), before)
		h.isOver = true
	}
	return true
}

// pickEdit goes by the place of a trait among all, so that the choice lasts while a failing case loses other traits.
func (h *playedHistory) pickEdit(s historyStep) string {
	possible := h.model.edits()
	for i := range 20 * len(modelTraits) {
		name := modelTraits[(s.pick>>(i%8)+i*i)%len(modelTraits)].name
		if !slices.Contains(possible, name) || h.without[name] {
			continue
		}
		next := h.model.toggled(name)
		losesErasures := next.has("wide_key") && len(h.erased) > 0
		// A new table reads the files that are there, in one batch. It knows nothing of the order in which another table took them.
		missesPast := name == "outrigger" && slices.ContainsFunc(h.standing, func(d standingDelivery) bool {
			return d.file.feed == "regions" && (h.hasRival(d) || !d.isReadable())
		})
		misdates := h.hasClockGoneBack && next.feed("people").isDatedByClock
		if !h.hasConflicts(next) && !losesErasures && !missesPast && !misdates {
			return name
		}
	}
	return ""
}
