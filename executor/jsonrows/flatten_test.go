package jsonrows

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"starloom/spec"
)

// drawValue writes JSON that is full of the signs at which a file is cut.
func drawValue(t *rapid.T, depth int, isObject bool) string {
	space := func() string { return rapid.SampledFrom([]string{"", "", " ", "\n", "\r", "\r\n"}).Draw(t, "space") }
	if !isObject && (depth == 0 || rapid.Bool().Draw(t, "plain")) {
		return rapid.SampledFrom([]string{`1.10`, `null`, `""`, `"},{"`, `"]\\"`, `"\",\n["`, `"é"`}).Draw(t, "value")
	}
	isObject = isObject || rapid.Bool().Draw(t, "object")
	parts := make([]string, rapid.IntRange(0, 3).Draw(t, "length"))
	for i := range parts {
		if parts[i] = space() + drawValue(t, depth-1, false) + space(); isObject {
			parts[i] = fmt.Sprintf(`%s"%c"%s:%s`, space(), 'a'+i, space(), parts[i])
		}
	}
	if isObject {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func isValid(text string) bool {
	lenient := jsontext.AllowDuplicateNames(true)
	if strings.HasPrefix(strings.TrimLeft(text, spaces), "[") {
		return jsontext.Value(text).IsValid(lenient)
	}
	for decoder := jsontext.NewDecoder(strings.NewReader(text), lenient); ; {
		if _, err := decoder.ReadValue(); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

func TestWhereAFileIsCutChangesNothing(t *testing.T) {
	wanted := Select(&spec.Source{Explode: "b", Columns: []*spec.SourceColumn{{Header: "a"}, {Header: "a.a"}, {Header: "b"}, {Header: "b.a"}}})
	rapid.Check(t, func(t *rapid.T) {
		objects := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) string { return drawValue(t, 3, true) }), 1, 6).Draw(t, "objects")
		text := strings.Join(objects, rapid.SampledFrom([]string{"\n", "\r", "\r\n\r\n", ""}).Draw(t, "between"))
		if rapid.Bool().Draw(t, "array") {
			text = "\n[" + strings.Join(objects, ",\r\n") + "]"
		}
		if rapid.Bool().Draw(t, "damaged") {
			at := rapid.IntRange(0, len(text)-1).Draw(t, "at")
			text = text[:at] + rapid.SampledFrom([]string{"", ",", "]", "}", "[", `"`, "\n"}).Draw(t, "sign") + text[at+rapid.IntRange(0, 1).Draw(t, "lost"):]
		}
		var outputs [2]strings.Builder
		for i, step := range []int64{chunkSize, rapid.Int64Range(1, 40).Draw(t, "step")} {
			flattener := NewFlattener()
			flattener.step = step
			_, err := flattener.Flatten(t.Context(), strings.NewReader(text), &outputs[i], wanted)
			if _, isMalformed := errors.AsType[*Malformed](err); isMalformed == isValid(text) {
				t.Fatalf("in steps of %d, %q gave %v", step, text, err)
			}
		}
		if isValid(text) && outputs[0].String() != outputs[1].String() {
			t.Fatalf("%q gave\n%s\nwhole, and in chunks\n%s", text, &outputs[0], &outputs[1])
		}
	})
}
