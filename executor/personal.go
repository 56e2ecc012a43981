package executor

import (
	"regexp"
	"strings"

	"starloom/ddl"
	"starloom/internal/fault"
	"starloom/spec"
)

var (
	quotedText = regexp.MustCompile("'[^']*'|\"[^\"]*\"|`[^`]*`")
	fromQuote  = regexp.MustCompile("['\"`].*")
	figure     = regexp.MustCompile(`\b\d[\d.:+-]*`)
)

// withoutValues shortens an engine's complaint about data that may be personal
// to its first line, without figures, and without quoted text other than the model's names.
func withoutValues(p *spec.Project, err error) error {
	if !fault.Is(err) {
		return err
	}
	names := map[string]bool{}
	for _, table := range ddl.Tables(p) {
		for _, name := range append(table.ColumnNames(), table.Name) {
			names[strings.ToLower(name)] = true
		}
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	withoutNames := quotedText.ReplaceAllStringFunc(line, func(quoted string) string {
		if names[strings.ToLower(quoted[1:len(quoted)-1])] {
			return ""
		}
		return quoted
	})
	// A value may itself hold a quote, so everything from the first quote on is dropped.
	if strings.ContainsAny(withoutNames, "'\"`") {
		line = fromQuote.ReplaceAllString(line, "…")
	}
	if line = figure.ReplaceAllString(line, "…"); line == err.Error() {
		return err
	}
	return fault.Errorf("%s (values are left out, as they may be pii)", line)
}

// hideValues takes the values out of an engine's error, if the step handles personal data.
func (s *session) hideValues(err error) error {
	if s.step.Personal {
		return withoutValues(s.Project, err)
	}
	return err
}
