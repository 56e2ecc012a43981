package jsonrows

import "bytes"

var nonNumbers = [][]byte{[]byte("NaN"), []byte("Infinity"), []byte("-Infinity")}

// quoteNonNumbers makes strings of NaN and the infinities. They are not JSON, but Python and DuckDB write them bare.
func quoteNonNumbers(text []byte) []byte {
	if !bytes.Contains(text, nonNumbers[0]) && !bytes.Contains(text, nonNumbers[1]) {
		return text
	}
	var quoted []byte
	copied := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i)
		case 'N', 'I', '-':
			for _, word := range nonNumbers {
				if bytes.HasPrefix(text[i:], word) {
					quoted = append(append(append(append(quoted, text[copied:i]...), '"'), word...), '"')
					copied = i + len(word)
					i = copied - 1
					break
				}
			}
		}
	}
	return append(quoted, text[copied:]...)
}
