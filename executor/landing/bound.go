package landing

import (
	"fmt"
	"slices"

	"starloom/spec"
)

// Bound leaves only the first due files that fit the limits, and reports whether
// it left any out. Files whose paths give the same values to the columns `together` are
// never parted. If `together` is not nil but the paths do not give them all, no file is left out.
func (b *Batch) Bound(mostFiles int, mostBytes int64, together []*spec.SourceColumn) (hasMore bool) {
	var names []string
	groups := map[string][]*File{}
	for _, file := range b.Due {
		name := file.Path
		if together != nil {
			name = ""
		}
		for _, column := range together {
			value := file.Values[column.Name]
			if value == nil {
				return false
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
		if taken != nil && (len(taken)+len(groups[name]) > mostFiles || bytes > mostBytes) {
			// A repeat may be of a file that was left out, so the last batch records the repeats.
			b.Due, b.Repeats, b.Warnings = slices.Clip(taken), nil, nil
			return true
		}
		taken = append(taken, groups[name]...)
	}
	return false
}
