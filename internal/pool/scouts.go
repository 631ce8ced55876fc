package pool

import (
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool/spread"
)

const (
	// firstWave is how many scouts set out together. Most losses take only a few of a Deployment's pods, which then need one turn at the scheduler.
	firstWave = 4
	// headStart is the least that makes it worth keeping a scout beside the pod that it was to stand in for.
	headStart = 2 * time.Second
)

// search is one ReplicaSet's scouts, and the pods for which they look for room.
type search struct {
	*planner
	set     Set
	parties []party
	// stranded either all have no node, or are all leaving.
	stranded []*Replica
	ground   spread.Ground
}

// swap is a scout, and the pod whose place it takes.
type swap struct{ scout, pod *Replica }

// progress is how far a party's scouts have come.
type progress struct {
	// standing is how many have no node.
	standing int
	// found is set once one has a node that a stranded pod could not have had, and refused once the scheduler has found one none.
	found, refused bool
}

// scout sees to one ReplicaSet's scouts. If the first find no room, each party keeps one standing. Once one has found room in another pool, all the stranded pods get one.
func (p *planner) scout(set Set, stranded []*Replica) (handedIn bool) {
	s := &search{planner: p, set: set, parties: p.parties(stranded), stranded: stranded, ground: p.succession(set).ground}
	scouts := slices.DeleteFunc(slices.Clone(p.scouts), func(r *Replica) bool { return r.Hash != set.Hash })
	all := make([]progress, len(s.parties))
	for _, r := range scouts {
		if i := s.partyOf(r); i >= 0 {
			all[i].found = all[i].found || r.Node != "" && r.Pool != stranded[0].Pool && !p.watched(r.Pool)
			all[i].refused = all[i].refused || r.foundNone() || p.intrudes(r)
		}
	}
	swaps := s.swaps(scouts, false)
	if len(swaps) < len(stranded) {
		// A hand-in can let the remaining pods land, in the very domains that a later one is counting on.
		swaps = s.swaps(scouts, true)
	}
	for _, w := range swaps {
		p.handIn(w.scout, w.pod)
		p.settled = append(p.settled, w.scout)
		p.requested[w.scout.Pool]++
		s.parties[s.partyOf(w.scout)].room--
	}
	gone := func(r *Replica) bool { return p.gone[r] }
	s.stranded = slices.DeleteFunc(slices.Clone(stranded), gone)
	placed, scheduling := s.review(slices.DeleteFunc(scouts, gone), all, len(swaps) > 0)
	if left := s.stranded[placed:]; s.send(all, left, scheduling) > 0 && len(left) > 0 && left[0].Leaving {
		// Their evictions wait for the scheduler's answer.
		p.coming += int64(len(left))
	}
	return len(swaps) > 0
}

// partyOf is -1 for a scout that is no longer wanted.
func (s *search) partyOf(scout *Replica) int {
	return slices.IndexFunc(s.parties, func(group party) bool { return group.key == scout.Span })
}

// swaps gives stranded pods the scouts that have found room. The scheduler has counted each scout as it placed the next, so
// not every choice of them keeps the spreads. With cautious set, a scout must also fit as the pods run now.
func (s *search) swaps(scouts []*Replica, cautious bool) (swaps []swap) {
	after, left, taken := s.ground.Clone(), slices.Clone(s.stranded), make([]int64, len(s.parties))
	scouts = slices.DeleteFunc(slices.Clone(scouts), func(r *Replica) bool { return r.Node == "" || r.Role == Lookout || s.partyOf(r) < 0 })
	for before := -1; len(swaps) > before; {
		before = len(swaps)
		scouts = slices.DeleteFunc(scouts, func(scout *Replica) bool {
			i, group := slices.IndexFunc(choices(left), func(pod *Replica) bool {
				return (pod.Node == "" || scout.Available && s.givesUp(pod) && s.mayGo(pod)) && fits(after, scout, pod) && (!cautious || fits(s.ground, scout, pod))
			}), s.partyOf(scout)
			if i < 0 || taken[group] >= s.parties[group].room {
				return false
			}
			after.Move(left[i].node, scout.node)
			swaps = append(swaps, swap{scout, left[i]})
			left, taken[group] = slices.Delete(left, i, i+1), taken[group]+1
			return true
		})
	}
	return swaps
}

// choices leaves only one of the pods that have no node, since they are all alike.
func choices(stranded []*Replica) []*Replica {
	if len(stranded) > 0 && stranded[0].Node == "" {
		return stranded[:1]
	}
	return stranded
}

func fits(g spread.Ground, scout, pod *Replica) bool {
	_, allowed := g.Skew(pod.node, scout.node)
	return allowed && (scout.located || g == nil)
}

// review deletes the scouts that are of no use. It returns how many stay that have a node, and how many the scheduler has yet to look at.
func (s *search) review(scouts []*Replica, all []progress, handedIn bool) (placed, scheduling int) {
	// While the counts are changing, a scout that does not fit may yet do so.
	unsettled := handedIn || slices.ContainsFunc(scouts, (*Replica).untried)
	for _, r := range scouts {
		i := s.partyOf(r)
		wanted := i >= 0 && r.Node != "" && r.Role != Lookout && placed < len(s.stranded) && s.parties[i].room > 0
		switch {
		case i >= 0 && r.untried():
			all[i].standing, scheduling = all[i].standing+1, scheduling+1
		case i >= 0 && r.Node == "" && (all[i].standing == 0 && (r.Role == Lookout || !s.autoscaler) || r.Nominated) && !s.outdated(r):
			all[i].standing++
		case wanted && s.awaits(r):
			placed++
			s.parties[i].room--
		case wanted && unsettled:
			if placed++; handedIn {
				s.Wake = s.Now
			}
		case (r.Ready || s.ahead(r)) && s.needs(&r.Pod):
		default:
			s.do(Action{Kind: Delete, Pod: r.Pod, Wasted: wanted || s.intrudes(r)})
			s.gone[r] = true
		}
	}
	return placed, scheduling
}

// awaits reports whether a scout can take the place of a leaving pod once it is available, and still has time for that.
// One that serves for a lost pod waits until Kubernetes has collected it.
func (s *search) awaits(scout *Replica) bool {
	return slices.ContainsFunc(s.stranded, func(pod *Replica) bool {
		return pod.Leaving && (scout.Ready && pod.node.Gone || s.inTime(scout)) && (!scout.located || fits(s.ground, scout, pod))
	})
}

// ahead reports whether a scout that is starting is likely to serve before a pod that has only just got a node.
func (p *planner) ahead(scout *Replica) bool {
	return scout.Node != "" && p.Now.Sub(time.Unix(max(scout.StartTime, scout.Created), 0)) >= headStart && p.inTime(scout)
}

// countAwaited counts the scouts that have found room, and have time left to start.
func (p *planner) countAwaited() {
	for _, r := range p.scouts {
		if !p.gone[r] && (r.Node != "" || r.Nominated) && p.inTime(r) {
			p.coming++
		}
	}
}

// send creates scouts for the pods that have none with a node. It returns how many the scheduler then has to look at.
func (s *search) send(all []progress, pods []*Replica, scheduling int) int {
	// A scout preempts as the pod itself would without Evenkeel, unless that has already done so.
	preempts := !slices.ContainsFunc(pods, func(r *Replica) bool { return r.Nominated })
	priced := len(pods) > 0 && !ranksItself(s.Pods)
	for i, group := range s.parties {
		wanted := min(1, len(pods)) - all[i].standing
		lookout := s.autoscaler && all[i].refused
		switch {
		case lookout:
		case all[i].found && all[i].standing == 0:
			wanted = len(pods) - scheduling
		case !all[i].refused && len(pods) > 0 && (!pods[0].Leaving || pods[0].node.Gone):
			wanted = max(wanted, min(firstWave, len(pods))-scheduling)
		}
		for range min(int64(wanted), group.room-int64(all[i].standing)) {
			if !s.mayCreate(Route{Span: group.span}) {
				break
			}
			a := s.newStandby(s.set, group.pools...)
			if a.Span, a.Prompt, a.Urgent = group.span, true, preempts; lookout {
				a.Role = Lookout
			}
			if priced && !group.span.Beyond {
				a.Cost = scoutCost
			}
			if pod := pods[scheduling%len(pods)]; pod.located {
				a.Limits = s.ground.Limits([]nodes.Node{pod.node}, true)
			}
			s.do(a)
			scheduling++
		}
	}
	return scheduling
}
