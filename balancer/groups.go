package balancer

import "math"

// policies is the Balancer's policy and those of its groups, with the parties that each shares replicas between.
// The parties' seats are scratch space, which every placement fills in anew.
type policies struct {
	key string
	// levels begins with the Balancer's own. Its parties are the targets in no group, and then the groups.
	levels []level
	// slots has the level and the party of each target.
	slots []slot
}

type level struct {
	policy  Policy
	parties []party
}

type slot struct{ level, party int }

func newPolicies(s *Snapshot) *policies {
	p := &policies{key: s.Key, levels: make([]level, 1+len(s.Groups)), slots: make([]slot, len(s.Targets))}
	sizes := make([]int, len(p.levels))
	for i := range s.Targets {
		g := s.Targets[i].Group
		p.slots[i] = slot{g, sizes[g]}
		sizes[g]++
	}
	p.levels[0] = level{s.Policy, make([]party, sizes[0], sizes[0]+len(s.Groups))}
	for i, g := range s.Groups {
		p.levels[i+1] = level{g.Policy, make([]party, sizes[i+1])}
		p.levels[0].parties = append(p.levels[0].parties, party{name: g.Name, weight: g.Weight, base: g.Base})
	}
	for i := range s.Targets {
		t := &s.Targets[i]
		*p.party(i) = party{name: t.Name, weight: t.Weight, base: t.Base}
	}
	return p
}

func (p *policies) party(target int) *party {
	return &p.levels[p.slots[target].level].parties[p.slots[target].party]
}

// group is the party that stands for a group's level in the Balancer's own.
func (p *policies) group(level int) *party {
	top := p.levels[0].parties
	return &top[len(top)-len(p.levels)+level]
}

// add makes a member's count and room part of its group's.
func (s *seat) add(member *party) { s.count, s.room = s.count+member.count, s.room+member.most() }

func (p *policies) place(seats []seat, total int64) []seat {
	p.betweenGroups(seats, total)
	for level := 1; level < len(p.levels); level++ {
		p.withinGroup(level)
	}
	for i := range seats {
		seats[i].count = p.party(i).count
	}
	return seats
}

// placeOne spares the work in the other groups.
func (p *policies) placeOne(seats []seat, total int64, target int) int64 {
	p.betweenGroups(seats, total)
	if level := p.slots[target].level; level > 0 {
		p.withinGroup(level)
	}
	return p.party(target).count
}

// betweenGroups gives each group as much room as its targets have together. So what one
// of them cannot hold stays in the group, for as long as another can.
func (p *policies) betweenGroups(seats []seat, total int64) {
	for i := range seats {
		p.party(i).seat = seats[i]
	}
	for level := 1; level < len(p.levels); level++ {
		var sum seat
		for i := range p.levels[level].parties {
			sum.add(&p.levels[level].parties[i])
		}
		p.group(level).seat = sum
	}
	apportion(p.levels[0].policy, p.key, p.levels[0].parties, total)
}

func (p *policies) withinGroup(level int) {
	apportion(p.levels[level].policy, p.key, p.levels[level].parties, p.group(level).count)
}

// rank orders the targets by price, or as the priority policies prefer them: first the Balancer's, then that of the group.
func rank(s *Snapshot, t *Target) int64 {
	under := func(policy Policy, weight int64) int64 {
		if policy != Priority {
			return 0
		}
		return weight
	}
	if s.Policy == Cheapest {
		// The bits of a price are in its order.
		return -int64(math.Float64bits(t.UnitPrice()))
	}
	if t.Group == 0 {
		return under(s.Policy, t.Weight) << 32
	}
	g := &s.Groups[t.Group-1]
	return under(s.Policy, g.Weight)<<32 + under(g.Policy, t.Weight)
}
