package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"starloom/executor"
	"starloom/executor/engine"
	"starloom/internal/command/migrate"
	"starloom/internal/command/validate"
)

func (a *app) migrateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "migrate", Short: "Write, run and list migration files", Args: cobra.NoArgs,
		Example: "  starloom migrate new add_tier\n  starloom migrate up --target prod",
		RunE: func(*cobra.Command, []string) error {
			return usageError{errors.New("say `migrate new`, `migrate up` or `migrate status`")}
		},
	}
	command.AddCommand(a.migrateNewCommand(),
		&cobra.Command{
			Use: "up", Short: "Run the migrations that are due", Args: cobra.NoArgs, RunE: a.onTarget(a.migrateUp),
			Example: "  starloom migrate up --target prod",
		},
		&cobra.Command{
			Use: "status", Short: "List the migrations and how far each has come", Args: cobra.NoArgs, RunE: a.onTarget(a.migrateStatus),
			Example: "  starloom migrate status --target prod",
		})
	return command
}

func (a *app) migrateNewCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "new [name]", Short: "Write the next migration from the model's changes, offline",
		Example: "  starloom migrate new add_tier",
	}
	allowDestructive := command.Flags().Bool("allow-destructive", false, "write changes that lose data")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if a.project, err = validate.Project(command.Context(), a.dir, a.target); err != nil {
			return err
		}
		r, err := migrate.New(command.Context(), a.project, strings.Join(args, " "), *allowDestructive)
		if r.Text(a.stdout); err == nil && r.IsEmpty() {
			fmt.Fprintln(a.stdout, "nothing to write")
		}
		return err
	}
	return command
}

func (a *app) migrateUp(ctx context.Context, driver engine.Driver, _ []string) error {
	w, err := executor.Open(ctx, driver, a.project, engine.ReadWrite)
	if err != nil {
		return err
	}
	r, err := migrate.Up(ctx, w, a.now.Time)
	if r.Text(a.stdout); err == nil && r.IsEmpty() {
		fmt.Fprintln(a.stdout, "no migration is due")
	}
	return errors.Join(err, w.Close())
}

func (a *app) migrateStatus(ctx context.Context, driver engine.Driver, _ []string) error {
	w, err := executor.Peek(ctx, driver, a.project)
	if err != nil {
		return err
	}
	state, err := migrate.Inspect(ctx, a.project, driver.Dialect(), w)
	if err == nil {
		state.Text(a.stdout)
	}
	return errors.Join(err, w.Close())
}
