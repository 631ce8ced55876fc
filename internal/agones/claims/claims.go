// Package claims decides which game servers players get. It labels those on leaving nodes, and it serves ReplicaClaims:
// it gets each a game server from Agones, and follows that until its session ends.
package claims

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/kube/loop"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// mostAllocations bounds one pass. They run at once, because Agones serves them in batches half a second apart.
const mostAllocations = 64

// pass is one reconcile of one Balancer's claims.
type pass struct {
	client client.Client
	reader target.Reader
	now    time.Time

	// b is nil if the Balancer does not exist.
	b *v1alpha1.Balancer
	// waiting says why a Pending claim has no server.
	waiting v1alpha1.Cause
	// ready has the servers that claims may take, the best first.
	ready    []agones.Offer
	sessions sets.Set[types.UID]
}

// Serve labels one Balancer's game servers, and serves all its claims together, so that the oldest goes first. It returns when to do so again, or zero.
func Serve(ctx context.Context, c client.Client, reader target.Reader, key client.ObjectKey) (wake time.Time, err error) {
	p := &pass{client: c, reader: reader, now: time.Now(), b: &v1alpha1.Balancer{}}
	claims, err := On(ctx, c, key)
	if err == nil {
		err = c.Get(ctx, key, p.b, client.UnsafeDisableDeepCopy)
	}
	if apierrors.IsNotFound(err) {
		p.b = nil
	} else if err != nil {
		return wake, err
	}
	var fleets []fleet
	if p.b != nil {
		if fleets, err = mark(ctx, reader, p.b); err != nil {
			// To fail the pass would make the players wait for its back-off.
			log.FromContext(ctx).Error(err, "Could not label the game servers on leaving nodes, so claims use their Fleet last")
			wake = p.now.Add(time.Second)
		}
	}
	slices.SortFunc(claims, func(a, b v1alpha1.ReplicaClaim) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	if slices.ContainsFunc(claims, func(c v1alpha1.ReplicaClaim) bool { return spec.Pending(&c) && c.DeletionTimestamp == nil }) {
		p.findServers(key.Name, fleets)
	}
	if slices.ContainsFunc(claims, func(c v1alpha1.ReplicaClaim) bool {
		return c.Status.Phase == v1alpha1.ClaimBound || c.Status.AllocationTime != nil
	}) {
		p.findSessions(ctx, key.Namespace)
	}

	var work errgroup.Group
	work.SetLimit(mostAllocations)
	for i := range claims {
		act, due := p.next(&claims[i])
		if wake = pace.Earliest(wake, due); act != nil {
			claim := claims[i].DeepCopy()
			work.Go(func() error { return act(ctx, claim) })
			// A claim's own status wakes nobody, and Agones may see a Ready server later than we do.
			wake = pace.Earliest(wake, time.Now().Add(loop.Lull))
		}
	}
	return wake, work.Wait()
}

// findServers picks the Ready servers that claims may take, and says why the other claims wait.
func (p *pass) findServers(balancer string, fleets []fleet) {
	switch {
	case p.b == nil:
		p.waiting = v1alpha1.Cause{Reason: "BalancerNotFound", Message: fmt.Sprintf("spec.balancerName: Balancer %s does not exist", balancer)}
	case !spec.Allocations(p.b):
		p.waiting = v1alpha1.Cause{Reason: "BalancerUnsuitable", Message: fmt.Sprintf("spec.balancerName: Balancer %s needs Fleet targets and a sizing.demand of Allocations, Counter or List to serve claims", balancer)}
	default:
		p.waiting, p.ready = whyWaiting(p.b), offers(p.b, fleets)
	}
}

// whyWaiting leaves the Balancer's counts out, or each change in them would rewrite every waiting claim.
func whyWaiting(b *v1alpha1.Balancer) v1alpha1.Cause {
	switch conditions := b.Status.Conditions; {
	case meta.IsStatusConditionFalse(conditions, v1alpha1.ConditionBalancing):
		return v1alpha1.Cause{Reason: "BalancerUnsuitable", Message: fmt.Sprintf("Balancer %s cannot act: %s", b.Name, meta.FindStatusCondition(conditions, v1alpha1.ConditionBalancing).Message)}
	case meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionScalingLimited):
		return v1alpha1.Cause{Reason: "HeldByMaximum", Message: fmt.Sprintf("A maximum holds Balancer %s at %d servers; claims are served oldest first", b.Name, b.Status.DesiredReplicas)}
	}
	return v1alpha1.Cause{Reason: "WaitingForServer", Message: fmt.Sprintf("Waiting for a game server of Balancer %s to be Ready", b.Name)}
}

// findSessions notes the claims whose servers are in session. It does not go by
// the Balancer, which a claim may outlive. A claim that is not noted is looked up.
func (p *pass) findSessions(ctx context.Context, namespace string) {
	sessions, _ := watch.Read(ctx, p.reader.Session, p.reader.Client, watch.Source[types.UID]{
		Query: watch.Query{Purpose: "sessions", Resource: agones.GameServers, Namespace: namespace, Labels: v1alpha1.ClaimLabel},
		Trim:  func(u *unstructured.Unstructured) (types.UID, string) { return agones.Session(u), "" },
	}, namespace, "")
	p.sessions = sets.New(sessions...)
}

// Index is the field by which a cache files claims: their Balancer's name.
const Index = "balancer"

// On returns the claims on a Balancer that can be served, or that the controller keeps from going. They belong to the cache and must not be changed.
func On(ctx context.Context, c client.Reader, key client.ObjectKey) ([]v1alpha1.ReplicaClaim, error) {
	var list v1alpha1.ReplicaClaimList
	err := c.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingFields{Index: key.Name}, client.UnsafeDisableDeepCopy)
	return slices.DeleteFunc(list.Items, func(claim v1alpha1.ReplicaClaim) bool {
		return claim.DeletionTimestamp != nil && !pinned(&claim) || stored.Problem(&claim) != ""
	}), err
}
