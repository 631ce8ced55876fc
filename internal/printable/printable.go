// Package printable keeps text from elsewhere from breaking a line or driving a terminal.
package printable

import (
	"strings"
	"unicode"
)

// Text replaces with a space each character that does not print.
func Text(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// Clip makes text one printable line of at most limit bytes.
func Clip(text string, limit int) string {
	text = Text(text)
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("...")], "") + "..."
}
