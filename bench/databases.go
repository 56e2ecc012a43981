package main

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	// These two register themselves with database/sql.
	_ "github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	_ "github.com/mattn/go-sqlite3"

	"starloom/internal/display"
	"starloom/spec"
)

// readDatabaseCommand makes this program read a table with the driver alone, in a process of its own.
const readDatabaseCommand = "read-database"

const databaseModel = `
sources:
  orders:
    connection: app
    table: orders
    columns: {order_id: bigint, ordered_at: timestamp, customer_id: string, product_id: string, quantity: int, amount: "decimal(18,2)"}
facts:
  fact_order: {source: orders, grain: [order_id], columns: {ordered_at: , customer_id: , product_id: , quantity: , amount: }}
`

// database is an operational database, with its own SQL for a timestamp's type and for the time of order n.
type database struct {
	name                string
	driver              spec.Driver
	url                 string
	timeType, orderedAt string
}

// databases times the load of a table against its driver's reading of the same rows into Go's own types.
func (b *bench) databases() {
	postgres, mysql, stop := b.serveDatabases()
	defer stop()
	b.do(func() error { return database{driver: spec.MySQL, url: mysql}.exec(b.ctx, "CREATE DATABASE bench") })
	for _, d := range []database{
		{"PostgreSQL", spec.Postgres, postgres, "timestamp", "TIMESTAMP '2026-01-01' + n * INTERVAL '1 second'"},
		{"MySQL", spec.MySQL, mysql + "bench", "datetime", "TIMESTAMP '2026-01-01 00:00:00' + INTERVAL n SECOND"},
		{"SQLite", spec.SQLite, b.folder("databases").pathFor("app.db"), "datetime", "datetime('2026-01-01', n || ' seconds')"},
	} {
		rows := b.rows / 10
		p, subject := b.withOrdersIn(d, rows), display.Count(rows, "row")+" from "+d.name
		restore := p.checkpoint()
		var bare, load samples
		for range b.repeats {
			restore()
			bare, load = append(bare, p.self(readDatabaseCommand, string(d.driver), d.url)), append(load, p.repeat(1, "apply")...)
			p.expectEqual("the bare read", bare[len(bare)-1].answer, strconv.Itoa(rows))
		}
		p.expect(wholeOrders, strconv.Itoa(rows))
		p.discard()
		b.record(subject+", read by its driver", bare)
		b.record("The same with apply", load)
		b.atMost(subject+" against its bare read", load.median()/bare.median(), 2, "x")

		p = b.withOrdersIn(d, b.rows)
		p.write("starloom.yaml", d.settings()+"targets: {only: {engine: duckdb, memory_limit: 500MB}}")
		b.record("Ten times the rows, with memory_limit: 500MB", p.repeat(b.slowRepeats, "apply"))
		p.expect(wholeOrders, strconv.Itoa(b.rows))
		p.discard()
	}
}

const wholeOrders = "SELECT count(*) FROM fact_order WHERE amount * 100 = order_id % 10000 AND ordered_at = TIMESTAMP '2026-01-01' + to_seconds(order_id)"

// serveDatabases starts the servers of the tests, which stop when the input of their command is closed.
func (b *bench) serveDatabases() (postgres, mysql string, stop func()) {
	// That script takes the seventh and eighth port of its range.
	p := &project{bench: b, dir: ".", env: []string{fmt.Sprint("ENGINE_PORTS=", b.port-6)}}
	servers := p.command(".ci/engines/databases", "sh", "-c", `echo "started $STARLOOM_TEST_POSTGRES $STARLOOM_TEST_MYSQL"; cat`)
	servers.Stderr, servers.Cancel, stop = os.Stderr, nil, func() {}
	b.do(func() error {
		in, inErr := servers.StdinPipe()
		out, outErr := servers.StdoutPipe()
		if err := errors.Join(inErr, outErr, servers.Start()); err != nil {
			return err
		}
		// The errors are dropped because they can only say that the servers have ended.
		stop = func() { _, _ = in.Close(), servers.Wait() }
		for lines := bufio.NewScanner(out); lines.Scan(); {
			if _, err := fmt.Sscanf(lines.Text(), "started %s %s", &postgres, &mysql); err == nil {
				return nil
			}
		}
		return errors.New("PostgreSQL and MySQL did not start")
	})
	return postgres, mysql, stop
}

func (d database) settings() string {
	return fmt.Sprintf("name: bench\nconnections: {app: {driver: %s, url: \"${env.APP_URL}\"}}\n", d.driver)
}

// withOrdersIn fills a database's table, and gives a project that reads it.
func (b *bench) withOrdersIn(d database, count int) *project {
	p := b.folder("databases", d.name, strconv.Itoa(count))
	p.env = []string{"APP_URL=" + d.url}
	p.write("starloom.yaml", d.settings())
	p.write("model/model.yaml", databaseModel)
	p.do(func() error {
		return d.exec(b.ctx, fmt.Sprintf(`DROP TABLE IF EXISTS orders;
			CREATE TABLE orders (order_id bigint PRIMARY KEY, ordered_at %s, customer_id varchar(20), product_id varchar(20), quantity int, amount decimal(18,2));
			INSERT INTO orders
			WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < %d)
			SELECT n, %s, concat('C', n %% 1000000), concat('P', n %% 50000), 1 + n %% 9, n %% 10000 / 100.0 FROM numbers`, d.timeType, count, d.orderedAt))
	})
	return p
}

func (d database) open() (*sql.DB, error) {
	if d.driver == spec.SQLite {
		return sql.Open("sqlite3", d.url)
	}
	address, err := url.Parse(d.url)
	if err != nil {
		return nil, err
	}
	// Starloom uses TLS where the server offers it, so the bare read does too.
	settings := []string{"tls=preferred", "parseTime=true", "multiStatements=true", "cte_max_recursion_depth=4000000000"}
	return sql.Open("mysql", fmt.Sprintf("%s@tcp(%s)%s?%s", address.User, address.Host, address.Path, strings.Join(settings, "&")))
}

func (d database) exec(ctx context.Context, script string) error {
	if d.driver == spec.Postgres {
		conn, err := pgx.Connect(ctx, d.url)
		if err != nil {
			return err
		}
		return errors.Join(conn.PgConn().Exec(ctx, script).Close(), conn.PgConn().Exec(ctx, "VACUUM").Close(), conn.Close(ctx))
	}
	db, err := d.open()
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, script)
	return errors.Join(err, db.Close())
}

// scanner is the rows of either pgx or database/sql.
type scanner interface {
	Next() bool
	Scan(into ...any) error
	Err() error
}

func (d database) query(ctx context.Context, query string) (scanner, error) {
	if d.driver == spec.Postgres {
		conn, err := pgx.Connect(ctx, d.url)
		if err != nil {
			return nil, err
		}
		return conn.Query(ctx, query)
	}
	db, err := d.open()
	if err != nil {
		return nil, err
	}
	return db.QueryContext(ctx, query) //nolint:rowserrcheck // The caller does that.
}

// readDatabase prints the number of rows. The connection ends with the process.
func readDatabase(driver, url string) error {
	rows, err := database{driver: spec.Driver(driver), url: url}.query(context.Background(), "SELECT * FROM orders")
	if err != nil {
		return err
	}
	var order, quantity int64
	var customer, product, amount string
	var orderedAt time.Time
	count := 0
	for ; err == nil && rows.Next(); count++ {
		err = rows.Scan(&order, &orderedAt, &customer, &product, &quantity, &amount)
	}
	fmt.Println(count)
	return errors.Join(err, rows.Err())
}
