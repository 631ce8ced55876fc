package soak

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/sim/oracle"
)

// ledger checks one Balancer's floor and ceiling on every change, given in the
// order in which the changes were stored. It allows no margin. What it excuses
// is what no controller can know:
//
//   - A spec that is newer than the last write to the status. That write is
//     conditional and precedes the steps, so its spec is the one they must obey.
//   - That a fault has deleted or recreated a target, until a status shows it.
//   - That a pod is ready, until its target's status counts it.
//   - That a pod has gone with its node, or beyond all that the shrinks have asked for,
//     until the Balancer's status no longer counts it.
//
// Evacuating replicas, and those of a blocked target that are not available, come on top of the ceiling.
type ledger struct {
	generation     int64
	floor, ceiling int
	// promised is the floor under which the shrinks so far may not take the available replicas.
	promised int
	targets  []*account

	writes     int
	history    []string
	violations []string
}

// account is one target, from its creation until the controller has seen it deleted.
type account struct {
	target
	ready  int // pods
	ghosts int // ready pods that were lost, and may still be counted
	owed   int // pods that its shrinks have yet to remove
	// By the last status: whether it is blocked, how many it then holds, and how many are evacuating.
	blocked        bool
	holds, outside int
	known          bool // the controller has seen it
	deleted        bool

	// A custom kind cannot shed replicas that are not available, so while it
	// drains they are outside the ceiling.
	short     int // the most that its status has shown since the Balancer's last status
	uncounted int // the most that the present steps can rely on
}

// target is a stored version of a workload.
type target struct {
	name      string
	uid       types.UID
	pods      string // its pods' label "target", which changes when it is recreated
	custom    bool
	requested int
	reported  int // ready replicas, by its status
}

func (a *account) available() int { return min(a.ready+a.ghosts, a.requested) }

func (l *ledger) sum(of func(*account) int) (n int) {
	for _, a := range l.targets {
		n += of(a)
	}
	return n
}

func (l *ledger) account(pods string) *account {
	if i := slices.IndexFunc(l.targets, func(a *account) bool { return a.pods == pods && !a.deleted }); i >= 0 {
		return l.targets[i]
	}
	return nil
}

func (l *ledger) balancerStored(b *v1alpha1.Balancer) {
	asked := limits(b)
	floor, ceiling := int(asked.Floor), int(asked.Total+asked.Surge)
	if b.Generation != l.generation {
		l.generation = b.Generation
		l.note("spec %d: floor %d, ceiling %d", b.Generation, floor, ceiling)
		return
	}
	l.floor, l.ceiling = floor, ceiling
	var shown []string
	for _, status := range b.Status.Targets {
		shown = append(shown, fmt.Sprintf("%s %s %d/%d goal %d evacuating %d",
			status.Name, status.State, status.AvailableReplicas, status.RequestedReplicas, status.GoalReplicas, status.EvacuatingReplicas))
		l.targets = slices.DeleteFunc(l.targets, func(a *account) bool { return a.name == status.Name && l.acknowledge(a, status) })
	}
	l.note("status for spec %d: %s", b.Generation, strings.Join(shown, ", "))
}

// balancerDeleted leaves the floor and the ceiling in force, for a write that is on its way.
func (l *ledger) balancerDeleted() {
	l.generation = 0
	l.note("the Balancer is deleted")
}

// acknowledge notes what a status shows of a target, and reports whether its account is closed.
func (l *ledger) acknowledge(a *account, status v1alpha1.TargetStatus) bool {
	seen := status.Memory.UID == a.uid && status.State != v1alpha1.TargetMissing
	a.known = a.known || seen
	a.uncounted = 0
	if a.custom && a.requested > int(status.GoalReplicas) {
		a.uncounted = a.short
	}
	a.short, a.blocked, a.outside = max(a.requested-a.reported, 0), seen && status.Blocked != nil, 0
	if a.blocked {
		a.holds = int(status.AvailableReplicas - status.Memory.ServingReplicas)
	}
	if seen {
		a.outside = int(status.EvacuatingReplicas)
	}
	if seen && status.State != v1alpha1.TargetUnknown && status.Memory.CreditLimit == nil {
		before := a.available()
		a.ghosts = min(a.ghosts, max(int(status.AvailableReplicas)-a.ready, 0))
		l.promised -= before - a.available()
	}
	if a.deleted && a.known && !seen {
		l.promised -= a.available()
		return true
	}
	return false
}

func (l *ledger) targetStored(t target) {
	a := l.account(t.pods)
	if a == nil {
		l.targets = append(l.targets, &account{target: t, short: t.requested})
		l.note("%s created", t.pods)
		return
	}
	before, held := a.target, min(a.available(), a.reported)
	a.target, a.short = t, max(a.short, t.requested-t.reported)
	if t.requested == before.requested {
		return
	}
	l.writes++
	a.owed += max(before.requested-t.requested, 0)
	a.known, a.uncounted = true, 0
	l.note("%s scaled from %d to %d, reporting %d ready", t.pods, before.requested, t.requested, t.reported)
	switch {
	case t.requested > before.requested && a.blocked:
		// Its probes are outside the ceiling.
	case t.requested > before.requested:
		l.checkCeiling()
	case t.requested < held:
		l.promised = l.floor
	default:
		l.promised = min(l.promised, l.floor)
	}
	l.checkFloor()
}

func (l *ledger) targetDeleted(pods string) {
	if a := l.account(pods); a != nil {
		a.deleted = true
		l.note("%s deleted", pods)
	}
}

func (l *ledger) readyChanged(pods string, by int) {
	if a := l.account(pods); a != nil {
		a.ready += by
		l.note("%s %+d ready", pods, by)
		l.checkFloor()
	}
}

// podRemoved counts a pod against its target's shrinks. There can be one too many: a ReplicaSet
// whose deletion is stored just as the API server dies tries again, and may pick another pod.
func (l *ledger) podRemoved(pods string, ready bool) {
	a := l.account(pods)
	if a == nil {
		return
	}
	asked := a.owed > 0
	a.owed = max(a.owed-1, 0)
	if ready && asked {
		l.readyChanged(pods, -1)
	} else if ready {
		l.podLost(pods)
	}
}

func (l *ledger) podLost(pods string) {
	if a := l.account(pods); a != nil {
		a.ready, a.ghosts = a.ready-1, a.ghosts+1
		l.note("%s loses a pod that no shrink removes", pods)
	}
}

// credit is a target's share of the floor. A deleted one keeps it only if it can have been relied on.
func (a *account) credit() int {
	if a.deleted && !a.known {
		return 0
	}
	return a.available()
}

func (l *ledger) checkFloor() {
	if available := l.sum((*account).credit); available < l.promised {
		l.violate("%d available, under the floor of %d", available, l.promised)
		l.promised = available
	}
}

func (l *ledger) checkCeiling() {
	requested := l.sum(func(a *account) int {
		if a.deleted || !a.known {
			return 0
		}
		if a.blocked {
			return min(a.requested, a.holds)
		}
		return max(a.requested-a.uncounted-a.outside, 0)
	})
	if requested > l.ceiling {
		l.violate("%d requested, over the ceiling of %d", requested, l.ceiling)
	}
}

func (l *ledger) note(format string, args ...any) {
	line := fmt.Sprintf("%-72s |", fmt.Sprintf(format, args...))
	for _, a := range l.targets {
		line += fmt.Sprintf(" %s %d/%d", a.pods, a.ready, a.requested)
	}
	l.history = append(l.history[max(len(l.history)-39, 0):], line)
}

func (l *ledger) violate(format string, args ...any) {
	l.violations = append(l.violations, fmt.Sprintf(format, args...)+", after\n"+strings.Join(l.history, "\n"))
}

// limits works out the goals and the budgets of a spec with no sizing.
func limits(b *v1alpha1.Balancer) oracle.Limits {
	s := convert.Snapshot(b)
	if s.Policy == balancer.Cheapest {
		// The prices rise steeply from one target to the next.
		s.Policy = balancer.Priority
		for i := range s.Targets {
			s.Targets[i].Weight = int64(len(s.Targets) - i)
		}
	}
	return oracle.At(&s, s.Demand)
}
