package render

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/cost"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/status/health"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// Status draws a Balancer: its totals and budgets, a bar for each target, and what it waits for.
func (t Terminal) Status(b *v1alpha1.Balancer) []Line {
	state, sentence := summary(b)
	head := t.Wrap(Span{"Balancer " + b.Namespace + "/" + b.Name + "  ", Bold}, state)
	foot := slices.Concat([]Line{nil}, t.Wrap(Span{Text: sentence}), t.warnings(b), t.incidents(b.Status.Incidents))
	if len(b.Status.Targets) == 0 {
		return append(head, foot...)
	}

	var available, requested, aside int64
	for _, target := range b.Status.Targets {
		available += int64(target.AvailableReplicas)
		requested += int64(target.RequestedReplicas)
		aside += int64(target.StuckReplicas) + int64(target.EvacuatingReplicas)
	}
	s := b.Status
	head = append(head, t.field("Replicas", fmt.Sprintf("demand %d, total %d, %d available, %d requested", s.Demand, s.DesiredReplicas, available, requested))...)
	if key := spec.Key(b); key.Name != "" && s.FreeCapacity != nil {
		head = append(head, t.field("Capacity", fmt.Sprintf("%s has %d in use and %d free", key, s.Demand, *s.FreeCapacity))...)
	}
	if s.Cost != nil {
		head = append(head, t.field("Cost", cost.Words(s.Cost))...)
	}
	if len(validate.Balancer(b)) == 0 {
		d := balancer.Decide(convert.Reported(b), b.CreationTimestamp.Time)
		head = slices.Concat(head, t.policies(b), t.field("Budgets", budgets(&d, requested-aside, available)))
	}
	head = slices.Concat(head, t.versions(b), []Line{nil})
	return slices.Concat(head, t.targets(worthARow(b), t.Height-1-len(head)-len(foot)), foot)
}

// worthARow leaves out the workload's pods that are in no pool, while there are none and nothing is wrong.
func worthARow(b *v1alpha1.Balancer) []v1alpha1.TargetStatus {
	return slices.DeleteFunc(slices.Clone(b.Status.Targets), func(t v1alpha1.TargetStatus) bool {
		rest := b.Spec.WorkloadRef != nil && t.Name == spec.ImpliedPrefix+b.Spec.WorkloadRef.Name
		return rest && t.RequestedReplicas == 0 && t.State == v1alpha1.TargetSteady
	})
}

// budgets says how much of each is in use. Growth, a loss or a scale-in can be beyond a budget, and spends none of it.
func budgets(d *balancer.Decision, requested, available int64) string {
	surge := fmt.Sprintf("surge %d of %d (ceiling %d)", max(requested-d.Total, 0), d.Ceiling-d.Total, d.Ceiling)
	if requested > d.Ceiling {
		surge = fmt.Sprintf("%d above the ceiling of %d", requested-d.Ceiling, d.Ceiling)
	}
	if available < d.Floor {
		return fmt.Sprintf("%s, %d short of the floor of %d", surge, d.Floor-available, d.Floor)
	}
	return fmt.Sprintf("%s, unavailable %d of %d (floor %d)", surge, max(d.Total-available, 0), d.Total-d.Floor, d.Floor)
}

// Summary is a Balancer's state and what it waits for, in one line.
func (t Terminal) Summary(b *v1alpha1.Balancer) []Line {
	state, sentence := summary(b)
	return t.Wrap(state, Span{Text: ": " + sentence})
}

func summary(b *v1alpha1.Balancer) (state Span, sentence string) {
	conditions := b.Status.Conditions
	ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady)
	switch {
	case ready == nil || b.Status.ObservedGeneration < b.Generation:
		return Span{"Pending", Yellow}, health.Unseen(b.Generation)
	case meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionStalled):
		return Span{"Stalled", Red}, meta.FindStatusCondition(conditions, v1alpha1.ConditionStalled).Message
	case !meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady):
		return Span{ready.Reason, Yellow}, ready.Message
	case meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionConflict):
		return Span{"Ready, in conflict", Red}, ready.Message
	case health.Has(&b.Status, v1alpha1.TargetMissing):
		return Span{"Ready, with a target missing", Red}, ready.Message
	case health.Has(&b.Status, v1alpha1.TargetUnknown):
		return Span{"Ready, with a target in error", Red}, ready.Message
	case b.Spec.Paused:
		return Span{"Ready, paused", Yellow}, ready.Message
	case slices.ContainsFunc(b.Status.Targets, func(t v1alpha1.TargetStatus) bool { return t.DrainedBy != "" }):
		return Span{"Ready, drained", Yellow}, ready.Message
	case meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionEvacuating):
		return Span{"Ready, evacuating", Yellow}, ready.Message
	case meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionFallbackActive):
		return Span{"Ready, on fallback", Yellow}, ready.Message
	case b.Status.DeferredReplicas > 0:
		return Span{"Ready, waiting for a window", Yellow}, ready.Message
	}
	return Span{"Ready", Green}, ready.Message
}

func (t Terminal) warnings(b *v1alpha1.Balancer) (lines []Line) {
	for _, kind := range []string{
		v1alpha1.ConditionConflict, v1alpha1.ConditionEvacuating, v1alpha1.ConditionFallbackActive, v1alpha1.ConditionScalingLimited, v1alpha1.ConditionHeldAtMinimum,
	} {
		switch c := meta.FindStatusCondition(b.Status.Conditions, kind); {
		case c == nil:
		case c.Status == metav1.ConditionTrue:
			lines = append(lines, t.hang(2, Span{kind + ": ", Yellow}, Span{Text: c.Message})...)
		case kind == v1alpha1.ConditionEvacuating && c.Reason != v1alpha1.ReasonNoNodeLeaving:
			lines = append(lines, t.hang(2, Span{c.Reason + ": ", Red}, Span{Text: c.Message})...)
		}
	}
	if why := b.Annotations[v1alpha1.IgnoredAnnotation]; why != "" {
		lines = append(lines, t.hang(2, Span{"Overrides are ignored: ", Red}, Span{Text: why})...)
	}
	var reasons []string
	for _, target := range b.Status.Targets {
		if target.State == v1alpha1.TargetSteady && target.Message != "" {
			reasons = append(reasons, target.Name+": "+target.Message)
		}
	}
	if t.Height > 0 {
		reasons = printable.Abridged(reasons)
	}
	for _, reason := range reasons {
		lines = append(lines, t.hang(2, Span{reason, Dim})...)
	}
	// One lacking right shows in every target of that kind.
	if i := slices.IndexFunc(b.Status.Targets, func(t v1alpha1.TargetStatus) bool { return t.Polled != nil }); i >= 0 {
		target := &b.Status.Targets[i]
		lines = append(lines, t.hang(2, Span{"Polled: ", Yellow}, Span{Text: target.Name + ": " + target.Polled.Message})...)
	}
	return lines
}

func (t Terminal) field(label, value string) []Line {
	const indent = 10
	return t.hang(indent, Span{fmt.Sprintf("%-*s", indent, label), Dim}, Span{Text: value})
}

// policies has a line for the Balancer's policy, and for those of its first few groups.
func (t Terminal) policies(b *v1alpha1.Balancer) []Line {
	rules := spec.Rules(b)
	if len(rules) == 0 {
		return t.field("Policy", "one target")
	} else if spec.Cheapest(b) {
		return t.field("Policy", string(v1alpha1.PolicyCheapest))
	}
	var groups []string
	for _, r := range rules[1:] {
		groups = append(groups, r.Name+" is "+policy(r))
	}
	lines := t.field("Policy", policy(rules[0]))
	for _, group := range printable.Abridged(groups) {
		lines = append(lines, t.field("Group", group)...)
	}
	return lines
}

func policy(r spec.Rule) string {
	parts := r.Members()
	for i, name := range parts {
		if r.PolicyName == v1alpha1.PolicyProportional {
			parts[i] += fmt.Sprint(" ", r.Weight(name))
		}
		if base := r.Base(name); base > 0 {
			parts[i] += fmt.Sprintf(" (base %d)", base)
		}
	}
	return string(r.PolicyName) + ": " + strings.Join(printable.Abridged(parts), ", ")
}
