package landing

import (
	"fmt"

	"starloom/spec"
)

// Limit is the most that one batch holds.
type Limit struct {
	Files int
	Bytes int64
	// Files whose paths give the same values to the columns Together are never parted.
	// If it is not nil but the paths do not give them all, there is no limit.
	Together []*spec.SourceColumn
}

// first gives the first files that fit, and at least one if there are any.
func (l Limit) first(files []*File) []*File {
	var names []string
	groups := map[string][]*File{}
	for _, file := range files {
		name := file.Path
		if l.Together != nil {
			name = ""
		}
		for _, column := range l.Together {
			value := file.Values[column.Name]
			if value == nil {
				return files
			}
			name += fmt.Sprintf("%q", *value)
		}
		if groups[name] == nil {
			names = append(names, name)
		}
		groups[name] = append(groups[name], file)
	}
	var taken []*File
	var bytes int64
	for _, name := range names {
		for _, file := range groups[name] {
			bytes += file.Size
		}
		if taken != nil && (len(taken)+len(groups[name]) > l.Files || bytes > l.Bytes) {
			return taken
		}
		taken = append(taken, groups[name]...)
	}
	return files
}

// bound cuts a backlog down to a batch.
func (b *Batch) bound(limit Limit) {
	taken := limit.first(b.Due)
	if b.HasMore = len(taken) < len(b.Due); !b.HasMore {
		return
	}
	// A repeat is recorded in its turn, before the files that follow it can make it doubtful. Copies wait for the last batch.
	next := b.Due[len(taken)]
	b.Due, b.Copies, b.Repeats = taken, nil, where(b.Repeats, func(f *File) bool { return f.Path < next.Path })
}
