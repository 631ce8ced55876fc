package pool

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/order"
)

// slot is the pod that a Deployment gains as it grows by one.
type slot struct {
	pool int
	// shared is the same for the slots that one pool gains in a row, which leaves the choice among them to the ReplicaSet.
	shared int32
}

// slotsOf raises the total one by one, and notes which target gains.
func slotsOf(s balancer.Snapshot, total int64, now time.Time) (slots []slot) {
	counts, goals := make([]int64, len(s.Targets)), balancer.Split(s, total, now)
	last := slot{pool: -1}
	for n := range min(total, mostCost-leastCost) {
		split, gainer := balancer.Split(s, n+1, now), -1
		for i := range counts {
			if counts[i] < goals[i] && (gainer < 0 || split[i]-counts[i] > split[gainer]-counts[gainer]) {
				gainer = i
			}
		}
		if gainer < 0 {
			break
		}
		if counts[gainer]++; gainer != last.pool {
			last = slot{gainer, int32(mostCost - n)}
		}
		slots = append(slots, last)
	}
	return slots
}

// costsByPool has each pool's, the highest first.
func costsByPool(slots []slot, pools int) [][]int32 {
	costs := make([][]int32, pools)
	for _, s := range slots {
		costs[s.pool] = append(costs[s.pool], s.shared)
	}
	return costs
}

// lot is the pods of one pool and zone, and under a hard spread over hosts of one node. Or it is those of a pool that are on leaving or cordoned nodes.
type lot struct {
	pool   int
	zone   string
	going  bool
	pods   []*Replica
	pinned int
	// costs are those of the slots that it has been given.
	costs []int32
}

// spreadKey is the first topology key of a hard spread whose domains have several nodes, or "".
func (c *Census) spreadKey() string {
	return cmp.Or(slices.DeleteFunc(c.Spreads(), func(key string) bool { return key == corev1.LabelHostname })...)
}

// lots come in order of pool and zone.
func (p *planner) lots(byHost bool) (all []*lot, zones int) {
	seen, key := map[string]bool{}, cmp.Or(p.spreadKey(), corev1.LabelTopologyZone)
	for pool := range p.Rest() {
		found := map[string]*lot{}
		for _, r := range p.where(func(r *Replica) bool { return r.Pool == pool && r.Standby == "" }) {
			zone, _ := r.node.Label(key)
			going := !r.keptLast() && (r.Leaving || r.node.Cordoned())
			if seen[zone] = true; going {
				zone = "?"
			}
			place := zone
			if byHost && !going {
				place += "/" + r.Node
			}
			if found[place] == nil {
				found[place] = &lot{pool: pool, zone: zone, going: going}
			}
			if found[place].pods = append(found[place].pods, r); r.keptLast() {
				found[place].pinned++
			}
		}
		for _, place := range slices.Sorted(maps.Keys(found)) {
			all = append(all, found[place])
		}
	}
	return all, len(seen)
}

// rank gives the pods costs by which any smaller size keeps the split, loses the pods on leaving nodes first, and has even zones.
func (p *planner) rank() {
	if ranksItself(p.Pods) {
		return
	}
	byZone, byHost := p.spreadKey() != "", slices.Contains(p.Spreads(), corev1.LabelHostname)
	all, zones := p.lots(byHost)
	inZone, hard := map[string]int{}, byZone || byHost
	for n, s := range p.steering.slots() {
		if s.pool >= p.Rest() {
			continue
		}
		// A hard spread outranks the split, which a move can mend.
		open := slices.DeleteFunc(slices.Clone(all), func(l *lot) bool { return len(l.costs) == len(l.pods) || l.pool != s.pool && !hard })
		if len(open) == 0 {
			continue
		}
		l := slices.MinFunc(open, func(a, b *lot) int {
			zone, host := inZone[a.zone]-inZone[b.zone], len(a.costs)-len(b.costs)
			return cmp.Or(order.First(len(a.costs) < a.pinned, len(b.costs) < b.pinned), order.Last(a.going, b.going),
				only(byZone, zone), only(byHost, host), order.First(a.pool == s.pool, b.pool == s.pool), zone)
		})
		cost := s.shared
		if inZone[l.zone]++; zones > 1 || byHost || l.going || l.pinned > 0 {
			cost = int32(mostCost - n)
		}
		l.costs = append(l.costs, cost)
	}
	for _, l := range all {
		p.deal(l)
	}
	// A pod in no pool has no cost, and so goes first. One that is protected must not.
	for _, r := range p.where(func(r *Replica) bool { return r.Pool == p.Rest() && r.Standby == "" && r.Cost >= 0 }) {
		if r.keptLast() && zones > 0 {
			p.setCost(r, mostCost)
		} else {
			p.setCost(r, 0)
		}
	}
}

// only is an order that counts if it applies.
func only(applies bool, sign int) int {
	if applies {
		return sign
	}
	return 0
}

// deal gives each pod of a lot one of its costs, with as few writes as it can.
func (p *planner) deal(l *lot) {
	costs := l.costs
	for _, layer := range layers(l.pods) {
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
			// An earlier victim first loses its mark.
			if r.Cost >= 0 {
				p.setCost(r, free[i])
			}
		}
	}
}

// layers groups pods by how long they should stay. A cost outranks the ReplicaSet's own spreading
// over nodes, so after the protected ones comes one pod of each node, then a second of each, and so on.
func layers(replicas []*Replica) (all [][]*Replica) {
	slices.SortFunc(replicas, func(a, b *Replica) int { return cmp.Or(cmp.Compare(b.Cost, a.Cost), strings.Compare(a.Name, b.Name)) })
	all = [][]*Replica{nil}
	onNode := map[string]int{}
	for _, r := range replicas {
		if r.keptLast() {
			all[0] = append(all[0], r)
			continue
		}
		if onNode[r.Node]++; onNode[r.Node] == len(all) {
			all = append(all, nil)
		}
		all[onNode[r.Node]] = append(all[onNode[r.Node]], r)
	}
	return all
}
