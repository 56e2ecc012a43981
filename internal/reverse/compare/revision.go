package compare

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/internal/sqlparse"
	"starloom/spec"
)

// ErrNoRevision reports something to compare with that git does not know.
var ErrNoRevision = errors.New("is not a git revision")

func git(ctx context.Context, dir, input string, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
	command.Stdin = strings.NewReader(input)
	out, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, fmt.Errorf("git: %s", bytes.TrimSpace(exit.Stderr))
	}
	return out, err
}

// Revision is a project as a commit has it.
type Revision struct {
	// Project is nil if there was none yet.
	Project    *spec.Project
	Migrations []ddl.File
	Notes      []string
}

func atRevision(ctx context.Context, d dialect.Dialect, p *spec.Project, revision string) (baseline, error) {
	old, err := AtRevision(ctx, p, revision)
	base := baseline{name: "revision " + revision, notes: old.Notes}
	if old.Project != nil {
		base.tables = ddl.Constrained(d, old.Project)
	} else if errors.Is(err, ErrNoRevision) {
		err = fmt.Errorf("%w; --against also takes `live` and `migrations`", err)
	}
	return base, err
}

// AtRevision leaves the working tree and the index alone. From then on, p hides the revision's secrets too.
func AtRevision(ctx context.Context, p *spec.Project, revision string) (base Revision, err error) {
	out, err := git(ctx, p.Dir, "", "rev-parse", "--show-prefix", "--verify", "--end-of-options", revision+"^{commit}")
	if errors.Is(err, exec.ErrNotFound) || ctx.Err() != nil {
		return base, err
	} else if err != nil {
		return base, fmt.Errorf("%q %w (%w)", revision, ErrNoRevision, err)
	}
	prefix, commit, _ := strings.Cut(strings.TrimSuffix(string(out), "\n"), "\n")
	folder, err := os.MkdirTemp("", "starloom-")
	if err != nil {
		return base, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	if err := extract(ctx, p.Dir, commit, folder); err != nil {
		return base, err
	}
	dir := filepath.Join(folder, prefix)
	if _, err := os.Stat(filepath.Join(dir, spec.ProjectFile)); errors.Is(err, os.ErrNotExist) {
		base.Notes = []string{revision + " has no " + prefix + spec.ProjectFile}
		return base, nil
	}
	old, problems, err := sqlparse.Load(dir, p.Target.Name)
	if _, ok := errors.AsType[spec.ChoiceError](err); ok {
		base.Notes = []string{revision + " has no target " + p.Target.Name + ", so its default served"}
		old, problems, err = sqlparse.Load(dir, "")
	}
	if err != nil {
		return base, err
	}
	// Neither a name that breaks a standard nor an empty model leaves the tables in doubt.
	problems = slices.DeleteFunc(problems, func(problem spec.Diagnostic) bool {
		return problem.Code == spec.CodeStandard || len(problems) == 1 && problem.Code == spec.CodeMissingKey && len(old.Order)+len(old.Entities) == 0
	})
	if len(problems) > 0 {
		problem := problems.Sorted()[0]
		return base, fault.Errorf("the model at %s is not valid: %s:%d: %s", revision, problem.File, problem.Line, old.Redact(problem.Message))
	}
	// The change under review may be what mends a faulty folder.
	if migrations, err := ddl.OpenFolder(dir, p.Target.Engine); err == nil {
		base.Migrations = migrations.Files
	}
	old.ShareSecrets(p)
	base.Project, old.Dir = old, p.Dir
	return base, nil
}

// extract writes a commit's YAML files and links, from the whole repository, as a project may include any of them, and its migrations.
func extract(ctx context.Context, dir, commit, folder string) error {
	listing, err := git(ctx, dir, "", "ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		return err
	}
	type entry struct {
		name   string
		isLink bool
	}
	var entries []entry
	var objects strings.Builder
	for line := range strings.SplitSeq(strings.TrimSuffix(string(listing), "\x00"), "\x00") {
		details, name, _ := strings.Cut(line, "\t")
		fields, extension := strings.Fields(details), strings.ToLower(path.Ext(name))
		isMigration := extension == ".sql" && path.Base(path.Dir(path.Dir(name))) == "ddl"
		if len(fields) == 3 && fields[1] == "blob" && (fields[0] == "120000" || extension == ".yaml" || extension == ".yml" || isMigration) {
			entries = append(entries, entry{name, fields[0] == "120000"})
			objects.WriteString(fields[2] + "\n")
		}
	}
	contents, err := git(ctx, dir, objects.String(), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, e := range entries {
		header, rest, _ := bytes.Cut(contents, []byte("\n"))
		size, err := strconv.Atoi(string(header))
		if err != nil || size >= len(rest) {
			return fmt.Errorf("git does not have the content of %s", e.name)
		}
		contents, err = rest[size+1:], root.MkdirAll(path.Dir(e.name), 0o700)
		if err == nil && e.isLink {
			err = root.Symlink(string(rest[:size]), e.name)
		} else if err == nil {
			err = root.WriteFile(e.name, rest[:size], 0o600)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
