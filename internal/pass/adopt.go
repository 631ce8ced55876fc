package pass

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
)

// adopt sets an absent spec.replicas, which /scale needs, to the demand last
// seen or to what the targets already run. It is the only write to a spec, and
// its version check keeps it from overwriting a value set meanwhile.
func (p *pass) adopt(ctx context.Context) (adopted bool, err error) {
	demand, why := p.b.Status.ScaleReplicas, "the demand last seen"
	if demand == nil {
		var running int64
		for _, o := range p.observed {
			if o.found == nil && p.isCopy(o) && (o.apart || o.access == balancer.Missing) {
				continue // a copy starts with no replicas
			} else if o.found == nil {
				return false, p.await(ctx, o)
			}
			running += o.found.Reading.Requested
		}
		demand, why = new(convert.Int32(p.snapshot.Sizing.Adopt(running))), fmt.Sprintf("the targets run %d", running)
		p.snapshot.Memory = nil
	}

	adopter, err := p.cluster.SetReplicas(ctx, p.b, *demand)
	if err != nil {
		return false, err
	}
	p.b, p.snapshot.Demand = adopter, int64(*demand)
	p.event(nil, corev1.EventTypeNormal, "Adopted", fmt.Sprintf("Set the absent spec.replicas to %d: %s", *demand, why))
	return true, nil
}
