package jsonrows

import "starloom/executor/debezium"

// Sighting is what a file shows of the changes to one of the database's tables.
type Sighting struct {
	Table string
	// Line is that of the first.
	Line int64
	// IsRead is unset if the source passes them over.
	IsRead   bool
	Progress debezium.Progress
}

// changes is what a chunk or a file shows of its change events, beside their rows.
type changes struct {
	Tables  []*Sighting
	byTable map[string]*Sighting
	// hasWholeRow is set if any change is not a delete, which need have only a key.
	hasWholeRow bool
}

func (c *changes) sight(s *Sighting) {
	if c.byTable == nil {
		c.byTable = map[string]*Sighting{}
	}
	c.Tables, c.byTable[s.Table] = append(c.Tables, s), s
}

func (c *changes) add(chunk changes) {
	c.hasWholeRow = c.hasWholeRow || chunk.hasWholeRow
	for _, s := range chunk.Tables {
		if known := c.byTable[s.Table]; known != nil {
			known.Progress.Merge(s.Progress)
		} else if s.IsRead || len(c.Tables) < mostIgnoredKeys {
			c.sight(s)
		}
	}
}
