package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"starloom/internal/command/scenario"
)

const mostShuffles = 10_000

func (a *app) scenarioCommands() []*cobra.Command {
	command := &cobra.Command{
		Use: "test [scenario...]", Short: "Play the scenarios under tests/, and compare the rows with those expected",
		Example: "  starloom test\n  starloom test late_customer --shuffle=20\n  starloom test --on-target --target prod\n  starloom test --format junit > report.xml",
	}
	output, flags := formatFlag(command, "text", "json", "junit"), command.Flags()
	options := scenario.Options{Start: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	flags.IntVar(&options.Shuffles, "shuffle", 0, "also try this many other orders and batchings, which must give the same warehouse")
	flags.Lookup("shuffle").NoOptDefVal = "6"
	flags.Uint64Var(&options.Seed, "seed", 1, "the first order that --shuffle tries")
	onTarget := flags.Bool("on-target", false, "play them on the target itself, in scratch schemas that are removed afterwards")
	command.RunE = func(command *cobra.Command, names []string) error {
		if options.Shuffles < 0 || options.Shuffles > mostShuffles || options.Shuffles == 0 && flags.Changed("seed") {
			return usageError{fmt.Errorf("write --shuffle, or --shuffle=N for 1 to %d orders", mostShuffles)}
		}
		if options.Dir, options.Target, options.Names = a.dir, a.target, names; flags.Changed("now") {
			options.Start = a.now.Time
		}
		if *onTarget {
			options.DriverFor = a.driverFor
		}
		r, err := scenario.Run(command.Context(), options)
		if errors.Is(err, scenario.ErrNoScenario) {
			return usageError{err}
		} else if err != nil {
			return err
		}
		if err := output.write(a.stdout, r, r.JUnit); err != nil || r.Passed {
			return err
		}
		return reported(ExitFault)
	}
	return []*cobra.Command{command}
}
