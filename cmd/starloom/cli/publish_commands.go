package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"starloom/executor/engine"
	"starloom/internal/display"
	"starloom/internal/publish/design"
	"starloom/internal/publish/export"
	"starloom/internal/publish/site"
)

func (a *app) publishCommands() []*cobra.Command {
	return []*cobra.Command{a.docsCommand(), a.exportCommand()}
}

func (a *app) docsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "docs", Short: "Write a site with the model's diagrams, dictionary and lineage", Args: cobra.NoArgs,
		Example: "  starloom docs\n  starloom docs --out public --target prod    # connects, and adds charts of late data",
	}
	out := command.Flags().String("out", "site", "the folder to write to, from the project's")
	force := command.Flags().Bool("force", false, "replace files that this command did not write")
	command.RunE = a.onTarget(func(ctx context.Context, driver engine.Driver, _ []string) (err error) {
		var health *site.Health
		if a.target != "" {
			if health, err = site.ReadHealth(ctx, driver, a.project); err != nil {
				return err
			}
		}
		dir := a.project.Resolve(*out)
		pages, err := site.Write(ctx, dir, design.New(a.project, driver.Dialect()), health, *force)
		if err == nil {
			fmt.Fprintf(a.stdout, "wrote %s; open %s\n", display.Count(pages, "page"), filepath.Join(dir, "index.html"))
		}
		return err
	})
	return command
}

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "export", Short: "Write a Databricks bundle, a diagram, the dictionary or dbt sources", Args: cobra.NoArgs,
		Example: "  starloom export    # the bundle\n  starloom export --format mermaid --level logical --select Sales\n  starloom export --format svg --select +fact_order --out star.svg",
	}
	flags, output, tables := command.Flags(), formatFlag(command, append([]string{"bundle"}, export.Formats()...)...), selectFlag(command)
	level := &format{string(design.Physical), []string{string(design.Conceptual), string(design.Logical), string(design.Physical)}}
	flags.Var(level, "level", "how much a diagram shows")
	out := flags.String("out", "", "the file to write to, from the project's folder (default stdout)")
	force := flags.Bool("force", false, "replace the files if they exist")
	command.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case output.chosen == "bundle" && slices.ContainsFunc([]string{"level", "select", "out"}, flags.Changed):
			return usageError{fmt.Errorf("--level, --select and --out need a --format of: %s", strings.Join(export.Formats(), ", "))}
		case flags.Changed("level") && (output.chosen == "csv" || output.chosen == "dbt"):
			return usageError{fmt.Errorf("--format %s has no --level", output)}
		case output.chosen == "dbml" && level.chosen == string(design.Conceptual):
			return usageError{errors.New("DBML has no conceptual level, as its tables need columns; use --level logical")}
		}
		return nil
	}
	command.RunE = a.onTarget(func(_ context.Context, driver engine.Driver, _ []string) error {
		if output.chosen == "bundle" {
			files, err := export.Bundle(a.project, *force)
			return a.wrote(err, files...)
		}
		c := design.New(a.project, driver.Dialect())
		patterns, err := tables.expanded(a.project)
		if err != nil {
			return err
		}
		objects, err := c.Select(patterns)
		if err != nil {
			return usageError{err}
		}
		content, err := export.Render(output.chosen, c, objects, design.Level(level.chosen))
		if err != nil {
			return err
		}
		if *out != "" {
			return a.wrote(export.Save(a.project, *out, content, *force), *out)
		}
		_, err = a.stdout.Write(content)
		return err
	})
	return command
}

func (a *app) wrote(err error, files ...string) error {
	if err == nil {
		fmt.Fprintln(a.stdout, "wrote", strings.Join(files, " and "))
	}
	return err
}
