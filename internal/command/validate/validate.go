// Package validate loads a project and finds every problem that needs no warehouse.
package validate

import (
	"context"
	"errors"
	"os"
	"strings"

	"starloom/ddl"
	"starloom/internal/sqlparse"
	"starloom/spec"
)

// Project loads the project in dir. If it has problems, the error is a spec.Diagnostics.
func Project(ctx context.Context, dir, target string) (*spec.Project, error) {
	var session sqlparse.Session
	// The session stores nothing, so a failure to close it loses nothing.
	defer session.Close()
	p, problems, err := spec.Load(dir, target, &session)
	if err != nil {
		return nil, err
	}
	if err := bindSQL(ctx, &session, p, &problems); err != nil {
		return nil, err
	}
	if len(problems) == 0 {
		return p, nil
	}
	problems = problems.Sorted()
	lines := map[string][]string{}
	for i := range problems {
		problem := &problems[i]
		const longestMessage = 2000
		if problem.Message = p.Redact(problem.Message); len(problem.Message) > longestMessage {
			problem.Message = strings.ToValidUTF8(problem.Message[:longestMessage], "") + "…"
		}
		if problem.Code == spec.CodeLimit || problem.Code == spec.CodeSecret {
			continue
		}
		if lines[problem.File] == nil {
			// A file that cannot be read has been reported as such.
			content, _ := os.ReadFile(p.Resolve(problem.File))
			lines[problem.File] = strings.Split(strings.TrimPrefix(string(content), "\ufeff"), "\n")
		}
		if file := lines[problem.File]; problem.Line >= 1 && problem.Line <= len(file) {
			problem.Snippet = strings.TrimRight(file[problem.Line-1], "\r")
		}
	}
	return nil, problems
}

// Folders checks every engine's migration files, as two merged branches may have left them.
func Folders(p *spec.Project) error {
	var problems spec.Diagnostics
	for _, engine := range spec.Engines() {
		_, err := ddl.OpenFolder(p.Dir, engine)
		if fault, ok := errors.AsType[ddl.FolderError](err); ok {
			problems.Add(spec.Pos{File: fault.File, Line: 1, Column: 1}, spec.CodeMigration, fault.Fix, "%s", fault.Problem)
		} else if err != nil {
			return err
		}
	}
	if len(problems) > 0 {
		return problems
	}
	return nil
}
