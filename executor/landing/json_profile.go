package landing

import (
	"context"
	"fmt"
	"io"

	"starloom/executor/jsonrows"
	"starloom/internal/fault"
	"starloom/spec"
)

// MostColumns is the limit on those of a file that is profiled.
const MostColumns = 2000

// Probe is a column that no file has, but which has the fields inside an object or a struct listed.
func Probe(parent string) *spec.SourceColumn {
	return &spec.SourceColumn{Name: "#" + parent, Header: parent + ".#", Optional: true}
}

// ProfileJSON is FlattenJSON for files of which nothing is declared but the list to explode. Each field that it gives is a column, in that order.
func (b *Batch) ProfileJSON(ctx context.Context, files []*File) ([][]Field, error) {
	return b.eachJSON(ctx, files, func(f jsonFile) ([]Field, error) {
		keys, err := f.profile(ctx)
		if err != nil {
			return nil, err
		}
		whole := &spec.Source{Explode: b.source.Explode}
		for i, key := range keys {
			whole.Columns = append(whole.Columns, &spec.SourceColumn{Name: fmt.Sprint("#", i), Header: key.Name})
		}
		_, err = f.flatten(ctx, jsonrows.Select(whole))
		return keys, err
	})
}

// profile reads the file once for each level of its objects.
func (f jsonFile) profile(ctx context.Context) ([]Field, error) {
	probing := &spec.Source{Explode: f.batch.source.Explode}
	if probing.Explode != "" {
		probing.Columns = append(probing.Columns, Probe(probing.Explode))
	}
	for {
		found, err := f.pass(ctx, jsonrows.Select(probing), io.Discard)
		if err != nil {
			return nil, err
		}
		keys, unopened := found.Profile(), found.Unopened()
		if len(keys) > MostColumns {
			return nil, fault.Errorf("%s has more than %d columns", f.Shown, MostColumns)
		} else if len(unopened) == 0 {
			return keys, nil
		}
		for _, name := range unopened {
			probing.Columns = append(probing.Columns, Probe(name))
		}
	}
}
