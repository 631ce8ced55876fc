package render

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cli/plan"
	"github.com/evenkeel/evenkeel/internal/cost"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

// Policy draws a BalancerPolicy: where its pods are, whose turn it is, and what it skips.
func (t Terminal) Policy(p *v1alpha1.BalancerPolicy) []Line {
	s := &p.Status
	state, sentence := policyState(p)
	lines := t.Wrap(Span{"BalancerPolicy " + p.Name + "  ", Bold}, state)
	if s.Placement != "" {
		lines = append(lines, t.field("Pods", s.Placement)...)
	}
	if s.Cost != nil {
		lines = append(lines, t.field("Cost", cost.Words(s.Cost))...)
	}
	if len(s.Turns) > 0 {
		var turns []string
		for _, turn := range s.Turns {
			turns = append(turns, fmt.Sprintf("%s (%s)", turn.Deployment, turn.Reason))
		}
		lines = append(lines, t.field("Turns", strings.Join(printable.Abridged(turns), ", "))...)
	}
	lines = slices.Concat(lines, []Line{nil}, t.Wrap(Span{Text: sentence}), t.incidents(s.Incidents), t.skips("OVERRIDES IGNORED", s.IgnoredOverrides), t.skips("SKIPPED", s.Skipped))
	if more := int(s.SkippedDeployments) - len(s.Skipped); more > 0 {
		lines = append(lines, t.Wrap(Span{fmt.Sprintf("%d more are skipped. kubectl balancer plan lists them all.", more), Dim})...)
	}
	return lines
}

// PolicySummary is a policy's state and what it waits for, in one line.
func (t Terminal) PolicySummary(p *v1alpha1.BalancerPolicy) []Line {
	state, sentence := policyState(p)
	return t.Wrap(state, Span{Text: ": " + sentence})
}

func policyState(p *v1alpha1.BalancerPolicy) (state Span, sentence string) {
	switch ready := meta.FindStatusCondition(p.Status.Conditions, v1alpha1.ConditionReady); {
	case ready == nil || p.Status.ObservedGeneration < p.Generation:
		return Span{"Pending", Yellow}, health.Unseen(p.Generation)
	case meta.IsStatusConditionTrue(p.Status.Conditions, v1alpha1.ConditionStalled):
		return Span{ready.Reason, Red}, ready.Message
	case ready.Reason == v1alpha1.ReasonAtGoal:
		return Span{"Ready", Green}, ready.Message
	default:
		return Span{ready.Reason, Yellow}, ready.Message
	}
}

func (t Terminal) skips(title string, skips []v1alpha1.Skip) []Line {
	if len(skips) == 0 {
		return nil
	}
	rows := []Line{heading(title, "REASON", "MESSAGE")}
	for _, s := range skips {
		rows = append(rows, Line{{Text: s.Deployment}, {s.Reason, Yellow}, {Text: s.Message}})
	}
	return append([]Line{nil}, t.fit(rows)...)
}

// Fleet draws what a policy would do.
func (t Terminal) Fleet(f plan.Fleet) []Line {
	lines := t.Wrap(Span{"Plan for BalancerPolicy " + f.BalancerPolicy, Bold})
	for _, note := range f.Notes {
		lines = append(lines, t.field("Note", note)...)
	}
	if len(f.Drops) > 0 {
		lines = append(lines, t.field("Drops", strings.Join(f.Drops, ", ")+". Their pods keep running.")...)
	}
	if len(f.Takes) > 0 {
		rows := []Line{heading("TAKEN", "PODS", "RESTARTS", "PLACEMENT")}
		for _, d := range f.Takes {
			rows = append(rows, Line{{Text: d.Deployment}, number(d.Pods), number(d.Restarts), {Text: d.Placement}})
		}
		lines = slices.Concat(lines, []Line{nil}, t.fit(rows, 1, 2))
	}
	sum := fmt.Sprintf("Takes %d Deployments and skips %d. %d of their %d pods would restart.", len(f.Takes), len(f.Skips), f.Restarts, f.Pods)
	return slices.Concat(lines, t.skips("SKIPPED", f.Skips), []Line{nil}, t.Wrap(Span{sum, Green}))
}
