package pass

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube"
)

// Write is a step, with the value that takes it in the target's own terms.
type Write struct {
	balancer.Step
	Replicas int64
	// DryRun only asks whether the write would be taken.
	DryRun bool
}

// note leaves what the next pass needs, whether or not the write is then stored.
func (w Write) note(memory *v1alpha1.TargetMemory) {
	memory.SpecReplicas = convert.Int32(w.Replicas)
	memory.Generation++
	if w.To < w.From {
		memory.ShrinkingFrom = convert.Int32(w.From)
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
	acts := len(writes) > 0
	for i := range p.observed {
		acts = acts || p.spent(i) > 0
	}
	if err := p.record(ctx, status, acts); err != nil {
		return err
	}
	for i, w := range writes {
		o := p.observed[w.Target]
		if err := p.cluster.Scale(ctx, o.found, w); err != nil {
			return p.abandon(ctx, writes[i:], err)
		}
		delete(p.failures, o.key)
		p.announceStep(w)
	}
	p.retryUnwritable(ctx)
	return p.removeSpent(ctx)
}

func (p *pass) writes() (writes []Write) {
	steps := slices.Clone(p.decision.Steps)
	for i, t := range p.snapshot.Targets {
		// A target's replicas field may need a write that leaves its request as it is.
		if n := p.decision.Targets[i].Requested; n == t.Requested && t.Access <= balancer.OnTrial {
			steps = append(steps, balancer.Step{Target: i, From: n, To: n})
		}
	}
	for _, step := range steps {
		if w, needed := p.writeFor(step); needed {
			writes = append(writes, w)
		}
	}
	return writes
}

func (p *pass) writeFor(step balancer.Step) (w Write, needed bool) {
	found, outcome := p.observed[step.Target].found, p.decision.Targets[step.Target]
	outcome.Requested = step.To
	w = Write{Step: step, Replicas: found.SpecFor(outcome, p.snapshot.Sizing)}
	return w, w.Replicas != found.Object.Spec
}

// abandon gives up the writes that are left, the first of which failed, and corrects the record.
func (p *pass) abandon(ctx context.Context, left []Write, err error) error {
	if kube.Raced(err) {
		return err
	}
	o := p.observed[left[0].Target]
	p.failures[o.key] = p.failures[o.key].again(err, false, p.cluster.Now())
	p.Set(p.cluster.Now().Add(firstRetry))
	p.announceFailure(left[0], err)

	status := *p.b.Status.DeepCopy()
	for i, w := range left {
		// A raise with no answer may have happened, and must stay counted toward the ceiling.
		if i > 0 || w.To < w.From || kube.Refused(err) {
			status.Targets[w.Target].RequestedReplicas = convert.Int32(w.From)
		}
	}
	return p.record(ctx, status, false)
}

// record writes a status that has changed. With fence set it writes an unchanged one too, for the version check.
func (p *pass) record(ctx context.Context, status v1alpha1.BalancerStatus, fence bool) error {
	before := p.b.Status
	if !fence && (same(&before, &status) || onlyRecounted(status, &before) && !p.Due(p.now, p.lastWrite.Add(recountPeriod))) {
		return nil
	}
	updated, err := p.cluster.WriteStatus(ctx, &v1alpha1.Balancer{ObjectMeta: p.b.ObjectMeta, Spec: p.b.Spec, Status: status})
	if err == nil {
		p.b, p.lastWrite = updated, p.now
		p.announceChanges(&before)
	} else if !kube.Raced(err) {
		// The stored status is now out of date, so the event has to say what this one would have.
		ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
		p.event(nil, corev1.EventTypeWarning, "StatusWriteFailed",
			fmt.Sprintf("No target is scaled while the status cannot be written: %.500s. It would say %s: %s", err, ready.Reason, ready.Message))
	}
	return err
}

// recountPeriod is how old the counts in a status may get. It is how often a FleetAutoscaler looks at them.
const recountPeriod = 30 * time.Second

// onlyRecounted reports whether a status differs from the stored one only by counts that can wait. Those of a counter may
// change hundreds of times a second. And replicas that have been created soon become available, which takes a write anyway.
func onlyRecounted(status v1alpha1.BalancerStatus, stored *v1alpha1.BalancerStatus) bool {
	if status.FreeCapacity != nil {
		status.Demand, status.FreeCapacity = stored.Demand, stored.FreeCapacity
	}
	if status.Progress != nil {
		status.Replicas = min(status.Replicas, stored.Replicas)
	}
	return same(&status, stored)
}

// same tries the plain comparison first: most passes change nothing, and it sees that sooner.
func same(a, b *v1alpha1.BalancerStatus) bool {
	return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b)
}
