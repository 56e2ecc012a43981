package executor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"starloom/executor/objects"
)

var runFolder = regexp.MustCompile(`^run=\d+$`)

// aim sets $destination: the run's own folder or, on the embedded engine, a local one for seal to copy.
func (s *session) aim(ctx context.Context, path string) error {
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
		s.params["destination"], err = store.Destination(s.Project.Target, folder.Path+own+"/")
		return err
	}
	if s.unloaded, err = os.MkdirTemp("", "starloom-"); err == nil {
		s.cleanups = append(s.cleanups, func(context.Context) error { return os.RemoveAll(s.unloaded) })
		s.set("destination", filepath.ToSlash(s.unloaded))
	}
	return err
}

func (s *session) seal(ctx context.Context, path string) error {
	own := fmt.Sprint("run=", s.number)
	folder, err := objects.OpenFolder(ctx, s.Project, path)
	if err == nil && s.unloaded != "" {
		err = folder.Fill(ctx, own, s.unloaded)
	}
	if err == nil {
		err = folder.Touch(ctx, own+"/_SUCCESS")
	}
	if err == nil {
		err = folder.Remove(ctx, func(name string) bool { return name != own && runFolder.MatchString(name) })
	}
	return err
}
