package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"starloom/executor/databases"
	"starloom/executor/landing"
	"starloom/internal/fault"
	"starloom/spec"
)

// sourceRequest is what a source asks of its database.
type sourceRequest struct {
	databases.Request
	// positions says where each declared column is among the fields.
	positions map[string]int
}

// TrySource reads one row of a source with a `connection`, and keeps nothing.
func TrySource(ctx context.Context, p *spec.Project, snapshot *databases.Snapshot, source *spec.Source) error {
	request, err := requestOf(ctx, snapshot, source)
	if err != nil {
		return err
	}
	request.Limit = 1
	err = snapshot.Read(ctx, request.Request, func(databases.Row) error { return nil })
	if slices.ContainsFunc(source.Columns, func(c *spec.SourceColumn) bool { return c.Personal }) {
		err = withoutValues(p, err)
	}
	return blameSource(source, err)
}

// requestOf holds a source's table or query against its declared columns, and asks for those alone.
func requestOf(ctx context.Context, snapshot *databases.Snapshot, source *spec.Source) (request sourceRequest, err error) {
	if request.Table = source.Extract.Table; source.Extract.Query != nil {
		request.Query = source.Extract.Query.SQL
	}
	fields, err := snapshot.Fields(ctx, request.Relation)
	if err != nil {
		return request, blameSource(source, err)
	}
	named := make([]landing.Field, len(fields))
	for i, field := range fields {
		named[i].Name = field.Name
	}
	contract := landing.Match(source, named, nil, nil)
	if len(contract.Problems) > 0 {
		return request, fault.Errorf("%s: %s", source.Name, strings.Join(contract.Problems, "\n"+source.Name+": "))
	}
	request.positions = map[string]int{}
	for _, column := range source.Columns {
		if i, isFound := contract.Fields[column.Name]; isFound {
			if !slices.Contains(request.Fields, fields[i]) {
				request.Fields = append(request.Fields, fields[i])
			}
			request.positions[column.Name] = slices.Index(request.Fields, fields[i])
		}
	}
	return request, nil
}

// refusal is a database's own complaint about a source, which may quote its data.
type refusal struct {
	source *spec.Source
	cause  error
}

func (r refusal) Error() string {
	return fmt.Sprintf("%s: %s cannot be read from connection %s: %v", r.source.Pos, r.source.Name, r.source.Extract.Database.Name, r.cause)
}

func (r refusal) Unwrap() error { return r.cause }

func blameSource(source *spec.Source, err error) error {
	if fault.Is(err) {
		return refusal{source, err}
	}
	return err
}

// withoutPersonalValues keeps the values out of a refusal, if the step handles personal data.
func (s *session) withoutPersonalValues(err error) error {
	if r, ok := errors.AsType[refusal](err); ok {
		return refusal{r.source, s.hideValues(r.cause)}
	}
	return err
}
