package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"starloom/executor"
	"starloom/executor/engine"
	"starloom/internal/command/review"
	"starloom/internal/command/validate"
	"starloom/internal/display"
	"starloom/planner"
	"starloom/spec"
)

// app holds the flags that every command takes, and what they lead to.
type app struct {
	stdout, stderr io.Writer
	driverFor      func(engine string) engine.Driver

	dir, target string
	now         clock
	logFormat   format
	// started is set once the command line has been understood.
	started bool
	project *spec.Project
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "starloom",
		Short:         "Build and load star schemas that come out the same in any arrival order",
		Example:       "  starloom init shop && cd shop\n  starloom apply\n  starloom query \"select * from fact_order\"",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("starloom {{.Version}}\n")
	a.now.Time = time.Now().UTC().Truncate(time.Microsecond)
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", ".", "the project's folder")
	root.PersistentFlags().StringVar(&a.target, "target", "", "the warehouse to use, from starloom.yaml")
	root.PersistentFlags().Var(&a.now, "now", "the run's clock, in UTC unless it has an offset")
	a.logFormat = format{cmp.Or(os.Getenv("STARLOOM_LOG_FORMAT"), "text"), []string{"text", "json"}}
	root.PersistentFlags().Var(&a.logFormat, "log-format", "the form of what goes to stderr; STARLOOM_LOG_FORMAT sets the default")
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		if err := a.logFormat.Set(a.logFormat.chosen); err != nil {
			return fmt.Errorf("STARLOOM_LOG_FORMAT: %w", err)
		}
		a.started = true
		a.log()
		root.SetErr(a.stderr)
		return nil
	}
	root.AddCommand(a.initCommand(), a.validateCommand(), a.planCommand(), a.applyCommand(), a.reconcileCommand(), a.unloadCommand(), a.eraseCommand(), a.cloneCommand(),
		a.migrateCommand(), a.statusCommand(), a.checkCommand(), a.queryCommand(), a.connectCommand())
	root.AddCommand(slices.Concat(a.publishCommands(), a.schemaCommands(), a.scenarioCommands())...)
	a.addCompletion(root)
	return root
}

// log turns stderr into JSON if that was asked for, and gives nil if not.
func (a *app) log() *slog.Logger {
	if a.logFormat.chosen != "json" {
		return nil
	}
	if _, ok := a.stderr.(display.Log); !ok {
		a.stderr = display.NewLog(a.stderr)
	}
	return a.stderr.(display.Log).Logger
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// onTarget wraps a command that needs a valid project and a driver for its target.
func (a *app) onTarget(do func(ctx context.Context, driver engine.Driver, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) (err error) {
		if a.project, err = validate.Project(command.Context(), a.dir, a.target); err != nil {
			return err
		}
		return do(command.Context(), a.driverFor(a.project.Target.Engine), args)
	}
}

// selection is the --select flag.
type selection struct {
	command  *cobra.Command
	patterns []string
}

func selectFlag(command *cobra.Command) *selection {
	s := &selection{command: command}
	command.Flags().StringSliceVarP(&s.patterns, "select", "s", nil, "tables, by name, glob or subject area; +name adds what it depends on, name+ what depends on it;\nchanged:REV is what has changed since a git revision, with what depends on it")
	return s
}

// expanded gives the patterns, with tables in place of revisions.
func (s *selection) expanded(p *spec.Project) ([]string, error) {
	patterns, err := review.Expand(s.command.Context(), p, s.patterns)
	if slices.Equal(patterns, []string{planner.Nothing}) {
		fmt.Fprintln(s.command.ErrOrStderr(), "no table has changed, so none is selected")
	}
	return patterns, err
}

func (s *selection) of(p *spec.Project) (planner.Options, error) {
	patterns, err := s.expanded(p)
	if err != nil {
		return planner.Options{}, err
	}
	selected, err := planner.Select(p, patterns)
	if err != nil {
		return planner.Options{}, usageError{err}
	}
	return planner.Options{Selected: selected}, nil
}

// format is the --format flag. Its first choice is the default.
type format struct {
	chosen  string
	choices []string
}

func formatFlag(command *cobra.Command, choices ...string) *format {
	f := &format{choices[0], choices}
	command.Flags().Var(f, "format", "the form of the output")
	return f
}

func (f *format) String() string { return f.chosen }

func (f *format) Type() string { return strings.Join(f.choices, "|") }

func (f *format) Set(value string) error {
	if f.chosen = value; !slices.Contains(f.choices, value) {
		return fmt.Errorf("use one of: %s", strings.Join(f.choices, ", "))
	}
	return nil
}

type report interface{ Text(io.Writer) }

// write gives a report as text, as JSON, or in the command's third format.
func (f *format) write(out io.Writer, r report, third func(io.Writer)) error {
	buffered := bufio.NewWriter(out)
	switch f.chosen {
	case "json":
		return display.JSON(out, r)
	case "text":
		r.Text(buffered)
	default:
		third(buffered)
	}
	return buffered.Flush()
}

// clock is the --now flag.
type clock struct{ time.Time }

func (*clock) String() string { return "" }

func (*clock) Type() string { return "timestamp" }

func (c *clock) Set(value string) error {
	var ok bool
	if c.Time, ok = spec.ParseTime(value); !ok || c.Year() < 1 || c.Year() > 9998 {
		return fmt.Errorf("write a time like 2026-05-31 or 2026-05-31T14:00:00Z")
	}
	return nil
}

// tell writes a run's problems to stderr, and gives the exit code that they call for.
func (a *app) tell(problems []executor.Problem) error {
	code := ExitDone
	for _, p := range problems {
		label, level := "warning: ", slog.LevelWarn
		if p.IsError() {
			label, level, code = "error: ", slog.LevelError, max(code, map[executor.Severity]int{executor.Error: ExitFault, executor.Failure: ExitFailure}[p.Severity])
		}
		if log := a.log(); log != nil {
			log.Log(context.Background(), level, p.Message, "table", p.Table, "step", p.Step)
			continue
		}
		if p.Table != "" {
			label += p.Table + ": "
		}
		fmt.Fprintln(a.stderr, label+display.Hanging(p.Message, "  "))
	}
	if code == ExitDone {
		return nil
	}
	return reported(code)
}
