package executor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"starloom/executor/objects"
	"starloom/planner/plan"
)

var runFolder = regexp.MustCompile(`^run=\d+$`)

// openFolder sets the plan's Destination: the run's own folder or, on the embedded engine, a local one for closeFolder to copy.
func (s *session) openFolder(ctx context.Context, path string) error {
	own := fmt.Sprint("run=", s.number)
	folder, err := objects.OpenFolder(ctx, s.Project, path)
	if err == nil {
		// A warehouse that was built afresh numbers its runs from 1 again.
		err = folder.Remove(ctx, func(name string) bool { return name == own })
	}
	if err != nil {
		return err
	}
	if store := s.Dialect.ObjectStore(); store != nil {
		s.params[plan.Destination], err = store.Destination(s.Project.Target, folder.Path+own+"/")
		return err
	}
	if s.mirrorFolder, err = os.MkdirTemp("", "starloom-"); err == nil {
		s.cleanups = append(s.cleanups, func(context.Context) error { return os.RemoveAll(s.mirrorFolder) })
		s.set(plan.Destination, filepath.ToSlash(s.mirrorFolder))
	}
	return err
}

// closeFolder marks the run's folder as complete, and removes those of earlier runs.
func (s *session) closeFolder(ctx context.Context, path string) error {
	own := fmt.Sprint("run=", s.number)
	folder, err := objects.OpenFolder(ctx, s.Project, path)
	if err == nil && s.mirrorFolder != "" {
		err = folder.Fill(ctx, own, s.mirrorFolder)
	}
	if err == nil {
		err = folder.Touch(ctx, own+"/_SUCCESS")
	}
	if err == nil {
		err = folder.Remove(ctx, func(name string) bool { return name != own && runFolder.MatchString(name) })
	}
	return err
}
