//go:build !linux && !darwin

package landing

import (
	"io/fs"
	"time"
)

// changeTime falls back on the modification time, which is all that these systems report.
func changeTime(info fs.FileInfo) time.Time { return info.ModTime() }
