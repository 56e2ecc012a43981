package display

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"strings"
)

// Log stands in for stderr, and makes a line of JSON of each write.
type Log struct{ *slog.Logger }

// NewLog writes to out.
func NewLog(out io.Writer) Log { return Log{slog.New(slog.NewJSONHandler(out, nil))} }

// Write takes the level from the message's label.
func (l Log) Write(text []byte) (int, error) {
	message, level := strings.TrimSpace(string(text)), slog.LevelInfo
	if rest, ok := strings.CutPrefix(message, "error: "); ok {
		message, level = rest, slog.LevelError
	} else if rest, ok := strings.CutPrefix(message, "warning: "); ok {
		message, level = rest, slog.LevelWarn
	}
	if message != "" {
		l.Log(context.Background(), level, message)
	}
	return len(text), nil
}

// steps logs each step as it starts.
func (l Log) steps() func(running []string, done, total int) {
	var before []string
	return func(running []string, done, total int) {
		for _, step := range running {
			if !slices.Contains(before, step) {
				l.Info("step started", "step", step, "done", done, "total", total)
			}
		}
		before = slices.Clone(running)
	}
}
