package spec

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
)

// Driver is a kind of operational database.
type Driver string

// The drivers.
const (
	Postgres Driver = "postgres"
	MySQL    Driver = "mysql"
	SQLite   Driver = "sqlite"
)

// Database is an entry of `connections`: an operational database that sources read.
type Database struct {
	Name   string
	Pos    Pos
	Driver Driver
	// URL is a file's path for SQLite. Its ${env.NAME} and ${secret.NAME} are filled in only to connect.
	URL string
}

// Extract is the table or query of a source with a `connection`. It is kept apart from the source's own Table
// and Query, as its names mean nothing in the warehouse and its SQL is in the database's dialect.
type Extract struct {
	Database *Database
	Table    []string
	// Query is not parsed, so its Syntax is empty.
	Query *Expr
}

// Shown is the query without values from the environment, or the table's name.
func (e *Extract) Shown() string {
	if e.Query != nil {
		return e.Query.Shown
	}
	return strings.Join(e.Table, ".")
}

// Database finds a connection by name.
func (p *Project) Database(name string) *Database {
	return find(p.Databases, func(d *Database) bool { return d.Name == name })
}

// writtenPassword matches a password in a URL, in the keyword form of PostgreSQL, or in the form of MySQL's driver.
var writtenPassword = regexp.MustCompile(`(?i)^(\w[\w+]*://[^:/]*:.+|[^:/]*:[^/].*)@|password\s*=\s*[^&\s]`)

// HasPassword reports whether a URL spells out a password, rather than refer to one.
func HasPassword(written string) bool {
	return writtenPassword.MatchString(deferredPattern.ReplaceAllString(written, ""))
}

func (r *resolver) resolveDatabases(root *node) {
	for _, n := range root.get("connections").entries() {
		d := &Database{Name: n.name(), Pos: n.namePos(), Driver: Driver(n.get("driver").text())}
		if written := n.get("url"); written != nil {
			if d.URL = r.variables.withVars(written, nil); d.Driver != SQLite && HasPassword(d.URL) {
				r.problems.Add(written.pos, CodeSecret, "write ${env.NAME} for the password or the whole URL, or ${secret.NAME} for AWS Secrets Manager",
					"the password in `url` is a secret, and must not stand in a file")
			}
		}
		r.project.Databases = append(r.project.Databases, d)
	}
}

func (r *resolver) resolveExtract(n *node) *Extract {
	named := n.get("connection")
	e := &Extract{Database: r.project.Database(named.text()), Table: r.resolveTableName(n.get("table"))}
	if e.Database == nil {
		if e.Database = (&Database{Name: named.text()}); named != nil {
			fix := "declare it under `connections` in " + ProjectFile
			if len(r.project.Databases) > 0 {
				fix = Suggest(named.value, mapped(r.project.Databases, func(d *Database) string { return d.Name }))
			}
			r.problems.Add(named.pos, CodeReference, fix, "there is no connection %q", named.value)
		}
	}
	if query := n.get("query"); query != nil {
		e.Query = r.readDatabaseQuery(query, e.Database.Driver)
	}
	return e
}

// readDatabaseQuery leaves the SQL as it is written, as comments and quotes are not the same in every database.
func (r *resolver) readDatabaseQuery(n *node, driver Driver) *Expr {
	written := strings.TrimRight(strings.TrimSpace(cmp.Or(n.unexpanded, n.value)), "; \t\r\n")
	if n.shape == mapping || written == "" {
		r.problems.Add(n.pos, CodeExpression, "write one SELECT, in that database's own SQL", "this `query` runs in its connection's database, and in no engine")
		return nil
	}
	e := &Expr{SQL: written, Shown: written, Pos: n.pos}
	if n.unexpanded != "" {
		escaper := strings.NewReplacer("'", "''")
		if driver == MySQL {
			escaper = strings.NewReplacer("'", "''", `\`, `\\`, `"`, `\"`)
		}
		e.SQL = r.variables.withEnvironment(written, n.pos, escaper.Replace)
	}
	return e
}

var (
	// beforeURLPart matches what comes before a reference that stands for a part of a URL, rather than for its start.
	beforeURLPart  = regexp.MustCompile(`://|password=$`)
	beforePassword = regexp.MustCompile(`://[^:/@]*:$|password=$`)
)

// RevealURL gives a database's URL with its references filled in. From then on, Redact hides its secrets.
func (p *Project) RevealURL(d *Database, fetchSecret func(name string) (string, error)) (_ string, err error) {
	if p.secrets == nil {
		// A project that is only being drafted was never loaded.
		p.secrets = map[string]string{}
	}
	var filled strings.Builder
	end := 0
	for _, at := range deferredPattern.FindAllStringSubmatchIndex(d.URL, -1) {
		reference, kind, name := d.URL[at[0]:at[1]], d.URL[at[2]:at[3]], d.URL[at[4]:at[5]]
		filled.WriteString(d.URL[end:at[0]])
		end = at[1]
		value := os.Getenv(name)
		if kind == "secret" {
			if value, err = fetchSecret(name); err != nil {
				return "", err
			}
		}
		if value == "" {
			return "", fmt.Errorf("%s: `url` of connection %s needs %s, which is not set", d.Pos, d.Name, reference)
		}
		isPart, isBeforeHost := beforeURLPart.MatchString(filled.String()), strings.Contains(d.URL[end:], "@")
		isPassword := beforePassword.MatchString(filled.String()) && (isBeforeHost || strings.HasSuffix(filled.String(), "="))
		if d.Driver != SQLite && (isPassword || HasPassword(value)) {
			p.secrets[value] = reference
		}
		// A user's name or password may hold any sign, including those that divide a URL.
		if d.Driver != SQLite && isPart && (isPassword || isBeforeHost) {
			value = strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		}
		filled.WriteString(value)
	}
	return filled.String() + d.URL[end:], nil
}
