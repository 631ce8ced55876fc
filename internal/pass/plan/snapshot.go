package plan

import (
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// snapshot is the decision's input.
func snapshot(seen *observe.Observation, targets []Target, window spec.Window) balancer.Snapshot {
	s := convert.SnapshotOf(seen.Balancer, seen.Listed())
	s.OutsideWindow, s.Claims = !window.Open, waitingClaims(seen.Claims, seen.Targets, seen.Now)
	s.MoreToEvict = evict.InQueue(seen.Balancer.Status.Evictions, seen.Now) > 0
	for i := range targets {
		from, to := &targets[i], &s.Targets[i]
		to.Access, to.Drained = from.Access, from.DrainedBy != ""
		// An object that is new starts afresh, but a pause or a closed window still owes it its share.
		afresh := balancer.TargetMemory{PausedShare: to.Memory.PausedShare, Held: to.Memory.Held}
		switch {
		case from.Found != nil:
			to.Reading, to.Capacity = from.State.Reading, from.State.Capacity
			s.Borrowed += evict.CountAsked(from.State.Evacuees)
			if from.Previous.Memory.UID != from.State.UID {
				to.Memory = afresh
			} else if from.State.Doubted && to.Memory.CreditLimit == nil {
				to.Memory.CreditLimit = &balancer.CreditLimit{Replicas: to.Memory.Available}
			}
		case from.Access == balancer.Frozen:
			to.Requested, to.Occupied = convert.LastSeenRequest(from.Previous), int64(from.Previous.OccupiedReplicas)
			if seen.Balancer.Spec.Evacuation != nil {
				to.Evacuating, to.Reclaimed = to.Memory.Evacuating, to.Memory.Reclaimed
			}
		}
	}
	if s.Fallback != nil {
		s.Fallback.Brief = seen.UnderHPA()
	}
	for _, r := range seen.Rooms {
		r.Amend(&s)
	}
	if seen.Brief {
		s = briefly(s)
	}
	if seen.Policy != "" {
		s = inTurn(s, seen.Turn)
	}
	return s
}

// unnoticedSurge is the percent of extra pods that an HPA does not answer. With any more, a load just below its tolerance of 10% asks for more replicas.
const unnoticedSurge = 10

// briefly is the snapshot beside an HPA on memory. That multiplies by the pods that it sees, so extra ones must be few, and none may wait.
func briefly(s balancer.Snapshot) balancer.Snapshot {
	most := max(s.Demand*unnoticedSurge/100, 1)
	s.Easing.MaxSurge = balancer.Amount{Value: min(s.Easing.Surge(s.Demand), most)}
	if f := s.Fallback; f != nil {
		f.ReturnAfter, f.MaxReturnAfter, f.Probes, f.MostProbes = 0, 0, min(f.Probes, most), most
	}
	return s
}
