package executor

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"starloom/spec"
)

// reportIgnored names the columns that the batch has and the source does not declare, unless an earlier load has named them.
func (s *session) reportIgnored(ctx context.Context) error {
	if len(s.batch.Ignored) == 0 {
		return nil
	}
	known, err := s.ledgers().IgnoredColumns(ctx, s.result.Name)
	if err != nil {
		return err
	}
	isKnown := map[string]bool{}
	for _, digest := range known {
		isKnown[digest] = true
	}
	var names []string
	for _, name := range s.batch.Ignored {
		// The ledger keeps only a digest, as the keys of a JSON object may be personal.
		if digest := strconv.FormatUint(xxh3.HashString(spec.Fold(name)), 36); !isKnown[digest] {
			isKnown[digest], known, names = true, append(known, digest), append(names, strconv.Quote(name))
		}
	}
	if len(names) == 0 {
		return nil
	}
	// They will not be named again, so far more are shown than in other lists.
	const shown = 50
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	s.note(Notice, fmt.Sprintf("ignored columns that source %s does not declare: %s", s.source.Name, strings.Join(names, ", ")))
	// Files that keep bringing new keys must not grow the entry without end, so the oldest are forgotten.
	const remembered = 10_000
	s.ignored = known[max(0, len(known)-remembered):]
	return nil
}
