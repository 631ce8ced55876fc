package room

import (
	"time"

	"github.com/evenkeel/evenkeel/internal/kube/pace"
)

const (
	// FirstRetry is the wait after a first failure. It doubles, up to longestRetry.
	FirstRetry, longestRetry = 250 * time.Millisecond, 15 * time.Second
	// ForgivenWrites is how many writes may fail in a row before that counts as trouble.
	ForgivenWrites = 2
	// FirmRefusals take about 2 s, in which a watch shows a pod that did get room, and a quota or a budget catches up.
	FirmRefusals = 4
)

// Failure is a run of failed reads, or of failed writes.
type Failure struct {
	// Err is nil for a run that began before this process did.
	Err     error
	Reading bool
	Count   int
	// At is when it last failed.
	At, RetryAt time.Time
}

// Again adds a failure to the run, or begins another.
func (f Failure) Again(err error, reading bool, now time.Time) Failure {
	if f.Reading != reading {
		f.Count = 0
	}
	return Failure{Err: err, Reading: reading, Count: f.Count + 1, At: now, RetryAt: now.Add(pace.BackOff(FirstRetry, f.Count, longestRetry))}
}
