package pool

import (
	"context"
	"maps"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/spec"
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

// Pick is where one pod goes. Overlay is nil if it is to start as its template says.
type Pick struct {
	Overlay *overlay.Pool
	Cost    int32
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
func (l *Ledger) Pick(b Birth, insist bool) (Pick, bool) {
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
		return Pick{}, true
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
		if !b.Pods[i].Gone {
			count(&b.Pods[i])
		}
	}
	for _, issued := range l.tickets {
		count(&Pod{Hash: issued.hash, Label: issued.label, Digest: issued.digest, Cost: issued.cost})
	}
	if !insist && (own >= b.Deployment.Spec || all >= target.RolloutSize(b.Deployment)) {
		return Pick{}, false
	}
	pool := s.next(t)
	pick := Pick{s.overlay(pool), s.place(t, pool)}
	issued := ticket{hash: b.Hash, cost: pick.Cost, expires: b.Now.Add(ticketLife)}
	if pick.Overlay != nil && !s.Admitted[pool] {
		pick.Overlay = nil
	} else if pick.Overlay != nil {
		issued.label, issued.digest = pick.Overlay.Label, pick.Overlay.Digest
	}
	if b.Ticket != "" {
		if l.tickets == nil {
			l.tickets = map[string]ticket{}
		}
		l.tickets[b.Ticket] = issued
	}
	return pick, true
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
	// ledgers has a *Ledger for each Balancer that is kept.
	ledgers sync.Map
}

// NewSteerer returns one that steers for no Balancer yet.
func NewSteerer(watches *watch.Set) *Steerer { return &Steerer{watches: watches} }

// Keep has the reader's session hold the watches that a Balancer's pods are steered by.
func (s *Steerer) Keep(ctx context.Context, reader target.Reader, b *v1alpha1.Balancer) {
	// Both only subscribe. A watch that does not work wakes the session once it does.
	_, _ = reader.Read(ctx, b.Namespace, spec.Deployment(b.Spec.WorkloadRef.Name), 0)
	seen, _ := watch.Watched(ctx, reader.Session, pods, b.Namespace, b.Spec.WorkloadRef.Name)
	l := s.ledger(b)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.settle(seen, time.Now())
}

// Forget drops what was kept for a Balancer.
func (s *Steerer) Forget(key types.NamespacedName) { s.ledgers.Delete(key) }

func (s *Steerer) ledger(b *v1alpha1.Balancer) *Ledger {
	l, _ := s.ledgers.LoadOrStore(types.NamespacedName{Namespace: b.Namespace, Name: b.Name}, &Ledger{})
	return l.(*Ledger)
}

// Steer returns a ReplicaSet's new pod with its overlay, or nil to leave it as it is. The ticket is empty for a dry run.
func (s *Steerer) Steer(ctx context.Context, b *v1alpha1.Balancer, pod *unstructured.Unstructured, ticket string) (*unstructured.Unstructured, error) {
	birth := Birth{Balancer: b, Hash: pod.GetLabels()[hashLabel], Ticket: ticket}
	var pick Pick
	try := func(insist bool) (picked bool) {
		var found, watched bool
		birth.Deployment, found = target.PeekDeployment(s.watches, b.Namespace, b.Spec.WorkloadRef.Name)
		birth.Pods, watched = watch.Peek(s.watches, pods, b.Namespace, b.Spec.WorkloadRef.Name)
		if birth.Now = time.Now(); found && watched {
			pick, picked = s.ledger(b).Pick(birth, insist)
		}
		return picked
	}
	if wait.PollUntilContextTimeout(ctx, catchUp/40, catchUp, true, func(context.Context) (bool, error) { return try(ticket == ""), nil }) != nil && !try(true) {
		return nil, nil
	}
	steered := pod.DeepCopy()
	if pick.Overlay != nil {
		selector, err := labels.Parse(birth.Deployment.Selector)
		if err != nil {
			return nil, err
		}
		applied, invalid := pick.Overlay.Apply(pod, selector)
		if invalid != nil {
			return nil, invalid
		}
		steered = applied
	}
	giveCost(steered, pick.Cost)
	overlay.Annotate(steered, ticketAnnotation, ticket)
	return steered, nil
}
