package plan

import (
	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// An absent spec.replicas, which /scale needs, is set to the demand last seen or to what the targets already run.

// Awaited is a target without which spec.replicas cannot be adopted, or nil.
func (p *Plan) Awaited() *Target {
	b := p.Seen.Balancer
	if !spec.Adopts(b) || p.Seen.Follows() || b.Status.ScaleReplicas != nil {
		return nil
	}
	for i := range p.Targets {
		if t := &p.Targets[i]; t.Found == nil {
			return t
		}
	}
	return nil
}

// Running is how many replicas the targets that were found request.
func Running(targets []Target) (n int64) {
	for i := range targets {
		n += targets[i].Running
	}
	return n
}

// adopted is the snapshot once spec.replicas has been set.
func adopted(b *v1alpha1.Balancer, s balancer.Snapshot, targets []Target) balancer.Snapshot {
	if last := b.Status.ScaleReplicas; last != nil {
		s.Demand = int64(*last)
	} else {
		s.Demand, s.Memory = s.Sizing.Adopt(Running(targets)), nil
	}
	return s
}
