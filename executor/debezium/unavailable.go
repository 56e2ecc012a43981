package debezium

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strconv"
	"strings"

	"starloom/spec"
)

// Unavailable is the one spelling to which all of the placeholder's are brought, as a JSON string.
const Unavailable = `"` + spec.UnavailableValue + `"`

// spellings has the placeholder as it comes in text, in bytes, in an hstore and in a list of those or of UUIDs.
var spellings = func() map[string]bool {
	placeholder := []byte(spec.UnavailableValue)
	// This is the UUID of version 3 that Java derives from a name.
	id := md5.Sum(placeholder)
	id[6], id[8] = id[6]&0x0f|0x30, id[8]&0x3f|0x80
	all := map[string]bool{"{" + Unavailable + ":" + Unavailable + "}": true}
	for _, text := range []string{
		spec.UnavailableValue, base64.StdEncoding.EncodeToString(placeholder), hex.EncodeToString(placeholder),
		fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]),
	} {
		all[text], all[`["`+text+`"]`] = true, true
	}
	return all
}()

// IsUnavailable reports whether a value stands for one that the database's log left out.
func IsUnavailable(value []byte) bool {
	// Even a list of decimals that is laid out on many lines is shorter.
	const longest = 8 << 10
	switch {
	case len(value) < len(Unavailable) || len(value) > longest:
		return false
	case value[0] == '"':
		return spellings[string(Text(value))]
	}
	compact, err := jsontext.AppendFormat(nil, value)
	return err == nil && (spellings[string(compact)] || listsPlaceholdersBytes(compact))
}

// listsPlaceholdersBytes recognises the spelling in a list of numbers, which has one for each of the placeholder's bytes.
func listsPlaceholdersBytes(list []byte) bool {
	var elements []jsontext.Value
	if bytes.Count(list, []byte{','}) < len(spec.UnavailableValue)-1 || json.Unmarshal(list, &elements) != nil || len(elements) != len(spec.UnavailableValue) {
		return false
	}
	// The scale of a decimal is not at hand, so only the digits before any last zeros are compared.
	digits := func(number string) string { return strings.TrimRight(strings.Replace(number, ".", "", 1), "0") }
	anyColumn := Column{declared: &spec.SourceColumn{}}
	for i, element := range elements {
		number, err := anyColumn.decodeDecimal(nil, element, 0)
		if err != nil || digits(string(number)) != digits(strconv.Itoa(int(spec.UnavailableValue[i]))) {
			return false
		}
	}
	return true
}
