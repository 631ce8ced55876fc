package spec

import (
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// Rule is a policy by itself: the Balancer's own, which has no name, or a group's.
type Rule v1alpha1.Group

// Rules is a Balancer's own policy, and then those of its groups. It is empty if there is no policy.
func Rules(b *v1alpha1.Balancer) []Rule {
	p := b.Spec.Policy
	if p == nil {
		return nil
	}
	rules := []Rule{{PolicyName: p.PolicyName, Priorities: p.Priorities, Proportions: p.Proportions}}
	for _, g := range groups(b) {
		rules = append(rules, Rule(g))
	}
	return rules
}

func groups(b *v1alpha1.Balancer) []v1alpha1.Group {
	if b.Spec.Policy == nil {
		return nil
	}
	return b.Spec.Policy.Groups
}

// order and proportions are empty unless they are what the policy's name picks.
func (r Rule) order() []string {
	if r.PolicyName != v1alpha1.PolicyPriority || r.Priorities == nil {
		return nil
	}
	return r.Priorities.TargetOrder
}

func (r Rule) proportions() v1alpha1.Proportions {
	if r.PolicyName != v1alpha1.PolicyProportional {
		return v1alpha1.Proportions{}
	}
	return ptr.Deref(r.Proportions, v1alpha1.Proportions{})
}

// Members is all that the rule names: in its order, or else by name.
func (r Rule) Members() []string {
	return append(slices.Sorted(maps.Keys(r.proportions().TargetProportions)), r.order()...)
}

// Names reports whether the rule names a target or a group, even with a weight of 0.
func (r Rule) Names(name string) bool {
	_, weighted := r.proportions().TargetProportions[name]
	return weighted || slices.Contains(r.order(), name)
}

// Weight is the standing of a target or a group. It is 0 for one that the rule leaves out.
func (r Rule) Weight(name string) int64 {
	if rank := slices.Index(r.order(), name); rank >= 0 {
		return int64(len(r.order()) - rank)
	}
	return r.proportions().TargetProportions[name]
}

// Base is how many replicas a target or a group is given before the weights apply.
func (r Rule) Base(name string) int64 { return r.proportions().Base[name] }

// Level is the place in Rules of the rule that a target comes under.
func Level(b *v1alpha1.Balancer, target string) int {
	return 1 + slices.IndexFunc(groups(b), func(g v1alpha1.Group) bool { return Rule(g).Names(target) })
}

// GroupOf names a target's group, or returns "".
func GroupOf(b *v1alpha1.Balancer, target string) string {
	if i := Level(b, target); i > 0 {
		return groups(b)[i-1].Name
	}
	return ""
}

// Preference is larger for a target that the policies favour more: first the Balancer's, then its group's.
// It is 0 for one to which they give no weight.
func Preference(b *v1alpha1.Balancer, target string) int64 {
	rules, i := Rules(b), Level(b, target)
	switch {
	case len(rules) == 0:
		return 0
	case i == 0:
		return rules[0].Weight(target) << 32
	}
	outer, inner := rules[0].Weight(rules[i].Name), rules[i].Weight(target)
	if outer == 0 || inner == 0 {
		return 0
	}
	return outer<<32 + inner
}
