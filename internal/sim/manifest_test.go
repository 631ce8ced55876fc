package sim_test

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
)

// manifest is the Balancer's spec that the world's wishes come to.
func (w *world) manifest() v1alpha1.BalancerSpec {
	amount := func(a balancer.Amount) *intstr.IntOrString {
		if a.Percent {
			return new(intstr.FromString(fmt.Sprint(a.Value, "%")))
		}
		return new(intstr.FromInt(int(a.Value)))
	}
	seconds := func(d *time.Duration) *int32 {
		if d == nil {
			return nil
		}
		return new(int32(d.Seconds()))
	}
	s, easing := w.spec, w.spec.Easing
	if w.sabotage.easing != nil {
		w.sabotage.easing(&easing)
	}
	own := w.rule(0, s.Policy)
	policy := &v1alpha1.Policy{
		PolicyName: own.PolicyName, Priorities: own.Priorities, Proportions: own.Proportions,
		Easing: &v1alpha1.Easing{
			MaxSurge: amount(easing.MaxSurge), MaxUnavailable: amount(easing.MaxUnavailable), ProgressDeadlineSeconds: new(int32(easing.ProgressDeadline.Seconds())),
		},
	}
	for i, g := range s.Groups {
		if g.Name != "" {
			policy.Groups = append(policy.Groups, w.rule(i+1, g.Policy))
			policy.Groups[i].Name = g.Name
		}
	}
	if s.Window.Start != "" {
		policy.Easing.Windows = []v1alpha1.Window{s.Window}
	}
	if f := s.Fallback; f != nil {
		policy.Fallback = &v1alpha1.Fallback{
			StartupTimeoutSeconds: int64(f.Timeout.Seconds()), ProbeReplicas: new(int32(f.Probes)), ReturnAfterSeconds: int32(f.ReturnAfter.Seconds()),
			UnschedulableTimeoutSeconds: seconds(f.Unschedulable), MaxReturnAfterSeconds: seconds(&f.MaxReturnAfter),
		}
	}
	manifest := v1alpha1.BalancerSpec{
		Replicas: new(int32(s.Demand)), Paused: s.Paused, Policy: policy,
		Sizing: &v1alpha1.Sizing{
			Spare: amount(s.Sizing.Spare), MinReplicas: new(s.Sizing.Min),
			MinSpare: int32(s.Sizing.MinSpare), ScaleInDelaySeconds: new(int32(s.Sizing.ScaleInDelay.Seconds())),
		},
	}
	if s.Sizing.Allocations {
		manifest.Sizing.Demand = v1alpha1.DemandAllocations
	}
	if s.Sizing.KeepsLeftovers {
		manifest.Sizing.ScaleInDelaySeconds = nil
	}
	if s.Sizing.Unit != "" {
		manifest.Sizing.Demand, manifest.Sizing.Key = v1alpha1.DemandCounter, s.Sizing.Unit
	}
	if s.Sizing.ReservedIsSpare {
		manifest.Sizing.Reserved = v1alpha1.ReservedAsSpare
	}
	if s.Evacuates {
		if manifest.Evacuation = (&v1alpha1.Evacuation{}); s.Elsewhere {
			manifest.Evacuation.ReplaceIn = v1alpha1.ReplaceInOtherTargets
		}
	}
	for _, m := range w.targets {
		ref := references[m.kind]
		ref.Name = m.name
		t := v1alpha1.Target{
			Name: m.name, ScaleTargetRef: ref, MinReplicas: new(m.min), MaxReplicas: new(m.max), StartupTimeoutSeconds: seconds(m.timeout),
			MinPercent: new(int32(m.minPercent)),
		}
		if m.maxPercent != nil {
			t.MaxPercent = new(int32(*m.maxPercent))
		}
		manifest.Targets = append(manifest.Targets, t)
	}
	if s.Priced && s.Fallback != nil && s.Policy != balancer.DHondt && !slices.ContainsFunc(w.targets, func(m *model) bool { return m.weight == 0 }) {
		policy.PolicyName = v1alpha1.PolicyCheapest
		for i, m := range w.targets {
			if manifest.Targets[i].Price = "1"; s.Policy == balancer.Priority {
				manifest.Targets[i].Price = fmt.Sprint(10000 / (m.weight * m.weight))
			}
		}
	}
	return manifest
}

// rule is the policy of the n-th group, or the Balancer's own for 0.
func (w *world) rule(n int, policy balancer.Policy) v1alpha1.Group {
	var members []balancer.Group
	for _, m := range w.targets {
		if m.group == n {
			members = append(members, balancer.Group{Name: m.name, Weight: m.weight, Base: m.base})
		}
	}
	for _, g := range w.spec.Groups {
		if n == 0 && g.Name != "" {
			members = append(members, g)
		}
	}
	slices.SortStableFunc(members, func(a, b balancer.Group) int { return cmp.Compare(b.Weight, a.Weight) })
	order, shares := &v1alpha1.Priorities{}, &v1alpha1.Proportions{TargetProportions: map[string]int64{}, Base: map[string]int64{}}
	for _, m := range members {
		if shares.TargetProportions[m.Name], shares.Base[m.Name] = m.Weight, m.Base; m.Weight > 0 {
			order.TargetOrder = append(order.TargetOrder, m.Name)
		}
	}
	if policy == balancer.Priority {
		return v1alpha1.Group{PolicyName: v1alpha1.PolicyPriority, Priorities: order}
	}
	if policy == balancer.Webster {
		shares.Rounding = v1alpha1.RoundingWebster
	}
	return v1alpha1.Group{PolicyName: v1alpha1.PolicyProportional, Proportions: shares}
}
