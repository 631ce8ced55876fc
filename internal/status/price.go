package status

import (
	"fmt"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
)

// priced says why cheapest gives a target its goal. It is empty under any other policy, and depends on no clock.
func priced(p *plan.Plan, i int) (reason, message string) {
	t, at := &p.Snapshot.Targets[i], &p.Decision.Targets[i]
	if p.Snapshot.Policy != balancer.Cheapest || t.Weight == 0 {
		return "", ""
	}
	// open names a cheaper target that has room, and dearer one that has replicas it need not have. shared is set if an equal has any.
	var open, dearer string
	var cheaper, shared bool
	for j := range p.Snapshot.Targets {
		switch other, has := &p.Snapshot.Targets[j], &p.Decision.Targets[j]; {
		case j == i, other.Weight == 0:
		case other.UnitPrice() < t.UnitPrice():
			if cheaper = true; has.Goal < has.Max && has.Memory.Blocked == nil && other.Access == balancer.Managed && !other.Drained {
				open = other.Name
			}
		case other.UnitPrice() == t.UnitPrice():
			shared = shared || has.Goal > 0
		case has.Goal > has.Min:
			dearer = other.Name
		}
	}
	switch price := "at " + p.Targets[i].Price + " "; {
	case t.Drained:
		return "Drained", "a PoolDrain empties it"
	case at.Goal >= at.Max:
		reason, message = "AtMaximum", price+"it has all that its maximum allows"
	case at.Goal > 0 && at.Goal == at.Min:
		reason, message = "AtMinimum", price+"it has only its minimum"
	case at.Goal > 0 && open != "":
		reason, message = "NotWorthMoving", price+"it keeps its replicas: a move to "+open+" would cost more in overlap than it saves"
	case dearer != "":
		reason, message = "NotWorthMoving", price+"it gets new replicas first, but a move from "+dearer+" would cost more in overlap than it saves"
	case at.Goal == 0 && shared:
		reason, message = "SamePrice", price+"it is not needed: others of that price hold the replicas, and have done as well or better"
	case at.Goal == 0 && cheaper:
		reason, message = "Dearer", price+"it is not needed while cheaper targets have room"
	case shared:
		reason, message = "SamePrice", price+"it shares the replicas with others of that price, by how well each has held them"
	case cheaper:
		reason, message = "NoCheaperRoom", price+"it runs what no cheaper target can"
	default:
		reason, message = "LowestPrice", price+"no target is cheaper"
	}
	if r := at.Memory.Record; r.Losses > 0 {
		message += fmt.Sprintf(". Losses so far: %d, and it is taken to hold replicas for about %s", r.Losses, max((r.Usual+r.Age).Round(time.Minute), time.Minute))
	}
	return reason, message
}
