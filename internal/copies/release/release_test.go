package release

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// pools reads pools such as "v1:8 v2:4:rolling:blocked". A version of "-" is a copy that does not exist.
func pools(t *testing.T, text string) (all []Pool) {
	t.Helper()
	for i, word := range strings.Fields(text) {
		parts := strings.Split(word, ":")
		has := func(flag string) bool { return slices.Contains(parts, flag) }
		p := Pool{Has: Edition{parts[0], "o"}, Overlay: "o", Weight: int64(10 - i), Rolling: has("rolling"), Blocked: has("blocked")}
		if _, err := fmt.Sscan(parts[1], &p.Requested); err != nil {
			t.Fatal(err)
		}
		if !p.Rolling && !p.Blocked {
			p.Available = p.Requested
		}
		switch {
		case parts[0] == "-":
			p.Has = Edition{}
		case has("workload"):
			p.Has.Overlay, p.Overlay = "", ""
		case has("edited"):
			p.Overlay = "new"
		}
		if p.Given = p.Has; has("given") {
			p.Given.Version = "v2"
		}
		all = append(all, p)
	}
	return all
}

func TestDecide(t *testing.T) {
	first := State{Latest: "v2", Working: "v1"}
	paused, short, withdrawn := first, first, first
	paused.Paused, short.Short, withdrawn.Withdrawn = true, true, true
	for _, c := range []struct {
		name        string
		state       State
		pools, want string
	}{
		{"new copies", State{Latest: "v1"}, "-:0 -:0 v1:12:workload", "v1 v1 v1"},
		{"the fewest first, the empty not yet", first, "v1:8 v1:4 v1:0", "v1 v2 v1"},
		{"one at a time", first, "v1:2 v2:4:rolling v1:0", "v1 v2 v1"},
		{"a turn that is given stays given", first, "v1:2 v1:4:given", "v1 v2"},
		{"then the next, and the empty", first, "v1:8 v2:4 v1:6 v1:0", "v1 v2 v2 v2"},
		{"a pool that was blocked is passed over", first, "v1:1:blocked v1:12", "v1 v2"},
		{"and updated once the version works", first, "v1:1:blocked v2:4 v1:8", "v2 v2 v2"},
		{"every pool is blocked", first, "v1:1:blocked v1:4:blocked v1:0", "v2 v2 v1"},
		{"a stuck release stops", first, "v1:9 v2:4:rolling:blocked v1:0", "v1 v2 v1"},
		{"a newer one goes to the same pool", State{Latest: "v3", Working: "v1"}, "v1:2 v2:9:rolling:blocked", "v1 v3"},
		{"a rollback does not wait", State{Latest: "v1", Working: "v1"}, "v1:9 v2:4:rolling:blocked", "v1 v1"},
		{"a rollback from the second pool", State{Latest: "v1", Working: "v2"}, "v2:8:rolling:blocked v2:4", "v1 v2"},
		{"a stuck pool that is drained goes back", first, "v2:0 v1:12", "v1 v2"},
		{"a new copy in mid-release", first, "v2:4:rolling v1:8 -:0", "v2 v1 v1"},
		{"the workload is a pool too", first, "v1:4 v2:8:rolling:workload", "v1 v2"},
		{"and can show that a version works", first, "v1:4 v1:0 v2:8:workload", "v2 v2 v2"},
		{"with no replicas, the preferred pool", first, "v1:0 v1:0", "v2 v1"},
		{"a pause holds", paused, "v1:8 v1:0 -:0", "v1 v1 v1"},
		{"also between pools", paused, "v2:4 v1:8", "v2 v1"},
		{"withdrawn when no other pool has room", short, "v1:1:blocked v2:12:rolling:blocked", "v1 v1"},
		{"not while it may still start", short, "v1:1:blocked v2:12:rolling", "v1 v2"},
		{"not with nothing to go back to", short, "v2:12:rolling:blocked", "v2"},
		{"and not tried again", withdrawn, "v1:8 v1:4", "v1 v1"},
		{"with no memory, what serves is what works", State{Latest: "v2"}, "v2:4:rolling v1:8 v0:0", "v2 v1 v1"},
		{"overlays go one at a time too", State{Latest: "v1", Working: "v1"}, "v1:8:edited v1:4:edited v1:0:edited", "v1 v1+ v1+"},
		{"an overlay mends a blocked pool at once", first, "v1:1:blocked:edited v2:4:rolling", "v1+ v2"},
	} {
		c.state.Pools = pools(t, c.pools)
		var have []string
		for _, r := range Decide(c.state).Editions {
			have = append(have, r.Version+map[string]string{"new": "+"}[r.Overlay])
		}
		if strings.Join(have, " ") != c.want {
			t.Errorf("%s: %s becomes %v, want %s", c.name, c.pools, have, c.want)
		}
	}
}

func TestNothingIsOnTrialDuringAPause(t *testing.T) {
	if plan := Decide(State{Latest: "v2", Working: "v1", Paused: true, Pools: pools(t, "v1:8 v1:4")}); plan.Trial >= 0 || len(plan.Waiting) != 2 {
		t.Errorf("want both waiting and no trial, have %+v", plan)
	}
}

// Good and broken versions are shipped at random while pools grow and shrink, and writes and rollouts lag.
func TestRandomReleases(t *testing.T) {
	broken := func(version string) bool { return strings.HasPrefix(version, "broken") }
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := State{Latest: "good", Working: "good"}
		for range 2 + random.IntN(4) {
			n, r := int64(random.IntN(4)), Edition{"good", "o"}
			s.Pools = append(s.Pools, Pool{Has: r, Given: r, Overlay: "o", Requested: n, Available: n})
		}
		s.Pools[0].Requested++
		advance := func(p *Pool) {
			switch {
			case p.Has != p.Given:
				p.Has, p.Rolling, p.Available = p.Given, true, 0
			case !broken(p.Has.Version) || p.Requested == 0:
				p.Rolling, p.Blocked, p.Available = false, false, p.Requested
			default:
				p.Blocked = true
			}
		}
		decide := func() {
			plan := Decide(s)
			s.Working = plan.Working
			harmed := 0
			for i, r := range plan.Editions {
				if s.Pools[i].Given = r; broken(r.Version) {
					harmed++
				}
			}
			if harmed > 1 || broken(plan.Working) {
				t.Fatalf("seed %d: a broken version has spread: %+v", seed, s)
			}
		}
		for step := range 60 {
			switch p := &s.Pools[random.IntN(len(s.Pools))]; random.IntN(10) {
			case 0:
				s.Latest = fmt.Sprint([]string{"good", "broken"}[random.IntN(2)], step)
			case 1:
				s.Latest = s.Working
			case 2:
				p.Requested++
			case 3:
				s.Paused = random.IntN(3) == 0
			default:
				advance(p)
			}
			decide()
		}
		s.Latest, s.Paused = "last", false
		for range 4 * len(s.Pools) {
			decide()
			for i := range s.Pools {
				advance(&s.Pools[i])
			}
		}
		if slices.ContainsFunc(s.Pools, func(p Pool) bool { return p.Has.Version != "last" }) {
			t.Fatalf("seed %d: a good version has not reached every pool: %+v", seed, s)
		}
	}
}
