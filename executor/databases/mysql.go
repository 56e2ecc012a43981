package databases

import (
	"bytes"
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	mysqldriver "github.com/go-sql-driver/mysql"

	"starloom/internal/fault"
)

type mysql struct{ conn preparer }

func mysqlConfig(written string) (*mysqldriver.Config, error) {
	if err := checkURL(written, "mysql", "mariadb"); err != nil {
		return nil, err
	}
	parsed, err := url.Parse(written)
	if err != nil {
		return nil, malformedURL("mysql")
	}
	settings := parsed.Query()
	settings.Set("tls", cmp.Or(settings.Get("tls"), "preferred"))
	config, err := mysqldriver.ParseDSN("tcp(" + parsed.Host + ")/?" + settings.Encode())
	if err != nil {
		return nil, malformedURL("mysql")
	}
	config.User, config.DBName = parsed.User.Username(), strings.TrimPrefix(parsed.Path, "/")
	config.Passwd, _ = parsed.User.Password()
	config.Timeout, config.Logger = cmp.Or(config.Timeout, connectTimeout), &mysqldriver.NopLogger{}
	// A URL that is shared with an application may set these, which would change names or values, or let the server ask for files.
	config.ParseTime, config.ColumnsWithAlias, config.AllowAllFiles = false, false, false
	return config, nil
}

func openMySQL(ctx context.Context, url string) (session, error) {
	config, err := mysqlConfig(url)
	if err != nil {
		return nil, err
	}
	connector, err := mysqldriver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	// The driver's own timeout does not cover a server that accepts the connection and then says nothing.
	connecting, cancel := context.WithTimeout(ctx, config.Timeout)
	defer cancel()
	conn, err := connector.Connect(connecting)
	if err != nil {
		return nil, err
	}
	m := mysql{conn.(preparer)}
	if err := execAll(ctx, m.conn,
		"SET NAMES utf8mb4", "SET time_zone = '+00:00', sql_select_limit = 18446744073709551615, lock_wait_timeout = 60",
		"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY", "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
	); err != nil {
		return nil, errors.Join(err, m.close())
	}
	return m, nil
}

func (m mysql) close() error { return m.conn.Close() }

func (mysql) quote(name string) string { return quoteWith("`", name) }

func (m mysql) selected(field Field) string { return m.quote(field.Name) }

// explainMySQL marks the errors that the query or the data caused. MySQL gives many of those
// the general SQLSTATE, so the server's own troubles are told from them by their numbers.
func explainMySQL(err error) error {
	const (
		cannotWrite, diskFull, engineFailed, badFile, outOfMemory       = 3, 1021, 1030, 1033, 1041
		tableFull, lockTimeout, tableAltered, queryTimeout, idleTimeout = 1114, 1205, 1412, 3024, 4031
	)
	troubles := []uint16{cannotWrite, diskFull, engineFailed, badFile, outOfMemory, tableFull, lockTimeout, tableAltered, queryTimeout, idleTimeout}
	refusal, ok := errors.AsType[*mysqldriver.MySQLError](err)
	if !ok {
		return err
	}
	if state := string(refusal.SQLState[:]); isFaultState(state) || state == "HY000" && !slices.Contains(troubles, refusal.Number) {
		return fault.Errorf("%s", refusal.Message)
	}
	return err
}

func mysqlKind(typeName string) kind {
	switch strings.TrimPrefix(typeName, "UNSIGNED ") {
	case "TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT", "DECIMAL", "FLOAT", "DOUBLE":
		return number
	case "DATE", "DATETIME":
		return clock
	case "TIMESTAMP":
		return instant
	case "BIT":
		return bits
	default:
		return other
	}
}

// appendMySQLBytes spells a BIT as its number, and says that a TIMESTAMP is in UTC. A zero date is no time, and so gets no zone.
func appendMySQLBytes(text, value []byte, k kind) []byte {
	switch {
	case k == bits:
		var n uint64
		for _, b := range value {
			n = n<<8 | uint64(b)
		}
		return strconv.AppendUint(text, n, 10)
	case k == instant && !bytes.HasPrefix(value, []byte("0000")):
		return append(append(text, value...), "+00"...)
	default:
		return append(text, value...)
	}
}

func (m mysql) describe(ctx context.Context, query string) (fields []Field, err error) {
	err = withRows(ctx, m.conn, query, nil, func(rows driver.Rows) error {
		fields = fieldsOf(rows, mysqlKind)
		return nil
	})
	return fields, explainMySQL(err)
}

// since also lets through the zero dates, so that such a row is reported as bad rather than passed over.
func (m mysql) since(field Field, bound Bound) (string, any) {
	name := m.quote(field.Name)
	if bound.fitsNumber(field) {
		return name + " >= ?", *bound.number
	}
	if at := bound.timeFor(field); at != "" {
		return fmt.Sprintf("%[1]s >= CAST(? AS DATETIME(6)) OR %[1]s < '1000-01-01'", name), at
	}
	return "", nil
}

// stream needs a prepared statement even without parameters, as only that gets a FLOAT with all its digits.
func (m mysql) stream(ctx context.Context, query string, parameters []any, each func(Row) error) error {
	return explainMySQL(withRows(ctx, m.conn, query, parameters, func(rows driver.Rows) error {
		return eachRow(rows, fieldsOf(rows, mysqlKind), each)
	}))
}
