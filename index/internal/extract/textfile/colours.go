package textfile

import "bytes"

// Colours strips the control sequences that a log keeps from a terminal. Left in,
// the m that ends one would become part of the next word.
type Colours struct {
	// state is the last byte that opened a sequence still under way, or 0.
	state byte
}

const escape = 0x1b

// Strip works in place, on one stretch of the text after another.
func (c *Colours) Strip(text []byte) []byte {
	if c.state == 0 && bytes.IndexByte(text, escape) < 0 {
		return text
	}
	kept := text[:0]
	for _, b := range text {
		switch {
		case b == escape, c.state == escape && b == '[':
			c.state = b
		case c.state == '[' && ' ' <= b && b <= '?': // a parameter
		case c.state == '[' && '@' <= b && b <= '~':
			c.state = 0
		default:
			c.state, kept = 0, append(kept, b)
		}
	}
	return kept
}
