package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"starloom/executor"
	"starloom/internal/export"
)

func (a *app) publishCommands() []*cobra.Command { return []*cobra.Command{a.exportCommand()} }

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{Use: "export", Short: "Write a Databricks bundle whose job migrates and then loads", Args: cobra.NoArgs}
	formatFlag(command, "bundle")
	force := command.Flags().Bool("force", false, "replace the files if they exist")
	command.RunE = a.onTarget(func(context.Context, executor.Driver, []string) error {
		files, err := export.Bundle(a.project, *force)
		if err == nil {
			fmt.Fprintln(a.stdout, "wrote", strings.Join(files, " and "))
		}
		return err
	})
	return command
}
