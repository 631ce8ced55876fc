// Package pace works out when to do something again.
package pace

import "time"

// Alarm collects the earliest time at which a pass wants another.
type Alarm struct {
	// At is zero if no pass is wanted.
	At time.Time
}

// Set asks for a pass no later than at. The zero time asks for none.
func (a *Alarm) Set(at time.Time) {
	if !at.IsZero() && (a.At.IsZero() || at.Before(a.At)) {
		a.At = at
	}
}

// Due reports whether a time has come, and otherwise sets the alarm for it.
func (a *Alarm) Due(now, at time.Time) bool {
	if now.Before(at) {
		a.Set(at)
		return false
	}
	return true
}

// BackOff doubles a first delay n times, up to a limit.
func BackOff(first time.Duration, n int, limit time.Duration) time.Duration {
	return min(first<<min(n, 20), limit)
}
