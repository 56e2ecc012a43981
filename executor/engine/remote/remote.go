// Package remote holds what the drivers of remote engines share.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"starloom/executor/engine"
	"starloom/executor/objects"
	"starloom/internal/fault"
	"starloom/spec"
)

// Reveal fills in the target's connection from the environment and AWS Secrets Manager.
func Reveal(ctx context.Context, p *spec.Project) (spec.Connection, error) {
	return p.Reveal(func(name string) (string, error) { return objects.Secret(ctx, p.Target.S3, name) })
}

// Require fails, and says that the target needs a setting, unless one of the values that would serve is set.
func Require(p *spec.Project, setting string, values ...string) error {
	if cmp.Or(values...) == "" {
		return fmt.Errorf("target %s needs %s to reach %s", p.Target.Name, setting, p.Target.Engine)
	}
	return nil
}

// Explain makes an error from an engine's SQLSTATE and message. It drops the SQL
// and stack that follow the message, and marks what running again would not cure.
func Explain(state, message string) error {
	for _, appendix := range []string{"\n== SQL", "\n'", "\n+-", "\n\tat ", "\nJVM stacktrace", "; line "} {
		message, _, _ = strings.Cut(message, appendix)
	}
	err := errors.New(strings.TrimSpace(message))
	const denied, noSuchPath = "42501", "42K03"
	// These have the class of a mistake in the SQL, but it is the target's set-up that must change.
	isSetUpWrong := state == denied || state == noSuchPath || strings.Contains(message, "Stage '")
	// The classes are: unsupported feature, too many rows, bad data, broken constraint, and bad SQL.
	if !isSetUpWrong && slices.ContainsFunc([]string{"0A", "21", "22", "23", "42"}, func(class string) bool { return strings.HasPrefix(state, class) }) {
		return fault.Mark(err)
	}
	return err
}

// Shared is a connection that several steps use in turn, and that none of them may close.
type Shared struct{ engine.Conn }

// Close leaves it to the engine to close.
func (Shared) Close() error { return nil }

// WithScheme makes a URL of a bare host.
func WithScheme(host string) string {
	if strings.Contains(host, "://") {
		return host
	}
	return "https://" + host
}

// Tag labels a statement in the engine's history.
func Tag(p *spec.Project, step engine.Step) string {
	if step.ID == "" {
		return "starloom " + p.Name
	}
	return fmt.Sprintf("starloom %s run %d %s", p.Name, step.Run, step.ID)
}
