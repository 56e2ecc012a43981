// Command bench times the starloom binary on generated data. See docs/benchmarks.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"starloom/internal/display"
)

// bench holds the settings, and the results so far.
type bench struct {
	binary, dir     string
	rows, customers int
	repeats         int
	results         [][]string
}

func main() {
	b := &bench{}
	flag.StringVar(&b.binary, "starloom", "bin/starloom", "the binary to time")
	flag.StringVar(&b.dir, "keep", "", "a new folder to work in and leave behind")
	flag.IntVar(&b.rows, "rows", 10_000_000, "fact rows in the load; there is one customer for every ten")
	flag.IntVar(&b.repeats, "repeats", 3, "runs of each measure, of which the median counts")
	only := flag.String("only", "", "one of load, history and overhead")
	flag.Parse()
	b.customers = b.rows / 10
	if err := b.run(*only); err != nil {
		log.Fatal(err)
	}
	display.Table(os.Stdout, display.Columns(1, "measure", "seconds", "range", "ratio"), b.results)
}

func (b *bench) run(only string) (err error) {
	if b.binary, err = filepath.Abs(b.binary); err != nil {
		return err
	}
	if b.dir == "" {
		if b.dir, err = os.MkdirTemp("", "starloom-bench-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	}
	suites := map[string]func(*project){"load": b.load, "history": b.history, "overhead": b.overhead}
	for _, name := range []string{"load", "history", "overhead"} {
		if only == "" || only == name {
			log.Println("measuring", name)
			p := b.newProject(name)
			if suites[name](p); *p.err != nil {
				return *p.err
			}
		}
	}
	return nil
}

type timings []time.Duration

func (t timings) median() float64 { return slices.Sorted(slices.Values(t))[len(t)/2].Seconds() }

// record adds a line, with its ratio to the baseline if there is one.
func (b *bench) record(measure string, times, baseline timings) {
	ratio := ""
	if baseline != nil {
		ratio = fmt.Sprintf("%.2fx", times.median()/baseline.median())
	}
	spread := fmt.Sprintf("%.2f-%.2f", slices.Min(times).Seconds(), slices.Max(times).Seconds())
	b.results = append(b.results, []string{measure, fmt.Sprintf("%.2f", times.median()), spread, ratio})
}
