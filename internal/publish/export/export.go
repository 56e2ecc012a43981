package export

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"starloom/internal/fault"
	"starloom/internal/publish/design"
	"starloom/internal/publish/diagram"
	"starloom/spec"
)

// Formats lists what Render writes.
func Formats() []string { return []string{"mermaid", "dbml", "svg", "csv", "dbt"} }

// Render writes some of a catalog's objects. Only diagrams have a level.
func Render(format string, c *design.Catalog, objects []*design.Object, level design.Level) ([]byte, error) {
	switch format {
	case "csv":
		return dictionary(objects)
	case "dbt":
		return dbtSources(c, objects)
	}
	view := design.ViewOf(objects, level)
	if len(view.Boxes) == 0 {
		return nil, fault.Errorf("there is nothing to draw at the %s level; try another --level", level)
	}
	switch format {
	case "mermaid":
		return mermaid(view), nil
	case "dbml":
		return dbml(c, view), nil
	default:
		svg, err := diagram.ER(view).SVG(fmt.Sprintf("The %s model of %s", level, c.Name), nil)
		return []byte(svg), err
	}
}

// Save writes a file, and replaces a different one only if told to.
func Save(p *spec.Project, name string, content []byte, replace bool) error {
	path := p.Resolve(name)
	existing, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(existing) > 0 && !replace && !bytes.Equal(existing, content) {
		return inTheWay(name)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}

func inTheWay(name string) error {
	return fault.Errorf("%s already exists; pass --force to replace it", name)
}
