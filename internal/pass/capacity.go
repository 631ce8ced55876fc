package pass

import (
	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// unfit says why a target cannot add to the free capacity, if the Balancer keeps any.
func (p *pass) unfit(o *observed) v1alpha1.Cause {
	if o.found == nil {
		return v1alpha1.Cause{}
	}
	return target.Unfit(o.ScaleTargetRef.Name, o.found.Object.Template, spec.Key(p.b))
}

func (p *pass) describeCapacity(status *v1alpha1.BalancerStatus) {
	if status.FreeCapacity = nil; p.snapshot.Sizing.Unit != "" {
		status.FreeCapacity = new(convert.Int32(p.decision.Free))
	}
}
