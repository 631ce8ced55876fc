package claims

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/loop"
	"github.com/evenkeel/evenkeel/internal/metrics"
)

// Before Agones is asked, a claim is pinned by a finalizer and marked with the time. The mark's version check lets only
// one pass ask, and the mark makes whoever comes next look for the answer. The pin keeps the claim until then: without
// it, a server whose claim was deleted before it was bound would look like one whose players have the address.

// allocationLife is how long an allocation without an answer may still land:
// Agones carries it out even when its caller has gone.
const allocationLife = loop.PassLimit

func pinned(claim *v1alpha1.ReplicaClaim) bool {
	return controllerutil.ContainsFinalizer(claim, v1alpha1.ClaimFinalizer)
}

func (p *pass) finalizers(ctx context.Context, claim *v1alpha1.ReplicaClaim, edit func(client.Object, string) bool) error {
	before := claim.DeepCopy()
	if !edit(claim, v1alpha1.ClaimFinalizer) {
		return nil
	}
	return p.client.Patch(ctx, claim, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

func (p *pass) unpin(ctx context.Context, claim *v1alpha1.ReplicaClaim) error {
	return p.finalizers(ctx, claim, controllerutil.RemoveFinalizer)
}

func (p *pass) allocate(ctx context.Context, claim *v1alpha1.ReplicaClaim, offer agones.Offer) error {
	if err := p.finalizers(ctx, claim, controllerutil.AddFinalizer); err != nil {
		return err
	}
	claim.Status.AllocationTime = new(metav1.NowMicro())
	if err := p.wait(ctx, claim); err != nil {
		return err
	}
	if deadline, _ := ctx.Deadline(); time.Until(deadline) < loop.RequestLimit {
		return context.DeadlineExceeded
	}
	allocation, cancel := context.WithTimeout(ctx, loop.RequestLimit)
	defer cancel()
	name, err := agones.Allocate(allocation, p.reader.Client, offer, claim)
	switch {
	case name != "":
		return p.deliver(ctx, claim, name)
	case err == nil:
		return p.unmark(ctx, claim, p.waiting)
	}
	// The cause is left out of the chain, since a missing allocation API is no race to be retried at once.
	failure := v1alpha1.Cause{Reason: "AllocationFailed", Message: err.Error()}
	if kube.Refused(err) {
		return errors.Join(errors.New(failure.Message), p.unmark(ctx, claim, failure))
	}
	return errors.Join(errors.New(failure.Message), p.enter(ctx, claim, v1alpha1.ClaimPending, failure.Reason, failure.Message))
}

// unmark ends an allocation that gave no server.
func (p *pass) unmark(ctx context.Context, claim *v1alpha1.ReplicaClaim, why v1alpha1.Cause) error {
	claim.Status.AllocationTime = nil
	if err := p.enter(ctx, claim, v1alpha1.ClaimPending, why.Reason, why.Message); err != nil {
		return err
	}
	return p.unpin(ctx, claim)
}

// deliver hands a server that was just allocated to its claim. If the claim has changed meanwhile, the next pass resumes.
func (p *pass) deliver(ctx context.Context, claim *v1alpha1.ReplicaClaim, name string) error {
	server, err := agones.Get(ctx, p.reader.Client, claim.Namespace, name)
	if err != nil {
		return err
	}
	if err = p.bind(ctx, claim, server); apierrors.IsNotFound(err) {
		// Someone has taken the pin off.
		return p.discard(ctx, claim, server)
	} else if err != nil {
		return err
	}
	return p.unpin(ctx, claim)
}

// resume settles an allocation whose answer was lost. The server of a deleted claim is removed, since nobody has its address.
func (p *pass) resume(ctx context.Context, claim *v1alpha1.ReplicaClaim) error {
	// Not found means that Agones itself is gone.
	server, err := agones.Find(ctx, p.reader.Client, claim)
	switch err = client.IgnoreNotFound(err); {
	case err != nil:
	case claim.DeletionTimestamp != nil:
		err = p.discard(ctx, claim, server)
	case server != nil:
		err = p.bind(ctx, claim, server)
	default:
		return p.unmark(ctx, claim, p.waiting)
	}
	if err != nil {
		return err
	}
	return p.unpin(ctx, claim)
}

func (p *pass) discard(ctx context.Context, claim *v1alpha1.ReplicaClaim, server *agones.Server) error {
	if server == nil {
		return nil
	}
	return client.IgnoreNotFound(p.reader.Client.Resource(agones.GameServers).Namespace(claim.Namespace).Delete(ctx, server.Name, metav1.DeleteOptions{}))
}

func (p *pass) bind(ctx context.Context, claim *v1alpha1.ReplicaClaim, server *agones.Server) error {
	if err := agones.Begin(ctx, p.reader.Client, claim, server); err != nil && !kube.Refused(err) {
		return err
	} else if err != nil {
		// The players get their server all the same. The claim still ends with it, or when it is seen to be Ready.
		log.FromContext(ctx).Error(err, "Could not note a session on its game server", "claim", claim.Name, "server", server.Name)
	}
	status := &claim.Status
	status.GameServerName, status.Address, status.Ports, status.AllocationTime = server.Name, server.Address, server.Ports, nil
	status.ReadyTime = new(metav1.Now())
	for _, t := range ptr.Deref(p.b, v1alpha1.Balancer{}).Spec.Targets {
		if t.ScaleTargetRef.Name == server.Fleet {
			status.Target = t.Name
		}
	}
	err := p.enter(ctx, claim, v1alpha1.ClaimBound, "Allocated", fmt.Sprintf("Game server %s is at %s", server.Name, server.Address))
	if err == nil && p.b != nil {
		metrics.ClaimBound(client.ObjectKeyFromObject(p.b), time.Since(claim.CreationTimestamp.Time))
	}
	return err
}
