package debezium

import (
	"encoding/base64"
	"encoding/json/v2"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

var strictBase64 = base64.StdEncoding.Strict()

// decodeUnstatedNumber takes text for a number only if it cannot be base64, in which Debezium sends decimals by default.
func (c Column) decodeUnstatedNumber(value []byte) ([]byte, error) {
	var room [24]byte
	text := Text(value)
	_, err := strictBase64.AppendDecode(room[:0], text)
	isBase64 := err == nil && len(text) > 0
	switch {
	case string(text) == "AA==":
		// Zero is the same at every scale.
		return []byte("0"), nil
	case !isBase64 || string(text) == "Infinity":
		return c.plain(value), nil
	}
	fault, otherwise := "is base64, and the event has no schema to give its scale", ""
	if anyNumber.Match(text) {
		fault, otherwise = "reads both as digits and as base64, and the event has no schema to say which", ", or `format: digits` if the connector has decimal.handling.mode=string"
	}
	return nil, Undecided{fmt.Errorf("%w; at %s, set `format: base64(%d)` with the scale that the column has in the database%s",
		c.refuse(value, fault), c.declared.Pos, c.declared.Type.Scale, otherwise)}
}

// variable is a decimal that has its own scale.
type variable struct {
	Scale *int32 `json:"scale"`
	Value []byte `json:"value"`
}

// decodeDecimal reads the bytes of an unscaled number, alone or in an object with their scale. A JSON number is already what it says.
func (c Column) decodeDecimal(room, value []byte, scale int) ([]byte, error) {
	// PostgreSQL's longest number takes less than this.
	const longest = 100_000
	var small [24]byte
	var unscaled []byte
	var err error
	switch {
	case isNumber(value):
		return value, nil
	case len(value) > longest:
	case value[0] == '"':
		unscaled, err = strictBase64.AppendDecode(small[:0], Text(value))
	case value[0] == '{':
		var number variable
		if err = json.Unmarshal(value, &number); number.Scale != nil {
			unscaled, scale = number.Value, int(*number.Scale)
		}
	}
	if err != nil || len(unscaled) == 0 {
		return nil, c.refuse(value, "is not a decimal in base64; if the connector has decimal.handling.mode=string, set `format: digits` on the column")
	}
	return appendDecimal(room, unscaled, scale), nil
}

// appendDecimal writes a number out from its bytes, which are in two's complement with the highest first.
func appendDecimal(room, unscaled []byte, scale int) []byte {
	start := len(room)
	if len(unscaled) <= 8 {
		number := int64(int8(unscaled[0]))
		for _, next := range unscaled[1:] {
			number = number<<8 | int64(next)
		}
		room = strconv.AppendInt(room, number, 10)
	} else {
		number := new(big.Int).SetBytes(unscaled)
		if int8(unscaled[0]) < 0 {
			number.Sub(number, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
		}
		room = number.Append(room, 10)
	}
	if room[start] == '-' {
		start++
	}
	// Past this many places the zeros are not written out, so that a short value cannot make a long one.
	const mostPlaces = 400
	switch zeros := scale + 1 - (len(room) - start); {
	case scale == 0:
		return room
	case scale < 0 || scale > mostPlaces:
		return strconv.AppendInt(append(room, 'e'), -int64(scale), 10)
	case zeros > 0:
		room = slices.Insert(room, start, []byte(strings.Repeat("0", zeros))...)
	}
	return slices.Insert(room, len(room)-scale, '.')
}
