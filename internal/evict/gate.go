package evict

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Cluster is what Ask reads and writes. It is the API server, or a simulation of that.
type Cluster interface {
	// Balancers may come from a cache. The list is the caller's, but what its items point to is not changed.
	Balancers(ctx context.Context, namespace string) ([]v1alpha1.Balancer, error)
	Pod(ctx context.Context, namespace, name string) (Subject, error)
	// SetOwner is the controller of the ReplicaSet that a reference points to. It is empty if there is none.
	SetOwner(ctx context.Context, namespace string, set metav1.OwnerReference) (types.UID, error)
	Node(ctx context.Context, name string) (nodes.Node, error)
	// Note has change edit the latest copy of a Balancer, and stores its status if that returns true. It returns
	// the Balancer as it then is, or a conflict if others kept writing first.
	Note(ctx context.Context, b *v1alpha1.Balancer, change func(latest *v1alpha1.Balancer) bool) (*v1alpha1.Balancer, error)
	Now() time.Time
}

// Request is one try to evict a pod.
type Request struct {
	Namespace, Name string
	// UID, if set, is that of the pod that is meant.
	UID types.UID
	// DryRun is set if nothing is to be evicted, and Own if the request has the OwnAnnotation.
	DryRun, Own bool
}

// Subject is the pod that a request names.
type Subject struct {
	Pod
	// Serves is set if it is ready and is not being deleted.
	Serves bool
	Grace  nodes.Grace
	Labels labels.Set
	// Controller is empty if it has none.
	Controller metav1.OwnerReference
}

// Answer says whether an eviction waits. The zero value lets it go ahead.
type Answer struct {
	// Refusal says why it waits, and Left for how long at most, if that is known.
	Refusal string
	Left    time.Duration
	// Unjudged is set to the Balancer if no pass has looked at the eviction yet. A later copy may give Pod another AnswerOf.
	Unjudged *v1alpha1.Balancer
	Pod      Pod
}

var errFull = errors.New("the Balancer's status has no room for more evictions")

// Ask answers a request, and notes it in its Balancer's status if it is new. A request that fails lifts
// no hold that is in force. Where there is none, the eviction goes ahead.
func Ask(ctx context.Context, c Cluster, r Request) Answer {
	if r.DryRun || r.Own {
		return Answer{}
	}
	all, err := c.Balancers(ctx, r.Namespace)
	if all = slices.DeleteFunc(all, func(b v1alpha1.Balancer) bool { return !holds(&b, c.Now()) }); err != nil || len(all) == 0 {
		return Answer{}
	}
	// Admission comes before the API server's own look at the pod. To refuse for one that is gone would hold a drain for ever.
	pod, err := c.Pod(ctx, r.Namespace, r.Name)
	switch {
	case apierrors.IsNotFound(err):
		return Answer{}
	case err != nil:
		return inDoubt(ctx, all, r.Name, err, c.Now())
	case !pod.Serves, r.UID != "" && r.UID != pod.UID:
		return Answer{}
	}
	b := balancerOf(ctx, c, all, pod)
	if b == nil {
		return Answer{}
	}
	if noted(b, pod.Pod, true) {
		return AnswerOf(b, pod.Pod, c.Now())
	}
	latest, err := note(ctx, c, b, pod)
	switch {
	case apierrors.IsConflict(err):
		return Answer{Refusal: "Evenkeel has yet to note this eviction, which is to wait for a replacement"}
	case apierrors.IsNotFound(err):
		return Answer{}
	case errors.Is(err, errFull):
		log.FromContext(ctx).Error(err, "Could not hold an eviction, so it goes ahead", "pod", pod.Name)
		return Answer{}
	case err != nil:
		return inDoubt(ctx, []v1alpha1.Balancer{*b}, r.Name, err, c.Now())
	}
	return AnswerOf(latest, pod.Pod, c.Now())
}

// noted reports whether a Balancer has the entry that an eviction needs. What a descheduler has once asked for says nothing about a drain.
func noted(b *v1alpha1.Balancer, pod Pod, leaving bool) bool {
	i := Find(b.Status.Evictions, pod)
	return i >= 0 && (!leaving || b.Status.Evictions[i].Pod == "")
}

// AnswerOf is what a Balancer's status says of the eviction of one of its pods.
func AnswerOf(b *v1alpha1.Balancer, pod Pod, now time.Time) Answer {
	entries := b.Status.Evictions
	i := Find(entries, pod)
	switch {
	case i < 0 && InQueue(entries, now) >= mostQueued:
		return Answer{Refusal: fmt.Sprintf("Balancer %s has %d evictions queued, and takes no more until some are done", b.Name, mostQueued)}
	case i < 0, Allows(entries[i], pod.Name, now):
		return Answer{}
	case entries[i].Queued:
		return Answer{Refusal: fmt.Sprintf("Balancer %s has queued this eviction, and finishes it once a replacement for the pod is available", b.Name)}
	}
	a := Answer{
		Refusal: fmt.Sprintf("Balancer %s holds this eviction until a replacement for the pod is available, or until %s", b.Name, stamp(entries[i].Until)),
		Left:    entries[i].Until.Sub(now), Pod: pod,
	}
	if entries[i].Held == nil {
		a.Unjudged = b
	}
	return a
}

func stamp(t metav1.Time) string { return t.UTC().Format(time.RFC3339) }

// holds reports whether a Balancer's evictions wait. What cannot be read may be readable in a moment. Once that has
// lasted as long as a hold, only the holds that have begun go on.
func holds(b *v1alpha1.Balancer, now time.Time) bool {
	balancing := meta.FindStatusCondition(b.Status.Conditions, v1alpha1.ConditionBalancing)
	switch {
	case spec.HoldFor(b) == 0, b.DeletionTimestamp != nil, balancing == nil:
		return false
	case balancing.Status == metav1.ConditionTrue:
		return true
	case balancing.Reason == v1alpha1.ReasonWorkloadUnreadable, balancing.Reason == v1alpha1.ReasonNoTarget && slices.ContainsFunc(b.Status.Targets, unreadable):
		return now.Before(balancing.LastTransitionTime.Add(spec.HoldFor(b))) ||
			slices.ContainsFunc(b.Status.Evictions, func(e v1alpha1.Eviction) bool { return inForce(e, now) })
	}
	return false
}

func unreadable(t v1alpha1.TargetStatus) bool { return t.Reason == v1alpha1.ReasonUnreadable }

// inForce reports whether an entry may have pods that wait.
func inForce(e v1alpha1.Eviction, now time.Time) bool {
	return now.Before(e.Until.Time) && (e.Held == nil || *e.Held > 0)
}

// inDoubt answers for a pod of which only the name is sure. It waits if any hold in force might be for it.
func inDoubt(ctx context.Context, all []v1alpha1.Balancer, pod string, cause error, now time.Time) (a Answer) {
	for i := range all {
		for _, e := range all[i].Status.Evictions {
			if slices.Contains(e.Released, pod) || e.Pod == pod && Lapsed(e, now) {
				return Answer{}
			}
			if inForce(e, now) {
				a = Answer{Left: e.Until.Sub(now), Refusal: fmt.Sprintf(
					"Balancer %s holds evictions until %s at the latest, and cannot tell just now whether this one may go ahead", all[i].Name, stamp(e.Until))}
			}
		}
	}
	log.FromContext(ctx).Error(cause, "Could not judge an eviction", "pod", pod, "held", a.Refusal != "")
	return a
}

// balancerOf finds the one of some Balancers that a pod is a replica of, or returns nil.
func balancerOf(ctx context.Context, c Cluster, all []v1alpha1.Balancer, pod Subject) *v1alpha1.Balancer {
	owners, unsure := []types.UID{pod.Controller.UID}, false
	if pod.Controller.Kind == "ReplicaSet" {
		owner, err := c.SetOwner(ctx, all[0].Namespace, pod.Controller)
		owners, unsure = append(owners, owner), err != nil && !apierrors.IsNotFound(err)
	}
	owners = slices.DeleteFunc(owners, func(uid types.UID) bool { return uid == "" })
	i := slices.IndexFunc(all, func(b v1alpha1.Balancer) bool { return runs(&b, pod, owners) })
	if i < 0 && unsure {
		// Labels are no proof, but the most that a mistake can cost here is one hold.
		i = slices.IndexFunc(all, func(b v1alpha1.Balancer) bool {
			return selects(b.Status.Selector, pod) || b.Status.Selector == "" && Find(b.Status.Evictions, pod.Pod) >= 0
		})
	}
	if i < 0 {
		return nil
	}
	return &all[i]
}

// runs reports whether a pod with some owners is a replica of a target that a Balancer can scale, or could when it last read it.
func runs(b *v1alpha1.Balancer, pod Subject, owners []types.UID) bool {
	if w := b.Status.Workload; w != nil && b.Spec.WorkloadRef != nil && slices.Contains(owners, w.UID) {
		return true
	}
	return slices.ContainsFunc(b.Status.Targets, func(t v1alpha1.TargetStatus) bool {
		scalable := t.State != v1alpha1.TargetMissing && (t.State != v1alpha1.TargetUnknown || unreadable(t))
		return scalable && (slices.Contains(owners, t.Memory.UID) || selects(t.Memory.Selector, pod))
	})
}

func selects(selector string, pod Subject) bool {
	parsed, err := labels.Parse(selector)
	return err == nil && !parsed.Empty() && parsed.Matches(pod.Labels)
}

// note adds an eviction to the status, unless the queue is full. It returns the Balancer as it then is.
func note(ctx context.Context, c Cluster, b *v1alpha1.Balancer, pod Subject) (*v1alpha1.Balancer, error) {
	// Without the right to read nodes, every node is one that stays.
	node, _ := c.Node(ctx, pod.Node)
	notice, fits := node.Notice(b.Spec.Evacuation), true
	leaving := notice.Reason != ""
	if noted(b, pod.Pod, leaving) {
		return b, nil
	}
	stored, err := c.Note(ctx, b, func(latest *v1alpha1.Balancer) bool {
		now := c.Now()
		if noted(latest, pod.Pod, leaving) || !leaving && InQueue(latest.Status.Evictions, now) >= mostQueued {
			return false
		}
		var entries []v1alpha1.Eviction
		if entries, fits = With(latest, pod.Pod, leaving, now); fits {
			// The hold must end in time for the node even if no pass can read the pods.
			e := &entries[len(entries)-1]
			e.Until = metav1.NewTime(pace.Earliest(e.Until.Time, notice.Deadline(e.Since.Time, pod.Grace)))
			latest.Status.Evictions = entries
		}
		return fits
	})
	if err == nil && !fits {
		return nil, errFull
	}
	return stored, err
}
