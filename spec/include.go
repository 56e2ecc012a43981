package spec

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const yamlFiles = "**/*.{yaml,yml,YAML,YML}"

// IsGlob reports whether a name has wildcards.
func IsGlob(name string) bool { return strings.ContainsAny(name, "*?[{") }

// modelFiles lists the included files and then the project's own, relative to the project.
func (r *resolver) modelFiles(settings *node) ([]string, error) {
	var files []string
	r.variables.expand(settings.get("include"))
	for _, n := range settings.get("include").items() {
		place := filepath.ToSlash(filepath.Clean(n.value))
		if info, err := os.Stat(r.project.Resolve(place)); err == nil && info.IsDir() {
			place += "/" + yamlFiles
		}
		found, err := r.glob(place)
		if err != nil || len(found) == 0 {
			r.incomplete = true
			r.problems.Add(n.pos, CodeReference, "name a YAML file, a folder or a glob, relative to "+ProjectFile, "there is nothing to include at %s", n.value)
		}
		files = append(files, found...)
	}
	own, err := r.glob("model/" + yamlFiles)
	seen := map[string]bool{}
	return slices.DeleteFunc(append(files, own...), func(file string) bool {
		defer func() { seen[file] = true }()
		return seen[file]
	}), err
}

func (r *resolver) glob(pattern string) ([]string, error) {
	base, pattern := doublestar.SplitPattern(pattern)
	found, err := doublestar.Glob(os.DirFS(r.project.Resolve(base)), pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
	found = slices.DeleteFunc(found, func(file string) bool { return strings.Contains("/"+file, "/.") })
	slices.Sort(found)
	return mapped(found, func(file string) string { return filepath.ToSlash(filepath.Join(base, file)) }), err
}
