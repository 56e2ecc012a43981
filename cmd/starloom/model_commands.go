package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"starloom/executor"
	"starloom/internal/preview"
	"starloom/internal/scaffold"
	"starloom/internal/validate"
	"starloom/spec"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init [dir]", Short: "Write a small working project, with data", Args: cobra.MaximumNArgs(1),
		Example: "  starloom init shop",
		RunE: func(_ *cobra.Command, args []string) error {
			dir := strings.Join(args, "")
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(a.dir, dir)
			}
			files, err := scaffold.Write(dir)
			if err == nil {
				fmt.Fprintf(a.stdout, "wrote to %s:\n  %s\nRun `starloom apply` there. Then copy later/ into landing/customers, and apply again.\n", dir, strings.Join(files, "\n  "))
			}
			return err
		},
	}
}

func (a *app) validateCommand() *cobra.Command {
	command := &cobra.Command{Use: "validate", Short: "Check the model, offline", Args: cobra.NoArgs}
	output := formatFlag(command, "text", "json", "github")
	command.RunE = func(command *cobra.Command, _ []string) error {
		p, err := validate.Project(command.Context(), a.dir, a.target)
		if err == nil {
			err = validate.Folders(p)
		}
		r := validate.Report{Valid: err == nil, Diagnostics: spec.Diagnostics{}, Dir: a.dir, Project: p}
		if err != nil && !errors.As(err, &r.Diagnostics) {
			return err
		}
		if err := output.write(a.stdout, r, r.GitHub); err != nil || r.Valid {
			return err
		}
		return reported(exitFault)
	}
	return command
}

func (a *app) planCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "plan", Short: "Print the steps and SQL that apply would run; change nothing", Args: cobra.NoArgs,
		Example: "  starloom plan --offline --select fact_order --format markdown",
	}
	output, tables := formatFlag(command, "text", "json", "markdown"), selectFlag(command)
	offline := command.Flags().Bool("offline", false, "read neither the warehouse nor the sources")
	command.RunE = a.onTarget(func(ctx context.Context, driver executor.Driver, _ []string) error {
		choices, err := tables.of(a.project)
		if err != nil {
			return err
		}
		r, err := preview.Build(ctx, driver, a.project, choices, *offline, a.now.Time)
		if err != nil {
			return err
		}
		return cmp.Or(output.write(a.stdout, r, r.Markdown), a.tell(r.Outdated))
	})
	return command
}
