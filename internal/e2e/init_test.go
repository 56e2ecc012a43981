package e2e

import (
	"path"
	"regexp"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/schemas"
)

func TestInitFromOwnFiles(t *testing.T) {
	t.Parallel()
	here := &project{t: t, dir: t.TempDir()}
	here.write("exports/stations/jan.csv", "Station ID;District;Since\r\nS1;Mitte;2026-01-01\r\nS2;Nord;2026-01-01\r\nS1;Ost;2026-03-05\r\n")
	here.deliver("exports/bikes.csv", "bike_id,model", "7,city").deliver("exports/rides/1.csv", "ride_id,at,station_id,bike_id", "1,2026-03-01,S1,7", "2,2026-03-06,S1,7")
	here.exits(cli.ExitUsage, "init", "mart", "--from", "nowhere").says("there is no file or folder")
	here.run("init", "mart", "--from", "exports").says("guessed a dimension")
	here.exits(cli.ExitUsage, "init", "mart", "--from", "exports").says("starloom import")
	here.run("init", "example")

	p := &project{t: t, dir: here.path("mart")}
	p.apply()
	p.expect("select ride_id, district, model from fact_ride join dim_station using (station_sk) join dim_bike using (bike_sk) order by 1", "1,Mitte,city", "2,Ost,city")

	p.write(".schemas/model.schema.json", "{}").run("init", "--schemas")
	for file, schema := range map[string]string{
		"mart/starloom.yaml": schemas.Project, "mart/model/rides.yaml": schemas.Model,
		"example/starloom.yaml": schemas.Project, "example/model/sales.yaml": schemas.Model, "example/tests/late_customer.yaml": schemas.Scenario,
	} {
		line, _, _ := strings.Cut(here.read(file), "\n")
		if here.read(path.Join(path.Dir(file), strings.TrimPrefix(line, "# yaml-language-server: $schema="))) != schema {
			t.Errorf("%s names another schema", file)
		}
	}
}

func TestCommandsOfTheWorkflowPass(t *testing.T) {
	t.Parallel()
	p := &project{t: t, dir: t.TempDir()}
	p.git("init", "-q")
	p.git("commit", "-qm", "start", "--allow-empty")
	p.run("init")
	p.run("migrate", "new")
	p.commit()
	var said string
	for _, command := range regexp.MustCompile(`starloom -C "\$PROJECT" ([^>;\n]+)`).FindAllStringSubmatch(p.read(".github/workflows/starloom.yml"), -1) {
		said += p.run(strings.Fields(command[1])...).stdout
	}
	outcome{t: t, stdout: said}.says("2 tables changed", "no difference", "1 of 1 scenario passed")
}
