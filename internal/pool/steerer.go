package pool

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/pool/spread"
	"github.com/evenkeel/evenkeel/internal/target"
	"github.com/evenkeel/evenkeel/internal/validate"
)

const (
	// ticketLife is how long a pod that was steered counts without showing up. Later admission may have refused it.
	ticketLife = 5 * time.Second
	// catchUp is how long a pod waits for watches that cannot explain why it is being created. It is a tenth of the webhook's timeout.
	catchUp = 200 * time.Millisecond
)

// A dry run with echoAnnotation is refused with echoCause. That shows that the webhook is reached, even if a quota would refuse the pod later.
const (
	echoAnnotation                  = "balancer.x-k8s.io/echo"
	echoCause      metav1.CauseType = "Steered"
)

// Echo is the answer to a dry run that only asks whether pods are steered. It is nil for any other pod.
func Echo(pod metav1.Object) *metav1.Status {
	if pod.GetAnnotations()[echoAnnotation] == "" {
		return nil
	}
	return &metav1.Status{Message: "this pod would be steered", Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: echoCause}}}}
}

// Ledger picks pools for one workload's new pods, and counts its picks until the pods show up.
type Ledger struct {
	mu      sync.Mutex
	tickets map[string]ticket
	// steering is for a version of the Balancer, and a size. It is nil if the spec is invalid.
	steering *Steering
	version  string
	size     int64
}

type ticket struct {
	hash, label, digest string
	cost                int32
	expires             time.Time
}

// Birth is a pod that a ReplicaSet is creating, and what the watches show of its Deployment.
type Birth struct {
	Balancer   *v1alpha1.Balancer
	Deployment target.Object
	Pods       []Pod
	Hash       string
	// Ticket is empty for a dry run.
	Ticket string
	Now    time.Time
}

// Pick chooses a pool. Unless it is told to insist, it reports false if the Deployment seems to have all
// its pods already: the watches have then yet to show the loss or the growth that the new one is for.
func (l *Ledger) Pick(b Birth, insist bool) (Route, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.settle(b.Pods, b.Now)
	if size := b.Deployment.Spec; l.version != b.Balancer.ResourceVersion || l.size != size {
		if l.steering, l.version, l.size = nil, b.Balancer.ResourceVersion, size; len(validate.Balancer(b.Balancer)) == 0 {
			l.steering = NewSteering(b.Balancer, LayoutOf(b.Balancer), size, b.Now)
		}
	}
	s := l.steering
	if s == nil {
		return Route{}, true
	}
	t, own, all := s.newTally(), int64(0), int64(0)
	count := func(p *Pod) {
		if t.add(s.poolOf(p), p.Hash == b.Hash, p.Cost, 1); p.Standby == "" {
			if all++; p.Hash == b.Hash {
				own++
			}
		}
	}
	for i := range b.Pods {
		if p := &b.Pods[i]; !p.Gone && !p.IsScout() {
			count(p)
		}
	}
	for _, issued := range l.tickets {
		count(&Pod{Hash: issued.hash, Label: issued.label, Digest: issued.digest, Costs: Costs{Cost: issued.cost}})
	}
	if !insist && (own >= b.Deployment.Spec || all >= target.RolloutSize(b.Deployment)) {
		return Route{}, false
	}
	pool := s.next(t)
	route := Route{Overlay: s.overlay(pool), Cost: s.place(t, pool)}
	issued := ticket{hash: b.Hash, cost: route.Cost, expires: b.Now.Add(ticketLife)}
	if route.Overlay == nil || !s.Admitted[pool] {
		route = Route{}
	} else {
		issued.label, issued.digest = route.Overlay.Label, route.Overlay.Digest
		route.Span = s.anyPool(pool, b.Deployment.Spec, ptr.Deref(b.Balancer.Status.Workload, v1alpha1.WorkloadStatus{}).AnyPool)
		// Karpenter launches no node for a pod that avoids any, so it avoids only those that it could land on.
		route.Avoids = rejecting(slices.DeleteFunc(slices.Clone(b.Pods), func(p Pod) bool {
			return !p.Rejected || p.Label != issued.label && p.Span == "" && route.Span.Empty()
		}), b.Now).nodes()
	}
	if ranksItself(b.Pods) {
		route.Cost = 0
	}
	if b.Ticket != "" {
		if l.tickets == nil {
			l.tickets = map[string]ticket{}
		}
		l.tickets[b.Ticket] = issued
	}
	return route, true
}

// settle drops the tickets of the pods that have shown up, or never will.
func (l *Ledger) settle(pods []Pod, now time.Time) {
	for i := range pods {
		delete(l.tickets, pods[i].Ticket)
	}
	maps.DeleteFunc(l.tickets, func(_ string, t ticket) bool { return !now.Before(t.expires) })
}

// Steerer gives new pods their overlays. It answers from watches, in every process.
type Steerer struct {
	watches *watch.Set
	client  dynamic.Interface
	// ledgers has a *Ledger for each Balancer that is kept.
	ledgers sync.Map
}

// NewSteerer returns one that steers for no Balancer yet.
func NewSteerer(watches *watch.Set, client dynamic.Interface) *Steerer {
	return &Steerer{watches: watches, client: client}
}

// Keep has the reader's session hold the watches that a Balancer's pods are steered by.
func (s *Steerer) Keep(ctx context.Context, reader target.Reader, b *v1alpha1.Balancer) {
	// Both only subscribe. A watch that does not work wakes the session once it does.
	c, w := NewClient(reader), &Workload{Namespace: b.Namespace, Name: b.Spec.WorkloadRef.Name}
	_, _ = c.readDeployment(ctx, w, 0), c.readPods(ctx, w)
	l := s.ledger(b)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.settle(w.Pods, time.Now())
}

// Forget drops what was kept for a Balancer.
func (s *Steerer) Forget(key types.NamespacedName) { s.ledgers.Delete(key) }

func (s *Steerer) ledger(b *v1alpha1.Balancer) *Ledger {
	l, _ := s.ledgers.LoadOrStore(types.NamespacedName{Namespace: b.Namespace, Name: b.Name}, &Ledger{})
	return l.(*Ledger)
}

// SetOf finds the ReplicaSet that controls a new pod. It is empty if there is none, or if it is of no Deployment that has a Balancer.
func (s *Steerer) SetOf(ctx context.Context, namespace string, pod metav1.Object, balanced func(deployment string) bool) Set {
	owner := ptr.Deref(metav1.GetControllerOfNoCopy(pod), metav1.OwnerReference{})
	if found, _ := watch.Peek(s.watches, sets, "", string(owner.UID)); len(found) == 1 {
		return found[0]
	}
	// The first pod of a ReplicaSet can come before the watch shows that.
	if owner.Kind != "ReplicaSet" || !balanced(NamedAfter(pod)) {
		return Set{}
	}
	set, _ := getSet(ctx, s.client, namespace, owner) // the pod starts as its template says
	return set
}

// Steer returns a ReplicaSet's new pod with its overlay, or nil to leave it as it is. The ticket is empty for a dry run.
func (s *Steerer) Steer(ctx context.Context, b *v1alpha1.Balancer, set Set, pod *unstructured.Unstructured, ticket string) (*unstructured.Unstructured, error) {
	birth := Birth{Balancer: b, Hash: set.Hash, Ticket: ticket}
	var route Route
	try := func(insist bool) (picked bool) {
		if birth.Now = time.Now(); s.peek(&birth, set) {
			route, picked = s.ledger(b).Pick(birth, insist)
		}
		return picked
	}
	if wait.PollUntilContextTimeout(ctx, catchUp/40, catchUp, true, func(context.Context) (bool, error) { return try(ticket == ""), nil }) != nil && !try(true) {
		return nil, nil
	}
	selector, err := labels.Parse(birth.Deployment.Selector)
	if err != nil {
		return nil, err
	}
	plain := pod.DeepCopy()
	if err := spread.CountNoStandby(plain); err != nil {
		return nil, err
	}
	steered, err := route.Apply(plain, selector)
	if err == nil {
		overlay.Annotate(steered, ticketAnnotation, ticket)
	}
	return steered, err
}

// peek fills in what the watches show of a birth, and reports whether they show its Deployment.
func (s *Steerer) peek(b *Birth, set Set) (found bool) {
	namespace := b.Balancer.Namespace
	if b.Deployment, found = target.PeekDeployment(s.watches, namespace, set.Deployment); !found || b.Deployment.UID != set.Owner {
		return false
	}
	known, _ := watch.Peek(s.watches, sets, namespace, set.Deployment)
	b.Pods, known = nil, append(slices.DeleteFunc(known, func(other Set) bool { return other.UID == set.UID }), set)
	for _, owner := range owners(set.Owner, known) {
		some, watched := watch.Peek(s.watches, pods, namespace, string(owner))
		b.Pods, found = append(b.Pods, some...), found && watched
	}
	return found
}
