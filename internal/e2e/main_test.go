// Package e2e tests Starloom through its command line, on real engines.
package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"starloom/cmd/starloom/cli"
)

var (
	long   = flag.Bool("long", false, "also run the slow tests, and every case of those that take a sample")
	update = flag.Bool("update", false, "rewrite the expected output in testdata")
)

// offlineSettings keep libraries from calling cloud metadata or usage-reporting hosts.
const offlineSettings = `SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true SF_DISABLE_MINICORE=true AWS_EC2_METADATA_DISABLED=true DO_NOT_TRACK=1
DBT_SEND_ANONYMOUS_USAGE_STATS=false SQLMESH__DISABLE_ANONYMIZED_ANALYTICS=true SPARK_LOCAL_IP=127.0.0.1`

// The number of random cases that a property gets, unless -rapid.checks says otherwise.
const (
	sampleChecks = 2
	fullChecks   = 20
)

// TestMain puts this program on the PATH as `starloom`, for the tests that need a process.
func TestMain(m *testing.M) {
	for setting := range strings.FieldsSeq(offlineSettings) {
		name, value, _ := strings.Cut(setting, "=")
		_ = os.Setenv(name, value)
	}
	if filepath.Base(os.Args[0]) != "starloom" {
		// A developer's own settings must not reach the tests, least of all their webhook.
		_ = os.Unsetenv("STARLOOM_WEBHOOK_URL")
		_ = os.Unsetenv("STARLOOM_LOG_FORMAT")
		parseFlags()
	}
	testscript.Main(m, map[string]func(){"starloom": cli.Main})
}

// parseFlags gives rapid's flags other defaults, so that a run without them is repeatable.
func parseFlags() {
	flag.Parse()
	checks := sampleChecks
	if *long || os.Getenv("STARLOOM_TEST_ENGINE") != "" {
		checks = fullChecks
	}
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true"}
	flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
	for name, value := range defaults {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

func numberFlag(name string) int {
	n, _ := strconv.Atoi(flag.Lookup(name).Value.String())
	return n
}

// seed is behind every random choice: the properties' cases and the sample of crashes.
func seed() uint64 { return uint64(numberFlag("rapid.seed")) }

func onlyIfLong(t *testing.T) {
	if t.Helper(); !*long {
		t.Skip("see `make test-long`")
	}
}
