package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// Member is a Deployment that a policy picks.
type Member struct {
	Workload
	// Balancer is the one that a policy has made for it, and Wanted what that should be. Either may be nil.
	Balancer, Wanted *v1alpha1.Balancer
	// Skip, if set, says why it does not get the template.
	Skip  v1alpha1.Cause
	Stage Stage

	// template is the policy's with its overrides, and is never paused.
	template v1alpha1.TemplateSpec
	// version changes with the policy, the pod template and the overrides. failure is empty unless it is for that.
	version string
	failure Failure
	// refused is set if that failure is its own to mend. Any other is waited out.
	refused bool
	// restored is set if its Balancer comes from a backup.
	restored bool
	// stuck, if set, says why its move gets nowhere, though its Balancer is not stalled.
	stuck string
	// failed is set if its last turn to move got nowhere.
	failed bool
	// outdated is set while the Balancer's spec has yet to be written.
	outdated bool
	need     need
}

// roll knows whose each Balancer and each Deployment is. Its keys are NAMESPACE/NAME.
type roll struct {
	Input
	balancers map[string]*v1alpha1.Balancer
	// holders names, for a Deployment, a Balancer that someone wrote for it.
	holders map[string]string
	// frozen has an entry for each policy's name.
	frozen map[string]bool
	// making has the Balancers that a policy has said it would create.
	making map[string]*v1alpha1.BalancerPolicy
	// restored has those that a policy is to take back.
	restored map[string]bool
	// winners names the policy that each Deployment has gone to so far, and kept is set if that wants a Balancer.
	winners map[string]string
	kept    map[string]bool
}

func newRoll(in Input) *roll {
	r := &roll{
		Input: in, balancers: map[string]*v1alpha1.Balancer{}, holders: map[string]string{}, frozen: map[string]bool{},
		making: map[string]*v1alpha1.BalancerPolicy{}, restored: map[string]bool{}, winners: map[string]string{}, kept: map[string]bool{},
	}
	for i := range in.Balancers {
		r.balancers[keyOf(&in.Balancers[i])] = &in.Balancers[i]
	}
	for _, picks := range in.Policies {
		p := picks.Policy
		r.frozen[p.Name] = frozen(p)
		for _, key := range p.Status.Memory.Making {
			r.making[key] = p
		}
	}
	for _, picks := range in.Policies {
		for i := range picks.Workloads {
			if w := &picks.Workloads[i]; r.balancers[w.Key()] != nil && r.restores(picks.Policy, w, r.balancers[w.Key()]) {
				r.restored[w.Key()] = true
			}
		}
	}
	for _, b := range r.balancers {
		if len(in.Policies) == 0 || r.made(b) || b.DeletionTimestamp != nil {
			continue
		}
		for _, t := range spec.Targets(b, spec.Retired(b)) {
			if key := b.Namespace + "/" + t.ScaleTargetRef.Name; spec.IsDeployment(t.ScaleTargetRef) && (r.holders[key] == "" || b.Name < r.holders[key]) {
				r.holders[key] = b.Name
			}
		}
	}
	return r
}

// frozen reports whether a policy is invalid or is being deleted. Its Balancers then stay as they are.
func frozen(p *v1alpha1.BalancerPolicy) bool {
	return p.DeletionTimestamp != nil || len(validate.BalancerPolicy(p)) > 0
}

func keyOf(b *v1alpha1.Balancer) string { return b.Namespace + "/" + b.Name }

// enlist returns a policy's members. It must be called for the policies that win first.
func (r *roll) enlist(picks Picks) []*Member {
	p, members := picks.Policy, make([]*Member, len(picks.Workloads))
	for i, w := range picks.Workloads {
		m := &Member{Workload: w, template: w.Own.over(p.Spec.Template.Spec), version: fmt.Sprint(p.UID, p.Generation, w.Template, w.Own)}
		m.template.Paused = false
		if m.Skip = r.obstacle(&w); m.Skip.Reason == "" {
			m.Balancer, m.restored = r.balancers[w.Key()], r.restored[w.Key()]
		}
		if failure := r.Failures[w.Key()]; failure.Version == m.version {
			m.failure = failure
		}
		if members[i] = m; r.winners[w.Key()] == "" {
			r.winners[w.Key()] = p.Name
		}
	}
	slices.SortFunc(members, func(a, b *Member) int { return strings.Compare(a.Key(), b.Key()) })
	blame(members)
	return members
}

// obstacle is what keeps a Deployment from a policy, whatever the template.
func (r *roll) obstacle(w *Workload) v1alpha1.Cause {
	switch key, b := w.Key(), r.balancers[w.Key()]; {
	case w.Ignored != "":
		return cause(skipOptedOut, "The label "+v1alpha1.IgnoreLabel+" is on "+w.Ignored)
	case r.winners[key] != "":
		return cause(skipOutranked, "BalancerPolicy "+r.winners[key]+" picks it too, and wins")
	case r.holders[key] == w.Name && !r.marked(b) && b.Labels[v1alpha1.PolicyLabel] != "":
		return cause(skipHasBalancer, "Its Balancer has a policy's label, and not that policy's spec. To follow the policy, delete the Balancer")
	case r.holders[key] != "":
		return cause(skipHasBalancer, "It is a target of Balancer "+r.holders[key])
	case b != nil && (!r.made(b) || b.DeletionTimestamp != nil):
		return cause(skipNameTaken, "Another Balancer has its name")
	case b != nil && r.frozen[spec.PolicyOf(b)]:
		return cause(skipOutranked, "BalancerPolicy "+spec.PolicyOf(b)+" still holds it")
	case w.Once != "":
		return cause(skipRunsOnce, "It must not run twice, since "+w.Once)
	}
	return v1alpha1.Cause{}
}

// leftover is the write, if any, for a Balancer that a policy made and none wants.
func (r *roll) leftover(b *v1alpha1.Balancer) (_ Write, due bool) {
	isFrozen, exists := r.frozen[spec.PolicyOf(b)]
	switch {
	case !r.marked(b), b.DeletionTimestamp != nil, r.kept[keyOf(b)]:
		return Write{}, false
	case takenOver(b), spec.Owner(b) == nil && !exists:
		// The latter is what kubectl delete --cascade=orphan leaves.
		return Write{b, released(b), "release " + string(b.UID)}, true
	default:
		return Write{b, nil, "delete " + string(b.UID)}, !isFrozen
	}
}
