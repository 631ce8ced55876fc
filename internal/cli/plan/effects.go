package plan

import (
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/drain"
	"github.com/evenkeel/evenkeel/internal/status/health"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// Effect is what a drain would do to one Balancer.
type Effect struct {
	Namespace, Name string
	Targets         []string
	// Replicas is how many the targets request, and Staying how many of those could not leave.
	Replicas, Staying int64
	// Why says in one word what keeps them.
	Why string
}

// Effects goes by the statuses of the Balancers, which must be in the namespaces that the drain selects.
func Effects(d drain.Drain, balancers []v1alpha1.Balancer, now time.Time) (effects []Effect) {
	for i := range balancers {
		b := &balancers[i]
		targets, _ := d.Covers(b, func(string, string) (bool, error) { return true, nil })
		if len(targets) == 0 {
			continue
		}
		e := Effect{Namespace: b.Namespace, Name: b.Name, Targets: targets, Replicas: drain.Left(b, targets)}
		switch {
		case len(validate.Balancer(b)) > 0:
			e.Staying, e.Why = e.Replicas, "InvalidSpec"
		case b.Spec.Paused:
			e.Staying, e.Why = e.Replicas, "Paused"
		default:
			e.Staying, e.Why = staying(b, targets, now)
		}
		effects = append(effects, e)
	}
	return effects
}

func staying(b *v1alpha1.Balancer, drained []string, now time.Time) (n int64, why string) {
	s := convert.Reported(b)
	var movable int64
	for i := range s.Targets {
		t := &s.Targets[i]
		if !slices.Contains(drained, t.Name) {
			continue
		}
		if t.Drained = true; t.Access == balancer.Frozen {
			n, why = n+t.Requested, health.UnknownReason(new(convert.Previous(b, t.Name)))
		} else {
			movable += t.Requested
		}
	}
	if unplaced := min(balancer.Decide(s, now).Unplaced, movable); unplaced > 0 {
		return n + unplaced, v1alpha1.ReasonNoRoom
	}
	return n, why
}
