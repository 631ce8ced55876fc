package pool

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/evenkeel/evenkeel/internal/pool/overlay"
)

// A ReplicaSet shrinks with no word to Evenkeel, and removes the pods with the lowest pod-deletion-cost. So each
// pod's cost says beforehand at which size its pool no longer needs it. All are above the 0 of a pod that is in no
// pool, and small beside the 2^27 by which Karpenter divides them.
const (
	mostCost, leastCost = 20_000, 10_000
	// scoutCost lasts until the pods are next ranked. Only those that are leaving, or beyond their pool's goal, go sooner.
	scoutCost = leastCost + 1
	// victimCost marks the pod that is to go next. No cost that someone else writes can be lower.
	victimCost = math.MinInt32
	// earlierVictimCost is the mark that Evenkeel eb25cfb gave.
	earlierVictimCost = -1

	// costAnnotation has two numbers: the cost that Evenkeel last gave a pod, and the user's that this stands in for.
	costAnnotation = "balancer.x-k8s.io/cost"
)

// Costs are a pod's deletion costs. They differ only while the pod has one of Evenkeel's.
type Costs struct {
	// Cost is the one that its ReplicaSet goes by, and Users the one that it would have without Evenkeel.
	Cost, Users int32
}

func costsIn(notes map[string]string) Costs {
	parsed, _ := strconv.ParseInt(notes[corev1.PodDeletionCost], 10, 32) // 0 if absent
	cost := int32(parsed)
	var given Costs
	if _, err := fmt.Sscan(notes[costAnnotation], &given.Cost, &given.Users); err == nil {
		if given.Cost == cost && cost != 0 {
			return given
		}
	} else if notes[overlay.DigestAnnotation]+notes[ticketAnnotation] != "" && (cost == earlierVictimCost || leastCost <= cost && cost <= mostCost) {
		// Evenkeel eb25cfb left no note.
		return Costs{Cost: cost}
	}
	return Costs{cost, cost}
}

// with is the costs once Evenkeel has given one. With 0 it gives the user's back.
func (c Costs) with(cost int32) Costs {
	if cost == 0 {
		cost = c.Users
	}
	return Costs{cost, c.Users}
}

// spared is the cost to give a pod so that it is not removed in a victim's place.
func (c Costs) spared() int32 { return max(c.Users, victimCost+1) }

func (c Costs) note() string {
	if c.Cost == c.Users {
		return "0 0"
	}
	return fmt.Sprint(c.Cost, c.Users)
}

// annotations has nil for one that is to be absent.
func (c Costs) annotations() map[string]*string {
	notes := map[string]*string{corev1.PodDeletionCost: nil, costAnnotation: new(c.note())}
	if c.Cost != 0 {
		notes[corev1.PodDeletionCost] = new(strconv.Itoa(int(c.Cost)))
	}
	return notes
}

// ranksItself reports whether someone else orders a Deployment's pods. Beside Evenkeel's costs, theirs would mean "remove me first".
func ranksItself(pods []Pod) bool {
	return slices.ContainsFunc(pods, func(p Pod) bool { return !p.Gone && p.Users != 0 })
}

// setCost gives a pod a cost of Evenkeel's, or with 0 takes that off.
func (p *planner) setCost(r *Replica, cost int32) {
	if r.with(cost) == r.Costs {
		return
	}
	// A Join would change the version on which the cost depends, so one write does both.
	if i := slices.IndexFunc(p.actions, func(a Action) bool { return a.Kind == Join && a.Pod.UID == r.UID }); i >= 0 {
		p.actions[i].Ranks, p.actions[i].Cost = true, cost
	} else {
		p.do(Action{Kind: SetCost, Pod: r.Pod, Route: Route{Cost: cost}})
	}
}

// doom makes a pod the one that its ReplicaSet removes next, among those that have come as far.
func (p *planner) doom(victim *Replica) {
	if p.needsConsent(victim) {
		p.do(Action{Kind: Consult, Pod: victim.Pod, Victim: victim.UID})
	}
	if victim.Cost != victimCost {
		p.do(Action{Kind: SetCost, Pod: victim.Pod, Route: Route{Cost: victimCost}, Victim: victim.UID})
	}
	p.doomed = true
	p.remove(victim)
}

// spare is the actions that follow the dry runs, once one of those has shown that a victim must stay. Nothing
// then removes it, and no standby is created, since the plan has counted on its room under the ceiling.
func spare(victim Pod, later []Action) []Action {
	later = slices.DeleteFunc(slices.Clone(later), func(a Action) bool { return a.Victim == victim.UID || a.Kind == Create })
	if victim.Cost == victimCost {
		later = slices.Insert(later, 0, Action{Kind: SetCost, Pod: victim, Route: Route{Cost: victim.spared()}})
	}
	return later
}

// keptLast reports whether a scale-in should spare a pod. One whose node has gone serves nobody, whatever protects it.
func (r *Replica) keptLast() bool { return r.protected && !r.node.Gone }

// tidyCosts takes Evenkeel's off the pods that must not have one: earlier victims that are still there, and all while a user ranks them.
// During a move it also puts the pods on leaving nodes last, if the ReplicaSet has others to choose from.
func (p *planner) tidyCosts() {
	theirs := ranksItself(p.Pods)
	mixed := p.some(func(r *Replica) bool { return !r.Leaving && r.Node != "" && (r.Standby == "" || p.gone[r]) })
	for _, r := range p.where(func(r *Replica) bool { return !p.gone[r] }) {
		switch {
		case p.doomed && (r.Users == victimCost || r.Cost == victimCost):
			p.setCost(r, r.spared())
		case r.joins, p.settling && r.Cost < 0:
		case theirs, r.Cost < 0:
			p.setCost(r, 0)
		case mixed && r.Leaving && r.Standby == "" && r.Cost > leastCost && !r.keptLast() && !p.orders.AtRest && !p.settling:
			// All are ranked again at rest.
			p.setCost(r, leastCost)
		}
	}
}
