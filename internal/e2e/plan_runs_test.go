package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"starloom/ddl"
	"starloom/executor/engine"
)

// The forms that the executor may put in place of a parameter.
const (
	literal     = `(?:NULL|CAST\(NULL AS \w+\)|TRUE|FALSE|-?\d[\d.]*(?:e[-+]\d+)?|(?:TIMESTAMP |DATE )?'(?:[^']|'')*')`
	literals    = literal + `(?:, ` + literal + `)*`
	literalRows = literals + `(?:\),\s+\(` + literals + `)*`
	csvColumn   = `delivered\.c\d+`
)

// parameterForm matches what may stand for a parameter. All but those that describe the due files are one literal.
func parameterForm(name string) string {
	switch {
	case name == "files" || name == "lines":
		return literalRows
	case name == "paths":
		return `\[` + literals + `\]`
	case name == "delivery":
		return `\d+ \+ file_index`
	case name == "header":
		return `\{(?:'c\d+': 'VARCHAR'(?:, )?)+\}`
	case name == "is_blank":
		return `CASE (?:WHEN trim\(` + csvColumn + `\) <> '' THEN FALSE )+ELSE TRUE END`
	case strings.HasPrefix(name, "from_"):
		return `(?:` + csvColumn + `|CAST\(` + literal + ` AS VARCHAR\))`
	default:
		return literal
	}
}

// filledIn matches a planned statement with values in place of its parameters.
func filledIn(planned string) *regexp.Regexp {
	pattern := regexp.MustCompile(`\\\$[a-z]\w*`).ReplaceAllStringFunc(regexp.QuoteMeta(planned), func(parameter string) string {
		return parameterForm(strings.TrimPrefix(parameter, `\$`))
	})
	return regexp.MustCompile("^" + pattern + "$")
}

var (
	controlsSession = regexp.MustCompile(`^(BEGIN|COMMIT|USE \S+)$`)
	recordsTheRun   = regexp.MustCompile(`^(INSERT INTO|UPDATE) \S+\."(runs|metrics|alerts)"|^MERGE INTO \S+\."deliveries"`)
	readsNoRows     = regexp.MustCompile(`^SELECT \* FROM \S+ LIMIT 0$`)
	// Values from the paths of files are converted by the engine, before they go into $files.
	convertsPathValues = regexp.MustCompile(`^SELECT [^\n]* FROM unnest\(CAST\(\[` + literals + `\] AS VARCHAR\[\]\)\) AS \w+ \(\w+\)$`)
	qualifiedTable     = regexp.MustCompile(`"\w+"\."\w+"\."(\w+)"`)
)

// isBookkeeping tells what the executor may send although no step lists it.
func (s sentStatement) isBookkeeping() bool {
	if !s.isQuery {
		return controlsSession.MatchString(s.sql) || s.step == "" && recordsTheRun.MatchString(s.sql)
	}
	tables := found(qualifiedTable.String(), s.sql)
	if s.step != "" {
		return slices.Equal(tables, []string{"deliveries"}) || convertsPathValues.MatchString(s.sql)
	}
	isLedger := func(name string) bool {
		return slices.ContainsFunc(append(ddl.Ledgers(), ddl.Format), func(ledger ddl.Table) bool { return ledger.Name == name })
	}
	return readsNoRows.MatchString(s.sql) || len(slices.DeleteFunc(tables, isLedger)) == 0
}

// conditions holds whether each parameter of a table is set, as far as the results of its probes show.
type conditions map[string]bool

func (c conditions) learn(result engine.Rows) {
	if len(result.Rows) != 1 {
		return
	}
	for i, field := range result.Fields {
		c[strings.ToLower(field.Name)] = !slices.Contains([]string{"", "false", "0"}, result.Rows[0].Text(i))
	}
}

// judge says whether a statement must run, or must not. It says neither if no probe has given one of the parameters.
func (c conditions) judge(statement printedStatement) (must, mustNot bool) {
	must = true
	for _, condition := range statement.If {
		name, isReversed := strings.CutPrefix(condition, "!")
		isSet, isKnown := c[name]
		if isKnown && isSet == isReversed {
			return false, true
		}
		must = must && isKnown
	}
	return must, false
}

// requireRunAsPlanned holds a run against its plan. Each step must send its own statements, in order and
// on their conditions, and nothing else. It gives the number of statements of each role that ran.
func requireRunAsPlanned(t *testing.T, plan printedPlan, sent []sentStatement, hasDeliveries bool) map[string]int {
	t.Helper()
	byStep, byTable, ran := map[string][]sentStatement{}, map[string]conditions{}, map[string]int{}
	for _, s := range sent {
		if !slices.Contains(plan.Setup, s.sql) {
			byStep[s.step] = append(byStep[s.step], s)
		}
	}
	for _, step := range plan.Steps {
		if byTable[step.Table] == nil {
			byTable[step.Table] = conditions{"deliveries": hasDeliveries}
		}
		known, rest := byTable[step.Table], byStep[step.ID]
		for _, planned := range step.Statements {
			must, mustNot := known.judge(planned)
			if mustNot || planned.SQL == "" || planned.Role == "read" && !hasDeliveries {
				continue
			}
			pattern := filledIn(planned.SQL)
			next := slices.IndexFunc(rest, func(s sentStatement) bool { return pattern.MatchString(s.sql) || !s.isBookkeeping() })
			if next >= 0 && pattern.MatchString(rest[next].sql) {
				known.learn(rest[next].result)
				ran[planned.Role]++
				rest = rest[next+1:]
			} else if must {
				instead := "nothing more"
				if next >= 0 {
					instead = rest[next].sql
				}
				t.Fatalf("%s should have run this %s next:\n%s\nbut it ran:\n%s", step.ID, planned.Role, planned.SQL, instead)
			}
		}
		byStep[step.ID] = rest
	}
	for step, rest := range byStep {
		for _, s := range slices.DeleteFunc(rest, sentStatement.isBookkeeping) {
			t.Errorf("the plan lacks this, at this point of step %q:\n%s", step, s.sql)
		}
	}
	return ran
}

func TestApplyRunsWhatPlanPrints(t *testing.T) {
	t.Parallel()
	p := eventfulRun(t, embedded())
	// A repeated row makes the run pass through the gate that looks for rows in conflict.
	p.items("b", "red@3", "green@6", "B=pink@3", "B=pink@3")
	plan := p.plan()
	_, sent := p.record("apply", "--now", "2026-06-02")
	ran := requireRunAsPlanned(t, plan, sent, true)
	for role, fewest := range map[string]int{"read": 3, "work": 40, "probe": 15, "measure": 5, "gate": 2, "write": 30} {
		if ran[role] < fewest {
			t.Errorf("only %d statements with the role %s ran", ran[role], role)
		}
	}

	_, sent = p.record("apply", "--now", "2026-06-02")
	requireRunAsPlanned(t, plan, sent, false)
	p.same("the writes of a run with nothing new", lastingWrites(sent), nil)
}

// lastingWrites gives the statements that change anything but temporary tables and the record of the run.
func lastingWrites(sent []sentStatement) (writes []string) {
	for _, s := range sent {
		if !s.isQuery && !s.isBookkeeping() && !lastsOneConnection.MatchString(s.sql) {
			writes = append(writes, s.sql)
		}
	}
	return writes
}
