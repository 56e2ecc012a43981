package jsonrows

import "bytes"

// cursor steps through JSON that the decoder has passed, and so checks nothing.
// Having the decoder check a whole object at once takes far less time than asking it for each token.
type cursor struct {
	text []byte
	at   int
}

// peek moves to the next name, value or closing bracket, and gives its first byte.
func (c *cursor) peek() byte {
	for {
		if letter := c.text[c.at]; letter > ' ' && letter != ',' && letter != ':' {
			return letter
		}
		c.at++
	}
}

// enter moves past an opening bracket.
func (c *cursor) enter() {
	c.peek()
	c.at++
}

// hasMore moves past the closing bracket if that is next.
func (c *cursor) hasMore() bool {
	if letter := c.peek(); letter != '}' && letter != ']' {
		return true
	}
	c.at++
	return false
}

// skip moves past the next name or object if that is written just so.
func (c *cursor) skip(written []byte) bool {
	if c.peek(); len(written) == 0 || !bytes.HasPrefix(c.text[c.at:], written) {
		return false
	}
	c.at += len(written)
	return true
}

// take gives the next name or value as it is written.
func (c *cursor) take() []byte {
	first := c.peek()
	text, start, end := c.text, c.at, c.at+1
	switch first {
	case '"':
		end = closingQuote(text, start) + 1
	case '{', '[':
		for depth := 1; depth > 0; end++ {
			switch text[end] {
			case '"':
				end = closingQuote(text, end)
			case '{', '[':
				depth++
			case '}', ']':
				depth--
			}
		}
	default:
		for end < len(text) && text[end] > ' ' && text[end] != ',' && text[end] != '}' && text[end] != ']' {
			end++
		}
	}
	c.at = end
	return text[start:end]
}
