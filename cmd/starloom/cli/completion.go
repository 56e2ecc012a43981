package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"starloom/internal/command/review"
	"starloom/internal/sqlparse"
	"starloom/spec"
)

// addCompletion tells the shells what the flags and arguments of a command and those under it can be.
func (a *app) addCompletion(command *cobra.Command) {
	byFlag := map[string]cobra.CompletionFunc{
		"target": a.completeNames(targetNames), "select": a.completeSelection,
		"directory": cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs), "now": cobra.NoFileCompletions, "against": cobra.NoFileCompletions,
	}
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		complete := byFlag[flag.Name]
		if f, ok := flag.Value.(*format); ok {
			complete = cobra.FixedCompletions(f.choices, cobra.ShellCompDirectiveNoFileComp)
		}
		if complete != nil {
			// It fails only for a flag that is unknown, or given twice.
			_ = command.RegisterFlagCompletionFunc(flag.Name, complete)
		}
	})
	switch command.Name() {
	case "clone":
		command.ValidArgsFunction = a.completeNames(targetNames)
	case "erase":
		command.ValidArgsFunction = a.completeNames(dimensionNames)
	case "init", "import", "unload":
	default:
		command.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, child := range command.Commands() {
		a.addCompletion(child)
	}
}

// completeNames offers what can be made of the project, even while it is not valid.
func (a *app) completeNames(names func(*spec.Project) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (offers []string, _ cobra.ShellCompDirective) {
		if p, _, err := sqlparse.Load(a.dir, ""); err == nil {
			offers = slices.DeleteFunc(names(p), func(name string) bool { return !strings.HasPrefix(name, typed) })
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
}

// completeSelection completes the last of a list of patterns.
func (a *app) completeSelection(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	start := typed[:strings.LastIndexAny(typed, ",+")+1]
	return a.completeNames(func(p *spec.Project) []string {
		names := []string{start + review.ChangedPrefix + "HEAD\twhat has changed since a git revision"}
		for _, t := range p.Order {
			names = append(names, start+t.Name+"\ttable")
		}
		for _, area := range p.Areas {
			names = append(names, start+area.Name+"\tsubject area")
		}
		return names
	})(command, args, typed)
}

func targetNames(p *spec.Project) (names []string) {
	for _, target := range p.Targets {
		names = append(names, target.Name+"\t"+target.Value)
	}
	return names
}

func dimensionNames(p *spec.Project) (names []string) {
	for _, d := range p.Dimensions {
		names = append(names, d.Name)
	}
	return names
}
