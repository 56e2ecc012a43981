package spec

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// The engines.
const (
	DuckDB     = "duckdb"
	Snowflake  = "snowflake"
	Databricks = "databricks"
	Spark      = "spark"
)

// Engines lists them.
func Engines() []string { return []string{DuckDB, Snowflake, Databricks, Spark} }

// Target is one warehouse.
type Target struct {
	Name        string
	Engine      string
	Catalog     string
	Schema      string
	StateSchema string
	// Parallel is how many steps may run at once.
	Parallel int
	// BatchFiles and BatchBytes bound what one run loads into a table; zero leaves that to the executor.
	BatchFiles int
	BatchBytes int64
	S3         S3

	// Path, MemoryLimit and Threads are for DuckDB.
	Path        string
	MemoryLimit string
	Threads     int

	// The rest is for remote engines.
	Connection Connection
	// Lease is how long a writer that has gone silent keeps the warehouse.
	Lease time.Duration
	// SeesUnmasked says that no masking policy or row filter applies to the role that Starloom connects as.
	SeesUnmasked bool
	// Stages maps S3 prefixes to stages, and Warehouses maps globs of steps to warehouses.
	Stages, Warehouses, Settings []Pair
	BroadcastBelow               int64
}

// embeddedTarget stands for any target on the embedded engine.
var embeddedTarget = Target{Engine: DuckDB}

func (t Target) traits() traits {
	switch t.Engine {
	case Snowflake:
		return traits{backslashEscapes: true, foldsToUpper: true}
	case Databricks:
		return traits{backslashEscapes: true, backticks: true, mostClusterColumns: 4, barredInTags: ".,-/:"}
	case Spark:
		return traits{backslashEscapes: true, backticks: true, mostClusterColumns: 4}
	default:
		return traits{isEmbedded: true}
	}
}

// IsEmbedded reports whether the target's engine runs inside Starloom.
func (t Target) IsEmbedded() bool { return t.traits().isEmbedded }

// S3 overrides what the AWS SDK reads from the environment.
type S3 struct{ Endpoint, Region string }

// Pair is an entry of a mapping whose order matters.
type Pair struct{ Name, Value string }

// Connection says how to reach a remote engine. Its ${env.NAME} and
// ${secret.NAME} are filled in only to connect, so offline commands need neither.
type Connection struct {
	Host, Account, User, Role, Warehouse, Named, HTTPPath, ClientID, PrivateKeyPath, Staging string
	Token, Password, PrivateKey, Passphrase, ClientSecret                                    string
}

type connectionKey struct {
	name     string
	value    *string
	isSecret bool
	engines  []string
}

func (c *Connection) keys() []connectionKey {
	snowflake, databricks, spark := []string{Snowflake}, []string{Databricks}, []string{Spark}
	return []connectionKey{
		{"host", &c.Host, false, []string{Snowflake, Databricks}},
		{"token", &c.Token, true, []string{Snowflake, Databricks, Spark}},
		{"account", &c.Account, false, snowflake},
		{"user", &c.User, false, snowflake},
		{"role", &c.Role, false, snowflake},
		{"warehouse", &c.Warehouse, false, snowflake},
		{"connection", &c.Named, false, snowflake},
		{"password", &c.Password, true, snowflake},
		{"private_key", &c.PrivateKey, true, snowflake},
		{"private_key_path", &c.PrivateKeyPath, false, snowflake},
		{"private_key_passphrase", &c.Passphrase, true, snowflake},
		{"http_path", &c.HTTPPath, false, databricks},
		{"client_id", &c.ClientID, false, databricks},
		{"client_secret", &c.ClientSecret, true, databricks},
		{"volume", &c.Staging, false, databricks},
		{"remote", &c.Host, false, spark},
		{"staging", &c.Staging, false, spark},
	}
}

var deferredPattern = regexp.MustCompile(`\$\{(env|secret)\.([^{}]+)\}`)

func (r *resolver) resolveTarget(n *node, name string) Target {
	text := func(n *node) string {
		r.variables.expand(n)
		return n.text()
	}
	pairs := func(key string) (pairs []Pair) {
		for _, entry := range n.get(key).entries() {
			pairs = append(pairs, Pair{entry.name(), text(entry)})
		}
		return pairs
	}
	t := Target{
		Name:        name,
		Engine:      cmp.Or(n.get("engine").text(), DuckDB),
		Catalog:     text(n.get("catalog")),
		Schema:      cmp.Or(text(n.get("schema")), "main"),
		Path:        cmp.Or(text(n.get("path")), filepath.Join(".starloom", "warehouse.duckdb")),
		MemoryLimit: text(n.get("memory_limit")),
		Threads:     n.get("threads").integer(),
		BatchFiles:  n.get("batch_files").integer(),
		BatchBytes:  r.resolveSize(n.get("batch_size")),
		S3:          S3{text(n.get("s3").get("endpoint")), text(n.get("s3").get("region"))},
		Stages:      pairs("stages"), Warehouses: pairs("warehouses"), Settings: pairs("settings"),
		BroadcastBelow: r.resolveSize(n.get("broadcast_below")),
		SeesUnmasked:   n.get("sees_unmasked").isTrue(),
		Lease:          2 * time.Minute,
		Parallel:       4,
	}
	if t.Engine == Snowflake {
		// Steps run one at a time, because one session may briefly miss what another has committed.
		t.Parallel, t.Catalog = 1, cmp.Or(t.Catalog, r.project.Name)
	}
	t.Parallel = cmp.Or(n.get("parallel").integer(), t.Parallel)
	if t.StateSchema = cmp.Or(text(n.get("state_schema")), "starloom_"+t.Schema); strings.EqualFold(t.StateSchema, t.Schema) {
		r.problems.Add(n.get("state_schema").pos, CodeConflict, "name another schema, or remove `state_schema`", "ledgers need a schema of their own")
	}
	if lease := n.get("lease"); lease != nil {
		if t.Lease, _ = parseDuration(text(lease)); t.Lease < time.Second {
			r.problems.Add(lease.pos, CodeBadValue, "write a duration such as 90s or 5m", "%q is not a duration", lease.value)
		}
	}
	r.resolveConnection(n, &t)
	return t
}

func (r *resolver) resolveSize(n *node) int64 {
	if r.variables.expand(n); n == nil {
		return 0
	}
	size, err := humanize.ParseBytes(n.value)
	if err != nil || size == 0 || size > 1<<62 {
		r.problems.Add(n.pos, CodeBadValue, "write a size such as 500MB or 2TB", "%q is not a size", n.value)
	}
	return int64(size)
}

func (r *resolver) resolveConnection(n *node, t *Target) {
	onlyFor := map[string][]string{
		"path": {DuckDB}, "memory_limit": {DuckDB}, "threads": {DuckDB}, "lease": {Snowflake, Databricks, Spark},
		"stages": {Snowflake}, "warehouses": {Snowflake}, "settings": {Spark}, "broadcast_below": {Spark}, "sees_unmasked": {Snowflake, Databricks},
	}
	for _, key := range t.Connection.keys() {
		onlyFor[key.name] = key.engines
		setting := n.get(key.name)
		if setting == nil {
			continue
		}
		if *key.value = r.variables.withVars(setting, nil); key.isSecret && deferredPattern.ReplaceAllString(*key.value, "") != "" {
			r.problems.Add(setting.pos, CodeSecret, "write ${env.NAME}, or ${secret.NAME} for AWS Secrets Manager", "`%s` is a secret, and must not stand in a file", key.name)
		}
	}
	for key, engines := range onlyFor {
		if !slices.Contains(engines, t.Engine) {
			r.forbid(n, "to "+t.Engine, key)
		}
	}
}

// Reveal gives the target's connection with its references filled in. From then
// on, Redact hides its secrets.
func (p *Project) Reveal(fetchSecret func(name string) (string, error)) (Connection, error) {
	revealed := p.Target.Connection
	var err error
	for _, key := range revealed.keys() {
		if !slices.Contains(key.engines, p.Target.Engine) {
			continue
		}
		*key.value = deferredPattern.ReplaceAllStringFunc(*key.value, func(reference string) (value string) {
			match := deferredPattern.FindStringSubmatch(reference)
			if match[1] == "secret" && err == nil {
				value, err = fetchSecret(match[2])
			} else if value = os.Getenv(match[2]); value == "" && err == nil {
				err = fmt.Errorf("`%s` of target %s needs the environment variable %s", key.name, p.Target.Name, match[2])
			}
			if value != "" && (key.isSecret || secretName.MatchString(match[2]) && !strings.HasSuffix(key.name, "path")) {
				p.secrets[value] = reference
			}
			return value
		})
	}
	return revealed, err
}
