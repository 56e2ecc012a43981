package e2e

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"starloom/spec"
)

// This file draws numbers, and says with math/big what each must become.

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func powerOf(base int64, exponent int) *big.Rat {
	power := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(base), big.NewInt(int64(max(exponent, -exponent))), nil))
	if exponent < 0 {
		power.Inv(power)
	}
	return power
}

func randomDigits(r *rand.Rand, count int) string {
	digits := make([]byte, count)
	for i := range digits {
		digits[i] = byte('0' + r.IntN(10))
	}
	return string(digits)
}

// limitOf is the first number above those of a type.
func limitOf(t spec.Type) *big.Rat {
	switch t.Kind {
	case spec.Int:
		return powerOf(2, 31)
	case spec.BigInt:
		return powerOf(2, 63)
	case spec.Double:
		return powerOf(2, 53)
	default:
		return powerOf(10, t.Precision-t.Scale)
	}
}

// nearEdge draws a number around an edge of a type's range or of its precision.
func nearEdge(r *rand.Rand, t spec.Type) *big.Rat {
	whole, _ := new(big.Rat).SetString("0" + randomDigits(r, r.IntN(len(limitOf(t).FloatString(0)))) + "." + randomDigits(r, r.IntN(t.Scale+1)) + "0")
	n := oneOf(r, new(big.Rat), limitOf(t), limitOf(t), powerOf(2, 53), powerOf(10, r.IntN(20)), whole, whole, whole)
	step := powerOf(10, -t.Scale-oneOf(r, 0, 0, 0, 0, 1, 20))
	n.Add(n, step.Mul(step, big.NewRat(r.Int64N(5)-2, 1)))
	return oneOf(r, n, new(big.Rat).Neg(n))
}

func plainDigits(n *big.Rat) string {
	places, _ := n.FloatPrec()
	return n.FloatString(places)
}

// spellNumber writes a number in one of the ways that JSON allows.
func spellNumber(r *rand.Rand, n *big.Rat) string {
	if r.IntN(3) == 0 {
		exponent := oneOf(r, r.IntN(7)-3, r.IntN(90)-45, len(n.FloatString(0))-1)
		return plainDigits(new(big.Rat).Mul(n, powerOf(10, -exponent))) + fmt.Sprintf(oneOf(r, "e%d", "E%+d", "e%+03d"), exponent)
	}
	places, _ := n.FloatPrec()
	return n.FloatString(places + oneOf(r, 0, 0, 0, 1, 9, 45))
}

// roughen now and then respells a number as only text can, or damages it.
func roughen(r *rand.Rand, text string) string {
	at := r.IntN(len(text) + 1)
	switch r.IntN(16) {
	case 0:
		return text[:at] + oneOf(r, "-", "+", ".", ",", "_", " ", "e", "x", "d", "f") + text[at:]
	case 1:
		return oneOf(r, "-", "+", ".", "-.", "e5", ".e5", "1e", "1e+", "0x10", "0b1", "+-1", "--1", "1-", "(1)", "1%", "١٢", "1/2", "nan(1)")
	case 2:
		return oneOf(r, "+", "0", strings.Repeat("0", 45), " ") + text
	case 3:
		return strings.TrimPrefix(text, "0") + oneOf(r, "", " ", ".")
	}
	return text
}

// groupDigits respells a number with a source's separators. It leaves one with an exponent ungrouped.
func groupDigits(r *rand.Rand, text string, s valueSettings) string {
	unsigned := strings.TrimPrefix(text, "-")
	whole, fraction, hasFraction := strings.Cut(unsigned, ".")
	if size := oneOf(r, 3, 3, 3, 2, 4, 0); s.thousands != "" && size > 0 && !strings.ContainsAny(text, "eE") {
		whole = oneOf(r, "", "", "", "", "", "0") + whole
		for at := len(whole) - 3; at > 0; at -= size {
			whole = whole[:at] + s.thousands + whole[at:]
		}
	}
	if hasFraction {
		whole += oneOf(r, s.decimal, s.decimal, s.decimal, s.decimal, ".") + fraction
	}
	return text[:len(text)-len(unsigned)] + whole
}

var (
	decimalNumber = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?0*(\d+))?$`)
	shownByExcel  = regexp.MustCompile(`^-?\d\.\d{1,5}E\+(1[1-9]|[2-9]\d)$`)
)

// ungroup gives a number's text with a decimal point, or "" if a separator is out of place.
func ungroup(text string, s valueSettings) string {
	whole, fraction, hasFraction := strings.Cut(strings.TrimSpace(text), s.decimal)
	if groups := strings.Split(whole, s.thousands); s.thousands != "" && len(groups) > 1 {
		first, middle := strings.TrimLeft(groups[0], "+-"), groups[1:len(groups)-1]
		allHave := func(size int) bool {
			return len(first) <= size && !slices.ContainsFunc(middle, func(group string) bool { return len(group) != size })
		}
		if first == "" || first[0] == '0' || len(groups[len(groups)-1]) != 3 || !allHave(3) && !allHave(2) || strings.ContainsAny(text, "eE") {
			return ""
		}
		whole = strings.Join(groups, "")
	}
	if strings.Contains(whole, ".") {
		return ""
	}
	if hasFraction {
		return whole + "." + fraction
	}
	return whole
}

// readNumber gives the number that a text spells. isExotic is set for an exponent that no program would write.
func readNumber(text string) (n *big.Rat, isExotic bool) {
	parts := decimalNumber.FindStringSubmatch(text)
	if parts == nil || len(parts[3]) > 3 {
		return nil, parts != nil
	}
	n, _ = new(big.Rat).SetString(text)
	return n, false
}

// asExact says what a number is as an integer or a decimal.
func asExact(n *big.Rat, t spec.Type) verdict {
	lowest := new(big.Rat).Neg(limitOf(t))
	if n == nil || !new(big.Rat).Mul(n, powerOf(10, t.Scale)).IsInt() || n.Cmp(limitOf(t)) >= 0 || n.Cmp(lowest) < 0 || n.Cmp(lowest) == 0 && !t.IsInteger() {
		return verdict{}
	}
	return verdict{want: plainDigits(n)}
}

// asDouble says what text is as a double: the nearest, unless that is no longer the written number.
func asDouble(text string) verdict {
	n, _ := readNumber(text)
	nearest, err := strconv.ParseFloat(text, 64)
	if n == nil || err != nil {
		return verdict{}
	}
	mantissa, _, hasExponent := strings.Cut(strings.ToLower(text), "e")
	digits := len(strings.Trim(strings.ReplaceAll(mantissa, ".", ""), "+-0"))
	isTiny, isLongWhole := n.Sign() != 0 && math.Abs(nearest) < 0x1p-1022, n.IsInt() && !hasExponent && digits > 15 && math.Abs(nearest) >= 0x1p53
	if back, _ := readNumber(strconv.FormatFloat(nearest, 'e', digits-1, 64)); (isTiny || isLongWhole) && back.Cmp(n) != 0 {
		return verdict{}
	}
	return verdict{want: doubleText(nearest), onlyEmbedded: isTiny || isLongWhole}
}

// doubleText makes no difference between 0 and -0.
func doubleText(value float64) string { return strconv.FormatFloat(value+0, 'g', -1, 64) }

func randomDouble(r *rand.Rand) float64 {
	return oneOf(r, math.Float64frombits(r.Uint64N(0x7FF<<52)), math.Float64frombits(r.Uint64N(1<<r.IntN(54))), math.MaxFloat64, 0x1p-1022, r.Float64()*1000)
}

func writtenNumbers(declared string, s valueSettings) valueColumn {
	t := mustType(declared)
	return valueColumn{stored: "string", declared: t, draw: func(r *rand.Rand) (string, verdict) {
		text := spellNumber(r, nearEdge(r, t))
		if t.Kind == spec.Double {
			text = oneOf(r, text, strconv.FormatFloat(randomDouble(r), 'e', oneOf(r, -1, -1, 3, 16, 18), 64),
				fmt.Sprintf("%d.%se%d", r.IntN(10), randomDigits(r, 1+r.IntN(18)), oneOf(r, 307, 308, 309, 400, -308, -323, -324, -400)))
		}
		text = roughen(r, groupDigits(r, text, s))
		plain := ungroup(text, s)
		n, isExotic := readNumber(plain)
		switch {
		case isExotic || strings.TrimSpace(text) == "":
			return "-", verdict{}
		case t.Kind == spec.Double:
			return text, asDouble(plain)
		case t.Scale == 0 && s.isCSV && shownByExcel.MatchString(plain):
			return text, verdict{}
		}
		v := asExact(n, t)
		v.onlyEmbedded = isOverlong(text)
		return text, v
	}}
}

// isOverlong reports a spelling with more digits than a remote engine's cast need take.
func isOverlong(text string) bool {
	return len(text) > 40 || strings.ContainsAny(text, "eE") && len(text) > 12
}

// storedNumber draws a value of a stored type near one of its edges or another type's, and gives the number that it stands for.
func storedNumber(r *rand.Rand, stored string, near func() *big.Rat) (text string, n *big.Rat) {
	if bits := map[string]int{"double": 64, "float": 32}[stored]; bits > 0 {
		for {
			if value, err := strconv.ParseFloat(plainDigits(near()), bits); err == nil {
				text = strconv.FormatFloat(value, 'e', -1, bits)
				n, _ = readNumber(text)
				return text, n
			}
		}
	}
	for t := mustType(stored); ; {
		if n = oneOf(r, near(), near(), nearEdge(r, t)); asExact(n, t).want != "" {
			return plainDigits(n), n
		}
	}
}

// hasManyDigits reports a floating-point value that Snowflake need not convert.
func hasManyDigits(stored, text string) bool {
	mantissa, _, _ := strings.Cut(text, "e")
	return stored == "double" && (len(strings.Trim(mantissa, "-")) > 16 || math.Abs(mustFloat(text)) >= 0x1p53)
}

func mustFloat(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(err)
	}
	return value
}

func storedNumbers(stored, declared string) valueColumn {
	t := mustType(declared)
	return valueColumn{stored: stored, declared: t, draw: func(r *rand.Rand) (string, verdict) {
		text, n := storedNumber(r, stored, func() *big.Rat { return nearEdge(r, t) })
		if t.Kind == spec.Double {
			return text, asDouble(text)
		}
		if limit := map[string]float64{"double": 0x1p53, "float": 0x1p24}[stored]; limit > 0 && t.Scale == 0 && math.Abs(mustFloat(text)) >= limit {
			return text, verdict{}
		}
		v := asExact(n, t)
		v.onlyEmbedded = hasManyDigits(stored, text)
		return text, v
	}}
}
