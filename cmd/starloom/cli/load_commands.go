package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"starloom/executor"
	"starloom/executor/engine"
	"starloom/executor/ledger"
	"starloom/internal/command/erase"
	"starloom/internal/command/load"
	"starloom/internal/command/redo"
	"starloom/internal/display"
	"starloom/planner"
)

// loadCommand wires a command that runs plans. `shape` completes its job from the flags.
func (a *app) loadCommand(command *cobra.Command, kind ledger.Command, shape func(job *load.Job, args []string) error) *cobra.Command {
	output, tables := formatFlag(command, "text", "json"), selectFlag(command)
	profiles := command.Flags().Bool("profile", false, "also show where the engine's time went")
	command.RunE = a.onTarget(func(ctx context.Context, driver engine.Driver, args []string) (err error) {
		job := load.Job{Command: kind}
		if job.Choices, err = tables.of(a.project); err != nil {
			return err
		}
		if err := shape(&job, args); err != nil {
			return usageError{err}
		}
		progress, stop := display.Progress(a.stderr)
		profile := executor.NewProfile(driver)
		if *profiles {
			driver = profile
		}
		r, err := job.Run(ctx, driver, a.project, executor.Options{Now: a.now.Time, Progress: progress})
		stop()
		r.Profile = profile.Timings()
		return cmp.Or(err, output.write(a.stdout, r, nil), a.tell(r.AllProblems()))
	})
	return command
}

// confirmFlag adds --yes, and gives the question that it skips.
func (a *app) confirmFlag(command *cobra.Command) func(description string) error {
	yes := command.Flags().BoolP("yes", "y", false, "do not ask before changing data")
	return func(description string) error {
		if fmt.Fprintln(a.stderr, display.Hanging(description, "")); *yes {
			return nil
		}
		fmt.Fprint(a.stderr, "Go on? [y/N] ")
		answers := make(chan string, 1)
		go func() {
			answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
			answers <- strings.ToLower(strings.TrimSpace(answer))
		}()
		select {
		case answer := <-answers:
			if slices.Contains([]string{"y", "yes"}, answer) {
				return nil
			}
		case <-command.Context().Done():
		}
		fmt.Fprintln(a.stderr)
		return usageError{errors.New("no data was changed; answer y, or pass --yes")}
	}
}

func (a *app) applyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "apply", Short: "Migrate, load what is new, repair, and check thresholds", Args: cobra.NoArgs,
		Example: "  starloom apply\n  starloom apply --select dim_customer+ --format json\n  starloom apply --reload --select fact_order --from 2026-05-01",
	}
	var from, to clock
	flags, confirm := command.Flags(), a.confirmFlag(command)
	reload := flags.Bool("reload", false, "first compute the loaded deliveries again, by today's logic")
	keep := flags.Bool("keep-old-rows", false, "accept the rows that older logic computed")
	flags.Var(&from, "from", "with --reload: the first day on which the deliveries were loaded")
	flags.Var(&to, "to", "with --reload: the last day")
	return a.loadCommand(command, ledger.Apply, func(job *load.Job, _ []string) error {
		switch selected := job.Choices.Selected; {
		case *reload && *keep:
			return errors.New("use --reload or --keep-old-rows, not both")
		case *reload:
			until := to.Time
			if !until.IsZero() {
				until = until.Truncate(24*time.Hour).AddDate(0, 0, 1)
			}
			request := redo.Reload{Selected: selected, From: from.Time, Until: until, Confirm: confirm}
			job.Prepare, job.Choices.Afresh = request.Prepare, request.IsWhole()
		case !from.IsZero() || !to.IsZero():
			return errors.New("--from and --to go with --reload")
		case *keep:
			job.Prepare = func(ctx context.Context, w *executor.Warehouse) ([]planner.Options, error) {
				return nil, redo.Accept(ctx, w, selected)
			}
		}
		return nil
	})
}

func (a *app) reconcileCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "reconcile", Short: "Repair the facts' links, and load nothing", Args: cobra.NoArgs,
		Example: "  starloom reconcile --select dim_customer --revive",
	}
	revive := command.Flags().Bool("revive", false, "queue again the rows that were given up")
	return a.loadCommand(command, ledger.Reconcile, func(job *load.Job, _ []string) error {
		job.Choices.RepairOnly, job.Choices.Revive = true, *revive
		return nil
	})
}

func (a *app) unloadCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "unload [PATH…]", Short: "Take back loaded files, or set due ones aside",
		Example: "  starloom unload landing/orders/2026-05-31.csv\n  starloom unload --run 42 --yes",
	}
	run, confirm := command.Flags().Int64("run", 0, "take back every file that this run loaded"), a.confirmFlag(command)
	return a.loadCommand(command, ledger.Unload, func(job *load.Job, paths []string) error {
		if (len(paths) == 0) == (*run == 0) {
			return errors.New("name files, or a run with --run")
		}
		job.Prepare = redo.Unload{
			Paths: paths, Notes: a.stderr, Run: *run, Selected: job.Choices.Selected, Confirm: confirm, Now: a.now.Time,
		}.Prepare
		return nil
	})
}

func (a *app) eraseCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "erase DIMENSION --key VALUE", Short: "Blank a member's personal values everywhere, and keep them out", Args: cobra.ExactArgs(1),
		Example: "  starloom erase dim_customer --key C100\n  starloom erase dim_account --key bank=7 --key account=1234",
	}
	key, confirm := command.Flags().StringArray("key", nil, "the business key; repeat it for each of its columns"), a.confirmFlag(command)
	return a.loadCommand(command, ledger.Erase, func(job *load.Job, args []string) error {
		if job.Choices.Selected != nil {
			return errors.New("an erasure covers every table, so it takes no --select")
		}
		request, err := erase.Read(a.project, args[0], *key)
		request.Now, request.Confirm = a.now.Time, confirm
		job.Prepare = request.Prepare
		return err
	})
}
