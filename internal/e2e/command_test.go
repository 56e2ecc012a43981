package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"starloom/cmd/starloom/cli"
	"starloom/executor/engine"
)

type outcome struct {
	t              reporter
	stdout, stderr string
	code           int
}

func (o outcome) String() string { return fmt.Sprintf("exit %d\n%s%s", o.code, o.stdout, o.stderr) }

// says requires each text somewhere in the output.
func (o outcome) says(texts ...string) outcome {
	o.t.Helper()
	for _, text := range texts {
		if !strings.Contains(o.stdout+o.stderr, text) {
			o.t.Fatalf("the output lacks %q:\n%s", text, o)
		}
	}
	return o
}

func (o outcome) omits(text string) {
	if o.t.Helper(); strings.Contains(o.stdout+o.stderr, text) {
		o.t.Fatalf("the output has %q:\n%s", text, o)
	}
}

func (p *project) command(args ...string) *exec.Cmd {
	command := exec.Command("starloom", append([]string{"-C", p.dir}, args...)...)
	command.Env = append(os.Environ(), p.env...)
	return command
}

func (p *project) try(args ...string) outcome {
	if p.isRemote() && args[0] == "apply" {
		// Only on DuckDB does apply write a migration. Where this one fails, so will apply.
		p.try("migrate", "new")
	}
	var stdout, stderr strings.Builder
	// Only a process of its own can have an environment of its own.
	if p.driver != nil || len(p.env) == 0 {
		code := cli.Run(context.Background(), append([]string{"-C", p.dir}, args...), &stdout, &stderr, func(name string) engine.Driver { return portableOnly{p.driverFor(name)} })
		return outcome{p.t, stdout.String(), stderr.String(), code}
	}
	command := p.command(args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err, exit := command.Run(), (*exec.ExitError)(nil); !errors.As(err, &exit) {
		p.must(err)
	}
	return outcome{p.t, stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// through gives the same project, with another driver for its commands.
func (p *project) through(driver engine.Driver) *project {
	other := *p
	other.driver = driver
	return &other
}

func (p *project) exits(code int, args ...string) outcome {
	p.t.Helper()
	o := p.try(args...)
	if o.code != code {
		p.t.Fatalf("starloom %s: wanted exit %d, got %s", strings.Join(args, " "), code, o)
	}
	return o
}

func (p *project) run(args ...string) outcome {
	p.t.Helper()
	return p.exits(cli.ExitDone, args...)
}

func (p *project) applyExits(code int, args ...string) outcome {
	p.t.Helper()
	p.runs++
	return p.exits(code, append([]string{"apply", "--now", fmt.Sprintf("2026-06-%02d", min(p.runs, 30))}, args...)...)
}

func (p *project) apply(args ...string) outcome {
	p.t.Helper()
	return p.applyExits(cli.ExitDone, args...)
}

// shows is says, for text whose alignment does not matter.
func (o outcome) shows(texts ...string) {
	o.t.Helper()
	o.stdout = regexp.MustCompile(" +").ReplaceAllString(o.stdout, " ")
	o.says(texts...)
}
