package target

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/agones"
)

// mostGrowth is how many times its template's capacity one game server counts for, unless sizing.maxReplicas bounds the total.
// A game sets its own count and capacity, so one that is faulty could otherwise ask for millions of servers, or stand in for all the spare.
const mostGrowth = 10

// Unfit says why new game servers of a Fleet would add no free capacity. It is empty if they would.
func Unfit(fleet string, template Tally, key agones.Key) v1alpha1.Cause {
	switch {
	case key.Name == "" || template.Free > 0:
		return v1alpha1.Cause{}
	case template.Found:
		return v1alpha1.Cause{Reason: v1alpha1.ReasonNoCapacity, Message: fmt.Sprintf(
			"the %s of Fleet %s starts full, at %d of %d, so a new server adds no free capacity", key, fleet, template.Count, template.Capacity)}
	}
	return v1alpha1.Cause{Reason: v1alpha1.ReasonKeyNotFound, Message: fmt.Sprintf("Fleet %s has no %s in spec.template.spec.%s, which sizing.key names", fleet, key, key.Field())}
}

// Capacity adds up the tallies of a Fleet's game servers. It is nil if the sizing has no unit.
func (t *Scalable) Capacity(s balancer.Sizing) *balancer.Capacity {
	if s.Unit == "" {
		return nil
	}
	c := &balancer.Capacity{}
	if template := t.Object.Template; template.Free > 0 {
		c.Size, c.Fresh = template.Capacity, template.Free
	}
	most := int64(balancer.Unlimited)
	if s.Max == balancer.Unlimited {
		most = mostGrowth * cmp.Or(t.Object.Template.Capacity, defaultCapacity)
	}
	for _, server := range t.Members {
		if server.Gone {
			continue
		}
		count, free := min(server.Tally.Count, most), min(server.Tally.Free, most)
		if c.Count += count; server.Occupied && (!server.Reserved || !s.ReservedIsSpare) {
			c.InUse += count
		}
		switch {
		case t.leaving[server.Name], server.Reserved && !s.ReservedIsSpare:
		case server.Occupied:
			c.Vacant += free
		case server.Ready:
			c.Idle, c.Ready = append(c.Idle, free), append(c.Ready, free)
		default:
			c.Idle = append(c.Idle, free)
		}
	}
	slices.Sort(c.Idle)
	slices.Sort(c.Ready)
	return c
}
