package duckdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"starloom/executor/engine"

	"github.com/gofrs/flock"
)

// lock takes the file beside the warehouse that names its writer. The system
// frees it when the process ends, however that happens.
func lock(ctx context.Context, warehouse string, access engine.Access) (unlock func() error, err error) {
	path := warehouse + ".lock"
	if _, err := os.Stat(path); access == engine.ReadOnly && errors.Is(err, fs.ErrNotExist) {
		return func() error { return nil }, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file := flock.New(path, flock.SetPermissions(0o644))
	try := file.TryRLock
	if access == engine.ReadWrite {
		try = file.TryLock
	}
	// A writer waits a little for readers, such as a monitor's `status`, but never for another writer.
	const longestWait, pause = 5 * time.Second, 20 * time.Millisecond
	for deadline := time.Now().Add(longestWait); ; time.Sleep(pause) {
		if locked, err := try(); err != nil {
			return nil, err
		} else if locked {
			break
		}
		if holder := writerOf(path); holder != "" {
			return nil, fmt.Errorf("the warehouse is being written by %s; try again when it ends", holder)
		}
		if time.Now().After(deadline) || ctx.Err() != nil {
			return nil, errors.New("the warehouse is being read by another starloom command; try again when it ends")
		}
	}
	if access == engine.ReadWrite {
		host, _ := os.Hostname()
		// The name only improves another writer's error message, so a full disk must not fail here.
		_ = os.WriteFile(path, fmt.Appendf(nil, "process %d on %s, since %s", os.Getpid(), host, time.Now().UTC().Format(time.RFC3339)), 0o644)
	}
	return file.Unlock, nil
}

// writerOf names the holder of the lock, unless only readers hold it.
func writerOf(path string) string {
	probe := flock.New(path)
	if shared, err := probe.TryRLock(); err == nil && shared {
		_ = probe.Unlock()
		return ""
	}
	holder, _ := os.ReadFile(path)
	if len(holder) == 0 {
		return "another process"
	}
	return string(holder)
}
