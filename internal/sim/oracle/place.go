// Package oracle works out what a Balancer should come to in the plainest way, for tests to compare with. It calls no code of the decision.
package oracle

import (
	"cmp"
	"slices"

	"github.com/evenkeel/evenkeel/balancer"
)

// contender is a target, or a group with its members.
type contender struct {
	name                      string
	weight, base, count, room int64
	policy                    balancer.Policy
	members                   []*contender
	group                     bool
}

// Place is the reference placement: the rule in its plainest form, with no tie-break for Webster.
func Place(policy balancer.Policy, groups []balancer.Group, bounds []balancer.Target, total int64) (goals []int64, placed int64) {
	levels := []*contender{{policy: policy, group: true}}
	for _, g := range groups {
		levels = append(levels, &contender{name: g.Name, weight: g.Weight, base: g.Base, policy: g.Policy, group: true})
	}
	root := levels[0]
	root.members = slices.Clone(levels[1:])
	var targets []*contender
	for _, t := range bounds {
		c, in := &contender{name: t.Name, weight: t.Weight, base: t.Base, count: max(t.Min, t.Occupied), room: t.Max}, levels[t.Group]
		targets, in.members, placed = append(targets, c), append(in.members, c), placed+c.count
		in.count += c.count
	}
	for ; placed < total && root.next() != nil; placed++ {
		for c := root.next(); c != nil; c = c.next() {
			c.count++
		}
	}
	for _, c := range targets {
		goals = append(goals, c.count)
	}
	return goals, placed
}

// next is the member that gets the next replica, or nil.
func (c *contender) next() *contender {
	stride := [...]int64{balancer.Priority: 0, balancer.DHondt: 1, balancer.Webster: 2}[c.policy]
	// Each turns a member into its weight, and the replicas that it has had for that.
	for _, claim := range []func(*contender) (weight, has int64){
		func(m *contender) (int64, int64) { return m.base * min(max(m.base-m.count, 0), 1), m.count },
		func(m *contender) (int64, int64) { return m.weight, m.count - m.base },
	} {
		var best *contender
		var bestWeight, bestHas int64
		for _, m := range c.members {
			weight, has := claim(m)
			if full := m.group && m.next() == nil || !m.group && m.count >= m.room; full || weight == 0 {
				continue
			}
			if best == nil || cmp.Or(cmp.Compare(weight*(stride*bestHas+1), bestWeight*(stride*has+1)), cmp.Compare(best.name, m.name)) > 0 {
				best, bestWeight, bestHas = m, weight, has
			}
		}
		if best != nil {
			return best
		}
	}
	return nil
}

// InCounts finds by trial the bounds that a target's percents come to.
func InCounts(t balancer.Target, total int64) balancer.Target {
	for t.Min*100 < t.MinPercent*total && t.Min < t.Max {
		t.Min++
	}
	if t.MaxPercent != nil {
		most := t.Min
		for most < t.Max && (most+1)*100 <= *t.MaxPercent*total {
			most++
		}
		t.Max = most
	}
	return t
}
