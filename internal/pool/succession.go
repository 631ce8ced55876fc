package pool

import (
	"cmp"
	"context"
	"slices"

	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/order"
	"github.com/evenkeel/evenkeel/internal/pool/spread"
)

// A standby is the successor of one pod, and the template's hard spreads must hold once that pod has gone.

// succession matches one ReplicaSet's standbys with the pods that they are to replace. With no hard spread, any may replace any.
type succession struct {
	*planner
	set Set
	// ground counts the pods as they run, and planned as they will once the standbys that have a node are handed in.
	ground, planned spread.Ground
	// heirs has the pod that each of those standbys is to replace. misplaced has those for which there is none.
	heirs     map[*Replica]*Replica
	misplaced []*Replica
	// unmatched has the ReplicaSet's pods that have no standby. A standby that is not coming up keeps only others of its own pool from a pod.
	unmatched []*Replica
	tried     map[attempt]bool
	// scheduling is set while the scheduler has yet to look at a standby, and waiting for a pool in which one has no node.
	scheduling bool
	waiting    map[int]bool
}

// attempt is a pool's to replace a pod.
type attempt struct {
	pool int
	pod  *Replica
}

// Spreads has the topology keys of the template's hard spreads.
func (c *Census) Spreads() (keys []string) {
	for _, rule := range c.newest.Rules.Rules().Spreads {
		keys = append(keys, rule.Key)
	}
	return keys
}

// unplaceable reports whether a standby would need limits that cannot be worked out.
func (c *Census) unplaceable() bool { return c.blind && len(c.Spreads()) > 0 }

// findNeighbours looks for the pods of other workloads that a spread also counts. Only a plan that writes needs them.
func (c *Census) findNeighbours(ctx context.Context) (err error) {
	c.neighbours = map[string][]string{}
	for _, set := range c.active {
		for _, rule := range set.Rules.Rules().Spreads {
			if _, listed := c.neighbours[rule.Shared]; c.Live && rule.Shared != "" && !listed && err == nil {
				c.neighbours[rule.Shared], err = c.store.Neighbours(ctx, c.Workload, rule.Shared)
			}
		}
	}
	return err
}

// spreadsBeyondReach reports whether a pod that is steered to one pool cannot be made to count the nodes that its template would.
func (c *Census) spreadsBeyondReach() bool {
	rules := c.newest.Rules.Rules()
	return len(rules.Spreads) > 0 && !rules.Reachable(c.nodes(), func(n nodes.Node) bool {
		return slices.ContainsFunc(c.pools(), func(i int) bool { return i != c.Rest() && c.holds(i, n) })
	}, c.tolerates(c.pools()...))
}

// crowded reports whether the pods' own anti-affinity keeps any standby from a node. Karpenter may know of further zones, and says so at once if not.
func (c *Census) crowded() bool {
	var occupied []nodes.Node
	for _, r := range c.where(func(r *Replica) bool { return r.located }) {
		if occupied = append(occupied, r.node); r.Standby != "" {
			return false
		}
	}
	rules := c.newest.Rules.Rules()
	return len(rules.Apart) > 0 && !slices.ContainsFunc(c.nodes(), nodes.Node.Karpenters) && rules.Crowded(c.nodes(), occupied, c.tolerates(c.pools()...))
}

func (p *planner) succession(set Set) *succession {
	if s := p.successions[set.Hash]; s != nil {
		return s
	}
	s, rules := &succession{planner: p, set: set, heirs: map[*Replica]*Replica{}, tried: map[attempt]bool{}, waiting: map[int]bool{}}, set.Rules.Rules()
	if p.successions[set.Hash] = s; len(rules.Spreads) == 0 || p.blind {
		return s
	}
	s.unmatched = p.where(func(r *Replica) bool {
		return r.Standby == "" && r.Hash == set.Hash && (r.Node != "" || r.Unschedulable > 0)
	})
	// A pod that has to go gets a standby first. One that is only unready must not hold up a drain.
	slices.SortStableFunc(s.unmatched, func(a, b *Replica) int {
		return cmp.Or(order.First(a.Node == "", b.Node == ""), order.First(a.Leaving, b.Leaving), order.First(s.urgent(a), s.urgent(b)))
	})
	s.ground = rules.Survey(p.nodes(), p.occupied(), p.tolerates(p.pools()...), p.counted)
	s.planned = s.ground.Clone()
	// Those that have come furthest choose first.
	for _, r := range slices.Backward(p.where(func(r *Replica) bool { return r.Standby != "" && r.Hash == set.Hash && !r.Leaving })) {
		s.match(r)
	}
	return s
}

// counted names the node of each pod that a spread counts.
func (c *Census) counted(rule spread.Rule) []string {
	names := slices.Clone(c.neighbours[rule.Shared])
	for _, set := range c.active {
		if rule.Cohort == "" || slices.ContainsFunc(set.Rules.Rules().Spreads, func(other spread.Rule) bool { return other.Cohort == rule.Cohort }) {
			for _, r := range c.where(func(r *Replica) bool { return r.Owner == set.UID }) {
				names = append(names, r.Node)
			}
		}
	}
	return names
}

func (s *succession) urgent(r *Replica) bool { return r.Leaving || r.Node == "" || s.stuck(r) }

// candidates are the pods whose place a standby in a pool could take, the urgent first.
func (s *succession) candidates(pool int) []*Replica {
	owned := make([]int64, s.Rest()+1)
	for _, r := range s.where(func(r *Replica) bool { return r.Standby == "" && !r.Leaving }) {
		owned[r.Pool]++
	}
	return slices.DeleteFunc(slices.Clone(s.unmatched), func(r *Replica) bool {
		return s.tried[attempt{pool, r}] || !s.urgent(r) && (s.pins(r) || r.Pool == pool || !s.orders.Pools[pool].Blocked && owned[r.Pool] <= s.orders.Pools[r.Pool].Aim)
	})
}

func (s *succession) take(victim *Replica) {
	s.unmatched = slices.DeleteFunc(s.unmatched, func(r *Replica) bool { return r == victim })
}

// match finds a standby its pod. Of those that are as urgent, it takes the one that leaves the least skew.
func (s *succession) match(standby *Replica) {
	candidates := s.candidates(standby.Pool)
	if !standby.located || s.overdue(standby) {
		s.scheduling, s.waiting[standby.Pool] = s.scheduling || standby.untried(), true
		if i := slices.IndexFunc(candidates, func(r *Replica) bool { return s.ground.Within(standby.Selects, r.node) }); i >= 0 {
			s.tried[attempt{standby.Pool, candidates[i]}] = true
		}
		return
	}
	var best *Replica
	least := 0
	for _, r := range candidates {
		skew, allowed := s.planned.Skew(r.node, standby.node)
		if allowed && (best == nil || s.urgent(r) == s.urgent(best) && (skew < least || skew == least && s.ground.Together(r.node, standby.node))) {
			best, least = r, skew
		}
	}
	if best == nil {
		s.misplaced = append(s.misplaced, standby)
		return
	}
	s.heirs[standby] = best
	s.planned.Move(best.node, standby.node)
	s.take(best)
}

// replaces reports whether an available standby is to take a pod's place.
func (s *succession) replaces(pod *Replica) bool {
	for standby, victim := range s.heirs {
		if victim == pod {
			return standby.Available
		}
	}
	return false
}

// unreplaced picks among the ReplicaSet's pods, and leaves out those whose place a standby that has found a node can take.
func (s *succession) unreplaced(pick func(*Replica) bool) []*Replica {
	picked := s.where(func(r *Replica) bool { return r.Owner == s.set.UID && pick(r) })
	for _, standby := range s.where(func(r *Replica) bool {
		return r.Standby != "" && r.Hash == s.set.Hash && r.Node != "" && !r.Leaving && !s.stuck(r)
	}) {
		if i := slices.IndexFunc(picked, func(r *Replica) bool { return s.ground == nil || s.heirs[standby] == r }); i >= 0 {
			picked = slices.Delete(picked, i, i+1)
		}
	}
	return picked
}

// withoutHeir names the pods on leaving nodes that the spreads let none of the available standbys replace.
func (s *succession) withoutHeir() (names []string) {
	if s.ground == nil || !s.some(func(r *Replica) bool { return r.Standby != "" && r.Available && !r.Leaving }) {
		return nil
	}
	for _, r := range s.where(func(r *Replica) bool { return r.Leaving && r.Owner == s.set.UID && !s.replaces(r) }) {
		names = append(names, r.Name)
	}
	return names
}

// aim gives a new standby in a pool its limits. It reports false if there is no pod for it to replace, or it has to wait for another to land.
func (s *succession) aim(pool int) (limits []spread.Limit, possible bool) {
	if s.ground == nil {
		return nil, !s.unplaceable()
	}
	candidates := s.candidates(pool)
	if len(candidates) == 0 || s.scheduling {
		return nil, false
	}
	// Standbys that wait for nodes may land at any time, and a rollout changes the counts. To stay in its own zone is always safe.
	stay, open := s.waiting[pool] || s.rolling, s.openNodes(pool)
	if alone := s.urgent(candidates[0]) || stay || len(s.ground) > 1; alone {
		// Limits for several pods at once would mix the zone of one with the node of another.
		i := max(slices.IndexFunc(candidates, func(r *Replica) bool {
			return s.urgent(r) || anyAllowed(open, s.planned.Limits([]nodes.Node{r.node}, stay))
		}), 0)
		candidates = candidates[i : i+1]
	}
	var from []nodes.Node
	for _, r := range candidates {
		from = append(from, r.node)
	}
	limits = s.planned.Limits(from, stay)
	if r := candidates[0]; !s.urgent(r) && s.holds(pool, r.node) {
		s.planned.Beside(limits, r.node, open)
	}
	s.take(candidates[0])
	s.scheduling = slices.ContainsFunc(limits, spread.Limit.Free)
	return limits, true
}

func (s *succession) openNodes(pool int) []nodes.Node {
	tolerates := s.tolerates(pool)
	return slices.DeleteFunc(slices.Clone(s.nodes()), func(n nodes.Node) bool { return !n.Admits(tolerates) || !s.holds(pool, n) })
}

func anyAllowed(among []nodes.Node, limits []spread.Limit) bool {
	return slices.ContainsFunc(among, func(n nodes.Node) bool {
		return !slices.ContainsFunc(limits, func(l spread.Limit) bool { return !l.Allows(n) })
	})
}

// dismiss deletes the standbys that have landed where they can take no pod's place.
func (s *succession) dismiss() {
	for _, r := range s.misplaced {
		if !s.gone[r] && (!r.Available || !s.needs(&r.Pod)) {
			s.do(Action{Kind: Delete, Pod: r.Pod, Wasted: true})
			s.remove(r)
		}
	}
}

// handIn gives each victim a standby, as far as the spreads allow, and returns the standbys that are left.
// The victims come in the order in which their ReplicaSet removes them.
func (s *succession) handIn(standbys, victims []*Replica) []*Replica {
	skipped, doubted := 0, false
	for _, victim := range victims {
		if victim.Ready && doubted {
			// If the unready pod's eviction is refused, any other hand-in would remove it all the same.
			return standbys
		}
		doubted = doubted || !victim.Ready && s.needsConsent(victim)
		fits := func(standby *Replica) bool { _, allowed := s.ground.Skew(victim.node, standby.node); return allowed }
		i := slices.IndexFunc(standbys, func(r *Replica) bool { return s.heirs[r] == victim && fits(r) })
		if i < 0 {
			// A ready pod has the choice only of the standbys that are meant for no other victim.
			i = slices.IndexFunc(standbys, func(r *Replica) bool { return fits(r) && (!victim.Ready || !slices.Contains(victims, s.heirs[r])) })
		}
		switch {
		case !victim.Ready && (i < 0 || !s.mayGo(victim)):
			return standbys
		case i < 0:
			skipped++
		case s.mayGo(victim):
			standbys = s.succeed(standbys, i, victim)
		}
	}
	// The pool that is to shrink first may have no pod in a standby's zone. One of another pool then goes first.
	for ; skipped > 0; skipped-- {
		i := slices.IndexFunc(standbys, func(r *Replica) bool {
			victim := s.heirs[r]
			if victim == nil || s.gone[victim] || !victim.Ready || s.pins(victim) || !s.mayGo(victim) {
				return false
			}
			_, allowed := s.ground.Skew(victim.node, r.node)
			return allowed
		})
		if i < 0 {
			break
		}
		standbys = s.succeed(standbys, i, s.heirs[standbys[i]])
	}
	return standbys
}

func (s *succession) succeed(standbys []*Replica, i int, victim *Replica) []*Replica {
	s.planner.handIn(standbys[i], victim)
	s.ground.Move(victim.node, standbys[i].node)
	return slices.Delete(standbys, i, i+1)
}
