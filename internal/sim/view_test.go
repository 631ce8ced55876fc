package sim_test

import (
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/target"
)

var references = []v1alpha1.TargetReference{
	deployment:  {APIVersion: "apps/v1", Kind: "Deployment"},
	statefulSet: {APIVersion: "apps/v1", Kind: "StatefulSet"},
	custom:      {APIVersion: "example.com/v1", Kind: "Pool"},
	opaque:      {APIVersion: "example.com/v1", Kind: "Box"},
	canary:      {APIVersion: "argoproj.io/v1alpha1", Kind: "Rollout"},
	packed:      {APIVersion: "agones.dev/v1", Kind: "Fleet"},
	distributed: {APIVersion: "agones.dev/v1", Kind: "Fleet"},
}

// view is a target as a reader finds it.
type view struct {
	object                     target.Object
	pods, terminating          []pod
	version, podsVersion       int64
	losses, gains, allocations int64
	played                     int64
}

// publish brings the status up to date with the pods.
func (m *model) publish() {
	o := target.Object{
		Existing: int64(len(m.pods)), Updated: m.count(func(p pod) bool { return !p.outdated }),
		Ready: m.count(func(p pod) bool { return p.ready }), Available: m.count(isAvailable),
	}
	for _, p := range m.terminating {
		if m.kind == statefulSet || m.kind == custom {
			o.Existing, o.Updated = o.Existing+1, o.Updated+1
		}
		if m.kind == statefulSet && p.ready {
			o.Ready, o.Available = o.Ready+1, o.Available+1
		}
	}
	if m.rolling {
		o.Planned = m.oldSize + m.newSize
	}
	if m.held {
		o.Updated, o.Paused = 0, true
	}
	v := &m.status
	if o != v.object {
		v.object, v.version = o, v.version+1
	}
	if !slices.EqualFunc(v.pods, m.pods, alike) || !slices.EqualFunc(v.terminating, m.terminating, alike) {
		v.pods, v.terminating, v.podsVersion = slices.Clone(m.pods), slices.Clone(m.terminating), v.podsVersion+1
	}
	// While pods are being deleted, no count tells one that is lost from one of those.
	deleting := slices.ContainsFunc(m.pods, func(p pod) bool { return p.doomed })
	if v.gains, v.allocations, v.played = m.gains, m.allocations, m.played; !m.meddled && !deleting {
		v.losses = m.losses
	}
}

// alike reports whether a watch would tell two states of a pod apart.
func alike(a, b pod) bool {
	return a.ordinal == b.ordinal && a.scheduled == b.scheduled && a.ready == b.ready && a.unready == b.unready && a.occupied == b.occupied &&
		a.players == b.players && a.reserved == b.reserved && a.seats == b.seats &&
		a.node == b.node && a.crashes == b.crashes && a.outdated == b.outdated && (a.scheduled || a.createdAt == b.createdAt)
}

// live is what the API server holds. Its controller stamps observedGeneration on counts that may be old.
func (m *model) live() view {
	v := m.status
	o := &v.object
	o.UID, o.Spec, o.Generation, o.Manager = types.UID(m.name), m.spec, m.generation, m.manager
	o.Silent = m.fleet() || m.kind == custom || m.kind == opaque
	o.Stale = !o.Silent && m.observed < m.generation
	o.Counted, o.Distributed, o.Surge = true, m.kind == distributed, intstr.FromString("25%")
	o.Template = target.Tally{Found: m.seats > 0, Free: m.seats, Capacity: m.seats}
	if o.MinReadySeconds = int64(m.minReady.Seconds()); m.kind != opaque {
		o.Selector = m.name
	}
	return v
}

var numbers = func() (all [256]string) {
	for i := range all {
		all[i] = strconv.Itoa(i)
	}
	return all
}()

// members lists ReplicaSets as they are now, or the given pods.
func (m *model) members(of *target.Members, pods, terminating []pod) []target.Member {
	owner := types.UID("new")
	if m.kind != deployment && m.kind != canary {
		if of == target.ReplicaSets {
			return nil
		}
		owner = types.UID(m.name)
	}
	if of == target.ReplicaSets {
		old, latest := int64(0), m.synced
		if m.rolling {
			old, latest = m.oldSize, m.newSize
		}
		owner = types.UID(m.name)
		return []target.Member{{UID: "old", Owner: owner, Size: old}, {UID: "new", Owner: owner, Size: latest, Stale: m.inFlight < unlimited}}
	}
	members := make([]target.Member, 0, len(pods)+len(terminating))
	for i, p := range append(slices.Clip(pods), terminating...) {
		members = append(members, target.Member{
			Name: numbers[p.ordinal%256], Owner: owner, Gone: i >= len(pods),
			Ready: p.ready, ReadySince: p.readyAt, Occupied: p.occupied, Claim: types.UID(numbers[p.claim]),
		})
		member := &members[i]
		member.UID, member.Crashes, member.LastRun = types.UID(member.Name), p.crashes, int64(crashAfter.Seconds())
		member.Reserved, member.Tally = p.reserved, target.Tally{Count: p.players, Free: p.seats - p.players}
		if p.outdated {
			member.Owner = "old"
		} else if m.fleet() {
			member.Set = "new"
		}
		member.Created, member.Terminating, member.Running, member.WasReady = p.createdAt, member.Gone, p.ready || p.unready, p.ready || p.fellAt > 0 || p.reused
		if p.ready {
			member.Started = p.readyAt
		} else {
			member.ReadySince = p.fellAt
		}
		if p.scheduled {
			member.Node = m.nodeNames[p.node]
		} else {
			member.Unschedulable = p.createdAt
		}
	}
	return members
}
