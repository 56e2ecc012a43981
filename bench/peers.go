package main

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"text/template"
)

//go:embed peers/bare.sql peers/dbt peers/sqlmesh peers/pyspark_delta.py
var peerFiles embed.FS

// contender is a tool that loads the star: Starloom or one of its peers.
type contender struct {
	id, name string
	onSpark  bool
	// prepare makes an empty project. It returns nil unless it started a server.
	prepare func(p *project) stopServer
	// load runs the tool once, after a phase's files have been delivered.
	load func(p *project, current phase) sample
	// idle starts the tool, connects and does nothing, which times its start-up.
	idle func(p *project) sample
	// ask runs a query on the tool's tables and returns its only row.
	ask func(p *project, query string) string
	// version names the SQL engine and its version.
	version func(p *project) string
}

// peerTools lists the tools that Starloom on DuckDB is compared with.
func peerTools() []contender { return []contender{bareSQL(), dbt(), sqlmesh(), pyspark()} }

func starloomOnDuckDB() contender {
	return contender{
		id: "starloom", name: "Starloom",
		prepare: func(p *project) stopServer {
			p.target("engine: duckdb, path: warehouse.duckdb")
			p.write("model/model.yaml", model)
			return nil
		},
		load:    func(p *project, _ phase) sample { p.letFilesAge(); return p.starloom("apply") },
		idle:    func(p *project) sample { return p.starloom("query", "SELECT 1") },
		ask:     (*project).value,
		version: func(p *project) string { return "DuckDB " + p.value("SELECT version()") },
	}
}

func starloomOnSpark() contender {
	c := starloomOnDuckDB()
	c.name, c.onSpark = "Starloom on Spark", true
	c.prepare = func(p *project) stopServer {
		// On a few cores, a renewal of the lease may wait behind a long write.
		p.target(fmt.Sprintf(`engine: spark, remote: "sc://%s", staging: .staging, lease: 15m`, address(p.port)))
		p.write("model/model.yaml", model)
		p.starloom("migrate", "new")
		return p.serveSpark()
	}
	c.version = func(p *project) string { return "Spark " + p.value(sparkVersion) }
	return c
}

const sparkVersion = "SELECT split(version(), ' ')[0]"

func askWarehouse(schema string) func(*project, string) string {
	return func(p *project, query string) string {
		return p.sql("ATTACH 'warehouse.duckdb' (READ_ONLY); USE warehouse." + schema + ";" + query).answer
	}
}

func bareSQL() contender {
	return contender{
		id: "bare", name: "Bare SQL",
		prepare: func(*project) stopServer { return nil },
		load: func(p *project, current phase) sample {
			var script strings.Builder
			p.do(func() error {
				return template.Must(template.ParseFS(peerFiles, "peers/bare.sql")).Execute(&script, current)
			})
			return p.sql(script.String())
		},
		idle:    func(p *project) sample { return p.sql("ATTACH 'warehouse.duckdb'; SELECT 1") },
		ask:     askWarehouse("main"),
		version: func(p *project) string { return "DuckDB " + p.sql("SELECT version()").answer },
	}
}

// pythonPeer is a Python tool on DuckDB. Its id names both its project under peers/ and its installed environment.
func pythonPeer(id, name, schema string) contender {
	return contender{
		id: id, name: name, ask: askWarehouse(schema),
		prepare: func(p *project) stopServer {
			p.do(func() error {
				files, err := fs.Sub(peerFiles, "peers/"+id)
				if err != nil {
					return err
				}
				return os.CopyFS(p.dir, files)
			})
			return nil
		},
		version: func(p *project) string {
			return "DuckDB v" + p.run(p.toolPath("bench/"+id+"/bin/python"), "-c", "import duckdb; print(duckdb.__version__)").answer
		},
	}
}

func dbt() contender {
	c := pythonPeer("dbt", "dbt", "main")
	run := func(p *project, args ...string) sample {
		return p.run(append([]string{p.toolPath("bench/dbt/bin/dbt")}, append(args, "--profiles-dir", ".")...)...)
	}
	c.load = func(p *project, current phase) sample {
		p.env = []string{"DELIVERED=" + current.Day}
		return run(p, "run")
	}
	c.idle = func(p *project) sample { return run(p, "run-operation", "idle") }
	return c
}

func sqlmesh() contender {
	c := pythonPeer("sqlmesh", "SQLMesh", "star")
	run := func(p *project, args ...string) sample {
		// Without a home of its own, SQLMesh would read and write the user's settings.
		p.env = []string{"SQLMESH_HOME=" + p.dir + "/home"}
		return p.run(append([]string{p.toolPath("bench/sqlmesh/bin/sqlmesh")}, args...)...)
	}
	c.load = func(p *project, current phase) sample {
		if current.First {
			return run(p, "plan", "--auto-apply", "--no-prompts", "--execution-time", date(today+1))
		}
		return run(p, "run", "--start", current.Day, "--end", current.Day, "--skip-janitor")
	}
	c.idle = func(p *project) sample { return run(p, "fetchdf", "SELECT 1") }
	return c
}

const sparkScript = "pyspark_delta.py"

// pyspark submits each phase as a job, as a scheduler would.
func pyspark() contender {
	return sparkPeer(func(p *project, args ...string) sample { return p.run(p.sparkSubmit(args...)...) })
}

// pysparkOnServer runs the same script against a Spark Connect server, set up like the one that Starloom uses.
func pysparkOnServer() contender {
	c := sparkPeer(func(p *project, args ...string) sample {
		return p.run(append([]string{p.toolPath("bench/connect/bin/python")}, args...)...)
	})
	writeScript := c.prepare
	c.prepare = func(p *project) stopServer {
		writeScript(p)
		stop := p.serveSpark()
		p.env = []string{"SPARK_REMOTE=sc://" + address(p.port)}
		return stop
	}
	return c
}

func sparkPeer(run func(p *project, args ...string) sample) contender {
	ask := func(p *project, query string) sample { return run(p, sparkScript, "query", query) }
	return contender{
		id: "pyspark", name: "PySpark with Delta", onSpark: true,
		prepare: func(p *project) stopServer {
			var script []byte
			p.do(func() (err error) { script, err = peerFiles.ReadFile("peers/" + sparkScript); return err })
			p.write(sparkScript, string(script))
			return nil
		},
		load:    func(p *project, current phase) sample { return run(p, sparkScript, "load", current.Day) },
		idle:    func(p *project) sample { return ask(p, "SELECT 1") },
		ask:     func(p *project, query string) string { return ask(p, query).answer },
		version: func(p *project) string { return "Spark " + ask(p, sparkVersion).answer },
	}
}
