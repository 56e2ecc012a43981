package catalog

import (
	"errors"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"starloom/internal/sqltext"
	"starloom/spec"
)

var errData = errors.New("it holds data other than the unknown member, -1")

var plainNumber = regexp.MustCompile(`^-?(\d+\.?\d*|\.\d+)([eE]-?\d\d?)?$`)

func (p *parser) insert(c cursor) error {
	c.take("TABLE")
	t, err := p.table(c.path())
	if err != nil {
		return err
	}
	names := c.names()
	if len(names) == 0 {
		for _, column := range t.Columns {
			names = append(names, column.Name)
		}
	}
	var tuples []cursor
	if c.until("VALUES", "SELECT"); c.take("SELECT") {
		tuples = []cursor{c.until("WHERE", "FROM")}
	} else if c.take("VALUES") {
		for _, item := range c.items() {
			tuples = append(tuples, item.group())
		}
	}
	err = nil
	for _, tuple := range tuples {
		values := tuple.items()
		if len(values) != len(names) || !slices.ContainsFunc(values, isMinusOne) || t.Seed != nil {
			err = errData
			continue
		}
		row := Row{}
		for i, name := range names {
			row[strings.ToLower(name)] = literal(values[i])
		}
		t.Seed = row
	}
	if len(tuples) == 0 {
		return errData
	}
	if err != nil && t.Seed != nil {
		return errors.New("only the unknown member, -1, was kept")
	}
	return err
}

func (p *parser) update(c cursor) error {
	t, err := p.table(c.path())
	if err != nil {
		return err
	}
	c.take("SET")
	assignments := c.until("WHERE").items()
	c.take("WHERE")
	row := t.UnknownMember(c.name())
	if row == nil || !c.take("=") || !isMinusOne(c) {
		return errData
	}
	for _, assignment := range assignments {
		name := assignment.name()
		assignment.take("=")
		row[strings.ToLower(name)] = literal(assignment)
	}
	return nil
}

func isMinusOne(c cursor) bool {
	value := literal(c)
	return value != nil && *value == "-1"
}

// literal reads a constant, with or without a cast. Anything else counts as NULL.
func literal(c cursor) *string {
	c.take("CAST (", "TO_DATE (", "TO_TIMESTAMP (", "DATE (", "TIMESTAMP (", "DATE", "TIMESTAMP", "TIMESTAMP_NTZ")
	value := c.until("AS", ": :", ",", ")")
	text := strings.ToLower(strings.ReplaceAll(value.String(), " ", ""))
	switch {
	case len(value) == 1 && value[0].Kind == sqltext.String:
		return &value[0].Value
	case text == "true" || text == "false" || text != "" && strings.Trim(text, "-.0123456789") == "":
		return &text
	}
	return nil
}

// Canonical spells a value the same, whichever engine or script gave it.
func Canonical(value string, of spec.Type) (string, bool) {
	switch {
	case of.Kind == spec.Boolean:
		truth, err := strconv.ParseBool(value)
		return strconv.FormatBool(truth), err == nil
	case of.IsTime():
		moment, ok := spec.ParseTime(value)
		if of.Kind == spec.Date {
			return moment.Format(time.DateOnly), ok
		}
		return moment.Format(time.DateTime + ".999999"), ok
	case of.Kind == spec.Double:
		number, err := strconv.ParseFloat(value, 64)
		return strconv.FormatFloat(number, 'g', -1, 64), err == nil
	case of.IsNumber():
		number, ok := new(big.Rat), plainNumber.MatchString(value)
		if ok {
			number.SetString(value)
		}
		text := number.FloatString(of.Scale)
		if whole, _, _ := strings.Cut(strings.TrimLeft(text, "-0"), "."); of.Kind == spec.Decimal {
			return text, ok && len(whole) <= of.Precision-of.Scale
		}
		integer, err := strconv.ParseInt(text, 10, 64)
		return text, ok && err == nil && (of.Kind == spec.BigInt || integer == int64(int32(integer)))
	}
	return value, true
}
