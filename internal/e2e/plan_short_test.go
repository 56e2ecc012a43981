package e2e

import (
	"strings"
	"testing"
)

func TestTheDefaultPlanIsShortAndQuotesTheRealOne(t *testing.T) {
	t.Parallel()
	p := copyOf(t, embedded(), "../../examples/late_orders")
	short := p.run("plan").says(
		"dim_customer: a type 2 dimension", "due      landing/orders/2026-05-31.csv", "one row for each order_id",
		"a version opens at changed_at on a change of customer_name, city, tier", "customer_sk to dim_customer by customer_id, as of ordered_at",
		"for at most 7 days", "warns when late_pct > 5", `INSERT INTO "warehouse"."main"."fact_order"`, `INSERT INTO "warehouse"."main"."dim_customer"`)
	short.omits("$from_")
	if lines := strings.Count(short.stdout, "\n"); lines > 250 {
		t.Errorf("the plan has %d lines", lines)
	}
	all, quoted := p.run("plan", "--all").says("-- probe", "$from_order_id", "CREATE TEMP MACRO").stdout, 0
	for line := range strings.Lines(short.stdout) {
		if strings.HasSuffix(line, ";\n") {
			if quoted++; !strings.Contains(all, line) {
				t.Errorf("the whole plan lacks %s", line)
			}
		}
	}
	if quoted < 10 {
		t.Errorf("the plan has only %d statements", quoted)
	}
}

// Each statement of the short plan is the only one that makes its work table.
func TestTheDefaultPlanShowsOneVariantOfEverything(t *testing.T) {
	t.Parallel()
	for _, p := range everyFeature(t, embedded()) {
		for step := range strings.SplitSeq(p.run("plan", "--offline").stdout, "-- ==== ") {
			made := map[string]bool{}
			for line := range strings.Lines(step) {
				if strings.HasPrefix(line, "CREATE OR REPLACE TEMP") && made[line] {
					t.Errorf("a step has %s twice", line)
				}
				made[line] = true
			}
		}
	}
}
