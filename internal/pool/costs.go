package pool

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/balancer"
)

// A ReplicaSet shrinks with no word to Evenkeel, and removes the pods with the lowest pod-deletion-cost. So each
// pod's cost says beforehand at which size its pool no longer needs it. All are above the 0 of a pod that nobody
// has steered, and small beside the 2^27 by which Karpenter divides them.
const (
	mostCost, leastCost = 20_000, 10_000
	// victimCost marks the pod that is to go next.
	victimCost = -1
)

// ours reports whether a cost is absent or Evenkeel's own. Any other is left as it is.
func ours(cost int32) bool {
	return cost == 0 || cost == victimCost || leastCost <= cost && cost <= mostCost
}

// costsOf raises the total one by one, and notes which target gains. Pods that one pool gains
// in a row share a cost, which leaves the choice among them to the ReplicaSet.
func costsOf(s balancer.Snapshot, total int64, now time.Time) [][]int32 {
	costs, goals := make([][]int32, len(s.Targets)), balancer.Split(s, total, now)
	last, cost := -1, int32(0)
	for n := range min(total, mostCost-leastCost) {
		split, gainer := balancer.Split(s, n+1, now), -1
		lack := func(i int) int64 { return split[i] - int64(len(costs[i])) }
		for i := range costs {
			if int64(len(costs[i])) < goals[i] && (gainer < 0 || lack(i) > lack(gainer)) {
				gainer = i
			}
		}
		if gainer < 0 {
			break
		}
		if gainer != last {
			last, cost = gainer, int32(mostCost-n)
		}
		costs[gainer] = append(costs[gainer], cost)
	}
	return costs
}

// rank gives each pod one of its pool's costs, with as few writes as it can.
func (p *planner) rank() {
	for _, pool := range p.pools() {
		costs := p.steering.costs()[pool]
		for _, layer := range layers(p.where(func(r *Replica) bool { return r.Pool == pool && r.Standby == "" && ours(r.Cost) })) {
			free := slices.Clone(costs[:min(len(layer), len(costs))])
			costs, free = costs[len(free):], append(free, slices.Repeat([]int32{leastCost}, len(layer)-len(free))...)
			misranked := slices.DeleteFunc(layer, func(r *Replica) bool {
				i := slices.Index(free, r.Cost)
				if i >= 0 {
					free = slices.Delete(free, i, i+1)
				}
				return i >= 0
			})
			for i, r := range misranked {
				p.do(Action{Kind: SetCost, Pod: r.Pod, Cost: free[i]})
			}
		}
	}
}

// layers groups pods by how long they should stay. A cost outranks the ReplicaSet's own spreading
// over nodes, so after the pinned ones comes one pod of each node, then a second of each, and so on.
func layers(replicas []*Replica) (all [][]*Replica) {
	slices.SortFunc(replicas, func(a, b *Replica) int { return cmp.Or(cmp.Compare(b.Cost, a.Cost), strings.Compare(a.Name, b.Name)) })
	all = [][]*Replica{nil}
	onNode := map[string]int{}
	var leaving []*Replica
	for _, r := range replicas {
		switch {
		case r.Pinned:
			all[0] = append(all[0], r)
		case r.Leaving:
			leaving = append(leaving, r)
		default:
			if onNode[r.Node]++; onNode[r.Node] == len(all) {
				all = append(all, nil)
			}
			all[onNode[r.Node]] = append(all[onNode[r.Node]], r)
		}
	}
	return append(all, leaving)
}

// doom makes a pod the one that its ReplicaSet removes next, among those that have come as far.
func (p *planner) doom(victim *Replica) {
	cost := int32(victimCost)
	for _, r := range p.Replicas {
		if r != victim && r.Owner == victim.Owner && r.Cost < victimCost {
			cost = min(cost, max(r.Cost, math.MinInt32+1)-1)
		}
	}
	if victim.Cost > cost {
		p.do(Action{Kind: SetCost, Pod: victim.Pod, Cost: cost})
	}
	p.remove(victim)
}

// reprieve takes the mark off earlier victims that are still there, as when another pod was lost first. They would tie with the new ones.
func (p *planner) reprieve() {
	if len(p.moves.Removed) == 0 {
		return
	}
	for _, r := range p.where(func(r *Replica) bool { return r.Cost == victimCost && !p.gone[r] }) {
		p.do(Action{Kind: SetCost, Pod: r.Pod, Cost: leastCost})
	}
}
