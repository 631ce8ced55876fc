package health

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cost"
	"github.com/evenkeel/evenkeel/internal/incident"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
)

// Summary is one Balancer at a glance. Scripts read its JSON, so fields may only be added.
type Summary struct {
	Namespace string         `json:"namespace"`
	Name      string         `json:"name"`
	State     State          `json:"state"`
	Trouble   bool           `json:"trouble"`
	Message   string         `json:"message"`
	Demand    int32          `json:"demand"`
	Total     int32          `json:"total"`
	Available int32          `json:"available"`
	Placement string         `json:"placement"`
	Cost      *v1alpha1.Cost `json:"cost,omitempty"`

	Targets   []Target            `json:"targets"`
	Incidents []v1alpha1.Incident `json:"incidents,omitempty"`
}

// Target is one target in a summary.
type Target struct {
	Name      string               `json:"name"`
	State     v1alpha1.TargetState `json:"state"`
	Reason    string               `json:"reason,omitempty"`
	Goal      int32                `json:"goal"`
	Requested int32                `json:"requested"`
	Available int32                `json:"available"`
}

// List has the worst first.
type List struct {
	Items []Summary `json:"items"`
	// Cost is their sum.
	Cost *v1alpha1.Cost `json:"cost,omitempty"`
}

// Unseen explains Pending, for a spec that is newer than its status.
func Unseen(generation int64) string {
	return fmt.Sprintf("Waiting for the controller to see generation %d of the spec", generation)
}

// Summarize works the state out anew, since the status has no sentence for it, and the controller may not run.
func Summarize(b *v1alpha1.Balancer) Summary {
	status := &b.Status
	s := Summary{
		Namespace: b.Namespace, Name: b.Name, Demand: status.Demand, Total: status.DesiredReplicas, Available: status.AvailableReplicas,
		Placement: Placement(status), Cost: status.Cost, Targets: []Target{}, Incidents: incident.Now(status.Incidents),
	}
	switch s.State, s.Message = Of(status, b.Spec.Paused); {
	case stored.Problem(b) != "":
		s.State, s.Message = Stalled, stored.Problem(b)
	case status.ObservedGeneration < b.Generation && !s.State.Trouble():
		s.State, s.Message = Pending, Unseen(b.Generation)
	}
	if s.Trouble = s.State.Trouble(); !s.Trouble && b.Annotations[v1alpha1.IgnoredAnnotation] != "" {
		s.Trouble, s.Message = true, "Overrides are ignored: "+b.Annotations[v1alpha1.IgnoredAnnotation]
	}
	for _, t := range status.Targets {
		s.Targets = append(s.Targets, Target{t.Name, t.State, t.Reason, t.GoalReplicas, t.RequestedReplicas, t.AvailableReplicas})
	}
	return s
}

// ListOf sums up all the Balancers, or only those in trouble.
func ListOf(balancers []v1alpha1.Balancer, onlyTrouble bool) List {
	items, sum := []Summary{}, (*v1alpha1.Cost)(nil)
	for i := range balancers {
		if s := Summarize(&balancers[i]); s.Trouble || !onlyTrouble {
			items, sum = append(items, s), cost.Sum(sum, s.Cost)
		}
	}
	slices.SortFunc(items, func(a, b Summary) int {
		return cmp.Or(a.State.Compare(b.State), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return List{items, sum}
}
