package pass

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// timing is a pass's view of the Balancer's windows.
type timing struct {
	window     spec.Window
	windowErrs field.ErrorList
}

// findDrains marks the targets that a PoolDrain empties. While the drains cannot be read, those in the status go on.
func (p *pass) findDrains(ctx context.Context) {
	drains, err := p.cluster.Drains(ctx, p.b)
	for i, o := range p.observed {
		d := drains[o.Name]
		if o.drainedBy = d.Name; o.drainedBy == "" && err != nil {
			o.drainedBy = o.previous.DrainedBy
		}
		p.snapshot.Targets[i].Drained = o.drainedBy != ""
		p.Set(d.Expires)
	}
}

func (p *pass) announceDrain(o *observed, was, is *v1alpha1.TargetStatus) {
	switch {
	case was.DrainedBy == is.DrainedBy:
	case is.DrainedBy != "":
		p.event(o, corev1.EventTypeNormal, "DrainStarted", fmt.Sprintf("PoolDrain %s empties %s", is.DrainedBy, o.Name))
	default:
		p.event(o, corev1.EventTypeNormal, "DrainEnded", fmt.Sprintf("PoolDrain %s no longer empties %s", was.DrainedBy, o.Name))
	}
}

func (p *pass) findWindow() {
	p.window, p.windowErrs = spec.WindowAt(p.b, p.now)
	p.snapshot.OutsideWindow = !p.window.Open
}

// planWindow asks for a pass when a window opens or closes, if that changes anything.
func (p *pass) planWindow() {
	d := &p.decision
	holds := slices.ContainsFunc(d.Targets, func(t balancer.Outcome) bool { return t.Memory.Held > 0 })
	if !p.b.Spec.Paused && (!d.Settled || d.Deferred > 0 || holds) {
		p.Set(p.window.Until)
	}
}

func (p *pass) describeWindow(status *v1alpha1.BalancerStatus) {
	status.DeferredReplicas, status.NextWindowTime = convert.Int32(p.decision.Deferred), nil
	if p.decision.Deferred > 0 && !p.window.Until.IsZero() {
		status.NextWindowTime = new(metav1.NewTime(p.window.Until))
	}
}

func (p *pass) deferred() string {
	text := fmt.Sprintf("%d replicas wait to move until a window opens", p.decision.Deferred)
	if p.window.Until.IsZero() {
		return text
	}
	return text + " at " + stamp(p.window.Until)
}

// draining names the targets that PoolDrains empty, after a sentence.
func (p *pass) draining() string {
	var parts []string
	for _, o := range p.observed {
		if o.drainedBy != "" {
			parts = append(parts, fmt.Sprintf("%s (PoolDrain %s)", o.Name, o.drainedBy))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return ". Drained: " + strings.Join(parts, ", ")
}

// most and least name the bound that applies to a target.
func (p *pass) most(i int) string {
	switch t, at := &p.snapshot.Targets[i], &p.decision.Targets[i]; {
	case t.Weight == 0, t.Group > 0 && p.snapshot.Groups[t.Group-1].Weight == 0:
		return fmt.Sprintf("the policy leaves %s out", t.Name)
	case at.Max < t.Max && t.MaxPercent != nil:
		return fmt.Sprintf("%s has maxPercent %d", t.Name, *t.MaxPercent)
	default:
		return fmt.Sprintf("%s has maxReplicas %d", t.Name, t.Max)
	}
}

func (p *pass) least(i int) string {
	t := &p.snapshot.Targets[i]
	if p.decision.Targets[i].Min > t.Min || t.Min == 0 {
		return fmt.Sprintf("%s has minPercent %d", t.Name, t.MinPercent)
	}
	return fmt.Sprintf("%s has minReplicas %d", t.Name, t.Min)
}
