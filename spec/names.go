package spec

import (
	"regexp"
	"slices"
	"strings"
)

const maxNameBytes = 128

var namePattern = regexp.MustCompile(`^[\pL_][\pL\pM\pN_]*$`)

// IsReserved reports whether Starloom uses a column name for its own
// bookkeeping, in stored tables or in work tables.
func IsReserved(name string) bool {
	return strings.HasPrefix(name, "_") && slices.Contains(strings.Fields(reservedNames), strings.ToLower(name))
}

const reservedNames = `
	_at _blank _change _changed _column _count _deleted _delivered _delivery _effective_at _end _failed
	_first _from _given_up_at _held _known _last_delete _latest _link_from _link_to _loaded_at _lookup _needed
	_next_delete _object _opens _overrides _part _path _pinned _previous _problem _qualifies _queued_at _rank _raw _record
	_retired _rewritten _run_time _sequence _since _snapshot_at _start _state _to _until _updated_at _was
	_falls _fate _is_doubled _is_news _leaves _lost _next _returns _run _stays _vanished _element _fault _item`

// claimName checks a new name, and reports whether it was still free. Engines
// ignore letter case, so names that differ only by it collide.
func (r *resolver) claimName(taken map[string]Pos, name string, pos Pos) bool {
	if first, ok := taken[strings.ToLower(name)]; ok {
		r.problems.Add(pos, CodeDuplicate, "rename one of them", "the name %q is already used at %s", name, first)
		return false
	}
	taken[strings.ToLower(name)] = pos
	switch {
	case !namePattern.MatchString(name) || len(name) > maxNameBytes:
		r.problems.Add(pos, CodeName, "use up to 128 letters, digits and underscores, and no digit first; a source column can name its header with `from`", "%q cannot be a name", name)
	case IsReserved(name):
		r.problems.Add(pos, CodeName, "choose another name; a source column can name its header with `from`", "the name %q is reserved for Starloom's bookkeeping", name)
	}
	return true
}

func (r *resolver) checkTableName(name string, pos Pos) {
	if strings.Contains(name+"_", "__") {
		r.problems.Add(pos, CodeName, "use single underscores, and none at the end", "%q could be mistaken for a side table, whose name has a double underscore", name)
	}
}
