package pass

import (
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/targets"
)

// recountPeriod is how old the counts in a status may get. It is how often a FleetAutoscaler looks at them.
const recountPeriod = 30 * time.Second

// unfit says why a target cannot add to the free capacity, if the Balancer keeps any.
func (p *pass) unfit(o *observed) v1alpha1.Cause {
	if o.found == nil {
		return v1alpha1.Cause{}
	}
	return targets.Unfit(o.ScaleTargetRef.Name, o.found.Object.Template, spec.Key(p.b))
}

func (p *pass) describeCapacity(status *v1alpha1.BalancerStatus) {
	if status.FreeCapacity = nil; p.snapshot.Sizing.Unit != "" {
		status.FreeCapacity = new(spec.Int32(p.decision.Free))
	}
}

// recountWaits reports whether a status differs from the stored one only by counts that can wait.
// Those may change hundreds of times a second.
func (p *pass) recountWaits(status v1alpha1.BalancerStatus) bool {
	if status.FreeCapacity == nil {
		return false
	}
	status.Demand, status.FreeCapacity = p.b.Status.Demand, p.b.Status.FreeCapacity
	return same(&status, &p.b.Status) && !p.Due(p.now, p.lastWrite.Add(recountPeriod))
}
