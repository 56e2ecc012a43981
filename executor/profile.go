package executor

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"starloom/executor/engine"
	"starloom/spec"
)

// Profile is a driver that adds up the time of each kind of statement in each step.
type Profile struct {
	engine.Driver
	mutex   sync.Mutex
	timings map[timingKey]Timing
}

type timingKey struct{ step, statement string }

// Timing is the total time of one step's statements that have the same verb and table.
// Step is empty for statements outside any step, such as those on the ledgers.
type Timing struct {
	Step      string  `json:"step"`
	Statement string  `json:"statement"`
	Count     int     `json:"count"`
	Seconds   float64 `json:"seconds"`
}

// NewProfile times what goes to a driver's engine.
func NewProfile(driver engine.Driver) *Profile {
	return &Profile{Driver: driver, timings: map[timingKey]Timing{}}
}

// Timings lists the slowest first.
func (p *Profile) Timings() (timings []Timing) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, timing := range p.timings {
		timings = append(timings, timing)
	}
	slices.SortFunc(timings, func(a, b Timing) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return timings
}

func (p *Profile) record(step, statement string, start time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	key := timingKey{step, statement}
	p.timings[key] = Timing{step, statement, p.timings[key].Count + 1, p.timings[key].Seconds + time.Since(start).Seconds()}
}

// Open gives an engine whose connections are timed.
func (p *Profile) Open(ctx context.Context, project *spec.Project, access engine.Access) (engine.Engine, error) {
	defer p.record("", "opening", time.Now())
	db, err := p.Driver.Open(ctx, project, access)
	return profiledEngine{db, p}, err
}

type profiledEngine struct {
	engine.Engine
	profile *Profile
}

func (e profiledEngine) Connect(ctx context.Context) (engine.Conn, error) {
	conn, err := e.Engine.Connect(ctx)
	return profiledConn{conn, e.profile}, err
}

func (e profiledEngine) Upload(ctx context.Context, conn engine.Conn, folder, name string) (engine.Upload, error) {
	defer e.profile.record(engine.StepOf(ctx).ID, "uploading", time.Now())
	return e.Engine.(engine.Uploader).Upload(ctx, conn, folder, name)
}

// Close is timed because an engine may write its checkpoint then.
func (e profiledEngine) Close() error {
	defer e.profile.record("", "closing", time.Now())
	return e.Engine.Close()
}

type profiledConn struct {
	engine.Conn
	profile *Profile
}

func (c profiledConn) Exec(ctx context.Context, sql string) error {
	defer c.profile.record(engine.StepOf(ctx).ID, label(sql), time.Now())
	return c.Conn.Exec(ctx, sql)
}

func (c profiledConn) Query(ctx context.Context, sql string) (engine.Rows, error) {
	defer c.profile.record(engine.StepOf(ctx).ID, "SELECT", time.Now())
	return c.Conn.Query(ctx, sql)
}

var (
	verb   = regexp.MustCompile(`^[A-Z]*`)
	target = regexp.MustCompile(`^(?:INSERT INTO|DELETE FROM|MERGE INTO|UPDATE|CREATE (?:OR REPLACE )?(?:TEMP )?(?:TABLE|VIEW)) (?:IF NOT EXISTS )?(?:[^\s(]+\.)?([^\s(.]+)\s`)
)

// label gives a statement's verb and table, and none of the values that follow them.
func label(sql string) string {
	if match := target.FindStringSubmatch(sql); match != nil {
		return verb.FindString(sql) + " " + strings.Trim(match[1], "\"`")
	}
	return verb.FindString(sql)
}
