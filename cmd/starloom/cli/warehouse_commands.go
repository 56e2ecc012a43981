package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"starloom/executor"
	"starloom/executor/engine"
	"starloom/internal/command/check"
	"starloom/internal/command/connect"
	"starloom/internal/command/query"
	"starloom/internal/command/status"
	"starloom/internal/display"
)

func (a *app) statusCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "status", Short: "Show what is pending, what was given up, and the latest runs", Args: cobra.NoArgs,
		Example: "  starloom status --target prod\n  starloom status --deliveries --format json",
	}
	output := formatFlag(command, "text", "json", "prometheus")
	deliveries := command.Flags().Bool("deliveries", false, "list the files that each run loaded instead")
	command.RunE = a.onTarget(func(ctx context.Context, driver engine.Driver, _ []string) error {
		if *deliveries {
			list, err := status.ReadDeliveries(ctx, driver, a.project)
			if err != nil {
				return err
			}
			return output.write(a.stdout, list, list.Text)
		}
		r, err := status.Read(ctx, driver, a.project, a.now.Time)
		if err != nil {
			return err
		}
		if err := output.write(a.stdout, r, r.Prometheus); err != nil || output.chosen == "prometheus" {
			// A scrape has succeeded whatever it finds.
			return err
		}
		return a.tell(r.Problems())
	})
	return command
}

func (a *app) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "check", Short: "Prove grains, foreign keys, histories and copies on the stored tables", Args: cobra.NoArgs,
		Example: "  starloom check\n  starloom check --full --select changed:origin/main",
	}
	full := command.Flags().Bool("full", false, "also work every table out afresh, and name the keys that differ")
	output, tables := formatFlag(command, "text", "json"), selectFlag(command)
	command.RunE = a.onTarget(func(ctx context.Context, driver engine.Driver, _ []string) error {
		choices, err := tables.of(a.project)
		if err != nil {
			return err
		}
		choices.Full, choices.Afresh = *full, *full
		progress, stop := display.Progress(a.stderr)
		r, err := check.Run(ctx, driver, a.project, choices, executor.Options{Now: a.now.Time, Progress: progress})
		if stop(); err != nil {
			return err
		}
		return cmp.Or(output.write(a.stdout, r, nil), a.tell(r.Problems))
	})
	return command
}

func (a *app) queryCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "query SQL", Short: "Run a SELECT; the model's tables need no schema prefix", Args: cobra.ExactArgs(1),
		Example: `  starloom query "select city, sum(amount) from fact_order group by city" --format csv`,
	}
	output := formatFlag(command, string(query.Table), string(query.CSV), string(query.JSON))
	command.RunE = a.onTarget(func(ctx context.Context, driver engine.Driver, args []string) error {
		return query.Run(ctx, driver, a.project, args[0], query.Format(output.chosen), a.stdout)
	})
	return command
}

func (a *app) connectCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "connect", Short: "Test the target's connection and permissions", Args: cobra.NoArgs,
		Example: "  starloom connect --target prod",
	}
	output := formatFlag(command, "text", "json")
	command.RunE = a.onTarget(func(ctx context.Context, driver engine.Driver, _ []string) error {
		r := connect.Run(ctx, driver, a.project, a.now.Time)
		if err := output.write(a.stdout, r, nil); err != nil || r.OK {
			return err
		}
		return reported(ExitFailure)
	})
	return command
}
