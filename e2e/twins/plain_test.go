package twins

import (
	"slices"

	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// This file says what plain Kubernetes could do with a copy's own pods and nodes. The flag -plain checks it against the real thing.

// serving is how many pods are available when all is well.
func (s *script) serving(f frame) int {
	if s.passive {
		return min(f.desired, 1)
	}
	return f.desired
}

// sick counts the replicas that an event keeps unready. Kubernetes does not replace them.
func (s *script) sick(f frame) int {
	if s.passive {
		return 0
	}
	return f.count(func(p pod) bool {
		return p.placed() && p.replica && p.fault != "" && (!p.ready || p.fault == fixture.Unready)
	})
}

func (s *script) free(f frame, n node) int {
	free := s.fleet.room
	for _, p := range slices.Concat(f.pods, f.others) {
		if p.node == n.name {
			free -= p.cores
		}
	}
	return free
}

// open reports whether a plain pod tolerates the node.
func (s *script) open(n node) bool {
	return s.toleratesAll || !n.cordoned && (!n.spot || !s.fleet.preset.tainted)
}

// mayBeRejected reports whether the scheduler could keep sending a plain pod to a kubelet that rejects it.
func (s *script) mayBeRejected(f frame) bool {
	return slices.ContainsFunc(f.nodes, func(n node) bool { return n.rejects && s.open(n) })
}

// perZone counts pods as a spread does, in each zone that has a node.
func (s *script) perZone(f frame, counts func(pod) bool) map[string]int {
	found := map[string]int{}
	for _, n := range f.nodes {
		found[n.zone] += f.count(func(p pod) bool {
			return p.node == n.name && p.alive() && counts(p) && (s.labelKey == "" || p.version == f.version)
		})
	}
	return found
}

// neighbour reports whether the workload's anti-affinity or host port keeps a pod on one node from running on another.
func (s *script) neighbour(a, b node) bool {
	return s.apart != "" && a.name == b.name || s.apart == apartByZone && a.zone == b.zone
}

// fits lists the nodes that have room for one more plain pod. The spread does not count the pod that it is to replace.
func (s *script) fits(f frame, replaced pod) []node {
	counts, fewest := s.perZone(f, func(p pod) bool { return !p.same(replaced) }), len(f.pods)
	for _, count := range counts {
		fewest = min(fewest, count)
	}
	return filter(f.nodes, func(n node) bool {
		crowded := f.count(func(p pod) bool {
			other, found := f.node(p.node)
			return found && s.neighbour(n, other)
		}) > 0
		return s.open(n) && !n.rejects && !crowded && s.free(f, n) > 0 && (s.spread != hardZones || counts[n.zone] == fewest)
	})
}

// quotaFull counts only replicas, since without Evenkeel there are no other pods. One whose node has gone would still be a replica.
func (s *script) quotaFull(f frame) bool {
	return s.quota > 0 && f.count(func(p pod) bool {
		_, hasNode := f.node(p.node)
		return p.replica && !p.pending() || p.node != "" && !hasNode
	}) >= s.quota
}

// couldStart reports whether a missing replica would get a node now.
func (s *script) couldStart(f frame) bool {
	return len(s.fits(f, pod{})) > 0 && !s.quotaFull(f) && !s.mayBeRejected(f) && (s.strategy != recreate || !f.rolling()) && !s.awaitsCollection(f)
}

// awaitsCollection reports whether a Deployment that can have no extra pod lacks only those of deleted nodes. Its ReplicaSet still
// counts them, with or without Evenkeel. The twin may have been spared only because the scheduler chose another node.
func (s *script) awaitsCollection(f frame) bool {
	lost := f.count(func(p pod) bool {
		return p.replica && p.exiting && p.node != "" && !slices.ContainsFunc(f.nodes, func(n node) bool { return n.name == p.node })
	})
	return !s.surges() && lost > 0 && lost+f.count(func(p pod) bool { return p.replica && p.alive() }) >= f.desired
}

// rolloutFloor is the fewest available pods that the Deployment's own rollout leaves.
func (s *script) rolloutFloor(f frame) int {
	switch s.strategy {
	case recreate:
		return 0
	case noSurge:
		return f.desired - 1
	case surgeOnly:
		return f.desired
	}
	return f.desired - f.desired/4
}

// budgetFloor is the fewest available pods that an eviction may leave.
func (s *script) budgetFloor(f frame) int {
	return map[budget]int{noneDown: f.desired, oneDown: f.desired - 1, halfUp: (f.desired + 1) / 2}[s.budget]
}

// evictable lists the pods of a drain that nothing but Evenkeel would keep. The API server ignores do-not-disrupt.
func (s *script) evictable(f frame) []pod {
	if s.budget != "" && f.count(func(p pod) bool { return p.available() && p.replica }) <= s.budgetFloor(f) {
		return nil
	}
	return filter(f.pods, func(p pod) bool { return f.drains(p) && (!p.guarded || s.guard.annotation() != "") })
}
