package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/evenkeel/evenkeel/balancer"
)

// Stay is a pod that would not be moved, though the policy has no place for it where it runs.
type Stay struct {
	Pod    string `json:"pod"`
	Target string `json:"target"`
	Why    string `json:"why"`
}

// stays names them, as the last pass has found them. In a target that has too many pods, it names all that could not go.
func (w *World) stays() (stays []Stay) {
	if w.pods == nil || w.Paused {
		return nil
	}
	census, surplus := w.census(), w.surplus()
	var obstacle string
	if w.pods.Refusal != nil {
		obstacle = w.pods.Refusal.Error()
	} else if !slices.ContainsFunc(w.Targets, func(t balancer.Target) bool { return surplus[t.Name] < 0 && !w.Starts(&t) }) {
		obstacle = w.keptApart()
	}
	for _, r := range census.Replicas {
		name := w.Targets[r.Pool].Name
		if why := cmp.Or(census.Stays(r), obstacle); why != "" && surplus[name] > 0 && r.Standby == "" && r.Available {
			stays = append(stays, Stay{Pod: r.Name, Target: name, Why: why})
		}
	}
	slices.SortFunc(stays, func(a, b Stay) int { return cmp.Or(strings.Compare(a.Target, b.Target), strings.Compare(a.Pod, b.Pod)) })
	return stays
}

// surplus is how many replicas each target has beyond what it would get if every pod could be moved.
func (w *World) surplus() map[string]int64 {
	s := w.last.Snapshot
	s.Targets = slices.Clone(s.Targets)
	for i := range s.Targets {
		if t := &s.Targets[i]; w.isPool(i) {
			if t.Occupied = 0; w.poolStarts(i) {
				// Only the pods' own rules can have blocked it.
				t.Memory.Blocked, t.Waits = nil, nil
			} else {
				t.Min, t.Max, t.MinPercent = 0, min(t.Max, t.Available), 0
			}
		}
	}
	surplus := map[string]int64{}
	for i, t := range balancer.Aim(s, w.in.Now).Orders {
		surplus[s.Targets[i].Name] = s.Targets[i].Available - t.Goal
	}
	return surplus
}

// keptApart names the rules of the template that can leave a successor no node, or returns "".
func (w *World) keptApart() string {
	var rules []string
	if apart := w.pods.Sets[0].Rules.Rules().Apart; len(apart) > 0 {
		rules = append(rules, "its anti-affinity over "+strings.Join(apart, " and "))
	}
	if keys := w.census().Spreads(); len(keys) > 0 {
		rules = append(rules, "its spread over "+strings.Join(keys, " and "))
	}
	if len(rules) == 0 {
		return ""
	}
	return strings.Join(rules, " or ") + " leaves no place for its successor"
}
