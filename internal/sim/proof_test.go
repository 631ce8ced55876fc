package sim_test

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// A blocked target's probes come on top of the ceiling and of the total, but only until they have stayed up for the wait.

// proof is the world's own record of how many of a target's replicas are no probes.
type proof struct {
	proven int64
	// levels is how many the passes could count, since the last pass before the wait began.
	levels []level
}

type level struct {
	at       time.Time
	replicas int64
}

// prove brings a target's record up to date with a pass, whose status is about to be stored.
func (v *visit) prove(i int, status *v1alpha1.TargetStatus) {
	p, m := &v.proofs[i], v.targets[i]
	if v.readings[i] == nil {
		*p = proof{}
		return
	}
	r := v.readings[i].Reading
	up := max(min(r.Available-r.EvacuatingAvailable, r.Requested-r.Evacuating), 0)
	counted := min(up, max(v.sure(i)-r.EvacuatingAvailable, 0))
	was := v.statusOf(m)
	if status.Blocked == nil || was.Blocked == nil {
		*p = proof{proven: counted}
		return
	}
	if was.Memory.CreditLimit != nil || status.Memory.CreditLimit != nil || status.State == v1alpha1.TargetUnknown {
		counted = 0
	}
	f := v.spec.Fallback
	wait := max(f.ReturnAfter, spec.Seconds(status.Memory.ReturnAfterSeconds))
	if wait > max(f.ReturnAfter, f.MaxReturnAfter) {
		v.fail("probes", fmt.Sprintf("%s must wait for %s", m.name, wait))
	}
	p.levels = append(p.levels, level{v.now, counted})
	for len(p.levels) > 1 && v.now.Sub(p.levels[1].at) >= wait {
		p.levels = p.levels[1:]
	}
	if p.proven = min(p.proven, up); v.now.Sub(p.levels[0].at) >= wait {
		p.proven = max(p.proven, slices.MinFunc(p.levels, func(a, b level) int { return cmp.Compare(a.replicas, b.replicas) }).replicas)
	}
}
