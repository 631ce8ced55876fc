package controllers

import (
	"context"
	"fmt"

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

type claimAction func(context.Context, *v1alpha1.ReplicaClaim) error

// next picks what a claim needs now, if anything.
func (p *claimPass) next(claim *v1alpha1.ReplicaClaim) claimAction {
	status := &claim.Status
	switch inSession := p.sessions[claim.UID].Serves(claim); {
	case status.AllocationTime != nil:
		if inSession || p.Due(p.now, status.AllocationTime.Add(allocationLife)) {
			return p.resume
		}
	case pinned(claim):
		return p.unpin
	case status.Phase == v1alpha1.ClaimBound:
		if !inSession {
			return p.finish
		}
	case !spec.Pending(claim):
		ended := ptr.Deref(status.FinishTime, metav1.MicroTime{Time: claim.CreationTimestamp.Time})
		if p.Due(p.now, ended.Add(spec.Seconds(ptr.Deref(claim.Spec.TTLSecondsAfterFinished, 0)))) {
			return func(ctx context.Context, claim *v1alpha1.ReplicaClaim) error {
				return p.client.Delete(ctx, claim, client.Preconditions{UID: &claim.UID})
			}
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

func (p *claimPass) finish(ctx context.Context, claim *v1alpha1.ReplicaClaim) error {
	// The watch may only be behind. Not found means that Agones itself is gone.
	if server, err := agones.Find(ctx, p.reader.Client, claim); server != nil || client.IgnoreNotFound(err) != nil {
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
