package agones

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// History is every version of a namespace's GameServers and Fleets, each in the order stored.
type History struct {
	servers []version[*GameServer]
	fleets  []version[*Fleet]
	// Questions about changes ignore those before these positions.
	firstServer, firstFleet int
}

type version[T any] struct {
	at      time.Time
	object  T
	deleted bool
}

// Since leaves out the changes that an earlier History already had.
func (h History) Since(earlier History) History {
	h.firstServer, h.firstFleet = len(earlier.servers), len(earlier.fleets)
	return h
}

// step is one change of a server.
type step struct {
	at time.Time
	// before is nil for a new server, and after for one that is gone.
	before, after *GameServer
	// all is the servers that the change leaves.
	all map[string]*GameServer
}

// replay calls visit for each change. It returns the servers that are left.
func (h History) replay(visit func(step)) map[string]*GameServer {
	all := map[string]*GameServer{}
	for i, v := range h.servers {
		name := v.object.Name
		before := all[name]
		all[name] = v.object
		if v.deleted || v.object.gone() {
			delete(all, name)
		}
		if i >= h.firstServer && visit != nil && before != all[name] {
			visit(step{v.at, before, all[name], all})
		}
	}
	return all
}

// Servers returns the servers that are now in one of the states, or in any if none is given.
// Servers on their way out are never included.
func (h History) Servers(states ...State) []*GameServer {
	return slices.DeleteFunc(slices.Collect(maps.Values(h.replay(nil))), func(s *GameServer) bool {
		return len(states) > 0 && !slices.Contains(states, s.Status.State)
	})
}

// Server returns the named server, or nil if it is gone or on its way out.
func (h History) Server(name string) *GameServer { return h.replay(nil)[name] }

// Census counts the servers by Fleet and state, as in "cloud: 4 Ready; spot: 3 Allocated, 1 Ready".
func (h History) Census() string {
	counts := map[string]map[State]int{}
	for _, server := range h.Servers() {
		if counts[server.Fleet()] == nil {
			counts[server.Fleet()] = map[State]int{}
		}
		counts[server.Fleet()][server.Status.State]++
	}
	var fleets []string
	for _, fleet := range slices.Sorted(maps.Keys(counts)) {
		var states []string
		for _, state := range slices.Sorted(maps.Keys(counts[fleet])) {
			states = append(states, fmt.Sprint(counts[fleet][state], " ", state))
		}
		fleets = append(fleets, fleet+": "+strings.Join(states, ", "))
	}
	return strings.Join(fleets, "; ")
}

// Fewest returns the lowest number of servers that were in a state at one time.
func (h History) Fewest(state State) int {
	return h.least(func(s *GameServer) int {
		if s.Status.State == state {
			return 1
		}
		return 0
	})
}

// LeastFree returns the least that a counter had free at one time, over the Ready and the Allocated servers.
func (h History) LeastFree(key string) int {
	return h.least(func(s *GameServer) int {
		if c := s.Status.Counters[key]; s.Status.State == Ready || s.Status.State == Allocated {
			return int(c.Capacity - c.Count)
		}
		return 0
	})
}

func (h History) least(worth func(*GameServer) int) (least int) {
	for _, server := range (History{servers: h.servers[:h.firstServer]}).Servers() {
		least += worth(server)
	}
	sum := least
	h.replay(func(c step) {
		if c.before != nil {
			sum -= worth(c.before)
		}
		if c.after != nil {
			sum += worth(c.after)
		}
		least = min(least, sum)
	})
	return least
}

// Created returns the names of the servers that appeared in a Fleet.
func (h History) Created(fleet string) []string {
	var names []string
	h.replay(func(c step) {
		if c.before == nil && c.after.Fleet() == fleet {
			names = append(names, c.after.Name)
		}
	})
	return names
}

// Removed returns the names of the servers that went away while in one of the states, or in any if none is given.
func (h History) Removed(states ...State) []string {
	var names []string
	h.replay(func(c step) {
		if c.after == nil && (len(states) == 0 || slices.Contains(states, c.before.Status.State)) {
			names = append(names, c.before.Name)
		}
	})
	return names
}

// Allocations returns how often each server was allocated.
func (h History) Allocations() map[string]int {
	counts := map[string]int{}
	stamps := sets.New[string]()
	h.replay(func(c step) {
		if c.after == nil || c.after.Annotations[allocatedAnnotation] == "" {
			return
		}
		if stamp := c.after.Name + " " + c.after.Annotations[allocatedAnnotation]; !stamps.Has(stamp) {
			stamps.Insert(stamp)
			counts[c.after.Name]++
		}
	})
	return counts
}

// Size returns a Fleet's spec.replicas.
func (h History) Size(fleet string) int32 {
	sizes := h.Sizes()
	return sizes[len(sizes)-1][fleet]
}

// Sizes returns every Fleet's spec.replicas at the start, and again after each change to one of them.
func (h History) Sizes() []map[string]int32 {
	sizes := []map[string]int32{{}}
	for i, v := range h.fleets {
		last := sizes[len(sizes)-1]
		if i >= h.firstFleet && last[v.object.Name] != v.object.Spec.Replicas {
			last = maps.Clone(last)
			sizes = append(sizes, last)
		}
		last[v.object.Name] = v.object.Spec.Replicas
	}
	return sizes
}

// String lists each change of a server's state or a Fleet's size with the time it was seen.
func (h History) String() string {
	var lines []string
	last := map[string]string{}
	note := func(at time.Time, name, fact string) {
		if last[name] != fact {
			last[name] = fact
			lines = append(lines, fmt.Sprint(at.Format("15:04:05.000000 "), name, " ", fact))
		}
	}
	for _, v := range h.fleets {
		note(v.at, v.object.Name, fmt.Sprint("replicas=", v.object.Spec.Replicas))
	}
	for _, v := range h.servers {
		if v.deleted {
			note(v.at, v.object.Name, "deleted")
		} else {
			note(v.at, v.object.Name, string(v.object.Status.State))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
