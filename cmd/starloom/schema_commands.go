package main

import "github.com/spf13/cobra"

func (a *app) schemaCommands() []*cobra.Command { return nil }
