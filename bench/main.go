// Command bench times the starloom binary and its peers on generated data. See docs/benchmarks.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// bench holds the settings, and the results so far.
type bench struct {
	workload
	report
	ctx                        context.Context
	binary, tools, dir         string
	scale                      float64
	repeats, slowRepeats, port int
	// only names the parts to run, and peers the tools to compare with.
	only, peers selection
	keep        bool
	// err is the first error of the current part. Once it is set, the rest of the part is skipped.
	err error
}

// selection is a flag's list of names. An empty one selects everything.
type selection []string

func (s *selection) set(list string) error {
	*s = strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
	return nil
}

// has reports whether a name is selected. Selecting the case `wide:csv` also selects its part, `wide`.
func (s selection) has(name string) bool {
	return len(s) == 0 || slices.ContainsFunc(s, func(item string) bool {
		return item == name || strings.HasPrefix(item, name+":")
	})
}

func (s selection) check(known []string) error {
	for _, name := range s {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%q is none of %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

// part is a group of measures that is run, and fails, as one.
type part struct {
	name    string
	measure func()
}

func (b *bench) parts() []part {
	return []part{{"cycle", b.cycle}, {"load", b.load}, {"spark", b.spark}, {"history", b.history}, {"joins", b.joins},
		{"overhead", b.overhead}, {"memory", b.memory}, {"nested", b.nested}, {"workbook", b.workbook}, {"databases", b.databases}, {"wide", b.wide}}
}

// runOwnCommand does the work that a measure has started this program again for, if the arguments name any.
func runOwnCommand(args []string) (isOwn bool, err error) {
	switch {
	case len(args) == 2 && args[0] == sqlCommand:
		return true, runSQL(args[1])
	case len(args) == 3 && args[0] == writeWorkbookCommand:
		return true, writeWorkbook(args[1], args[2])
	case len(args) == 2 && args[0] == readWorkbookCommand:
		return true, readWorkbook(args[1])
	case len(args) == 3 && args[0] == readDatabaseCommand:
		return true, readDatabase(args[1], args[2])
	default:
		return false, nil
	}
}

func main() {
	if isOwn, err := runOwnCommand(os.Args[1:]); err != nil {
		log.Fatal(err)
	} else if isOwn {
		return
	}
	b := &bench{}
	flag.StringVar(&b.binary, "starloom", "bin/starloom", "the binary to time")
	flag.StringVar(&b.dir, "keep", "", "a new folder to work in and leave behind")
	flag.Float64Var(&b.scale, "scale", 1, "the size of the data, to a hundredth; 1 is ten million orders a day")
	flag.IntVar(&b.repeats, "repeats", 3, "runs of each measure, of which the median counts")
	flag.IntVar(&b.slowRepeats, "slow-repeats", 1, "the same for Spark and the parts memory, workbook and wide")
	flag.IntVar(&b.port, "port", 21700, "the first of five loopback ports for Spark, S3 and the databases")
	flag.Func("only", "some of cycle,load,spark,history,joins,overhead,memory,nested,workbook,databases,wide; wide:NAME is one case", b.only.set)
	flag.Func("peers", "some of bare,dbt,sqlmesh,pyspark, for the cycle", b.peers.set)
	markdown := flag.String("markdown", "", "a file to write the tables to")
	chart := flag.String("svg", "", "a file to write the cycle's chart to")
	flag.Parse()
	if err := b.checkFlags(*chart != ""); err != nil {
		log.Println(err)
		os.Exit(2)
	}
	var stop func()
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run()
	stop()
	// The results of the parts that passed are reported even if another part failed.
	b.print(os.Stdout)
	if err = errors.Join(err, b.saveMarkdown(*markdown), b.saveChart(*chart)); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) checkFlags(wantsChart bool) error {
	var parts, peers []string
	for _, p := range b.parts() {
		parts = append(parts, p.name)
	}
	cases, err := wideCases(workload{})
	for _, c := range cases {
		parts = append(parts, "wide:"+c.Name)
	}
	for _, c := range peerTools() {
		peers = append(peers, c.id)
	}
	if b.scale < 0.01 || b.repeats < 1 || b.slowRepeats < 1 {
		err = errors.Join(err, errors.New("-scale must be at least 0.01, and the repeats at least 1"))
	}
	if wantsChart && !b.only.has("cycle") {
		err = errors.Join(err, errors.New("-svg draws the part cycle, which -only leaves out"))
	}
	return errors.Join(err, b.only.check(parts), b.peers.check(peers))
}

func (b *bench) run() (err error) {
	b.workload, b.keep = newWorkload(int(math.Round(b.scale*100))*100_000), b.dir != ""
	if b.keep {
		err = os.Mkdir(b.dir, 0o755)
	} else if b.dir, err = os.MkdirTemp("", "starloom-bench-"); err == nil {
		defer func() { err = errors.Join(err, os.RemoveAll(b.dir)) }()
	}
	b.tools = ".tools"
	for _, path := range []*string{&b.binary, &b.tools, &b.dir} {
		absolute, failure := filepath.Abs(*path)
		*path, err = absolute, errors.Join(err, failure)
	}
	if err = errors.Join(err, isolateEnvironment()); err != nil {
		return err
	}
	for _, p := range b.parts() {
		if b.only.has(p.name) && b.ctx.Err() == nil {
			log.Println("measuring", p.name)
			start := time.Now()
			if p.measure(); b.err != nil {
				log.Printf("%s failed: %v", p.name, b.err)
				err, b.err = errors.Join(err, fmt.Errorf("the part %s failed", p.name)), nil
			}
			b.folder(p.name).discard()
			log.Println(p.name, "took", time.Since(start).Round(time.Second))
		}
	}
	return errors.Join(err, b.ctx.Err())
}

// isolateEnvironment keeps every tool from reporting usage, and from finding the user's own accounts and servers.
func isolateEnvironment() (err error) {
	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(setting, "=")
		if family, _, _ := strings.Cut(name, "_"); slices.Contains([]string{"AWS", "SPARK", "DBT", "SQLMESH"}, family) {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	for name, value := range map[string]string{
		"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "true",
		"SNOWFLAKE_DISABLE_PLATFORM_DETECTION": "true", "SF_DISABLE_MINICORE": "true", "SPARK_LOCAL_IP": loopback,
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": "bench", "AWS_SECRET_ACCESS_KEY": "bench", "AWS_REGION": "us-east-1",
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

// do runs a piece of work unless the part has already failed, so that a measure reads as a plain list of actions.
func (b *bench) do(work func() error) {
	if b.err == nil {
		b.err = work()
	}
}
