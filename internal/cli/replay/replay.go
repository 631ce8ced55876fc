// Package replay plays Balancers through a history of capacity, with the controller's own decision, and scores them.
package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/cost"
	"github.com/evenkeel/evenkeel/internal/sim"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// usualRatio is how many times spot's price on demand costs, where a Balancer gives no prices.
const usualRatio = 3

// Result is how one Balancer has done. Scripts read its JSON, so fields may only be added.
type Result struct {
	Balancer string   `json:"balancer"`
	Notes    []string `json:"notes,omitempty"`
	Demand   int64    `json:"demand"`
	// Seconds is how long was scored: all of the history but the first start.
	Seconds float64 `json:"seconds"`
	// FullPercent is the share of that with the demand available. CostPercent is against the demand all on the dearest target.
	FullPercent float64 `json:"fullPercent"`
	CostPercent float64 `json:"costPercent"`
	// Shortfalls is how often fewer than the demand were available.
	Shortfalls            int64    `json:"shortfalls"`
	MissingReplicaSeconds float64  `json:"missingReplicaSeconds"`
	Targets               []Target `json:"targets"`

	plot *plot
}

// Target is what one target has run.
type Target struct {
	Name string `json:"name"`
	// MeanReplicas is how many were paid for on average, and FinalReplicas how many were available at the end.
	MeanReplicas  float64 `json:"meanReplicas"`
	FinalReplicas int64   `json:"finalReplicas"`
}

// Options are the rules, and the demand of every Balancer if that is not nil.
type Options struct {
	sim.Rules
	Replicas *int64
}

// All plays each Balancer of a file, and the template of each policy.
func All(file *manifest.File, h sim.History, o Options) (results []Result, err error) {
	if h.Length <= o.Start+o.Tick {
		return nil, fmt.Errorf("the history lasts %s, which is no longer than a start and a tick", h.Length)
	}
	var balancers []*v1alpha1.Balancer
	for _, b := range file.Balancers {
		balancers = append(balancers, b.Balancer)
	}
	for _, p := range file.Policies {
		balancers = append(balancers, spec.FromTemplate("policy", p.Name, p.Spec.Template.Spec))
	}
	for _, b := range balancers {
		demand, err := demandOf(file, b, o.Replicas)
		var r Result
		if err == nil {
			r, err = play(b, demand, h, o.Rules, sim.MostEffort/len(balancers))
		}
		if err != nil {
			return nil, fmt.Errorf("%s/%s: %w", b.Namespace, b.Name, err)
		}
		results = append(results, r)
	}
	return results, nil
}

func demandOf(file *manifest.File, b *v1alpha1.Balancer, given *int64) (int64, error) {
	if b.Spec.Replicas != nil {
		given = cmp.Or(given, new(int64(*b.Spec.Replicas)))
	} else if b.Spec.WorkloadRef != nil {
		own, _ := file.Replicas(b.Namespace, spec.Deployment(b.Spec.WorkloadRef.Name))
		given = cmp.Or(given, own)
	}
	switch {
	case spec.Allocations(b):
		return 0, errors.New("spec.sizing.demand: a history has no game sessions, so only Replicas can be played")
	case given == nil || *given == 0:
		return 0, errors.New("it has no demand; give --replicas, spec.replicas or its Deployment's manifest")
	}
	return *given, nil
}

// start is the Balancer with empty targets, and what must be said of how it is played.
func start(b *v1alpha1.Balancer, demand int64, h sim.History, rules sim.Rules) (c sim.Cluster, _ sim.Rules, notes []string, err error) {
	c.Snapshot = convert.Snapshot(b)
	c.Demand, c.Paused = demand, false
	unused := maps.Clone(h.Capacity)
	maps.DeleteFunc(unused, func(name string, _ []sim.Change) bool {
		return slices.ContainsFunc(b.Spec.Targets, func(t v1alpha1.Target) bool { return t.Name == name })
	})
	names := strings.Join(slices.Sorted(maps.Keys(unused)), ", ")
	if len(unused) == len(h.Capacity) {
		return c, rules, nil, fmt.Errorf("none of its targets has a name of the history's: %s", names)
	} else if len(unused) > 0 {
		notes = append(notes, "It has no target for "+names+".")
	}
	if b.Spec.Evacuation == nil && rules.Notice > 0 {
		notes, rules.Notice = append(notes, "spec.evacuation is not set, so it sees no notice."), 0
	}
	if len(spec.Windows(b)) > 0 {
		rules.Window = func(now time.Time) (bool, time.Time) {
			w, _ := spec.WindowAt(b, now) // a file with a bad window has been refused
			return w.Open, w.Until
		}
	}
	if !cost.Priced(b.Spec.Targets) {
		notes = append(notes, fmt.Sprintf("Not every target has a price, so a target with no history is taken to cost %d times one that has.", usualRatio))
		for i := range c.Targets {
			if c.Targets[i].Price = 1; h.Capacity[c.Targets[i].Name] == nil {
				c.Targets[i].Price = usualRatio
			}
		}
	}
	return c, rules, notes, nil
}

func play(b *v1alpha1.Balancer, demand int64, h sim.History, rules sim.Rules, effort int) (Result, error) {
	c, rules, notes, err := start(b, demand, h, rules)
	if err != nil {
		return Result{}, err
	}
	r := Result{Balancer: c.Key, Notes: notes, Demand: demand, Targets: make([]Target, len(c.Targets)), plot: newPlot(h.Length, len(c.Targets))}
	// The first replicas are available at a tick.
	scored := (rules.Start + rules.Tick - 1) / rules.Tick * rules.Tick
	var short bool
	err = c.Replay(h, rules, effort, func(s sim.Stretch) {
		seconds, missing := max(s.To-max(s.From, scored), 0).Seconds(), demand
		for i := range r.Targets {
			t := &r.Targets[i]
			t.MeanReplicas, t.FinalReplicas, missing = t.MeanReplicas+seconds*float64(s.Running[i]), s.Available[i], missing-s.Available[i]
		}
		if r.Seconds += seconds; missing <= 0 {
			r.FullPercent += seconds
		} else if r.MissingReplicaSeconds += seconds * float64(missing); !short && seconds > 0 {
			r.Shortfalls++
		}
		short = missing > 0 && seconds > 0
		r.plot.add(s, short)
	})
	r.FullPercent *= 100 / r.Seconds
	r.settle(b, c.Targets)
	return r, err
}

// settle turns the sums of replicas into means, and prices them. Pods in no pool cost the most.
func (r *Result) settle(b *v1alpha1.Balancer, targets []balancer.Target) {
	dearest := slices.MaxFunc(targets[:len(b.Spec.Targets)], func(a, b balancer.Target) int { return cmp.Compare(a.Price, b.Price) }).Price
	for i, t := range targets {
		share := 1.0
		if t.Price < dearest && !spec.Implied(b, t.Name) {
			share = t.Price / dearest
		}
		own := &r.Targets[i]
		own.Name, own.MeanReplicas = t.Name, own.MeanReplicas/r.Seconds
		r.CostPercent += 100 * own.MeanReplicas * share / float64(r.Demand)
	}
	if rest := len(b.Spec.Targets); rest < len(r.Targets) && r.Targets[rest].MeanReplicas == 0 {
		r.Targets = r.Targets[:rest]
	}
}
