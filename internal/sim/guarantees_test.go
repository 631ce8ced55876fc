package sim_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/sim/oracle"
	"github.com/evenkeel/evenkeel/internal/status"
)

// The checks work out the total, the budgets and the goals for themselves, and
// count the world's pods. Of the Balancer's status they take only a target's
// state and its wait, and they check that neither is without cause.

func (v *visit) occupied(i int) int64 {
	if v.gone[i] {
		return 0
	}
	if v.readings[i] == nil {
		return int64(v.statusOf(v.targets[i]).OccupiedReplicas)
	}
	return (&model{pods: v.views[i].pods}).count(isOccupied)
}

// sure is how many replicas of a target both are available and have been reported so.
func (v *visit) sure(i int) int64 {
	m := v.targets[i]
	if v.readings[i] == nil {
		return 0
	}
	r := v.readings[i].Reading
	return min(m.lasting(), m.requested(), r.Available-r.Leaving)
}

func (w *world) fail(guarantee, problem string) {
	if w.violation == nil {
		status, _ := json.Marshal(w.stored.Status.Targets) // plain values
		w.violation = fmt.Errorf("%s: %s\nwishes: %+v\nstatus: %s", guarantee, problem, w.spec, status)
	}
}

func (w *world) troubled(m *model) bool {
	return m.missing || w.statusOf(m).State == v1alpha1.TargetUnknown
}

// weighted reports whether the policies would give a target any number of replicas.
func (w *world) weighted(m *model) bool {
	return m.weight > 0 && (m.group == 0 || w.spec.Groups[m.group-1].Weight > 0)
}

// checkStatus checks a status that is about to be stored.
func (v *visit) checkStatus(b *v1alpha1.Balancer) {
	v.checkTotal(&b.Status)
	for i, t := range b.Status.Targets {
		v.prove(i, &t)
		if found := v.readings[i]; found == nil || found.Reading.Outdated == 0 {
			v.rollingSince[i] = time.Time{}
		} else {
			v.rollingSince[i] = cmp.Or(v.rollingSince[i], v.now)
		}
		if found := v.readings[i]; found != nil && v.shortSince[i].IsZero() &&
			min(found.Reading.Available, found.Reading.Requested) < max(found.Reading.Requested, int64(t.RequestedReplicas)) {
			v.shortSince[i] = v.now
		}
		if t.Blocked == nil || v.statusOf(v.targets[i]).Blocked != nil {
			continue
		}
		m, f, r := v.targets[i], v.spec.Fallback, v.readings[i].Reading
		timeout := *cmp.Or(m.timeout, &f.Timeout)
		switch homeless := slices.ContainsFunc(v.surveyed[i], func(p pod) bool { return !p.scheduled }); {
		case v.spec.Elsewhere && v.evacuating(m, v.surveyed[i], isScheduled) > 0:
			continue
		case homeless && m.fleet() && v.statusOf(m).Memory.Play.Returned:
			continue
		case r.Available >= r.Requested && r.Evacuating == 0:
			v.fail("fallback", t.Name+" is blocked with nothing stuck")
		case f.Unschedulable == nil || !homeless:
		case m.autoscaler == refusal:
			continue
		case m.autoscaler == silence || !slices.EqualFunc(v.surveyed[i], m.pods, alike):
			timeout = min(timeout, *f.Unschedulable)
		}
		// In play, a game server also tells its own age.
		overdue := func(p pod) bool { return !p.ready && v.now.Sub(time.Unix(p.createdAt+1, 0)) >= timeout }
		if m.fleet() && v.played() > 0 && slices.ContainsFunc(v.views[i].pods, overdue) {
			continue
		}
		if since := v.shortSince[i]; timeout > 0 && (since.IsZero() || v.now.Sub(since) < timeout) {
			v.fail("fallback", t.Name+" is blocked before the timeout")
		}
	}
}

// checkPass checks what must hold after a pass in which no request failed.
func (v *visit) checkPass() {
	var requested int64
	for i, m := range v.targets {
		if v.readings[i] == nil {
			continue
		}
		n := max(m.spec, v.occupied(i))
		requested += n
		if r := v.readings[i].Reading; !v.failed && min(r.Available, r.Requested) >= max(r.Requested, int64(v.statusOf(m).RequestedReplicas)) {
			v.shortSince[i], v.wholeAt[i] = time.Time{}, v.played()
		}
	}
	if v.failed || slices.ContainsFunc(v.targets, func(m *model) bool { return m.manager == "another" && m.cached.object.Spec != m.spec }) {
		return
	}
	l := v.limits()
	for i, m := range v.targets {
		if !v.troubled(m) && m.spec < l.Bounds[i].Min {
			v.fail("bounds", m.name+" is left below its minimum")
		}
	}
	switch {
	case int64(v.stored.Status.DesiredReplicas) != l.Total:
		v.fail("size", fmt.Sprintf("the total is %d, not %d", v.stored.Status.DesiredReplicas, l.Total))
	case requested < l.Total && !slices.ContainsFunc(v.targets, v.troubled):
		v.fail("demand", fmt.Sprintf("%d requested of a total of %d", requested, l.Total))
	case !v.wake.IsZero() && v.wake.Before(v.now):
		v.fail("rest", "the next look is in the past")
	}
}

// checkEvents checks that the recorder would not fold two of a pass's events into one.
func (v *visit) checkEvents(events []status.Event) {
	for i, e := range events {
		for _, earlier := range events[:i] {
			if earlier.Message = e.Message; reflect.DeepEqual(earlier, e) {
				v.fail("events", "an earlier event of the pass hides "+e.Reason+": "+e.Message)
			}
		}
	}
}

// unseen is how many available replicas have been lost that the pass could not know of, or that it need not wait for.
func (v *visit) unseen() (unseen int64) {
	for i, other := range v.targets {
		seen := v.views[i]
		if v.readings[i] != nil {
			unseen += other.losses - seen.losses + v.refilling(i)
		}
		// Nor, with no pods to look at, that a status which shows just the requested size is an old one.
		if v.readings[i] != nil && other.believed == seen.version {
			unseen += max(seen.object.Available-other.lasting(), 0)
		}
	}
	return unseen
}

// checkFloor checks the world just after one write, given the lasting replicas before it.
func (v *visit) checkFloor(target int, floor, before int64) {
	m, after := v.targets[target], v.sum((*model).lasting)
	// A reader cannot know of replicas lost, or of replicas come up in the way of a shrink, since the status was written.
	m.losses += min(m.gains-v.views[target].gains, max(before-after, 0))
	if after+v.unseen() < min(floor, before) {
		v.fail("floor", fmt.Sprintf("%s to %d takes available from %d to %d, under %d", m.name, m.spec, before, after, floor))
	}
}

// checkExpiring requires a move to keep the floor without the game servers that a rollout is about to remove.
func (v *visit) checkExpiring(target int, before int64) {
	m, after := v.targets[target], v.sum((*model).lasting)-v.expiring()
	if floor := v.limits().Floor; after+v.unseen()+m.gains-v.views[target].gains < min(floor, before) {
		v.fail("floor", fmt.Sprintf("%s to %d takes those that no rollout removes from %d to %d, under %d", m.name, m.spec, before, after, floor))
	}
}

// staying is how many available replicas the spec leaves on nodes that stay.
func (w *world) staying(m *model) int64 {
	if !slices.ContainsFunc(m.pods, m.leaving) {
		return m.lasting()
	}
	return m.lasting() - w.evacuating(m, m.survivors(), isAvailable)
}

// checkStaying requires the floor to hold without the evacuating replicas too.
func (v *visit) checkStaying(target int, before int64) {
	m, after, unseen := v.targets[target], v.sum(v.staying), v.unseen()
	for i, other := range v.targets {
		// The watch on the pods may not have shown one that the status counts.
		if seen := v.surveyed[i]; seen != nil {
			unseen += v.evacuating(other, other.pods, func(p pod) bool {
				return !slices.ContainsFunc(seen, func(q pod) bool { return q.ordinal == p.ordinal && other.leaving(q) })
			})
		}
	}
	if floor := v.limits().Floor; after+unseen+m.gains-v.views[target].gains < min(floor, before) {
		v.fail("floor", fmt.Sprintf("%s to %d takes those on nodes that stay from %d to %d, under %d", m.name, m.spec, before, after, floor))
	}
}

// outside is how many of a target's replicas the pass could see to be evacuating.
func (v *visit) outside(i int) int64 {
	if m := v.targets[i]; v.readings[i] != nil {
		return v.evacuating(m, v.surveyed[i], isScheduled)
	}
	return int64(v.statusOf(v.targets[i]).EvacuatingReplicas)
}

// checkWrite checks the world just after one write, given the target's request and the lasting replicas before it.
func (v *visit) checkWrite(target int, from, before int64) {
	m, l := v.targets[target], v.limits()
	v.checkFloor(target, l.Floor, before)
	switch bounds := l.Bounds[target]; {
	case m.autoscaled:
		v.fail("bounds", m.name+" is written, though an autoscaler holds it")
	case m.spec <= max(from, v.occupied(target), bounds.Min):
	case m.spec > bounds.Max:
		v.fail("bounds", m.name+" is raised above its maximum")
	case m.drained && l.Homeless == 0 && !v.spec.Paused && !slices.ContainsFunc(v.targets, v.hampered):
		v.fail("drain", m.name+" is raised, though the others have room")
	case v.outside(target) > 2*l.Total && from-v.occupied(target) >= v.outside(target):
		v.fail("bounds", m.name+" replaces replacements without end")
	case m.spec-v.outside(target) <= bounds.Min:
		// A minimum is outside the ceiling, and so are its replacements.
	case v.statusOf(m).Blocked != nil:
		v.checkProbes(target, l)
	default:
		v.checkCeiling(m, l)
	}
}

// hampered reports whether a target may have less room than its bounds say.
func (v *visit) hampered(m *model) bool {
	return v.troubled(m) || v.statusOf(m).Blocked != nil || v.outside(v.index(m.name)) > 0
}

func (v *visit) width(l oracle.Limits) int64 { return max(l.Surge, 4, v.spec.Fallback.Probes) }

// checkProbes allows a blocked target a round of probes, or whatever the working targets have no room for.
func (v *visit) checkProbes(target int, l oracle.Limits) {
	homeless := l.Total - v.sum(func(m *model) int64 {
		if v.troubled(m) || v.statusOf(m).Blocked != nil || !v.weighted(m) || m.drained {
			return 0
		}
		outside, most := v.outside(v.index(m.name)), l.Bounds[v.index(m.name)].Max
		if outside > 2*l.Total {
			return max(min(most, m.spec)-outside, 0)
		}
		return max(most-outside, 0)
	})
	if m := v.targets[target]; m.spec-v.outside(target) > v.readings[target].Reading.Available+max(v.width(l), homeless) {
		v.fail("probes", fmt.Sprintf("%s is flooded with %d", m.name, m.spec))
	}
}

func (v *visit) checkCeiling(raised *model, l oracle.Limits) {
	var counted int64
	held := v.sum(func(m *model) int64 { return int64(v.statusOf(m).Memory.HeldReplicas) })
	for i, m := range v.targets {
		if v.readings[i] == nil {
			// What another has added to a target that cannot be read is unknown.
			if counted += max(m.spec-v.outside(i), 0); m.manager == "another" {
				counted -= max(m.spec-int64(v.statusOf(m).RequestedReplicas), 0)
			}
			continue
		}
		r, status := v.readings[i].Reading, v.statusOf(m)
		requested := max(m.spec, v.occupied(i))
		if m.manager == "another" {
			requested = min(requested, r.Requested)
		}
		requested = max(requested-v.outside(i), 0)
		// Webster's ties may put a goal one below the reference's. A pause may aim below it, and so may a closed
		// window: at what this target holds, or lower by what the others hold.
		mayDrain := r.Requested >= l.Goals[i]-held || v.spec.Paused || status.Memory.HeldReplicas > 0 || v.outside(i) > 0 || slices.ContainsFunc(v.targets, v.troubled)
		// Cheapest shares between targets of one price by their records, so there the reference has no goal to go by.
		mayDrain = mayDrain || v.sharesByRecord() && r.Requested > int64(status.GoalReplicas)
		switch canShed := m.kind == deployment && (m.held || r.Outdated == 0); {
		case status.Blocked != nil:
			requested = min(requested, v.proofs[i].proven)
		case !canShed && mayDrain && m != raised:
			requested = min(requested, max(r.Available-r.EvacuatingAvailable, 0))
		}
		if budgets := l.Total + l.Surge - l.Floor; budgets <= r.Overshoot && m != raised && v.mayBeBroken(i) {
			requested -= r.Overshoot
		}
		counted += requested
	}
	if counted-v.keptForSeats(l) > l.Total+l.Surge {
		v.fail("ceiling", fmt.Sprintf("%s to %d takes requested to %d, over %d", raised.name, raised.spec, counted, l.Total+l.Surge))
	}
}

func (w *world) sharesByRecord() bool {
	return w.stored.Spec.Policy.PolicyName == v1alpha1.PolicyCheapest && w.spec.Policy == balancer.Webster
}

// mayBeBroken reports whether a target's rollout has lasted long enough to be taken for broken.
func (v *visit) mayBeBroken(i int) bool {
	patience := v.spec.Easing.ProgressDeadline
	if f := v.spec.Fallback; f != nil {
		patience = min(patience, *cmp.Or(v.targets[i].timeout, &f.Timeout))
	}
	return v.now.Sub(v.rollingSince[i]) >= patience
}

// checkStandstill checks a world that has stopped changing, whatever faults it still has.
func (w *world) checkStandstill() {
	var available, forced, requested int64
	roomy, l := true, w.limits()
	for i, m := range w.targets {
		status := w.statusOf(m)
		evacuating := w.evacuating(m, m.pods, isScheduled)
		requested += max(m.requested()-evacuating, 0)
		roomy = roomy && !w.troubled(m) && l.Bounds[i].Max == balancer.Unlimited && evacuating <= 2*l.Total
		if m.unreadable || m.missing {
			continue
		}
		if int64(status.EvacuatingReplicas) != evacuating {
			w.fail("evacuation", fmt.Sprintf("%d are on leaving nodes in %s, and %d are reported", evacuating, m.name, status.EvacuatingReplicas))
		}
		// With no pods to look at, a doubt lasts until the status shows the requested size. And a crashing replica has yet to prove itself.
		unknowable := m.kind == opaque && int64(len(m.pods)) < m.spec || status.Memory.StayUpSeconds > 0
		// Agones keeps old servers beyond the size while the new ones are stuck, and may remove any of them when one is not.
		unknowable = unknowable || m.fleet() && m.rolling && int64(len(m.pods)) > m.spec
		aside := min(evacuating, m.requested())
		if w.budgeted && slices.ContainsFunc(w.targets, func(m *model) bool { return !w.statusOf(m).Memory.CrowdedUntil.Time.IsZero() }) {
			// Its replacements found no room, and have made way for the drain. Those of a reclaim may not.
			requested += max(aside-int64(status.Memory.ReclaimedReplicas), 0)
		}
		if serving := min(w.staying(m), m.requested()-aside) + min(m.lasting()-w.staying(m), aside); int64(status.AvailableReplicas) != serving && !unknowable {
			w.fail("count", fmt.Sprintf("%d serve in %s, and %d count", serving, m.name, status.AvailableReplicas))
		}
		lasting := int64(status.AvailableReplicas) - w.evacuating(m, m.pods, isAvailable)
		if status.Blocked != nil {
			lasting = min(lasting, w.proofs[i].proven)
		}
		if available += lasting; w.troubled(m) {
			forced += m.requested()
		} else {
			forced += max(l.Bounds[i].Min, m.count(isOccupied))
		}
	}
	if total := l.Total; roomy && requested < total {
		w.fail("evacuation", fmt.Sprintf("%d are requested of nodes that stay, for a total of %d", requested, total))
	}
	// A pause keeps its surge, and a rollout cannot always be shed one by one.
	excused := w.spec.Paused || slices.ContainsFunc(w.targets, func(m *model) bool {
		return m.rolling || w.statusOf(m).Memory.CreditLimit != nil || m.unreadable && m.fleet()
	})
	// With a counter, small servers stay for as long as the large ones that are to replace them do not come.
	excused = excused || w.spec.Sizing.Unit != "" && !w.is(ready)
	if total := l.Total; !excused && available > max(total, forced) {
		w.fail("scale-in", fmt.Sprintf("%d stay available for a total of %d", available, total))
	}
}
