package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// Suppositions are the values of the flags that change where a plan starts.
type Suppositions struct {
	// Current has TARGET=REPLICAS pairs. The others name targets or groups.
	Current, Blocked, Evacuate []string
}

// suppose brings about the trouble that the flags name.
func suppose(worlds []*World, s Suppositions) error {
	s.Evacuate, s.Blocked = withMembers(worlds, s.Evacuate), withMembers(worlds, s.Blocked)
	for _, name := range s.Evacuate {
		err := eachTarget(worlds, name, func(w *World, i int) {
			if w.Evacuates {
				w.reclaim(i)
				w.Notes = append(w.Notes, "The nodes of "+name+" get a notice, and go once the replicas on them are replaced.")
				return
			}
			w.empty(i)
			w.Notes = append(w.Notes, "spec.evacuation is not set, so "+name+" loses its replicas when its nodes go.")
		})
		if err != nil {
			return fmt.Errorf("--evacuate: %w", err)
		}
	}
	for _, name := range s.Blocked {
		err := eachTarget(worlds, name, func(w *World, i int) {
			if slices.Contains(s.Evacuate, name) {
				w.note("%s can start no more replicas.", name)
			} else {
				w.empty(i)
				w.note("%s loses its replicas and can start no more.", name)
			}
			w.Starve(&w.Targets[i])
		})
		if err != nil {
			return fmt.Errorf("--blocked: %w", err)
		}
	}
	return nil
}

// withMembers puts the targets of each group in the place of its name.
func withMembers(worlds []*World, names []string) (targets []string) {
	for _, name := range names {
		var found []string
		for _, w := range worlds {
			for _, t := range w.Targets {
				if t.Name == name || t.Group > 0 && w.Groups[t.Group-1].Name == name {
					found = append(found, t.Name)
				}
			}
		}
		if len(found) == 0 {
			found = []string{name}
		}
		for _, member := range found {
			if !slices.Contains(targets, member) {
				targets = append(targets, member)
			}
		}
	}
	return targets
}

func setCurrent(worlds []*World, pairs []string) error {
	var seen []string
	for _, pair := range pairs {
		name, count, _ := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		n, err := strconv.ParseInt(strings.TrimSpace(count), 10, 32)
		if err != nil || n < 0 {
			return fmt.Errorf("--current %q: want TARGET=REPLICAS, with a whole number from 0 to %d", pair, balancer.Unlimited)
		}
		if slices.Contains(seen, name) {
			return fmt.Errorf("--current names %q twice", name)
		}
		seen = append(seen, name)
		err = eachTarget(worlds, name, func(w *World, i int) { w.run(i, n) })
		if err != nil {
			return fmt.Errorf("--current: %w", err)
		}
	}
	return nil
}

// eachTarget visits the target of that name in every Balancer that has one.
func eachTarget(worlds []*World, name string, visit func(*World, int)) error {
	var names []string
	var found bool
	for _, w := range worlds {
		for _, t := range w.Targets {
			names = append(names, t.Name)
		}
		// A workload that is not listed also goes by its own name.
		for _, spelling := range []string{name, spec.ImpliedPrefix + name} {
			if i := slices.IndexFunc(w.Targets, func(t balancer.Target) bool { return t.Name == spelling }); i >= 0 {
				visit(w, i)
				found = true
				break
			}
		}
	}
	if !found {
		return fmt.Errorf("the file has no target %q; its targets are %s", name, strings.Join(names, ", "))
	}
	return nil
}
