package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"starloom/executor/engine"
	"starloom/internal/command/preview"
	"starloom/internal/command/review"
	"starloom/internal/command/scaffold"
	"starloom/internal/command/validate"
	"starloom/internal/reverse/importer"
	"starloom/spec"
)

func (a *app) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "init [dir]", Short: "Start a project, with a small example or from your own files", Args: cobra.MaximumNArgs(1),
		Example: "  starloom init shop\n  starloom init shop --from exports/orders --from exports/customers.csv\n  starloom init --schemas    # after an upgrade",
	}
	from := command.Flags().StringArray("from", nil, "draft the model from this `path`: a data file, a folder, a glob, a DDL script, a SQLite file, or env:NAME for a database's URL")
	encoding := command.Flags().String("encoding", "", "with --from: the files' encoding, if it is not UTF-8")
	schemas := command.Flags().Bool("schemas", false, "only bring the editors' schemas up to date")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		here := &spec.Project{Dir: a.dir}
		dir := here.Resolve(strings.Join(args, ""))
		var r scaffold.Report
		switch {
		case *schemas && len(*from) > 0 || *encoding != "" && len(*from) == 0:
			return usageError{errors.New("--encoding goes with --from, and --schemas with neither")}
		case *schemas:
			r, err = scaffold.Schemas(dir)
		case len(*from) > 0:
			for i, path := range *from {
				if !spec.IsS3(path) && !importer.IsURL(path) {
					(*from)[i] = here.Resolve(path)
				}
			}
			r, err = scaffold.From(command.Context(), dir, *from, *encoding, a.stderr)
		default:
			r, err = scaffold.Example(dir)
		}
		if err == nil {
			r.Text(a.stdout)
		}
		return err
	}
	return command
}

func (a *app) validateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "validate", Short: "Check the model, offline", Args: cobra.NoArgs,
		Example: "  starloom validate\n  starloom validate --target prod --format github",
	}
	output := formatFlag(command, "text", "json", "github")
	command.RunE = func(command *cobra.Command, _ []string) error {
		p, err := validate.Project(command.Context(), a.dir, a.target)
		if err == nil {
			err = validate.Folders(p)
		}
		r := validate.Report{Valid: err == nil, Diagnostics: spec.Diagnostics{}, Dir: a.dir, Project: p}
		if diagnostics, ok := errors.AsType[spec.Diagnostics](err); ok {
			r.Diagnostics = diagnostics
		} else if err != nil {
			return err
		}
		if err := output.write(a.stdout, r, r.GitHub); err != nil || r.Valid {
			return err
		}
		return reported(ExitFault)
	}
	return command
}

func (a *app) planCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "plan", Short: "Say what apply would do to each table, with the SQL that matters; change nothing", Args: cobra.NoArgs,
		Example: "  starloom plan --offline --select fact_order\n  starloom plan --all\n  starloom plan --against origin/main --format markdown    # a comment for a pull request",
	}
	output, tables := formatFlag(command, "text", "json", "markdown"), selectFlag(command)
	offline := command.Flags().Bool("offline", false, "read neither the warehouse nor the sources")
	all := command.Flags().Bool("all", false, "print every step and statement, as JSON always does")
	against := command.Flags().String("against", "", "show what has changed since this git `revision` instead, offline")
	command.RunE = a.onTarget(func(ctx context.Context, driver engine.Driver, _ []string) error {
		if command.Flags().Changed("against") {
			if len(tables.patterns) > 0 {
				return usageError{errors.New("--against covers the whole model; for the plan of what has changed, use --select changed:REV")}
			}
			r, err := review.Build(ctx, a.project, *against, *all)
			if err != nil {
				return err
			}
			return output.write(a.stdout, r, r.Markdown)
		}
		choices, err := tables.of(a.project)
		if err != nil {
			return err
		}
		r, err := preview.Build(ctx, driver, a.project, choices, *offline, *all || output.chosen == "json", a.now.Time)
		if err != nil {
			return err
		}
		return cmp.Or(output.write(a.stdout, r, r.Markdown), a.tell(r.Outdated))
	})
	return command
}
