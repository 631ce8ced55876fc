// Package policy works out what the BalancerPolicies want: which Deployments get which Balancer, and whose turn it is.
//
// A Reader finds the Deployments that each policy picks. Make is pure. For each policy it enlists those that
// can have a Balancer, lets a few try a new template, hands out the turns, and sums all that up in a status.
package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// Input is what a plan starts from. None of it is changed.
type Input struct {
	Now       time.Time
	Policies  []Picks
	Balancers []v1alpha1.Balancer
	// Failures has the writes that have lately failed, by NAMESPACE/NAME.
	Failures map[string]Failure
}

// Picks is a policy, and the Deployments that its selectors match.
type Picks struct {
	Policy    *v1alpha1.BalancerPolicy
	Workloads []Workload
	// Nodes are read only during a trial. SeesNodes is set if that has worked.
	Nodes     []nodes.Node
	SeesNodes bool
}

// Plan is what one pass over all policies is to do.
type Plan struct {
	Policies []Outcome
	// Writes see to the Balancers that no policy wants any more.
	Writes []Write
	// Wake is when time alone changes the plan, or zero if it never does.
	Wake time.Time
}

// Outcome is one policy's part of a plan. The status must be stored before any of the writes is made.
type Outcome struct {
	Policy  *v1alpha1.BalancerPolicy
	Status  v1alpha1.BalancerPolicyStatus
	Writes  []Write
	Members []*Member
}

// fleet is one policy, with the Deployments that it picks in order of name.
type fleet struct {
	*v1alpha1.BalancerPolicy
	now       time.Time
	members   []*Member
	nodes     []nodes.Node
	seesNodes bool
}

// Make plans one pass.
func Make(in Input) (p Plan) {
	policies := slices.SortedFunc(slices.Values(in.Policies), func(a, b Picks) int {
		return cmp.Or(cmp.Compare(b.Policy.Spec.Priority, a.Policy.Spec.Priority), strings.Compare(a.Policy.Name, b.Policy.Name))
	})
	r := newRoll(in)
	for _, picks := range policies {
		f := &fleet{BalancerPolicy: picks.Policy, now: in.Now, nodes: picks.Nodes, seesNodes: picks.SeesNodes}
		if f.DeletionTimestamp != nil {
			continue
		} else if errs := validate.BalancerPolicy(picks.Policy); len(errs) > 0 {
			p.Policies = append(p.Policies, Outcome{Policy: picks.Policy, Status: f.invalid(errs)})
			continue
		}
		f.members = r.enlist(picks)
		outcome, wake := f.plan()
		for _, m := range f.members {
			if m.Wanted != nil {
				r.kept[m.Key()] = true
			}
		}
		p.Policies, p.Wake = append(p.Policies, outcome), pace.Earliest(p.Wake, wake)
	}
	for i := range in.Balancers {
		w, due := r.leftover(&in.Balancers[i])
		if !due {
			continue
		}
		if failure := in.Failures[keyOf(w.Before)]; failure.Version == w.Version && failure.RetryAt.After(in.Now) {
			p.Wake = pace.Earliest(p.Wake, failure.RetryAt)
		} else {
			p.Writes = append(p.Writes, w)
		}
	}
	p.Writes = fairShare(p.Writes)
	return p
}

func (f *fleet) plan() (Outcome, time.Time) {
	o := Outcome{Policy: f.BalancerPolicy, Members: f.members}
	s, wake := &o.Status, f.findStuck()
	if s.Trial, s.Memory.Proven = f.trial(); s.Trial != nil {
		wake = pace.Earliest(wake, f.roundEnds(s.Trial))
	}
	var unmarked []string
	for _, m := range f.members {
		m.Wanted, m.Skip = f.wanted(m, s.Trial, s.Memory.Proven)
		m.outdated = m.Wanted != nil && (m.Balancer == nil || spec.Encode(m.Balancer.Spec) != spec.Encode(m.Wanted.Spec))
		if m.Wanted == nil || !m.outdated && sameMarks(m.Balancer, m.Wanted) {
			continue
		}
		if retry := pace.Ahead(m.failure.RetryAt, f.now); retry.IsZero() {
			o.Writes = append(o.Writes, Write{m.Balancer, m.Wanted, m.version})
		} else {
			wake = pace.Earliest(wake, retry)
		}
		if m.Balancer != nil && m.Balancer.Status.BalancerPolicy == "" {
			unmarked = append(unmarked, m.Key())
		}
		if m.refused {
			m.Skip, m.outdated = v1alpha1.Cause{Reason: skipRefused, Message: m.failure.Message}, false
		}
	}
	o.Writes = fairShare(o.Writes)
	for _, w := range o.Writes {
		if w.Before == nil {
			s.Memory.Making = append(s.Memory.Making, keyOf(w.After))
		}
	}
	s.Memory.Making, s.Pools = append(s.Memory.Making, unmarked...), f.pools()
	next := f.turns(s)
	f.sumUp(s)
	return o, pace.Earliest(wake, next)
}
