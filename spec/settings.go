package spec

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// asDuckDB marks a target's name. No argument can hold a NUL, so no user's choice is mistaken for it.
const asDuckDB = "\x00"

// AsDuckDB names a target for Load, so that the model has that target's variables and schemas but DuckDB's SQL.
func AsDuckDB(target string) string { return asDuckDB + target }

// resolveSettings reads starloom.yaml. Only the chosen target's variables are
// filled in, so that one target's environment is not needed to use another.
func (r *resolver) resolveSettings(root *node, chosen string) error {
	newSchemaChecker(projectSchema(), &r.problems).check(root)
	p := r.project
	chosen, isEmbedded := strings.CutPrefix(chosen, asDuckDB)
	targets := root.get("targets").entries()
	var names []string
	for _, target := range targets {
		names = append(names, target.name())
		p.Targets = append(p.Targets, Pair{target.name(), target.get("engine").text()})
	}
	if len(targets) == 0 {
		names, p.Targets = []string{"dev"}, []Pair{{"dev", DuckDB}}
	}
	r.declareVars(root)
	if chosen == "" {
		chosen = r.defaultTarget(root, names)
	} else if !slices.Contains(names, chosen) {
		return ChoiceError{fmt.Errorf("there is no target %q; %s", chosen, Suggest(chosen, names))}
	}
	target := root.get("targets").get(chosen)
	r.declareVars(target)
	r.variables.expand(root.get("name"))
	p.Name, p.RelyOnKeys = root.get("name").text(), root.get("rely_on_keys").isTrue()
	p.WebhookEnv = cmp.Or(root.get("alerts").get("webhook_env").text(), "STARLOOM_WEBHOOK_URL")
	r.resolveDatabases(root)
	before := r.problems
	if p.Target = r.resolveTarget(target, chosen); isEmbedded {
		// Nothing will reach the target, so its settings need not be complete.
		r.problems, p.Target.Engine = before, DuckDB
	}
	return nil
}

func (r *resolver) declareVars(owner *node) {
	clear(r.variables.resolved)
	for _, variable := range owner.get("vars").entries() {
		r.variables.declared[variable.name()] = variable
	}
}

func (r *resolver) defaultTarget(root *node, names []string) string {
	r.variables.expand(root.get("default_target"))
	declared := root.get("default_target")
	switch {
	case declared != nil && slices.Contains(names, declared.value):
		return declared.value
	case declared != nil:
		r.reportUnknown(declared, "target", names)
	case len(names) > 1 && !root.has("default_target"):
		r.problems.Add(root.get("targets").namePos(), CodeMissingKey, "add `default_target:`, or pass --target", "there are several targets and none is the default")
	}
	return names[0]
}

// Resolve makes a path from the project's files usable from any folder.
func (p *Project) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.Dir, path)
}
