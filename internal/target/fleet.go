package target

import (
	"context"
	"hash/crc32"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// A Fleet is read from its game servers. Its status is rolled up late, has no
// generation, and cannot say which claim a server went to.
var fleet = adapter{
	direct: true, removable: true,
	trim: func(u *unstructured.Unstructured, o *Object) {
		overflow, _, _ := unstructured.NestedMap(u.Object, "spec", "allocationOverflow")
		o.Counted, o.Overflow, o.Surge = true, len(overflow) > 0, rolloutSurge(u)
		o.Distributed = text(u, "spec", "scheduling") == "Distributed"
		o.tallies = templateTallies(u)
	},
	members: func(Object) *Members { return GameServers },
	read:    readFleet,
	look: func(o Object, list Lister, _ time.Time) (int64, error) {
		servers, err := list(GameServers)
		r := readFleet(o, servers)
		return max(r.Available-r.Leaving, r.Occupied), err
	},
	replicas: func(_ Object, list Lister) ([]Member, error) { return list(GameServers) },
	pods:     podsOfFleet,
	sizeFor:  fleetSize,
	churns: func(r balancer.Reading, block *v1alpha1.Blocked) bool {
		return r.Play.Digest != 0 || block != nil && block.ProbeTaken
	},
	suspect: unreadyServer,
	autoscalers: []watch.Source[Rival]{{
		Query: watch.Query{Purpose: "rivals", Resource: agones.FleetAutoscalers},
		Trim:  trimFleetAutoscaler,
	}},
}

var (
	// GameServers are a Fleet's members.
	GameServers = &Members{resource: agones.GameServers, trim: trimGameServer}
	// serverPods are the pods of all game servers. None has its Fleet's name, but each has its server's.
	serverPods = &Members{resource: podResource, trim: TrimPod}
)

// Servers lists a Fleet's game servers, with no Tally. Only a reader that has a Key follows
// their counts, which change all the time and must wake nobody on account of another Balancer.
func (r Reader) Servers(ctx context.Context, namespace, fleet string) ([]Member, error) {
	source, counts := GameServers.source(namespace, agones.FleetLabel), r.Key.Name != ""
	if counts {
		source.Purpose = "tallies"
	}
	source.Trim = func(u *unstructured.Unstructured) (Member, string) {
		server := trimGameServer(u)
		if counts {
			server.tallies = talliesAt(u, "status")
		}
		return server, u.GetLabels()[agones.FleetLabel]
	}
	source.Urgent = func(old, updated Member) bool {
		return old.Occupied != updated.Occupied || old.Reserved != updated.Reserved || old.Gone != updated.Gone
	}
	return watch.Read(ctx, r.Session, r.Client, source, namespace, fleet)
}

func podsOfFleet(_ Object, list Lister) ([]Member, error) {
	servers, err := list(GameServers)
	waiting := map[string]bool{}
	for _, s := range servers {
		if s.Node == "" && !s.Ready && !s.Gone {
			waiting[s.Name] = true
		}
	}
	if err != nil || len(waiting) == 0 {
		return nil, err
	}
	pods, err := list(serverPods)
	return slices.DeleteFunc(pods, func(pod Member) bool { return !waiting[pod.Name] }), err
}

func trimGameServer(u *unstructured.Unstructured) Member {
	state, labels := agones.State(u), u.GetLabels()
	occupied := state == agones.Allocated || state == agones.Reserved
	return Member{
		Name:      u.GetName(),
		Gone:      u.GetDeletionTimestamp() != nil || state == agones.Shutdown || state == agones.Unhealthy,
		Node:      text(u, "status", "nodeName"),
		Tolerates: tolerated(u, "spec", "template", "spec", "tolerations"),
		Refused:   state == agones.Error,
		Ready:     occupied || state == agones.Ready,
		WasReady:  occupied || state == agones.Ready || state == agones.RequestReady,
		Occupied:  occupied,
		Reserved:  state == agones.Reserved,
		Risk:      agones.RiskOf(labels),
		Set:       labels[agones.SetLabel],
		Created:   u.GetCreationTimestamp().Unix(),
		Claim:     types.UID(labels[v1alpha1.ClaimLabel]),
	}
}

func readFleet(o Object, servers []Member) (r balancer.Reading) {
	var newest Member
	for _, s := range servers {
		if !s.Gone && (s.Created > newest.Created || s.Created == newest.Created && s.Set > newest.Set) {
			newest = s
		}
	}
	var scheduled int64
	for _, s := range servers {
		switch {
		case s.Gone:
			continue
		case s.Occupied:
			if r.Occupied++; s.Reserved {
				r.Reserved++
			}
		case s.Set != newest.Set:
			r.Outdated++
		}
		if s.Node != "" || s.Ready {
			scheduled++
		}
	}
	r.Existing, r.Available = count(servers)
	r.Requested, r.Watched, r.Play = max(o.Spec, r.Occupied), true, playOf(servers, newest.Set)
	switch {
	case r.Outdated > 0:
		// Agones removes old servers whenever no new one is starting, as after a shrink, and it may start them from either
		// template. So none of the free ones is sure to stay.
		// Old servers may stay beyond the Fleet's size, and new ones may not.
		r.Leaving, r.Unpaced = max(r.Existing-max(RolloutSize(o), r.Occupied), r.Existing-r.Outdated-r.Requested, 0), true
	case o.Distributed:
		// The oldest go first, ready or not.
		r.Leaving = max(r.Existing-r.Requested, 0)
	default:
		// Packed removes the unscheduled first. After them the emptiest node goes, ready or not.
		r.Free, r.Leaving = max(r.Requested-scheduled, 0), max(scheduled-r.Requested, 0)
	}
	return r
}

// playOf leaves out the servers of other sets that have yet to start, since Agones may keep those whatever the Fleet's size.
func playOf(servers []Member, set string) (p balancer.Play) {
	var digest uint32
	for _, s := range servers {
		// A server's times are cut to the second.
		switch created := time.Unix(s.Created+1, 0); {
		case s.Gone:
			continue
		case s.Ready && created.After(p.Newest):
			p.Newest = created
		case !s.Ready && !s.WasReady && s.Set == set:
			p.Oldest = pace.Earliest(p.Oldest, created)
		}
		if s.Occupied {
			digest += crc32.ChecksumIEEE([]byte(s.Name))
			p.Digest = int64(digest>>1 | 1)
		}
	}
	return p
}

// fleetSize writes a Fleet that should hold no free server as its minimum, so that Agones does not replace a
// session that ends. But Agones then also deletes a server that returns to Ready, which must not be one that
// holds the spare, and with allocationOverflow it tells games to wind down. Those wait for the Fleet to be drained.
func fleetSize(t *Scalable, o balancer.Order, s balancer.Sizing) int64 {
	spareInSessions := s.Unit != "" && (s.Spare.Value > 0 || s.MinSpare > 0)
	if o.Next > t.Reading.Occupied || s.ReservedIsSpare && t.Reading.Reserved > 0 || (t.Object.Overflow || spareInSessions) && !o.Retired {
		return o.Next
	}
	return min(o.Min, o.Next)
}

func unreadyServer(servers []Member) (kind, name string) {
	for _, s := range servers {
		if !s.Ready && !s.Gone && (name == "" || s.Name < name) {
			name = s.Name
		}
	}
	return "GameServer", name
}

func trimFleetAutoscaler(u *unstructured.Unstructured) (_ Rival, target string) {
	return Rival{Name: "FleetAutoscaler " + u.GetName(), Remedy: "delete it, and keep the buffer in the Balancer's sizing.spare"},
		spec.Identity(v1alpha1.TargetReference{APIVersion: "agones.dev/v1", Kind: "Fleet", Name: text(u, "spec", "fleetName")})
}
