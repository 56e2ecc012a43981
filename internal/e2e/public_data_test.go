package e2e

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// publicData finds files that are too large, or not ours, to keep in the repository.
func publicData(t *testing.T, pattern string) []string {
	onlyIfLong(t)
	root := os.Getenv("STARLOOM_TEST_DATA")
	files, _ := filepath.Glob(filepath.Join(root, pattern))
	if root == "" || len(files) == 0 {
		t.Skip("set STARLOOM_TEST_DATA to a folder that holds " + pattern)
	}
	return files
}

func TestNewYorkFlights(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
sources:
  flights:
    path: landing/flights_*.csv
    null_values: [NA]
    columns: {year: int, month: int, day: int, carrier: string, flight: int, tailnum: string, origin: string, dest: string, distance: int, arr_delay: int}
  planes: {path: landing/planes.csv, null_values: [NA], columns: {tailnum: string, manufacturer: string, year: int}}
  airports: {path: landing/airports.csv, null_values: [NA], columns: {faa: string, name: string, lat: double}}
dimensions:
  dim_plane: {source: planes, key: [tailnum], columns: {manufacturer: , year: }}
  dim_airport: {source: airports, key: [faa], columns: {name: , lat: }}
facts:
  fact_flight:
    source: flights
    grain: [year, month, day, carrier, flight]
    columns: {distance: , arr_delay: }
    lookups:
      plane_sk: {dimension: dim_plane, copy: [manufacturer]}
      origin_sk: {dimension: dim_airport, key: [origin]}
      dest_sk: {dimension: dim_airport, key: [dest]}`)
	for _, pattern := range []string{"flights_*.csv", "airports.csv", "planes.csv"} {
		for _, file := range publicData(t, "nycflights13/"+pattern) {
			p.copyIn(file, "landing")
		}
		p.apply()
		p.expect("select count(*), sum(distance), sum(arr_delay) from fact_flight", "109119,110771244,764448")
	}
	p.expect("select _lookup, count(*) from fact_flight__pending group by 1 order by 1", "dest_sk,2682", "plane_sk,16730")
	p.run("status").says("SJU (1,969), BQN (336), STT (257), PSE (120)")
	p.run("check")
}

func TestIndexConstituentsInAnyOrder(t *testing.T) {
	files := publicData(t, "sp500/snapshots/*.csv")
	const model = `
sources:
  constituents:
    path: landing
    columns:
      {symbol: string, security: string, gics_sector: string, gics_sub_industry: {type: string, from: GICS Sub-Industry},
       headquarters_location: string, date_added: string, cik: string, founded: string,
       taken: {type: date, from_path: '_([\d-]+)\.csv'}}
dimensions:
  dim_company:
    {source: constituents, key: [symbol], scd: 2, feed: snapshots, snapshot_at: taken,
     columns: {security: , gics_sector: , gics_sub_industry: , headquarters_location: , date_added: , cik: , founded: }}`
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const versions = "select * exclude (company_sk, _loaded_at, _updated_at) from dim_company order by all"
		atOnce, shuffled := newProject(t, e, model), newProject(t, e, model)
		for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(files)) {
			atOnce.copyIn(files[i], "landing")
			shuffled.copyIn(files[i], "landing").apply()
		}
		atOnce.apply()
		atOnce.expect("select count(distinct symbol), count(*), count(*) filter (is_current) from dim_company where company_sk > 0", "572,766,503")
		shuffled.expect(versions, atOnce.rows(versions)...)
		shuffled.run("check")
	})
}
