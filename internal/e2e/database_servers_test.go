package e2e

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/spec"
)

// database is an operational database of one test's own.
type database struct {
	t      *testing.T
	driver spec.Driver
	// url is a path for SQLite.
	url string
}

// onEachDatabase runs a test on SQLite, and on the servers that `make test-engines` starts.
func onEachDatabase(t *testing.T, test func(t *testing.T, d *database)) {
	onDatabases(t, test, spec.SQLite, spec.Postgres, spec.MySQL)
}

func onDatabases(t *testing.T, test func(t *testing.T, d *database), drivers ...spec.Driver) {
	t.Parallel()
	for _, driver := range drivers {
		t.Run(string(driver), func(t *testing.T) {
			t.Parallel()
			test(t, newDatabase(t, driver))
		})
	}
}

func newDatabase(t *testing.T, driver spec.Driver) *database {
	if driver == spec.SQLite {
		return &database{t, driver, filepath.Join(t.TempDir(), "app #1.db")}
	}
	server := &database{t, driver, os.Getenv("STARLOOM_TEST_" + strings.ToUpper(string(driver)))}
	if server.url == "" {
		t.Skip("see `make test-engines`")
	}
	name, own := "t_"+strings.ToLower(rand.Text()[:10]), server.address()
	server.exec("CREATE DATABASE " + name)
	own.Path = "/" + name
	return &database{t, driver, own.String()}
}

func (d *database) must(err error) {
	if d.t.Helper(); err != nil {
		d.t.Fatal(err)
	}
}

func (d *database) address() *url.URL {
	address, err := url.Parse(d.url)
	d.must(err)
	return address
}

// exec runs statements as the application that owns the database would.
func (d *database) exec(script string) *database {
	d.t.Helper()
	d.must(d.try(script))
	return d
}

func (d *database) try(script string) error {
	ctx, name, source := context.Background(), "sqlite3", d.url
	switch d.driver {
	case spec.Postgres:
		conn, err := pgconn.Connect(ctx, d.url)
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close(ctx) }()
		return conn.Exec(ctx, script).Close()
	case spec.MySQL:
		address := d.address()
		password, _ := address.User.Password()
		name, source = "mysql", fmt.Sprintf("%s:%s@tcp(%s)%s?multiStatements=true&sql_mode=''", address.User.Username(), password, address.Host, address.Path)
	case spec.SQLite:
	}
	db, err := sql.Open(name, source)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Exec(script)
	return err
}

// pick gives the spelling for this database.
func (d *database) pick(sqlite, postgres, mysql string) string {
	return map[spec.Driver]string{spec.SQLite: sqlite, spec.Postgres: postgres, spec.MySQL: mysql}[d.driver]
}

// inEnvironment sets a variable that no other test uses, and gives its name.
func inEnvironment(t *testing.T, value string) string {
	name := "TEST_" + rand.Text()[:10] + "_URL"
	if err := os.Setenv(name, value); err != nil {
		t.Fatal(err)
	}
	return name
}

// project gives one in which the database is the connection `app`.
func (d *database) project(e testEngine, model string) *project {
	return d.serve(newProject(d.t, e, model), d.url)
}

// serve makes a URL that of the project's connection `app`.
func (d *database) serve(p *project, url string) *project {
	settings, _, _ := strings.Cut(p.read("starloom.yaml"), "connections:")
	return p.write("starloom.yaml", fmt.Sprintf("%sconnections: {app: {driver: %s, url: \"${env.%s}\"}}\n", settings, d.driver, inEnvironment(d.t, url)))
}

// proxy stands on loopback between Starloom and a server.
type proxy struct {
	url string
	// received counts the bytes that the server has sent.
	received atomic.Int64
}

// behindProxy calls `act` once the server has sent some bytes, and drops the connection unless that returns true.
func (d *database) behindProxy(after int64, act func() (goesOn bool)) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	d.must(err)
	d.t.Cleanup(func() { _ = listener.Close() })
	address := d.address()
	server := address.Host
	address.Host = listener.Addr().String()
	p, goesOn := &proxy{url: address.String()}, sync.OnceValue(act)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client, server, after, goesOn)
		}
	}()
	return p
}

func (p *proxy) relay(client net.Conn, address string, after int64, goesOn func() bool) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	for buffer := make([]byte, 4096); ; {
		n, err := server.Read(buffer)
		if p.received.Add(int64(n)) > after && !goesOn() {
			return
		}
		if _, unsent := client.Write(buffer[:n]); err != nil || unsent != nil {
			return
		}
	}
}

// withUploads is DuckDB planned as a remote engine is: it has no transactions, and a second engine types its rows and uploads them.
func withUploads() testEngine {
	return testEngine{name: "duckdb_with_uploads", driver: uploadingDriver{withoutTransactions().driver}}
}

type uploadingDriver struct{ engine.Driver }

func (d uploadingDriver) Dialect() dialect.Dialect { return uploadingDialect{d.Driver.Dialect()} }

func (d uploadingDriver) Open(ctx context.Context, p *spec.Project, access engine.Access) (engine.Engine, error) {
	db, err := d.Driver.Open(ctx, p, access)
	return uploadingEngine{db}, err
}

type uploadingDialect struct{ dialect.Dialect }

func (d uploadingDialect) Capabilities() dialect.Capabilities {
	can := d.Dialect.Capabilities()
	can.UploadsRows = true
	return can
}

func (uploadingDialect) Uploaded(name string, _ []dialect.Column) []string {
	return []string{"CREATE OR REPLACE TEMP TABLE " + name + " AS SELECT * FROM $uploaded"}
}

type uploadingEngine struct{ engine.Engine }

func (uploadingEngine) Upload(_ context.Context, _ engine.Conn, folder, _ string) (engine.Upload, error) {
	return engine.Upload{Relation: "read_parquet(" + dialect.DuckDB{}.Text(folder+"/*.parquet") + ")"}, nil
}
