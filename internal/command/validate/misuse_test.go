package validate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"starloom/spec"
)

// Each line is a table's settings, and what validate must say of them.
const (
	misusedDimensions = `
source: s, key: a, scd: 3 → type 3 keeps a previous value
source: s, key: a, scd: 6 → type 6 keeps a current value
source: s, key: a, scd: 4 → needs to know whose attributes
source: s, key: a, describes: b → without ` + "`scd: 4`" + `
source: s, key: a, durable_key: k → whose surrogate key is durable
source: s, key: a, columns: {p: {previous: c}} → has no column "c"
source: s, key: a, columns: {b: , p: {current: b}} → no other value to keep
source: s, key: a, junk: true, scd: 2 → to a junk dimension
source: s, key: a, roles: y → "dim_y"
source: s, key: a, reserved_members: {None: -1} → cannot be the key of a reserved member
source: s, key: a, lookups: {x_sk: {dimension: dim_x}} → look each other up
source: s, key: a, lookups: {y_sk: {dimension: dim_y, missing: infer}} → whose rows wait at -1
source: s, key: a, lookups: {y_sk: {dimension: dim_y, version: event_time}} → no time by which to choose
calendar: {from: 2026-02-30, to: 2027-01-01} → not a day for a calendar
calendar: {from: 2026-01-02, to: 2026-01-01} → ends before it begins
time_of_day: hour, source: s → to a generated dimension`
	misusedFacts = `
source: s, grain: a, kind: periodic_snapshot → a row for each period
source: s, grain: a, kind: hierarchy → needs the key "hierarchy"
source: s, grain: a, weight: {per: a} → but has no key
source: k, grain: [a, b], weight: {per: n} → not in the key of source
source: k, grain: [a, b], weight: {per: []} → "per" is empty
source: k, grain: [a, b], weight: {per: a, by: b} → "b" has type string
source: k, grain: [a, b], weight: {per: a, name: b} → is in the key of source
source: k, grain: [a, b], weight: {per: a}, kind: factless → make this a bridge
source: k, grain: a, milestones: {m: n = 1} → when each event happened
source: k, grain: a, milestone_at: n → needs a time
source: k, grain: a, milestone_at: t, milestones: {a: n = 1} → is in the key of source
source: k, grain: a, milestone_at: t, milestones: {m: c = 1} → there is no column "c"
source: j, grain: a, replace_by: a → would keep the replaced ones
hierarchy: {dimension: dim_y, parent: n} → cannot hold the key of dim_y
hierarchy: {dimension: dim_y, parent: c} → has no column "c"
source: s, grain: a, event_time: t, lookups: {y_sk: {dimension: dim_y, reserved: {None: n = 1}}} → has no "None"
source: s, grain: a, event_time: t, lookups: {day_sk: {dimension: dim_day, missing: infer}} → takes no placeholders
source: s, grain: a, event_time: t, lookups: {day_sk: {dimension: dim_day}}, columns: {t: {type: timestamp, sql: t + interval 1 day}} → cannot tell the table's "t"`
)

func TestMisuseOfPatternsIsExplained(t *testing.T) {
	t.Parallel()
	const model = `
sources:
  s: {path: s, columns: &columns {a: string, b: string, n: int, t: timestamp}}
  k: {path: s, key: [a, b], columns: *columns}
  r: {path: s, key: [a, b], replace_by: b, columns: *columns}
  j: {query: select * from k, columns: *columns}
  q: {query: select * from r, columns: *columns}
dimensions:
  dim_day: {calendar: {from: 2026-01-01, to: 2026-01-02}}
  dim_y: {source: s, key: a, scd: 2, effective_at: t, columns: {n: }}
  dim_x: {%s}
facts:
  fact_x: {%s}`
	const dimension, fact = "source: s, key: a", "source: s, grain: a"
	dir := t.TempDir()
	if said := reportOn(t, dir, fmt.Sprintf(model, dimension, fact)); said != "" {
		t.Fatalf("the sound model was refused:\n%s", said)
	}
	refused := func(yaml, place, message string) {
		t.Helper()
		if said := reportOn(t, dir, yaml); !strings.Contains(said, place) || !strings.Contains(said, message) {
			t.Errorf("wanted %q at %s, got:\n%s", message, place, said)
		}
	}
	for _, line := range strings.Split(misusedDimensions, "\n")[1:] {
		settings, message, _ := strings.Cut(line, " → ")
		refused(fmt.Sprintf(model, settings, fact), "model/model.yaml:1", message)
	}
	for _, line := range strings.Split(misusedFacts, "\n")[1:] {
		settings, message, _ := strings.Cut(line, " → ")
		refused(fmt.Sprintf(model, dimension, settings), "model/model.yaml:13", message)
	}
}

// reportOn writes a project of one model file, and gives its problems as `validate` prints them.
func reportOn(t *testing.T, dir, model string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Join(dir, "model"), 0o755),
		os.WriteFile(filepath.Join(dir, spec.ProjectFile), []byte("name: test"), 0o600),
		os.WriteFile(filepath.Join(dir, "model", "model.yaml"), []byte(model), 0o600)); err != nil {
		t.Fatal(err)
	}
	_, err := Project(t.Context(), dir, "")
	if err == nil {
		return ""
	}
	problems, ok := errors.AsType[spec.Diagnostics](err)
	if !ok {
		t.Fatal(err)
	}
	var text strings.Builder
	Report{Diagnostics: problems}.Text(&text)
	return text.String()
}
