package observe

import (
	"time"

	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/room"
)

// Notes is what one pass leaves for the next outside the status. It only saves
// work and paces requests: no guarantee depends on it, and a restart loses it.
type Notes struct {
	// Valid is the last generation of the spec that was found valid.
	Valid int64
	// Failures and Ahead are by a target's Key. Ahead has each State.Ahead.
	Failures map[string]room.Failure
	Ahead    map[string]string
	// Looks counts the passes in a row that left a status in doubt, and Races those that lost a write to a newer version.
	Looks, Races        int
	LastPass, LastWrite time.Time
	// Pools is the pools' room's own. It is nil until there has been one.
	Pools *pool.Notes
	// Evicting is the run of failed tries to finish an eviction. Evicted has the pods that a watch may still show.
	Evicting room.Failure
	Evicted  []evict.Pod
}
