package sqlparse

import (
	"context"
	"database/sql"
	"encoding/json/v2"
	"fmt"
	"strings"

	"starloom/spec"
)

// A snippet is parsed between parentheses, which is where it stands when it runs.
const (
	beforeExpression = "SELECT ("
	beforeQuery      = "SELECT * FROM ("
)

// Parse implements spec.Parser.
func (s *Session) Parse(snippets []spec.Snippet) ([]spec.Syntax, error) {
	statements := make([]string, len(snippets))
	for i, snippet := range snippets {
		statements[i] = opening(snippet) + snippet.Text + ")"
	}
	results, err := s.serialize(statements)
	if err != nil {
		return nil, err
	}
	parsed := make([]spec.Syntax, len(snippets))
	for i, result := range results {
		if parsed[i], err = s.read(snippets[i], result); err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

func opening(snippet spec.Snippet) string {
	if snippet.IsQuery {
		return beforeQuery
	}
	return beforeExpression
}

// serialize gives the parser's result for each statement, which is a tree or an error.
func (s *Session) serialize(statements []string) (results []node, err error) {
	const query = `SELECT CAST(json_serialize_sql(unnest(CAST($1 AS VARCHAR[])), skip_default := true, skip_empty := true, skip_null := true) AS VARCHAR)`
	for i, statement := range statements {
		statements[i] = strings.ToValidUTF8(statement, "?")
	}
	err = s.each(context.Background(), query, []any{statements}, func(rows *sql.Rows) error {
		var text []byte
		if err := rows.Scan(&text); err != nil {
			return err
		}
		var result node
		if json.Unmarshal(text, &result) != nil {
			// A tree can be too deep to decode. Its SQL then counts as not parsed.
			result = nil
		}
		results = append(results, result)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("parsing the model's SQL: %w", err)
	}
	return results, nil
}

// statementIn gives the tree of the one statement that a result holds, or nil.
func statementIn(result node) node {
	if statements := result.list("statements"); len(statements) == 1 {
		return statements[0].child("node")
	}
	return nil
}

func (s *Session) read(snippet spec.Snippet, result node) (syntax spec.Syntax, err error) {
	if result.text("error_type") == "parser" {
		return spec.Syntax{SyntaxError: result.text("error_message")}, nil
	}
	tree := statementIn(result)
	if tree == nil {
		return spec.Syntax{}, nil
	}
	syntax = namesIn(tree, snippet.Text, len(opening(snippet)))
	syntax.Trace = tracerOf(tree, snippet.IsQuery)
	if query := tree.child("from_table").child("subquery").child("node"); syntax.IsParsed && snippet.IsQuery {
		if syntax.From = fromClauseOf(query); syntax.From != nil {
			syntax.Where, syntax.Results = equalitiesIn(query.child("where_clause")), resultsOf(query)
			syntax.IsRowByRow, err = s.isPerRow(query)
		}
	}
	return syntax, err
}
