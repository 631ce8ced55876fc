package claims

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/status"
)

type claimAction func(context.Context, *v1alpha1.ReplicaClaim) error

// next picks what a claim needs now. If that is nothing, it returns when the claim will.
func (p *pass) next(claim *v1alpha1.ReplicaClaim) (act claimAction, due time.Time) {
	at := func(due time.Time, act claimAction) (claimAction, time.Time) {
		if p.now.Before(due) {
			return nil, due
		}
		return act, time.Time{}
	}
	switch state, inSession := &claim.Status, p.sessions.Has(claim.UID); {
	case state.AllocationTime != nil && inSession:
		return p.resume, due
	case state.AllocationTime != nil:
		return at(state.AllocationTime.Add(allocationLife), p.resume)
	case pinned(claim):
		return p.unpin, due
	case state.Phase == v1alpha1.ClaimBound && inSession:
		return nil, due
	case state.Phase == v1alpha1.ClaimBound:
		return p.finish, due
	case !spec.Pending(claim):
		ended := ptr.Deref(state.FinishTime, metav1.MicroTime{Time: claim.CreationTimestamp.Time})
		return at(ended.Add(spec.Seconds(ptr.Deref(claim.Spec.TTLSecondsAfterFinished, 0))), p.delete)
	}
	if act, due = at(spec.Expiry(claim), p.expire); act != nil {
		return act, due
	}
	if len(p.ready) > 0 {
		offer := p.ready[0]
		p.ready = p.ready[1:]
		return func(ctx context.Context, claim *v1alpha1.ReplicaClaim) error { return p.allocate(ctx, claim, offer) }, due
	}
	if c := meta.FindStatusCondition(claim.Status.Conditions, v1alpha1.ConditionBound); c == nil || c.Message != printable.Clip(p.waiting.Message, status.MostText) {
		return p.wait, due
	}
	return nil, due
}

func (p *pass) delete(ctx context.Context, claim *v1alpha1.ReplicaClaim) error {
	return p.client.Delete(ctx, claim, client.Preconditions{UID: &claim.UID})
}

func (p *pass) wait(ctx context.Context, claim *v1alpha1.ReplicaClaim) error {
	return p.enter(ctx, claim, v1alpha1.ClaimPending, p.waiting.Reason, p.waiting.Message)
}

func (p *pass) finish(ctx context.Context, claim *v1alpha1.ReplicaClaim) error {
	// The watch may only be behind. Not found means that Agones itself is gone.
	if server, err := agones.Find(ctx, p.reader.Client, claim); server != nil || client.IgnoreNotFound(err) != nil {
		return err
	}
	claim.Status.FinishTime = new(metav1.NowMicro())
	return p.enter(ctx, claim, v1alpha1.ClaimFinished, "SessionEnded", fmt.Sprintf("The session on game server %s has ended", claim.Status.GameServerName))
}

func (p *pass) expire(ctx context.Context, claim *v1alpha1.ReplicaClaim) error {
	claim.Status.FinishTime = new(metav1.NowMicro())
	message := fmt.Sprintf("No game server within %d s. %s", ptr.Deref(claim.Spec.TimeoutSeconds, 0), p.waiting.Message)
	return p.enter(ctx, claim, v1alpha1.ClaimExpired, "TimedOut", message)
}

func (p *pass) enter(ctx context.Context, claim *v1alpha1.ReplicaClaim, phase v1alpha1.ClaimPhase, reason, message string) error {
	bound := status.Condition(v1alpha1.ConditionBound, phase == v1alpha1.ClaimBound, reason, message)
	bound.ObservedGeneration = claim.Generation
	claim.Status.Phase = phase
	meta.SetStatusCondition(&claim.Status.Conditions, bound)
	return p.client.Status().Update(ctx, claim)
}
