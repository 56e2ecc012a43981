// Package export writes a project in other tools' forms.
package export

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"

	"go.yaml.in/yaml/v4"

	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/spec"
)

//go:embed launch.py
var launcher []byte

const (
	bundleFile   = "databricks.yml"
	launcherFile = "starloom_launch.py"
)

type bundle struct {
	Bundle    struct{ Name string }
	Variables map[string]variable
	Resources struct{ Jobs map[string]job }
	Targets   map[string]target
}

type variable struct{ Description string }

type job struct {
	Name              string
	MaxConcurrentRuns int `yaml:"max_concurrent_runs"`
	Tasks             []task
}

type task struct {
	Key       string       `yaml:"task_key"`
	DependsOn []dependency `yaml:"depends_on,omitempty"`
	Cluster   string       `yaml:"existing_cluster_id"`
	Python    python       `yaml:"spark_python_task"`
}

type dependency struct {
	Key string `yaml:"task_key"`
}

type python struct {
	File       string `yaml:"python_file"`
	Parameters []string
}

type target struct {
	Mode      string
	Default   bool              `yaml:",omitempty"`
	Workspace map[string]string `yaml:",omitempty"`
	Variables map[string]string
}

// Bundle writes a Databricks bundle beside the project, and lists its files.
// Its dev and prod run the project's Databricks targets of those names, or else the first and the last.
func Bundle(p *spec.Project, replace bool) ([]string, error) {
	var names []string
	for _, t := range p.Targets {
		if d := dialect.For(t.Value); d != nil && d.Capabilities().RunsBundles {
			names = append(names, t.Name)
		}
	}
	if names == nil {
		return nil, fault.Errorf("a bundle needs a target with `engine: databricks` in %s", spec.ProjectFile)
	}
	for _, file := range []string{bundleFile, launcherFile} {
		if _, err := os.Lstat(p.Resolve(file)); err == nil && !replace {
			return nil, inTheWay(file)
		}
	}
	content, err := asYAML(describe(p.Name, names))
	if err != nil {
		return nil, fmt.Errorf("writing %s: %w", bundleFile, err)
	}
	return []string{bundleFile, launcherFile}, errors.Join(
		os.WriteFile(p.Resolve(bundleFile), content, 0o644), os.WriteFile(p.Resolve(launcherFile), launcher, 0o644))
}

func describe(project string, targets []string) bundle {
	running := func(name, otherwise string) map[string]string {
		if !slices.Contains(targets, name) {
			name = otherwise
		}
		return map[string]string{"starloom_target": name}
	}
	starloom := func(key string, after []dependency, command ...string) task {
		parameters := slices.Concat([]string{"${var.starloom_binary}", "${workspace.file_path}"}, command, []string{"--target", "${var.starloom_target}"})
		return task{key, after, "${var.cluster_id}", python{launcherFile, parameters}}
	}
	b := bundle{
		Variables: map[string]variable{
			"starloom_binary": {"A Linux build of starloom, on a volume"},
			"starloom_target": {"The target in " + spec.ProjectFile},
			"cluster_id":      {"The cluster that runs starloom itself; a single node will do"},
		},
		Targets: map[string]target{
			"dev": {Mode: "development", Default: true, Variables: running("dev", targets[0])},
			"prod": {
				Mode: "production", Variables: running("prod", targets[len(targets)-1]),
				Workspace: map[string]string{"root_path": "/Workspace/Users/${workspace.current_user.userName}/.bundle/${bundle.name}/${bundle.target}"},
			},
		},
	}
	b.Bundle.Name = project
	b.Resources.Jobs = map[string]job{"load": {project + " load", 1, []task{
		starloom("migrate", nil, "migrate", "up"), starloom("apply", []dependency{{"migrate"}}, "apply"),
	}}}
	return b
}

func asYAML(value any) ([]byte, error) {
	return yaml.Dump(value, yaml.WithV3Defaults(), yaml.WithIndent(2), yaml.WithLineWidth(-1))
}
