package printable

import "fmt"

// Abridged keeps a list short.
func Abridged(parts []string) []string {
	const mostListed = 6
	if n := len(parts); n > mostListed {
		return append(parts[:mostListed-1:mostListed-1], fmt.Sprintf("and %d more", n-mostListed+1))
	}
	return parts
}
