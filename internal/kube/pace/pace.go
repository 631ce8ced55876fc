// Package pace works out when to do something again.
package pace

import "time"

// Earliest is the first of some times, where the zero time means never.
func Earliest(times ...time.Time) (first time.Time) {
	for _, at := range times {
		if !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// Ahead is a time that has yet to come. For any other it is zero.
func Ahead(at, now time.Time) time.Time {
	if at.After(now) {
		return at
	}
	return time.Time{}
}

// BackOff doubles a first delay n times, up to a limit.
func BackOff(first time.Duration, n int, limit time.Duration) time.Duration {
	return min(first<<min(n, 20), limit)
}
