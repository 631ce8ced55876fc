package main

import (
	"testing"

	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

func TestBrokenGuaranteesFailTheDemo(t *testing.T) {
	state := func(spotAvailable, spotRequested, otherAvailable, otherRequested int) observe.Sample {
		return observe.Sample{Targets: map[string]observe.Count{
			spot:     {Available: spotAvailable, Requested: spotRequested},
			onDemand: {Available: otherAvailable, Requested: otherRequested},
		}}
	}
	eased := func(r observe.Record) error { return check(r, total, total+surge) }
	for name, c := range map[string]struct {
		check  func(observe.Record) error
		state  observe.Sample
		broken bool
	}{
		"at both bounds":      {eased, state(25, 50, 75, 75), false},
		"below the floor":     {eased, state(24, 50, 75, 75), true},
		"above the ceiling":   {eased, state(25, 51, 75, 75), true},
		"withdrawn in step":   {checkWithdrawal, state(0, 60, 40, 100), false},
		"withdrawn too early": {checkWithdrawal, state(0, 59, 40, 100), true},
	} {
		if err := c.check(observe.Record{state(100, 100, 0, 0), c.state, state(0, 0, 100, 100)}); (err != nil) != c.broken {
			t.Errorf("%s: %v", name, err)
		}
	}
}
