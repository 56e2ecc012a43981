package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/executor/engine"
	"starloom/spec"
)

var crashStride = flag.Int("crash.stride", 1, "with -long, try only every nth crash, except in the sweep of a load's writes")

var (
	// A crash loses what these did, so to die at one is the same as to die before the next statement that lasts.
	lastsOneConnection = regexp.MustCompile(`^(CREATE (OR REPLACE )?TEMP|USE |BEGIN)`)
	makesOrDropsWork   = regexp.MustCompile(`^(CREATE OR REPLACE|DROP) TABLE [^\n]*__work_`)
	namesTheLease      = regexp.MustCompile(`(?i)\blease\b`)
	writesRows         = regexp.MustCompile(`^(INSERT|DELETE|MERGE|COMMIT)`)
)

// crashPoints tells the statements at which a command may be made to die.
type crashPoints func(sql string) bool

func anyLastingStatement(sql string) bool { return !lastsOneConnection.MatchString(sql) }

func allButWorkTables(sql string) bool {
	return anyLastingStatement(sql) && !makesOrDropsWork.MatchString(sql)
}

func writesOfRows(sql string) bool { return writesRows.MatchString(sql) }

// include leaves out the statement that refreshes files' stamps. Whether a run sends it
// depends on how old the files are, so counting it would make the numbers vary with the machine's load.
func (counts crashPoints) include(sql string) bool {
	return counts(sql) && !strings.Contains(sql, "SET stamp = ")
}

// among gives the crash points of a recorded command.
func (counts crashPoints) among(sent []sentStatement) []sentStatement {
	return slices.DeleteFunc(slices.Clone(sent), func(s sentStatement) bool { return s.isQuery || !counts.include(s.sql) })
}

// crash is a driver that dies at one statement: that one fails, and so does every later one but for queries.
type crash struct {
	engine.Driver
	counts crashPoints
	// at numbers the fatal statement among those that count, from 1.
	at int
	// afterEffect lets the fatal statement run before it fails.
	afterEffect bool

	mutex sync.Mutex
	seen  int
	// fatal is the statement at which the driver died, or empty while it lives.
	fatal string
}

func (c *crash) Open(ctx context.Context, p *spec.Project, access engine.Access) (engine.Engine, error) {
	db, err := c.Driver.Open(ctx, p, access)
	return wrappedEngine{db, func(conn engine.Conn) engine.Conn { return crashingConn{conn, c} }}, err
}

type crashingConn struct {
	engine.Conn
	*crash
}

var errEngineGone = errors.New("the engine is gone")

func (c crashingConn) Exec(ctx context.Context, sql string) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// A remote engine's lease is still released, so that the next run need not wait for it to expire.
	if namesTheLease.MatchString(sql) && !strings.HasPrefix(sql, "CREATE") {
		return c.Conn.Exec(ctx, sql)
	}
	if c.fatal != "" {
		return errEngineGone
	}
	if c.counts.include(sql) {
		c.seen++
	}
	if c.seen < c.at {
		return c.Conn.Exec(ctx, sql)
	}
	if c.fatal = sql; c.afterEffect {
		return errors.Join(c.Conn.Exec(ctx, sql), errEngineGone)
	}
	return errEngineGone
}

// crashSweep makes one command die at each of its statements in turn, each time on a new copy of a project.
type crashSweep struct {
	start   *project
	command []string
	// sent is what the command sends when nothing goes wrong.
	sent   []sentStatement
	counts crashPoints
	// afterEffect says whether the fatal statement with this number runs before it fails.
	afterEffect func(at int) bool
	// sample is the number of crashes to try without -long.
	sample int
	// ignoresStride keeps every crash with -long, whatever -crash.stride says.
	ignoresStride bool
}

func always(int) bool        { return true }
func never(int) bool         { return false }
func everyOther(at int) bool { return at%2 == 0 }

// chosen numbers the statements to die at. They are evenly spread, from a start that the seed picks.
func (s crashSweep) chosen(t *testing.T, total int) (numbers []int) {
	const fewest = 5
	if total < fewest {
		t.Fatalf("%s has only %d statements to die at", s.command, total)
	}
	stride := (total + s.sample - 1) / s.sample
	if *long && s.ignoresStride {
		stride = 1
	} else if *long {
		stride = min(stride, *crashStride)
	}
	first := 1 + rand.New(rand.NewPCG(seed(), uint64(total))).IntN(stride)
	for at := first; at <= total; at += stride {
		numbers = append(numbers, at)
	}
	return numbers
}

// run requires each crash to happen and to be reported, and then hands the crashed copy to afterwards.
func (s crashSweep) run(t *testing.T, afterwards func(p *project, fatal string)) {
	for _, at := range s.chosen(t, len(s.counts.among(s.sent))) {
		t.Run(fmt.Sprint("at_", at), func(t *testing.T) {
			t.Parallel()
			p := copyOf(t, s.start.testEngine, s.start.dir)
			dying := &crash{Driver: p.targetDriver(), counts: s.counts, at: at, afterEffect: s.afterEffect(at)}
			o := p.through(dying).try(s.command...)
			if dying.fatal == "" {
				t.Fatalf("no crash happened, as the command sent only %d statements that count: %s", dying.seen, o)
			}
			if o.code != cli.ExitFailure || !strings.Contains(o.stderr, errEngineGone.Error()) {
				t.Fatalf("the command died at %s\nand gave %s", dying.fatal, o)
			}
			afterwards(p, dying.fatal)
		})
	}
}
