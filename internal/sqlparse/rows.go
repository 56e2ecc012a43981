package sqlparse

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// function is what the catalog says of all the functions that share a name.
type function struct {
	// isOther is set if any is neither a macro nor a scalar function with a repeatable result.
	isOther bool
	macros  []string
}

// isPerRow proves that every expression in a tree gives one value, from the current row alone.
// What is not known to do so counts as not doing so.
func (s *Session) isPerRow(tree node) (bool, error) {
	var called []string
	isPlain := tree.all(func(n node) bool {
		switch n.text("class") {
		case "":
			// This is not an expression, but a part of one or a clause.
			return true
		case "CONSTANT", "COLUMN_REF", "STAR", "CAST", "TYPE", "CASE", "BETWEEN", "COMPARISON", "CONJUNCTION", "COLLATE", "LAMBDA":
			return true
		case "OPERATOR":
			return slices.Contains([]string{
				"OPERATOR_NOT", "OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL", "OPERATOR_COALESCE", "OPERATOR_NULLIF", "OPERATOR_TRY",
				"COMPARE_IN", "COMPARE_NOT_IN", "ARRAY_CONSTRUCTOR", "ARRAY_EXTRACT", "ARRAY_SLICE", "STRUCT_EXTRACT", "OPERATOR_UNPACK",
			}, n.text("type"))
		case "FUNCTION":
			if n["is_operator"] != true {
				// A name with a schema is the warehouse's own, and so is not in the catalog.
				called = append(called, strings.TrimPrefix(strings.ToLower(strings.Join(n.path(), ".")), "main."))
			}
			return true
		default:
			return false
		}
	})
	if !isPlain {
		return false, nil
	}
	for _, name := range called {
		if ok, err := s.isScalar(name); !ok {
			return false, err
		}
	}
	return true, nil
}

// isScalar looks inside macros, as one may hide an aggregate or an unnest.
func (s *Session) isScalar(name string) (bool, error) {
	if err := s.readCatalog(); err != nil {
		return false, err
	}
	f := s.functions[name]
	if f == nil || f.isOther || len(f.macros) == 0 {
		return f != nil && !f.isOther, nil
	}
	bodies, err := s.serialize(f.macros)
	if err != nil {
		return false, err
	}
	// Until it is proved, a macro counts as something else. That also ends the search if it calls itself.
	f.isOther, f.macros = true, nil
	for _, body := range bodies {
		if ok, err := s.isPerRow(body); !ok || statementIn(body) == nil {
			return false, err
		}
	}
	f.isOther = false
	return true, nil
}

// readCatalog leaves out table functions, which cannot stand in an expression. That is
// what makes unnest unknown, as the catalog lists it only as one of those.
func (s *Session) readCatalog() error {
	if s.functions != nil {
		return nil
	}
	const query = `
		SELECT DISTINCT lower(function_name), coalesce(macro_definition, ''),
		  function_type = 'macro' OR function_type = 'scalar' AND stability IS DISTINCT FROM 'VOLATILE'
		FROM duckdb_functions()
		WHERE function_type NOT IN ('table', 'table_macro', 'pragma')`
	functions := map[string]*function{}
	err := s.each(context.Background(), query, nil, func(rows *sql.Rows) error {
		var name, macro string
		var isAllowed bool
		if err := rows.Scan(&name, &macro, &isAllowed); err != nil {
			return err
		}
		if functions[name] == nil {
			functions[name] = &function{}
		}
		f := functions[name]
		if f.isOther = f.isOther || !isAllowed; macro != "" {
			f.macros = append(f.macros, beforeExpression+macro+")")
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("listing the engine's functions: %w", err)
	}
	s.functions = functions
	return nil
}
