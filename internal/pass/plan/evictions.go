package plan

import (
	"slices"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// settle says which of the evictions that have been asked for may go ahead.
func settle(p *Plan) evict.Settlement {
	b, c := p.Seen.Balancer, p.Seen.Census
	if len(b.Status.Evictions) == 0 || spec.HoldFor(b) == 0 {
		return evict.Settlement{}
	}
	s := evict.Situation{Lacking: p.Decision.Lacking, Coming: p.Decision.Coming}
	// A quota, or a right that is missing, leaves no room for a standby.
	noStandby := c != nil && (c.Failure != "" || kube.Refused(p.Notes.Pods[pool.Create].Err))
	for i := range p.Targets {
		t := &p.Targets[i]
		s.Partial = s.Partial || t.Found == nil && t.Access == balancer.Frozen
		var serving int64
		for _, e := range t.State.Evacuees {
			if e.Serves {
				serving++
			}
			e.Removed, e.Irreplaceable = t.Pool && slices.Contains(p.Pools.Removed, e.Name), t.State.Once != "" || t.Pool && noStandby
			s.Evacuees = append(s.Evacuees, e)
		}
		// One that serves and does not count, as when a rollout is about to remove it, has no replacement of its own. It waits with the others.
		uncounted := max(serving-t.State.Reading.EvacuatingAvailable, 0)
		if s.Lacking += uncounted; s.Coming > 0 {
			s.Coming += uncounted
		}
	}
	return evict.Settle(b.Status.Evictions, s, p.Seen.Now)
}
