package controllers

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// write is a step, with the value that takes it in the target's own terms.
type write struct {
	balancer.Step
	replicas int64
}

// note leaves what the next pass needs, whether or not the write is then stored.
func (w write) note(memory *v1alpha1.TargetMemory) {
	memory.SpecReplicas = spec.Int32(w.replicas)
	memory.Generation++
	if w.To < w.From {
		memory.ShrinkingFrom = spec.Int32(w.From)
	}
}

// apply records the decision in the status, and only then takes its steps. So
// whoever decides next, in this process or another, knows which targets may
// have changed; and a pass that read an old Balancer fails before it scales anything.
func (p *pass) apply(ctx context.Context) error {
	writes := p.writes()
	status := p.status(ctx)
	for _, w := range writes {
		w.note(&status.Targets[w.Target].Memory)
	}
	if err := p.record(ctx, status, len(writes) > 0); err != nil {
		return err
	}

	for i, o := range p.observed {
		written := slices.ContainsFunc(writes, func(w write) bool { return w.Target == i })
		if _, failed := p.failures[o.key()]; failed && !written && o.access != balancer.Frozen {
			// The write that kept failing is no longer wanted.
			delete(p.failures, o.key())
			p.set(p.now)
		}
	}
	for i, w := range writes {
		if err := p.scale(ctx, w); err != nil {
			return p.abandon(ctx, writes[i:], err)
		}
	}
	return nil
}

func (p *pass) writes() (writes []write) {
	steps := slices.Clone(p.decision.Steps)
	for i, t := range p.snapshot.Targets {
		// A Fleet's replicas field may need a write that leaves its request as it is.
		if n := p.decision.Targets[i].Requested; n == t.Requested && t.Access <= balancer.OnTrial {
			steps = append(steps, balancer.Step{Target: i, From: n, To: n})
		}
	}
	for _, step := range steps {
		found := p.observed[step.Target].found
		if n := found.SpecFor(p.decision.Targets[step.Target], p.snapshot.Targets[step.Target].Min); n != found.Object.Spec {
			writes = append(writes, write{step, n})
		}
	}
	return writes
}

func (p *pass) scale(ctx context.Context, w write) error {
	// The context's timer may not have fired yet in a process that has just been thawed.
	if deadline, _ := ctx.Deadline(); time.Now().After(deadline) {
		return context.DeadlineExceeded
	}
	o := p.observed[w.Target]
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	err := o.found.Scale(ctx, w.replicas)
	countWrite(p.b, err)
	if err == nil {
		delete(p.failures, o.key())
		log.FromContext(ctx).V(1).Info("Scaled a target", "target", o.Name, "from", w.From, "to", w.To, "reason", w.Reason)
		p.announceStep(w)
	}
	return err
}

// abandon gives up the writes that are left, the first of which failed, and corrects the record.
func (p *pass) abandon(ctx context.Context, left []write, err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return err
	}
	o := p.observed[left[0].Target]
	p.failures[o.key()] = p.failures[o.key()].again(err, false, time.Now())
	p.set(time.Now().Add(lull))
	log.FromContext(ctx).Error(err, "Could not scale a target", "target", o.Name)
	p.announceFailure(left[0], err)

	status := *p.b.Status.DeepCopy()
	for i, w := range left {
		// A raise with no answer may have happened, and must stay counted toward the ceiling.
		if i > 0 || w.To < w.From || refused(err) {
			status.Targets[w.Target].RequestedReplicas = spec.Int32(w.From)
		}
	}
	return p.record(ctx, status, false)
}

// refused reports whether an error is the API server's word that it did nothing.
func refused(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && status.Status().Code/100 == 4 || apierrors.IsServiceUnavailable(err)
}

// record writes a status that has changed. With fence set it writes an unchanged one too, for the version check.
func (p *pass) record(ctx context.Context, status v1alpha1.BalancerStatus, fence bool) error {
	before := p.b.Status
	if !fence && equality.Semantic.DeepEqual(before, status) {
		return nil
	}
	updated := &v1alpha1.Balancer{ObjectMeta: p.b.ObjectMeta, Spec: *p.b.Spec.DeepCopy(), Status: status}
	if err := p.client.Status().Update(ctx, updated); err != nil {
		return err
	}
	p.b, p.version = updated, updated.ResourceVersion
	p.announceChanges(&before)
	return nil
}
