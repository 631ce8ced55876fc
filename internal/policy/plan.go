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
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/validate"
)

// mostWrites keeps a pass short, since turns change hands only between passes. The writes bring the next one.
const mostWrites = 40

// Input is what a plan starts from. None of it is changed.
type Input struct {
	Now       time.Time
	Policies  []Picks
	Balancers []v1alpha1.Balancer
	// Refusals has the writes that the API server has lately refused, by NAMESPACE/NAME.
	Refusals map[string]Refusal
}

// Picks is a policy, and the Deployments that its selectors match.
type Picks struct {
	Policy    *v1alpha1.BalancerPolicy
	Workloads []Workload
	// Zones are those of its template that have a node. They are looked for only during a trial.
	Zones []string
}

// Refusal is the API server's answer to the Balancer of one version of a policy and a Deployment.
type Refusal struct {
	Version, Message string
	RetryAt          time.Time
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

// Write changes one Balancer. Before is nil to create it, and After to delete it.
type Write struct {
	Before, After *v1alpha1.Balancer
	// Version is for a Refusal.
	Version string
}

// fleet is one policy, with the Deployments that it picks in order of name.
type fleet struct {
	*v1alpha1.BalancerPolicy
	now     time.Time
	members []*Member
	zones   []string
}

// Make plans one pass.
func Make(in Input) (p Plan) {
	policies := slices.SortedFunc(slices.Values(in.Policies), func(a, b Picks) int {
		return cmp.Or(cmp.Compare(b.Policy.Spec.Priority, a.Policy.Spec.Priority), strings.Compare(a.Policy.Name, b.Policy.Name))
	})
	r := newRoll(in)
	for _, picks := range policies {
		f := &fleet{BalancerPolicy: picks.Policy, now: in.Now, zones: picks.Zones}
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
		if w, due := r.leftover(&in.Balancers[i]); due && len(p.Writes) < mostWrites {
			p.Writes = append(p.Writes, w)
		}
	}
	return p
}

func (f *fleet) plan() (Outcome, time.Time) {
	o := Outcome{Policy: f.BalancerPolicy, Members: f.members}
	s := &o.Status
	s.Trial, s.Memory.Proven = f.trial()
	var wake time.Time
	for _, m := range f.members {
		m.Wanted, m.Skip = f.wanted(m, s.Trial, s.Memory.Proven)
		m.outdated = m.Wanted != nil && (m.Balancer == nil || spec.Encode(m.Balancer.Spec) != spec.Encode(m.Wanted.Spec))
		switch retry := pace.Ahead(m.refusal.RetryAt, f.now); {
		case m.Wanted == nil, !m.outdated && sameMarks(m.Balancer, m.Wanted):
			continue
		case !retry.IsZero():
			wake = pace.Earliest(wake, retry)
		case len(o.Writes) < mostWrites:
			o.Writes = append(o.Writes, Write{m.Balancer, m.Wanted, m.version})
			if m.Balancer == nil {
				s.Memory.Making = append(s.Memory.Making, m.Key())
			}
		}
		if m.Balancer != nil && m.Balancer.Status.BalancerPolicy == "" {
			s.Memory.Making = append(s.Memory.Making, m.Key())
		}
		if m.refusal.Message != "" {
			m.Skip, m.outdated = v1alpha1.Cause{Reason: skipRefused, Message: m.refusal.Message}, false
		}
	}
	s.Pools = f.pools()
	var next time.Time
	s.Turns, s.Memory.LastTurn, next = f.turns(s.Trial, s.Pools)
	f.sumUp(s)
	return o, pace.Earliest(wake, next)
}
