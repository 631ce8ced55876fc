package pool

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/order"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Layout is a Balancer's pools. A pool is known by its index among the Balancer's targets.
type Layout struct {
	// Overlays has one for each of spec.targets, which is nil for a target that is no pool.
	Overlays []*overlay.Pool
	// Admitted is set for the pools whose overlay has passed its dry run.
	Admitted []bool
}

// LayoutOf goes by the status of a valid Balancer.
func LayoutOf(b *v1alpha1.Balancer) Layout {
	l := Layout{Overlays: make([]*overlay.Pool, len(b.Spec.Targets)), Admitted: make([]bool, len(b.Spec.Targets))}
	for i, t := range b.Spec.Targets {
		if spec.IsPool(b, t) {
			l.Overlays[i] = new(spec.Pool(b, i))
			l.Admitted[i] = convert.Remembered(b, t).Memory.Overlay == l.Overlays[i].Digest
		}
	}
	return l
}

// Rest is the pool of the pods that are in no other. It follows spec.targets, and is the last.
func (l Layout) Rest() int { return len(l.Overlays) }

// Has reports whether a target is a pool.
func (l Layout) Has(i int) bool { return i == l.Rest() || i < l.Rest() && l.Overlays[i] != nil }

// overlay is nil for the rest.
func (l Layout) overlay(i int) *overlay.Pool {
	if i == l.Rest() {
		return nil
	}
	return l.Overlays[i]
}

// poolOf goes by a pod's marks. One whose overlay has changed since is in no pool.
func (l Layout) poolOf(p *Pod) int {
	if i := slices.IndexFunc(l.Overlays, func(o *overlay.Pool) bool { return o != nil && o.Label == p.Label && o.Digest == p.Digest }); i >= 0 {
		return i
	}
	return l.Rest()
}

// Steering says where new pods go. The webhook and the pass work it out alike, from the stored status.
type Steering struct {
	Layout
	// goals is how many pods of a whole ReplicaSet each pool should have.
	goals []int64
	// shut is set for a pool that gets a pod only if no other has room.
	shut []bool
	// invited is set for a pool that is blocked, and yet gets new pods.
	invited []bool
	// decided is the goal that the last decision gave each pool, while some are shut. Unlike goals, it counts on the pods that those still run.
	decided []int64
	// stuck is set if every pool that may have pods is blocked.
	stuck bool
	// most is how many pods the policy lets each pool have.
	most []int64
	// slots says in which order the pools gain pods as the Deployment grows.
	slots func() []slot
	costs func() [][]int32
}

// NewSteering is for a Deployment of the given size.
func NewSteering(b *v1alpha1.Balancer, l Layout, size int64, now time.Time) *Steering {
	s, total := convert.Reported(b), size
	window, _ := spec.WindowAt(b, now)
	s.OutsideWindow = !window.Open
	for i := range s.Targets {
		t := &s.Targets[i]
		switch t.Occupied, t.Overflow = 0, i == l.Rest(); {
		case !l.Has(i):
			total += t.Memory.Goal
		case t.Overflow:
			t.Access, t.Reading = balancer.Managed, balancer.Reading{}
		case l.Admitted[i] && (t.Max > 0 || b.Status.BalancerPolicy == ""):
			// A pool that a policy has closed may be untried, and is not even the last resort.
			t.Access = balancer.Managed
		default:
			*t = balancer.Target{Name: t.Name, Group: t.Group}
		}
	}
	total = min(total, balancer.Unlimited)
	invited := make([]bool, len(s.Targets))
	for i := range s.Targets {
		m := &s.Targets[i].Memory
		if invited[i] = m.Blocked.Invites(); invited[i] && b.Status.Workload != nil && b.Status.Workload.Hold == v1alpha1.HoldRollout && m.Blocked.Phase == balancer.Open {
			// A rollout brings no new demand, and each of its steps would wait for a refusal.
			m.Blocked.Phase, invited[i] = balancer.Resting, false
		}
	}
	st := &Steering{Layout: l, invited: invited, most: mostOf(s, l, total), slots: sync.OnceValue(func() []slot { return slotsOf(s, total, now) })}
	st.costs = sync.OnceValue(func() [][]int32 { return costsByPool(st.slots(), len(s.Targets)) })
	st.goals, st.shut = goalsOf(s, total, false, now)
	st.stuck, st.decided = !st.anyOpen(), make([]int64, len(st.goals))
	if slices.Contains(st.shut, true) {
		for i := range st.decided {
			st.decided[i] = s.Targets[i].Memory.Goal
		}
	}
	if w := b.Status.Workload; w != nil && w.Hold != "" && st.stuck {
		// With no standby to probe them, the blocked pools take turns at the Deployment's own pods.
		st.goals, st.shut = goalsOf(s, total, true, now)
	}
	if !slices.ContainsFunc(st.pools(), func(i int) bool { return st.goals[i] > 0 }) {
		// The pods are on their way to other targets, or back from them.
		for _, i := range st.pools() {
			st.goals[i] = s.Targets[i].Requested
		}
	}
	return st
}

func mostOf(s balancer.Snapshot, l Layout, total int64) []int64 {
	most := make([]int64, l.Rest()+1)
	for i, t := range s.Targets[:l.Rest()] {
		if l.Admitted[i] && !t.Drained && t.Weight > 0 && (t.Group == 0 || s.Groups[t.Group-1].Weight > 0) {
			most[i] = min(t.Max, total*ptr.Deref(t.MaxPercent, 100)/100)
		}
	}
	return most
}

// goalsOf gives nothing to a pool that is blocked, or that keeps out the replacements of its reclaimed pods, while others have room.
func goalsOf(s balancer.Snapshot, total int64, retry bool, now time.Time) (goals []int64, shut []bool) {
	s.Targets, shut = slices.Clone(s.Targets), make([]bool, len(s.Targets))
	rest := slices.IndexFunc(s.Targets, func(t balancer.Target) bool { return t.Overflow })
	for i := range s.Targets[:rest] {
		switch t := &s.Targets[i]; {
		case t.Memory.Blocked.Invites(), t.Memory.Blocked != nil && retry && t.Memory.Blocked.Phase == balancer.Retrying:
			t.Memory.Blocked = nil
		case t.Memory.Blocked != nil && s.Fallback != nil:
			shut[i], t.Reading = true, balancer.Reading{}
		case s.ReplaceElsewhere && t.Memory.Reclaimed > 0:
			shut[i], t.Reading, t.Drained = true, balancer.Reading{}, true
		}
	}
	return balancer.Split(s, total, now), shut
}

func (l Layout) pools() (all []int) {
	for i := range l.Rest() + 1 {
		if l.Has(i) {
			all = append(all, i)
		}
	}
	return all
}

func (s *Steering) anyOpen() bool {
	return slices.ContainsFunc(s.pools(), func(i int) bool { return s.goals[i] > 0 && !s.shut[i] })
}

// tally counts a Deployment's pods by pool, for the sake of one ReplicaSet.
type tally struct {
	// own is that ReplicaSet's, with its standbys, and all is the Deployment's.
	own, all []int64
	// held has the costs of the former.
	held []map[int32]int
}

func (l Layout) newTally() tally {
	n := l.Rest() + 1
	return tally{own: make([]int64, n), all: make([]int64, n), held: make([]map[int32]int, n)}
}

// add counts a pod, or with an n of -1 takes one off.
func (t tally) add(pool int, own bool, cost int32, n int) {
	if t.all[pool] += int64(n); !own {
		return
	}
	if t.held[pool] == nil {
		t.held[pool] = map[int32]int{}
	}
	t.own[pool] += int64(n)
	t.held[pool][cost] += n
}

// next is the pool for a ReplicaSet's next pod: the one that has the least part of its goal. So the pools fill
// side by side, and two processes that share a burst, each blind to the other, come to nearly the same split.
// In a rollout, a pool where an old pod has made room comes first: the new one may need its very node.
func (s *Steering) next(t tally) int {
	short := func(i int, goals []int64) bool { return t.own[i] < s.goals[i] && t.all[i] < goals[i] }
	best := s.Rest()
	for _, i := range s.pools() {
		if s.goals[i] == 0 {
			continue
		}
		need := cmp.Or(order.First(short(i, s.decided), short(best, s.decided)), order.First(short(i, s.goals), short(best, s.goals)))
		if s.goals[best] == 0 || need < 0 || need == 0 && (2*t.own[i]+1)*s.goals[best] < (2*t.own[best]+1)*s.goals[i] {
			best = i
		}
	}
	return best
}

// wants reports whether a pool can start pods, and has fewer than its goal.
func (s *Steering) wants(t tally, pool int) bool { return !s.shut[pool] && t.own[pool] < s.goals[pool] }

// place counts a new pod in a pool, and returns the highest cost there that no pod has. It is 0 for a pod that is to have none of Evenkeel's.
func (s *Steering) place(t tally, pool int) int32 {
	cost, needed := int32(leastCost), map[int32]int{}
	for _, c := range s.costs()[pool] {
		if needed[c]++; needed[c] > t.held[pool][c] {
			cost = c
			break
		}
	}
	if t.add(pool, true, cost, 1); pool == s.Rest() {
		return 0
	}
	return cost
}

// alike lists the pools that one pod could belong to: those with room that have the patch of a pool, which comes first.
func (s *Steering) alike(pool int, room func(int) bool) (pools []int) {
	pools = []int{pool}
	for _, i := range s.pools() {
		if i != pool && i != s.Rest() && room(i) && s.Overlays[i].SamePatch(*s.Overlays[pool]) {
			pools = append(pools, i)
		}
	}
	return pools
}

func (s *Steering) span(pools []int) (span overlay.Span) {
	for _, i := range pools {
		span.Pools = append(span.Pools, *s.Overlays[i])
	}
	return span
}

// anyPool is the span of a ReplicaSet's pod that prefers a pool. It is empty if the pod is to keep to that pool.
// Nobody can count such pods before they land, so it has only the pools that could take them all.
func (s *Steering) anyPool(pool int, size int64, why v1alpha1.AnyPool) overlay.Span {
	if why == "" || pool == s.Rest() {
		return overlay.Span{}
	}
	span, patched := s.span(s.alike(pool, func(i int) bool { return s.most[i] >= size })), s.Overlays[pool].Patch != nil
	// A spread must count the nodes that the template does. And a pod that no pool can start runs as the template says.
	needed := why == v1alpha1.AnyPoolForSpread || s.stuck
	switch span.Beyond = !patched && (needed || len(span.Pools) == len(s.pools())-1); {
	case needed && patched:
		return overlay.Span{Beyond: true}
	case !span.Beyond && len(span.Pools) == 1:
		return overlay.Span{}
	}
	return span
}
