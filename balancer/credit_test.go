package balancer_test

import (
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// The target went from 10 to 5 and back to 10.
func TestOnlyEvidenceEndsADoubt(t *testing.T) {
	type reading = balancer.Reading
	for _, test := range []struct {
		name     string
		reading  reading
		want     int64
		stillSet bool
	}{
		{"its controller is behind", reading{Existing: 10, Available: 10, Look: balancer.Undecided}, 5, true},
		{"it is behind, and may keep a merely ready pod", reading{Existing: 10, Available: 9, Warming: 1, Look: balancer.Undecided}, 4, true},
		{"its status is stale", reading{Existing: 10, Available: 10, Stale: true}, 5, true},
		{"its pods bear the status out", reading{Existing: 10, Available: 10, Look: balancer.Confirmed}, 10, false},
		{"its pods are fewer", reading{Existing: 10, Available: 7, Look: balancer.Overstated}, 7, true},
		{"its status has fallen, and may be older than the dip", reading{Existing: 5, Available: 5, Look: balancer.Undecided}, 5, true},
		{"it has only a status, which has fallen", reading{Existing: 5, Available: 5}, 5, false},
		{"it has only a status, which shows another size", reading{Existing: 9, Available: 9}, 5, true},
		{"it has only a status, which shows the request", reading{Existing: 10, Available: 10}, 10, false},
	} {
		a := place("a", 1, 0, unlimited)
		a.Reading, a.Memory.CreditLimit = test.reading, &balancer.CreditLimit{Replicas: 5, Exceeded: true}
		a.Requested = 10
		s := balancer.Snapshot{Demand: 10, Sizing: balancer.Sizing{Max: unlimited}, Targets: []balancer.Target{a}}
		for _, waited := range []time.Duration{0, 24 * time.Hour} {
			d := balancer.Decide(s, epoch.Add(waited))
			if set := d.Targets[0].Memory.CreditLimit != nil; d.Available != test.want || set != test.stillSet {
				t.Errorf("%s, after %v: %d count and in doubt %t, want %d and %t", test.name, waited, d.Available, set, test.want, test.stillSet)
			}
		}
	}
}
