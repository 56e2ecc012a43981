package spec

import (
	"slices"
	"strings"
	"time"
)

// Silence is how long a source may bring nothing new.
type Silence struct {
	Limit time.Duration
	// Written is the limit as the model spells it.
	Written string
	Fail    bool
}

// Assertion is a query that must give no rows.
type Assertion struct {
	Name        string
	Description string
	Query       *Expr
	Fail        bool
	// Reads lists the model's tables that it names.
	Reads []*Table
}

// resolveFreshness puts the limit that fails before the one that warns.
func (r *resolver) resolveFreshness(n *node) (limits []Silence) {
	for _, key := range []string{"fail_after", "warn_after"} {
		if written := n.get(key); written != nil {
			limit, ok := parseDuration(written.value)
			if !ok {
				r.problems.Add(written.pos, CodeBadValue, "write a whole number and s, m, h, d or w, such as 36h", "%q is not a duration", written.value)
			}
			limits = append(limits, Silence{limit, written.value, key == "fail_after"})
		}
	}
	return limits
}

func (r *resolver) resolveAssertions(documents []*node) {
	for _, n := range r.section(documents, "assertions", map[string]Pos{}) {
		query := n.get("query")
		if n.shape == scalar && !n.broken {
			query = n
		}
		a := &Assertion{Name: n.name(), Description: n.get("description").text(), Query: r.resolveQuery(query), Fail: n.get("action").text() != "warn"}
		if a.Query == nil {
			continue
		}
		for _, table := range r.project.Order {
			if slices.ContainsFunc(a.Query.Syntax.Tables, func(named TableName) bool { return strings.EqualFold(named.Text, table.Name) }) {
				a.Reads = append(a.Reads, table)
			}
		}
		r.project.Assertions = append(r.project.Assertions, a)
	}
}
