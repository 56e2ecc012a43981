package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"starloom/internal/command/clone"
	"starloom/internal/command/validate"
	"starloom/internal/display"
)

func (a *app) cloneCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "clone FROM TO", Short: "Replace one target's warehouse with a copy of another's", Args: cobra.ExactArgs(2),
		Example: "  starloom clone prod rehearsal && starloom apply --target rehearsal",
	}
	confirm := a.confirmFlag(command)
	command.RunE = func(command *cobra.Command, targets []string) error {
		from, err := validate.Project(command.Context(), a.dir, targets[0])
		if err != nil {
			return err
		}
		if a.project, err = validate.Project(command.Context(), a.dir, targets[1]); err != nil {
			return err
		}
		from.ShareSecrets(a.project)
		count, err := clone.Run(command.Context(), a.driverFor(from.Target.Engine), from, a.project, confirm)
		if err == nil {
			fmt.Fprintf(a.stdout, "copied %s to %s\n", display.Count(count, "table"), display.Printable(targets[1]))
		}
		return err
	}
	return command
}
