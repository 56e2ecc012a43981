package plan

import (
	"fmt"
	"strings"
)

// SQL is a statement's text, cut where values are filled in at run time. As the
// cuts are made when it is planned, nothing in users' own SQL is taken for a parameter.
type SQL []Piece

// Piece is text, and the parameter that follows it, if one does.
type Piece struct {
	Text  string
	Param Param
}

// Params lists the parameters that the SQL reads.
func (s SQL) Params() (params []Param) {
	for _, piece := range s {
		if piece.Param.Exists() {
			params = append(params, piece.Param)
		}
	}
	return params
}

// Fill gives the text that is sent to the engine. The first of the values that has a parameter supplies it.
func (s SQL) Fill(values ...Values) (string, error) {
	var out strings.Builder
	for _, piece := range s {
		out.WriteString(piece.Text)
		if !piece.Param.Exists() {
			continue
		}
		value, ok := find(piece.Param, values)
		if !ok {
			return "", fmt.Errorf("the plan reads $%s, which has no value", piece.Param.Name())
		}
		out.WriteString(value)
	}
	return out.String(), nil
}

func find(p Param, values []Values) (string, bool) {
	for _, some := range values {
		if value, ok := some[p]; ok {
			return value, true
		}
	}
	return "", false
}

// Printed spells each parameter as its name after a prefix, such as $now.
func (s SQL) Printed(prefix string) string {
	var out strings.Builder
	for _, piece := range s {
		out.WriteString(piece.Text)
		if piece.Param.Exists() {
			out.WriteString(prefix + piece.Param.Name())
		}
	}
	return out.String()
}
