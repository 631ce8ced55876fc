package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/e2e/internal/agones"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// These scenarios have no Balancer. On a real Agones they check what the controller assumes of it,
// and on the stand-in that it sets the same traps.
var agonesAssumptions = map[string]func(*arena){
	"AssumeOccupiedCountFirst": assumeOccupiedCountFirst,
	"AssumeDistributedOrder":   func(a *arena) { assumeOrder(a, agones.Distributed, agones.Ready) },
	"AssumePackedOrder":        func(a *arena) { assumeOrder(a, agones.Packed, agones.Starting) },
	"AssumePackedByNode":       assumePackedByNode,
}

func (a *arena) scaleFleet(replicas int) {
	a.Helper()
	a.kubectl("scale", "fleet", "spot", fmt.Sprint("--replicas=", replicas))
}

func assumeOccupiedCountFirst(a *arena) {
	a.fleet("spot", fixture.Unlimited, func(f *agones.Fleet) {
		f.Spec.Replicas = 3
		f.Spec.AllocationOverflow = &agones.Stamp{Labels: map[string]string{"wind-down": "true"}}
	})
	a.awaitServers("spot: 3 Ready")
	if scale := a.kubectl("get", "fleet", "spot", "--subresource=scale", "--output=json"); strings.Contains(scale, "selector") {
		a.Fatalf("want /scale without a selector, have %s", scale)
	}
	if pods := a.kubectl("get", "pods", "--selector", agones.FleetLabel, "--output=name"); pods != "" {
		a.Fatalf("want no pod with its Fleet's label, have %s", pods)
	}

	a.Set(a.Allocate("spot"), agones.Shutdown)
	a.Allocate("spot")
	a.Allocate("spot")
	a.awaitServers("spot: 2 Allocated, 1 Ready")
	a.expectCount(4, "servers created, one as a replacement", a.History().Created("spot"))

	a.scaleFleet(1)
	a.stays(calm, a.hasServers("spot: 2 Allocated"))
	a.stays(time.Second, func() error {
		marked := slices.DeleteFunc(a.History().Servers(), func(s *agones.GameServer) bool { return s.Labels["wind-down"] == "" })
		if len(marked) != 1 {
			return fmt.Errorf("want 1 server with the overflow label, have %d", len(marked))
		}
		return nil
	})
}

// assumeOrder removes one of two Ready servers and two younger ones that cannot be scheduled.
func assumeOrder(a *arena, scheduling agones.Scheduling, want agones.State) {
	a.fleet("spot", 2, scheduled(scheduling))
	a.scaleFleet(2)
	a.stays(2*time.Second, a.hasServers("spot: 2 Ready"))
	a.scaleFleet(4)
	a.awaitServers("spot: 2 Ready, 2 Starting")
	a.scaleFleet(3)
	a.eventually(func() error {
		if removed := a.History().Removed(want); len(removed) != 1 {
			return fmt.Errorf("want one %s server removed, have %v", want, removed)
		}
		return nil
	})
}

// A Ready server alone on its node goes before one that is not Ready on a fuller node.
func assumePackedByNode(a *arena) {
	spot := a.fleet("spot", 1)
	a.scaleFleet(1)
	a.awaitServers("spot: 1 Ready")
	a.must(spot.Add(a.ctx, fixture.Unlimited))
	a.scaleFleet(3)
	a.awaitServers("spot: 3 Ready")
	a.Hold("spot")
	a.scaleFleet(4)
	a.awaitServers("spot: 3 Ready, 1 Scheduled")
	a.scaleFleet(3)
	a.awaitServers("spot: 2 Ready, 1 Scheduled")
}
