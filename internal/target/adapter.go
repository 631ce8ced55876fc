package target

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// adapter is what is particular to one kind of target. Only trim and read are required.
type adapter struct {
	// direct is set if the object holds all that /scale would say, so that a watch is enough to read it.
	direct bool
	// needsStatus is set if the pods that /scale selects cannot stand in for the object's status.
	needsStatus bool
	// acknowledges is set if the kind always reports an observedGeneration, so that an absent one is 0.
	acknowledges bool
	// owns is set if the object controls its pods, or their ReplicaSets.
	owns bool
	// removable is set if the kind's members are its replicas, and one that is free may be deleted.
	removable bool

	// trim copies the kind's own fields.
	trim func(*unstructured.Unstructured, *Object)
	// facts describes the pod template, for a kind whose releases are followed.
	facts func(*unstructured.Unstructured) Facts
	// members says what else to read, or is nil, when the object's status does not say enough.
	members func(Object) *Members
	// read says what is available, and what a shrink would cost.
	read func(Object, []Member) balancer.Reading
	// look counts the replicas that serve and will stay, without trusting the status.
	// It returns errBehind if a controller has yet to act, and errNoMembers if there is nothing to count.
	look func(o Object, list Lister, now time.Time) (int64, error)
	// replicas lists what runs on nodes, one member for each replica. pods lists their pods, where that is something else.
	replicas, pods func(Object, Lister) ([]Member, error)

	// sizeFor is the value to write for an order, where that is not simply its request.
	sizeFor func(t *Scalable, o balancer.Order, s balancer.Sizing) int64
	// churns reports whether replicas come and go by themselves just now. The time that the target has been short then says nothing.
	churns func(balancer.Reading, *v1alpha1.Blocked) bool
	// suspect names a member that has not started, and whose pod has its name.
	suspect func([]Member) (kind, name string)
	// autoscalers are those beside the HPA that can scale the kind.
	autoscalers []watch.Source[Rival]
}

// adapters has the kinds that only this package tells apart.
var adapters = map[schema.GroupKind]*adapter{
	{Group: "apps", Kind: "statefulset"}:                         &statefulSet,
	{Group: "argoproj.io", Kind: "rollout"}:                      &argoRollout,
	{Group: "leaderworkerset.x-k8s.io", Kind: "leaderworkerset"}: &leaderWorkerSet,
	{Group: "cluster.x-k8s.io", Kind: "machinedeployment"}:       &machineDeployment,
}

func adapterFor(ref v1alpha1.TargetReference) *adapter {
	switch {
	case spec.IsDeployment(ref):
		return &deployment
	case spec.IsFleet(ref):
		return &fleet
	case spec.IsBalancer(ref):
		return &nested
	}
	return cmp.Or(adapters[spec.Fold(spec.Kind(ref))], &custom)
}

func (a *adapter) interpret(o Object, members []Member) balancer.Reading {
	r := a.read(o, members)
	r.Stale, r.Silent = o.Stale, o.Silent
	r.Leaving = min(r.Leaving, r.Available-r.Occupied)
	if r.Available == r.Occupied {
		r.Free = r.Requested - r.Occupied
	}
	return r
}

// reported is the reading that a status gives when it is taken at its word.
func reported(o Object) balancer.Reading {
	return balancer.Reading{
		Requested: o.Spec, Existing: o.Existing, Available: o.Available,
		Warming: max(o.Ready-o.Available, 0), Outdated: o.Rollout().Outdated,
	}
}

// SizeFor is the value to write for a decision's outcome.
func (t *Scalable) SizeFor(o balancer.Order, s balancer.Sizing) int64 {
	if t.adapter.sizeFor == nil {
		return o.Next
	}
	return t.adapter.sizeFor(t, o, s)
}
