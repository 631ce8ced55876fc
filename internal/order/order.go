// Package order compares what package cmp does not.
package order

// First orders true before false.
func First(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// Last orders true after false.
func Last(a, b bool) int { return First(b, a) }
