package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/pass"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// allocationLife is how long an allocation without an answer may still land:
// Agones carries it out even when its caller has gone.
const allocationLife = passLimit

type claimAction func(context.Context, *v1alpha1.ReplicaClaim) error

// next picks what a claim needs now, if anything.
func (p *claimPass) next(claim *v1alpha1.ReplicaClaim) claimAction {
	status := &claim.Status
	switch {
	case status.Phase == v1alpha1.ClaimBound:
		if !p.inSession[claim.UID] {
			return p.finish
		}
	case !spec.Pending(claim):
		ended := ptr.Deref(status.FinishTime, metav1.MicroTime{Time: claim.CreationTimestamp.Time})
		if p.Due(p.now, ended.Add(spec.Seconds(ptr.Deref(claim.Spec.TTLSecondsAfterFinished, 0)))) {
			return func(ctx context.Context, claim *v1alpha1.ReplicaClaim) error {
				return p.client.Delete(ctx, claim, client.Preconditions{UID: &claim.UID})
			}
		}
	case status.AllocationTime != nil:
		if p.inSession[claim.UID] || p.Due(p.now, status.AllocationTime.Add(allocationLife)) {
			return p.resume
		}
	case p.Due(p.now, spec.Expiry(claim)):
		return p.expire
	case len(p.ready) > 0:
		fleet := p.ready[0]
		p.ready = p.ready[1:]
		return func(ctx context.Context, claim *v1alpha1.ReplicaClaim) error { return p.allocate(ctx, claim, fleet) }
	default:
		if c := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionBound); c == nil || c.Message != printable.Clip(p.waiting.Message, pass.MostText) {
			return p.wait
		}
	}
	return nil
}

func (p *claimPass) wait(ctx context.Context, claim *v1alpha1.ReplicaClaim) error {
	return p.enter(ctx, claim, v1alpha1.ClaimPending, p.waiting.Reason, p.waiting.Message)
}

// allocate marks the claim before it asks Agones. The mark's version check lets
// only one pass ask, and the mark makes whoever comes next look for the answer.
func (p *claimPass) allocate(ctx context.Context, claim *v1alpha1.ReplicaClaim, fleet string) error {
	claim.Status.AllocationTime = new(metav1.NowMicro())
	if err := p.wait(ctx, claim); err != nil {
		return err
	}
	if deadline, _ := ctx.Deadline(); time.Until(deadline) < readLimit {
		return context.DeadlineExceeded
	}
	allocation, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	server, err := agones.Allocate(allocation, p.reader.Client, claim.Namespace, fleet, claim.UID)
	switch {
	case server != nil:
		return p.deliver(ctx, claim, server)
	case err == nil:
		claim.Status.AllocationTime = nil
		return p.wait(ctx, claim)
	case pass.Refused(err):
		claim.Status.AllocationTime = nil
	}
	// The cause is left out of the chain, since a missing allocation API is no race to be retried at once.
	return errors.Join(errors.New(err.Error()), p.enter(ctx, claim, v1alpha1.ClaimPending, "AllocationFailed", err.Error()))
}

// resume settles an allocation whose answer was lost.
func (p *claimPass) resume(ctx context.Context, claim *v1alpha1.ReplicaClaim) error {
	server, err := agones.Find(ctx, p.reader.Client, claim.Namespace, claim.UID)
	switch {
	case err != nil:
		return err
	case server != nil:
		return p.bind(ctx, claim, server)
	}
	claim.Status.AllocationTime = nil
	return p.wait(ctx, claim)
}

// deliver hands a server that was just allocated to its claim. If the claim has
// been deleted meanwhile, nobody has the address, and the server is removed.
func (p *claimPass) deliver(ctx context.Context, claim *v1alpha1.ReplicaClaim, server *agones.Server) error {
	err := p.bind(ctx, claim, server)
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) && p.withdrawn(ctx, claim) {
		return p.reader.Client.Resource(agones.GameServers).Namespace(claim.Namespace).Delete(ctx, server.Name, metav1.DeleteOptions{})
	}
	return err
}

// withdrawn reports whether a claim was deleted before it was bound. A finalizer
// may still hold it, or another claim may have taken its name.
func (p *claimPass) withdrawn(ctx context.Context, claim *v1alpha1.ReplicaClaim) bool {
	var current v1alpha1.ReplicaClaim
	if err := p.live.Get(ctx, client.ObjectKeyFromObject(claim), &current); err != nil {
		return apierrors.IsNotFound(err)
	}
	return current.UID != claim.UID || current.DeletionTimestamp != nil && spec.Pending(&current)
}

func (p *claimPass) bind(ctx context.Context, claim *v1alpha1.ReplicaClaim, server *agones.Server) error {
	status := &claim.Status
	status.GameServerName, status.Address, status.Ports, status.AllocationTime = server.Name, server.Address, server.Ports, nil
	for _, t := range ptr.Deref(p.b, v1alpha1.Balancer{}).Spec.Targets {
		if t.ScaleTargetRef.Name == server.Fleet {
			status.Target = t.Name
		}
	}
	err := p.enter(ctx, claim, v1alpha1.ClaimBound, "Allocated", fmt.Sprintf("Game server %s is at %s", server.Name, server.Address))
	if err == nil && p.b != nil {
		claimWait.WithLabelValues(claim.Namespace, p.b.Name).Observe(time.Since(claim.CreationTimestamp.Time).Seconds())
	}
	return err
}

func (p *claimPass) finish(ctx context.Context, claim *v1alpha1.ReplicaClaim) error {
	// The watch may only be behind. Not found means that Agones itself is gone.
	if server, err := agones.Find(ctx, p.reader.Client, claim.Namespace, claim.UID); server != nil || client.IgnoreNotFound(err) != nil {
		return err
	}
	claim.Status.FinishTime = new(metav1.NowMicro())
	return p.enter(ctx, claim, v1alpha1.ClaimFinished, "SessionEnded", fmt.Sprintf("The session on game server %s has ended", claim.Status.GameServerName))
}

func (p *claimPass) expire(ctx context.Context, claim *v1alpha1.ReplicaClaim) error {
	claim.Status.FinishTime = new(metav1.NowMicro())
	message := fmt.Sprintf("No game server within %d s. %s", ptr.Deref(claim.Spec.TimeoutSeconds, 0), p.waiting.Message)
	return p.enter(ctx, claim, v1alpha1.ClaimExpired, "TimedOut", message)
}

func (p *claimPass) enter(ctx context.Context, claim *v1alpha1.ReplicaClaim, phase v1alpha1.ClaimPhase, reason, message string) error {
	bound := pass.Condition(v1alpha1.ConditionBound, phase == v1alpha1.ClaimBound, reason, message)
	bound.ObservedGeneration = claim.Generation
	claim.Status.Phase = phase
	meta.SetStatusCondition(&claim.Status.Conditions, bound)
	return p.client.Status().Update(ctx, claim)
}
