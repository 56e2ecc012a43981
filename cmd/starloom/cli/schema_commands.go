package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"starloom/executor/engine"
	"starloom/internal/command/validate"
	"starloom/internal/display"
	"starloom/internal/reverse/compare"
	"starloom/internal/reverse/importer"
)

func (a *app) schemaCommands() []*cobra.Command {
	return []*cobra.Command{a.diffCommand(), a.importCommand()}
}

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "diff", Short: "Compare the model with the live target, the migrations or a git revision", Args: cobra.NoArgs,
		Example: "  starloom diff --target prod --script repair.sql\n  starloom diff --against origin/main --format json",
	}
	output := formatFlag(command, "text", "json")
	against := command.Flags().String("against", compare.Live, "live, migrations, or a git revision")
	script := command.Flags().String("script", "", "write the statements that remove the differences to this `file`")
	force := command.Flags().Bool("force", false, "replace the script if it exists")
	command.RunE = a.onTarget(func(ctx context.Context, driver engine.Driver, _ []string) error {
		if _, err := os.Lstat(a.project.Resolve(*script)); *script != "" && err == nil && !*force {
			return usageError{fmt.Errorf("%s already exists; name another file, or replace it with --force", *script)}
		}
		r, err := compare.Run(ctx, driver, a.project, *against)
		if err != nil {
			return err
		}
		if err = output.write(a.stdout, r, nil); err != nil || !r.Drift {
			return err
		}
		return cmp.Or[error](a.writeScript(*script, r), reported(ExitFault))
	})
	return command
}

func (a *app) writeScript(name string, r compare.Report) error {
	switch path := a.project.Resolve(name); {
	case name == "":
	case r.Script == "":
		fmt.Fprintln(a.stderr, "wrote no script, as a change is refused")
	default:
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(r.Script), 0o644)); err != nil {
			return err
		}
		fmt.Fprintln(a.stderr, "wrote "+display.Printable(name))
		for _, warning := range r.ScriptWarnings {
			fmt.Fprintln(a.stderr, "warning: "+display.Printable(warning))
		}
	}
	return nil
}

func (a *app) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "import [script or sample]...", Short: "Draft model files from the live target, a connection, DDL scripts or sample files",
		Example: "  starloom import --target prod --schema gold\n  starloom import old_ddl/\n  starloom import --connection app\n  starloom import landing/orders --out -",
	}
	var o importer.Options
	command.Flags().StringSliceVar(&o.Schemas, "schema", nil, "the schemas to import (default: the target's or the connection's, or all in the scripts)")
	command.Flags().StringVar(&o.Connection, "connection", "", "draft from the operational database of this `name`")
	command.Flags().StringVar(&o.Out, "out", "model", "the `folder` to write to, or - to print the YAML")
	command.Flags().StringVar(&o.Encoding, "encoding", "", "the files' encoding, if it is not UTF-8")
	command.Flags().BoolVar(&o.Force, "force", false, "replace files that exist")
	command.Flags().BoolVar(&o.AsEntities, "as-entities", false, "describe normalised tables as they are, and draft no star from them")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		o.Dir, o.Target, o.Inputs = a.dir, a.target, args
		if a.project, err = importer.Open(o); err != nil {
			return err
		}
		r, err := importer.Run(command.Context(), a.driverFor, a.project, o)
		r.Remarks(a.stderr)
		if r.Text(a.stdout); err != nil || len(r.Written) == 0 || !o.JoinsModel() {
			return err
		}
		// The project's own standards, or its other files, may find fault with the draft.
		_, err = validate.Project(command.Context(), a.dir, a.target)
		return err
	}
	return command
}
