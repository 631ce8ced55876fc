package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cost"
	"github.com/evenkeel/evenkeel/internal/incident"
	"github.com/evenkeel/evenkeel/internal/status"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

// mostSkips and mostMaking are the schema's limits.
const mostSkips, mostMaking = 100, 100

// Stage is the count that a member is in.
type Stage string

// The stages.
const (
	Troubled Stage = "Troubled"
	Moving   Stage = "Moving"
	Waiting  Stage = "Waiting"
	Paused   Stage = "Paused"
	Ready    Stage = "Ready"
	Skipped  Stage = "Skipped"
)

// Stages has first those that someone may want to look at.
var Stages = []Stage{Troubled, Moving, Waiting, Paused, Ready, Skipped}

// Count is the field of a status that counts a stage.
func Count(s *v1alpha1.BalancerPolicyStatus, stage Stage) *int32 {
	counts := []*int32{&s.TroubledDeployments, &s.MovingDeployments, &s.WaitingDeployments, &s.PausedDeployments, &s.ReadyDeployments, &s.SkippedDeployments}
	return counts[slices.Index(Stages, stage)]
}

// stageOf does not hold a service's own rollout or scaling against it.
func stageOf(m *Member, s *v1alpha1.BalancerPolicyStatus) Stage {
	switch turn := turnOf(s.Turns, m.Key()); {
	case m.Skip.Reason != "":
		return Skipped
	case m.Wanted == nil, m.Balancer == nil:
		return Waiting
	case m.failed, m.obstacle(nil) != "" && !m.outdated && !m.tried():
		return Troubled
	case turn != nil && turn.Reason != v1alpha1.TurnProbe:
		return Moving
	case m.paused():
		return Paused
	case m.outdated, !m.current(), m.tried(), s.Trial != nil, m.need.reason != "" && m.need.reason != v1alpha1.TurnProbe:
		return Waiting
	case m.Balancer.Status.State == string(health.Fallback), m.need.displaced, m.BadOverrides != "":
		return Troubled
	case m.Balancer.Status.State == string(health.Moving) && turn == nil:
		// A move for the sake of a bound takes no turn.
		return Moving
	case m.Balancer.Spec.Paused && !meta.IsStatusConditionTrue(m.Balancer.Status.Conditions, v1alpha1.ConditionReady):
		return Waiting
	}
	return Ready
}

// sumUp adds the counts and the conditions to a status that has all else.
func (f *fleet) sumUp(s *v1alpha1.BalancerPolicyStatus) {
	s.MatchedDeployments, s.Memory.Making = int32(len(f.members)), s.Memory.Making[:min(len(s.Memory.Making), mostMaking)]
	var incidents [][]v1alpha1.Incident
	for _, m := range f.members {
		if m.Stage = stageOf(m, s); m.Balancer != nil && m.Wanted != nil {
			s.Cost, incidents = cost.Sum(s.Cost, m.Balancer.Status.Cost), append(incidents, m.Balancer.Status.Incidents)
		}
		if m.Stage != Skipped && m.BadOverrides != "" && len(s.IgnoredOverrides) < mostSkips {
			s.IgnoredOverrides = append(s.IgnoredOverrides, v1alpha1.Skip{Deployment: m.Key(), Cause: cause("InvalidOverrides", m.BadOverrides)})
		}
		if *Count(s, m.Stage)++; m.Stage == Skipped && len(s.Skipped) < mostSkips {
			s.Skipped = append(s.Skipped, v1alpha1.Skip{Deployment: m.Key(), Cause: cause(m.Skip.Reason, m.Skip.Message)})
		}
	}
	var placed v1alpha1.BalancerStatus
	for _, p := range s.Pools {
		placed.Targets = append(placed.Targets, v1alpha1.TargetStatus{Name: p.Name, RequestedReplicas: p.AvailableReplicas, AvailableReplicas: p.AvailableReplicas})
	}
	s.Placement, s.Incidents = health.Placement(&placed), incident.Sum(incidents)
	f.conclude(s, f.verdict(s))
}

// NewlySkipped is the members that a status is the first to list as skipped, for a reason that their teams may not know.
func (o Outcome) NewlySkipped() (members []*Member) {
	lists := func(skips []v1alpha1.Skip, m *Member) bool {
		return slices.ContainsFunc(skips, func(s v1alpha1.Skip) bool { return s.Reason == m.Skip.Reason && s.Deployment == m.Key() })
	}
	for _, m := range o.Members {
		if m.Stage == Skipped && m.Skip.Reason != skipOptedOut && lists(o.Status.Skipped, m) && !lists(o.Policy.Status.Skipped, m) {
			members = append(members, m)
		}
	}
	return members
}

// verdict is Ready's reason and message. At most one of the three conditions holds.
type verdict struct{ holds, reason, message string }

// verdict is Ready once the policy has nothing left to do. One service's trouble must not fail the release of a whole platform.
func (f *fleet) verdict(s *v1alpha1.BalancerPolicyStatus) verdict {
	counts := fmt.Sprintf("%d of %d Deployments are ready", s.ReadyDeployments, s.MatchedDeployments)
	for _, stage := range Stages {
		if n := *Count(s, stage); n > 0 && stage != Ready {
			counts += fmt.Sprintf(", %d %s", n, strings.ToLower(string(stage)))
		}
	}
	for _, p := range s.Pools {
		if p.BlockedDeployments > 0 && s.Trial == nil {
			counts += fmt.Sprintf(". The pool %s is blocked for %d", p.Name, p.BlockedDeployments)
		}
	}
	var opens time.Time
	var windowed int32
	for _, m := range f.members {
		if m.Stage == Waiting && !m.need.opens.IsZero() {
			opens, windowed = m.need.opens, windowed+1
		}
	}
	window := " wait for a window, which opens at " + opens.UTC().Format(time.RFC3339)
	unfit := slices.IndexFunc(f.members, func(m *Member) bool { return m.Skip.Reason == skipRefused || m.Wanted != nil && m.Unfit.Reason != "" })
	switch t, busy := s.Trial, s.MovingDeployments+s.WaitingDeployments; {
	case s.MatchedDeployments == 0:
		return verdict{v1alpha1.ConditionReady, "NoMatch", "The selectors pick no Deployment"}
	case f.paused() && busy > 0:
		return verdict{"", "Paused", counts}
	case f.paused():
		return verdict{v1alpha1.ConditionReady, "Paused", counts}
	case t != nil && len(t.Deployments) == 0 && unfit >= 0:
		m := f.members[unfit]
		return verdict{v1alpha1.ConditionStalled, "TrialStalled", fmt.Sprintf("No Deployment can take the template, so all keep what they have. %s: %s", m.Key(), cmp.Or(m.Unfit.Message, m.Skip.Message))}
	case t != nil && t.Obstacle != "":
		return verdict{v1alpha1.ConditionStalled, "TrialStalled", "The template's trial has stalled, so the other Deployments keep what they have. " + t.Obstacle}
	case t != nil && len(t.Deployments) > 0 && f.onlyUnmoved() && !slices.ContainsFunc(f.members, func(m *Member) bool { return m.Wanted != nil && (m.outdated || !m.current()) }):
		return verdict{v1alpha1.ConditionReady, "NothingToMove", "Every Deployment has maxSurge 0, so none is moved. The template's trial goes on as their pods are replaced"}
	case t != nil && len(t.Deployments) > 0:
		message := "The template is on trial with " + strings.Join(t.Deployments, ", ")
		if windowed > 0 {
			message += ". They" + window
		} else if !slices.ContainsFunc(f.members, func(m *Member) bool { return tries(t, m) && m.movable() }) {
			message += ". It needs a Deployment with pods that may move, and no rollout"
		}
		return verdict{v1alpha1.ConditionReconciling, "OnTrial", message}
	case busy > windowed:
		return verdict{v1alpha1.ConditionReconciling, v1alpha1.ReasonMoving, counts}
	case windowed > 0:
		return verdict{v1alpha1.ConditionReady, "WaitingForWindow", counts + ". Moves" + window}
	case s.TroubledDeployments > 0:
		return verdict{v1alpha1.ConditionReady, "SomeInTrouble", counts}
	}
	return verdict{v1alpha1.ConditionReady, v1alpha1.ReasonAtGoal, counts}
}

func (f *fleet) conclude(s *v1alpha1.BalancerPolicyStatus, v verdict) {
	s.ObservedGeneration, s.Conditions = f.Generation, slices.Clone(f.Status.Conditions)
	for _, kind := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled} {
		c := status.Condition(kind, kind == v.holds, v.reason, v.message)
		c.ObservedGeneration = f.Generation
		meta.SetStatusCondition(&s.Conditions, c)
	}
}

// invalid is the status of a policy that cannot be acted on.
func (f *fleet) invalid(errs field.ErrorList) v1alpha1.BalancerPolicyStatus {
	s := f.Status
	s.Turns = nil
	f.conclude(&s, verdict{v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec, "Its Balancers stay as they are, and get no turns: " + errs[0].Error()})
	return s
}
