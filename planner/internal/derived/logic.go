package derived

import (
	"fmt"
	"hash/crc32"
	"io"

	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// logic is a digest of whatever in the model could make the same tables give other rows. Warehouses
// store it, so it is made of settings alone: a release that writes other SQL must not change it.
func logic(table *spec.Table) string { return digestOf(table, table.Logic()) }

// format2Logic is the digest that format 2 stored for the same settings.
func format2Logic(table *spec.Table) string { return digestOf(table, table.Format2Logic()) }

func digestOf(table *spec.Table, ownLogic string) string {
	digest := crc32.NewIEEE()
	fmt.Fprintln(digest, ownLogic, spec.Names(table.Key))
	for _, c := range table.Source.Columns {
		fmt.Fprintln(digest, c.Name, c.Header, c.Type)
	}
	for _, followed := range computationOf(table).Follows {
		fmt.Fprintln(digest, followed.Name, spec.Names(followed.Key))
	}
	writeSettings(digest, table.Source)
	return fmt.Sprintf("%x", digest.Sum32())
}

// logicWithInputs also sums up the columns of the followed tables, which a migration can convert or fill without a trace.
func logicWithInputs(table *spec.Table) string {
	digest := crc32.NewIEEE()
	for _, followed := range computationOf(table).Follows {
		for _, c := range followed.Columns {
			fmt.Fprintln(digest, c.Name, c.Type, c.Required)
		}
	}
	return fmt.Sprintf("%s/%x", logic(table), digest.Sum32())
}

func writeSettings(out io.Writer, source *spec.Source) {
	switch c := source.Computed; {
	case c == nil:
		fmt.Fprintln(out, source.Table)
	case c.Joining != nil:
		writeJoins(out, c.Joining)
	case c.Latest != nil:
		fmt.Fprintln(out, c.Latest.At.Name)
	case c.Milestones != nil:
		fmt.Fprintln(out, c.Milestones.At.Name)
		for _, column := range source.Columns {
			if reached := c.Milestones.Reached[column]; reached != nil {
				fmt.Fprintln(out, column.Name, reached.Shown)
			}
		}
	case c.Weight != nil:
		fmt.Fprintln(out, c.Weight.Column.Name, sql.Each(c.Weight.Per, func(c *spec.SourceColumn) string { return c.Name }))
		if c.Weight.By != nil {
			fmt.Fprintln(out, c.Weight.By.Name)
		}
	case c.Hierarchy != nil:
		fmt.Fprintln(out, c.Hierarchy.Parent.Name, c.Hierarchy.MaxDepth, c.Hierarchy.Dimension.SCD, c.Hierarchy.Dimension.Flags())
	case c.Calendar != nil:
		fmt.Fprintln(out, c.Calendar.From.Unix(), c.Calendar.To.Unix(), c.Calendar.FiscalStart, c.Calendar.NamedByStart)
	default:
		fmt.Fprintln(out, int64(c.TimeOfDay))
	}
}
