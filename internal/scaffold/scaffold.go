// Package scaffold is `init`: it writes a small working project.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"starloom/spec"
)

//go:embed project
var template embed.FS

var notInName = regexp.MustCompile(`[^\pL\pN]+`)

// ErrInTheWay reports a file that Write would have had to replace.
var ErrInTheWay = errors.New("already exists, and init replaces nothing; name a new folder")

// Write makes the project in dir, and lists its files.
func Write(dir string) ([]string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	project, _ := fs.Sub(template, "project")
	var names []string
	err = fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		names = append(names, name)
		return refuseExisting(filepath.Join(dir, name))
	})
	if err == nil {
		err = refuseExisting(filepath.Join(dir, spec.ProjectFile))
	}
	if err == nil {
		err = os.CopyFS(dir, project)
	}
	if err != nil {
		return nil, err
	}
	name := strings.Trim(notInName.ReplaceAllString(filepath.Base(absolute), "_"), "_")
	if name == "" {
		name = "mart"
	}
	settings := fmt.Sprintf("# With no targets, the warehouse is DuckDB at .starloom/warehouse.duckdb.\nname: %q\nvars:\n  landing: landing\n", name)
	return append([]string{spec.ProjectFile}, names...), errors.Join(
		os.WriteFile(filepath.Join(dir, spec.ProjectFile), []byte(settings), 0o644), ignoreWarehouse(dir))
}

func refuseExisting(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s %w", path, ErrInTheWay)
	}
	return nil
}

// ignoreWarehouse keeps the warehouse out of git without touching the user's own .gitignore.
func ignoreWarehouse(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, ".starloom"), 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".starloom", ".gitignore"), []byte("*\n!.gitignore\n"), 0o644)
}
