package pool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/order"
	"github.com/evenkeel/evenkeel/internal/pool/spread"
)

// holds reports whether a node is one of a pool's. Any is one of the rest's.
func (c *Census) holds(pool int, n nodes.Node) bool {
	if pool == c.Rest() {
		return true
	}
	if c.reach[pool] == nil {
		c.reach[pool] = c.Overlays[pool].Reach()
	}
	return n.Matches(c.reach[pool])
}

// tolerates has the keys of the taints that a new pod in some pools would tolerate, joined by spaces.
func (c *Census) tolerates(pools ...int) string {
	var keys []string
	if len(c.Replicas) > 0 {
		keys = strings.Fields(c.Replicas[0].Tolerates)
	}
	for _, pool := range pools {
		if o := c.overlay(pool); o != nil {
			for _, t := range o.Tolerations {
				keys = append(keys, cmp.Or(t.Key, nodes.AnyTaint))
			}
		}
	}
	return strings.Join(keys, " ")
}

// newStandby is how one is created in some pools. That takes a look at every node, so a plan works it out once.
func (p *planner) newStandby(set Set, pools ...int) Action {
	key := fmt.Sprint(pools)
	a, known := p.blanks[key]
	if !known {
		a = Action{Kind: Create, Route: Route{Avoids: p.avoids(pools...)}, Scatter: p.scatter(pools...)}
		a.Urgent = p.some(func(r *Replica) bool { return r.Leaving && r.evacuee.Notice.Reclaim })
		p.blanks[key] = a
	}
	a.Set = set
	return a
}

// occupied names the nodes that run the replicas.
func (c *Census) occupied() map[string]bool {
	names := map[string]bool{}
	for _, r := range c.Replicas {
		names[r.Node] = true
	}
	return names
}

// avoids names the nodes of some pools that a standby must be kept off: those that reject pods, and the leaving ones that would take it.
// It may use a leaving node that would keep it, as the ReplicaSet's own pod would.
func (c *Census) avoids(pools ...int) (names []string) {
	if c.blind {
		return c.shunned.nodes()
	}
	tolerates, e := c.tolerates(pools...), c.query.Balancer.Spec.Evacuation
	occupied := c.occupied()
	for _, n := range c.nodes() {
		_, rejects := c.shunned[n.Name]
		leaves := e != nil && n.Notice(e).Reason != "" && n.Admits(tolerates) && !n.Keeps(tolerates, n.Notice(e))
		if (rejects || leaves) && slices.ContainsFunc(pools, func(pool int) bool { return c.holds(pool, n) }) {
			names = append(names, n.Name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(order.First(occupied[a], occupied[b]), strings.Compare(a, b)) })
	return names[:min(len(names), mostAvoided)]
}

// outdated reports whether a pod that has no node would have a better chance if it were created now.
func (p *planner) outdated(r *Replica) bool {
	if r.Unschedulable == 0 {
		return false
	}
	if stored := p.query.Balancer.Status.Workload; r.Standby == "" && r.Digest != "" && r.Span == "" && stored != nil && stored.AnyPool == p.Status.AnyPool {
		// The webhook reads the stored status.
		if !p.steering.anyPool(r.Pool, p.Spec, stored.AnyPool).Empty() {
			return true
		}
	}
	avoided := p.shunned.nodes()
	if r.Standby != "" && r.Avoids != "" {
		avoided = append(avoided, p.newStandby(Set{}, p.pools()...).Avoids...)
	}
	for node := range strings.FieldsSeq(r.Avoids) {
		if !slices.Contains(avoided, node) {
			return true
		}
		p.wakeAt(p.shunned[node])
	}
	return false
}

// scatter is the spreading for a standby in some pools.
func (c *Census) scatter(pools ...int) (s spread.Scatter) {
	s.Zones = !c.blind
	for _, n := range c.nodes() {
		if n.Karpenters() {
			s.LeastSkew = c.Spec
		}
		if _, zoned := n.Label(corev1.LabelTopologyZone); !zoned && slices.ContainsFunc(pools, func(pool int) bool { return c.holds(pool, n) }) {
			s.Zones = false
		}
	}
	return s
}
