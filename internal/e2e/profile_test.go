package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"starloom/executor"
)

func TestProfileNamesStatementsAndNoValues(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e).items("a", "red@1").sales("private", "1=A@2")
		var report struct{ Profile []executor.Timing }
		p.must(json.Unmarshal([]byte(p.apply("--profile", "--format", "json").stdout), &report))
		var seen []string
		for _, timing := range report.Profile {
			if seen = append(seen, strings.ToLower(timing.Step+" "+timing.Statement)); timing.Seconds <= 0 || len(strings.Fields(timing.Statement)) > 2 {
				t.Errorf("the profile has %+v", timing)
			}
		}
		if all := strings.Join(seen, "\n") + "\n"; !strings.Contains(all, "fact_sale.load insert fact_sale\n") || strings.Contains(all, "private") {
			t.Errorf("the profile is:\n%s", all)
		}
		p.items("b", "blue@2").apply("--profile").says("all others")
		p.links("1 blue")
	})
}
