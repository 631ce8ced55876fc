// Package release decides which version of a workload each of its copies is to
// have, so that a release goes one pool at a time. It is pure, as the decision is.
package release

import "slices"

// Edition names a version of the workload's pod template, and an overlay.
type Edition struct{ Version, Overlay string }

// Pool is a copy, or the workload itself.
type Pool struct {
	// Has is what it is made of, and is empty for a copy that does not exist. Given is what the last plan gave it.
	Has, Given Edition
	// Overlay is the one that the spec has now. It is empty for the workload, which rolls out by itself.
	Overlay string

	Weight, Requested, Available int64
	Blocked                      bool
	// Rolling is set while it has a rollout that is waited for.
	Rolling bool
}

// State is all that a plan depends on.
type State struct {
	// Latest is the workload's version, and Paused its spec.paused.
	Latest string
	Paused bool
	// Working and Withdrawn are the last plan's. Withdrawn is set only if that was for the same Latest.
	Working   string
	Withdrawn bool
	// Short is set if some of the total has no working target to run in.
	Short bool
	Pools []Pool
}

// Plan says what each copy is to be made of.
type Plan struct {
	// Editions is in the order of the pools.
	Editions []Edition
	// Working is the latest version that a pool has finished rolling out.
	Working string
	// Withdrawn is set once Latest has been taken back.
	Withdrawn bool
	// Trial is the pool that has yet to show that Latest works, or -1.
	Trial int
	// Waiting lists the pools that run replicas and are yet to have their turn.
	Waiting []int
}

func (p Pool) isCopy() bool { return p.Overlay != "" }

// serving is set if the pool can show whether a version works.
func (p Pool) serving() bool { return p.Requested > 0 && !p.Blocked }

// busy is set from when a pool is given a recipe until it has rolled that out.
func (p Pool) busy() bool { return p.Rolling || p.serving() && p.Has != p.Given }

func (p Pool) proves(version string) bool {
	return p.Has.Version == version && p.Has == p.Given && !p.Rolling && p.Available > 0
}

// Decide makes the next plan.
func Decide(s State) Plan {
	s.Pools = slices.Clone(s.Pools)
	for i, p := range s.Pools {
		// A recipe that has been lost cannot be made again.
		if !s.known(p.Given.Version) || p.Given.Overlay != p.Overlay && p.Given.Overlay != p.Has.Overlay {
			s.Pools[i].Given = p.Has
		}
	}
	plan := Plan{Working: s.working(), Trial: -1, Editions: make([]Edition, len(s.Pools))}
	// The version that is on its way out to the pools.
	goal := s.Latest
	if plan.Withdrawn = plan.Working != s.Latest && (s.Withdrawn || s.failing()); plan.Withdrawn {
		goal = plan.Working
	}
	proven := goal == plan.Working
	turn := s.turn(goal, plan.Working)
	if !proven && !s.Paused && turn >= 0 && (s.Pools[turn].serving() || s.Pools[turn].Rolling) {
		plan.Trial = turn
	}
	// With no pool to try it in, it may be the mending of what has blocked them all.
	untried := plan.Trial < 0

	for i, p := range s.Pools {
		next := Edition{goal, p.Overlay}
		switch {
		case !p.isCopy(), s.Paused && p.Given.Version != "":
			next = p.Given
		case p.Given.Version == "" && (s.Paused || !proven):
			next.Version = plan.Working
		case i == turn, p.Given.Version == "", p.busy() && proven, p.Blocked && !p.busy() && untried:
		case !p.serving() && !p.busy():
			next.Version = plan.Working
		default:
			next = p.Given
		}
		if plan.Editions[i] = next; p.isCopy() && p.serving() && next != (Edition{goal, p.Overlay}) {
			plan.Waiting = append(plan.Waiting, i)
		}
	}
	return plan
}

// known reports whether a version's pod template is still to be had.
func (s State) known(version string) bool {
	return version == s.Latest || version != "" && slices.ContainsFunc(s.Pools, func(p Pool) bool { return p.Has.Version == version })
}

// working is the version to fall back on. With no memory of one, it is that which serves best.
func (s State) working() string {
	if slices.ContainsFunc(s.Pools, func(p Pool) bool { return p.proves(s.Latest) && !s.Paused }) {
		return s.Latest
	}
	if s.known(s.Working) {
		return s.Working
	}
	older := s.best(func(p Pool) bool { return p.Has.Version != "" && p.Has.Version != s.Latest && !p.Rolling }, func(p Pool) int64 { return -p.Available })
	if older < 0 {
		return s.Latest
	}
	return s.Pools[older].Has.Version
}

// failing reports whether the latest version has blocked a copy that the total cannot do without.
func (s State) failing() bool {
	return s.Short && !s.Paused && slices.ContainsFunc(s.Pools, func(p Pool) bool {
		return p.isCopy() && p.Has.Version == s.Latest && p.Rolling && p.Blocked
	})
}

// turn is the one pool that may roll out now, or -1.
func (s State) turn(goal, working string) int {
	proven := goal == working
	fewest := func(p Pool) int64 { return p.Requested }
	trying := func(p Pool) bool { return p.Given.Version == goal && (p.busy() || !proven && p.serving()) }
	for _, eligible := range []func(Pool) bool{
		func(p Pool) bool { return trying(p) && p.isCopy() },
		// A newer version goes where an earlier one is stuck, so that no second pool is harmed.
		func(p Pool) bool { return p.busy() && p.isCopy() && p.Given.Version != working },
		func(p Pool) bool { return p.busy() && p.isCopy() },
		trying,
		func(p Pool) bool { return p.serving() && p.isCopy() && p.Given != Edition{goal, p.Overlay} },
	} {
		if i := s.best(eligible, fewest); i >= 0 {
			return i
		}
	}
	if proven || slices.ContainsFunc(s.Pools, func(p Pool) bool { return p.Requested > 0 }) {
		return -1
	}
	// Nothing runs, so the pool that gets the first replica will try it.
	return s.best(Pool.isCopy, func(p Pool) int64 { return -p.Weight })
}

// best is the first of the eligible pools with the lowest rank, or -1.
func (s State) best(eligible func(Pool) bool, rank func(Pool) int64) int {
	found := -1
	for i, p := range s.Pools {
		if eligible(p) && (found < 0 || rank(p) < rank(s.Pools[found])) {
			found = i
		}
	}
	return found
}
