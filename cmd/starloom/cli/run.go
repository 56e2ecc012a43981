// Package cli is the command line: flags, output formats and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"starloom/executor/engine"
	"starloom/executor/engine/drivers"
	"starloom/internal/command/scaffold"
	"starloom/internal/command/validate"
	"starloom/internal/display"
	"starloom/internal/fault"
	"starloom/internal/reverse/compare"
	"starloom/internal/reverse/importer"
	"starloom/spec"
)

// The exit codes.
const (
	ExitDone    = 0
	ExitFault   = 1
	ExitUsage   = 2
	ExitFailure = 3
)

// reported is the exit code of a command that has already said what went wrong.
type reported int

func (r reported) Error() string { return fmt.Sprint("exit code ", int(r)) }

// usageError is a fault in the command line.
type usageError struct{ error }

// Main runs the process's own command line, and exits.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once, which is safe too.
	context.AfterFunc(ctx, stop)
	os.Exit(Run(ctx, os.Args[1:], os.Stdout, os.Stderr, drivers.For))
}

// Run carries out one command line, and gives its exit code.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer, driverFor func(engine string) engine.Driver) int {
	a := &app{stdout: stdout, stderr: stderr, driverFor: driverFor}
	root := a.rootCommand()
	root.SetArgs(args)
	start := time.Now()
	command, err := root.ExecuteContextC(ctx)
	log := a.log()
	code := a.conclude(ctx, command, err)
	if log != nil {
		log.Info("finished", "command", command.CommandPath(), "exit_code", code, "seconds", time.Since(start).Seconds())
	}
	return code
}

// conclude reports a command's error, and gives its exit code.
func (a *app) conclude(ctx context.Context, command *cobra.Command, err error) int {
	code, isReported := errors.AsType[reported](err)
	problems, hasProblems := errors.AsType[spec.Diagnostics](err)
	switch {
	case err == nil:
		return ExitDone
	case isReported:
		return int(code)
	case hasProblems && a.log() != nil:
		for _, d := range problems {
			a.log().Error(d.Message, "file", d.File, "line", d.Line, "column", d.Column, "code", d.Code, "fix", d.Fix)
		}
		return ExitFault
	case hasProblems:
		validate.Report{Diagnostics: problems}.Text(a.stderr)
		return ExitFault
	case ctx.Err() != nil:
		fmt.Fprintln(a.stderr, "error: cancelled")
		return ExitFailure
	}
	message := strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n\t", "\n  ")
	if a.project != nil {
		message = a.project.Redact(message)
	}
	fmt.Fprintln(a.stderr, "error:", display.Hanging(message, "  "))
	switch {
	case !a.started:
		fmt.Fprintf(a.stderr, "See `%s --help`.\n", command.CommandPath())
		return ExitUsage
	case wraps[usageError](err) || wraps[spec.ChoiceError](err) || wraps[importer.UsageError](err) ||
		errors.Is(err, scaffold.ErrInTheWay) || errors.Is(err, compare.ErrNoRevision):
		return ExitUsage
	case fault.Is(err):
		return ExitFault
	default:
		return ExitFailure
	}
}

func wraps[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
