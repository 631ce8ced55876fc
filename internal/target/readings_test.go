package target

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
)

// The statuses of the custom kinds have the fields, and the omissions, that their controllers' source gives them.
const (
	aDeployment        = "apiVersion: apps/v1, kind: Deployment, "
	aStatefulSet       = "apiVersion: apps/v1, kind: StatefulSet, "
	aFleet             = "apiVersion: agones.dev/v1, kind: Fleet, "
	aPool              = "apiVersion: example.com/v1, kind: Pool, "
	aRollout           = "apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {generation: 3}, "
	aCloneSet          = "apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, metadata: {generation: 3}, "
	aLeaderWorkerSet   = "apiVersion: leaderworkerset.x-k8s.io/v1, kind: LeaderWorkerSet, metadata: {generation: 3}, "
	aMachineDeployment = "apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {generation: 3}, "
	aBalancer          = "apiVersion: balancer.x-k8s.io/v1alpha1, kind: Balancer, metadata: {generation: 3}, "
)

type (
	reading = balancer.Reading
	members = []Member
)

func readyPods(ordinals ...int) (pods members) {
	for _, n := range ordinals {
		pods = append(pods, Member{Name: fmt.Sprint("db-2-", n), Ready: true})
	}
	return pods
}

func terminating(ordinals ...int) members {
	pods := readyPods(ordinals...)
	for i := range pods {
		pods[i].Gone = true
	}
	return pods
}

func podsOf(set types.UID, n int, readySince int64) members {
	return slices.Repeat(members{{Owner: set, Ready: true, ReadySince: readySince}}, n)
}

// target reads a manifest as the controller would, with a selector that finds the given members.
func target(t *testing.T, manifest string, list Lister) *Scalable {
	t.Helper()
	u := parse(t, manifest)
	ref := v1alpha1.TargetReference{APIVersion: u.GetAPIVersion(), Kind: u.GetKind(), Name: "web"}
	object, _ := adapterFor(ref).object(u)
	object.Selector = "app=web"
	found, err := New(ref, object, list)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestReadings(t *testing.T) {
	var servers members
	for _, status := range []string{"state: Allocated", "state: Reserved", "state: Ready", "state: Scheduled, nodeName: one", "state: Starting", "state: Error", "state: Shutdown", "state: Unhealthy"} {
		servers = append(servers, trimGameServer(parse(t, "status: {"+status+"}")))
	}
	for _, test := range []struct {
		name, object string
		members      members
		want         reading
	}{
		{
			"a Deployment's unready pods are free, and its merely ready ones are not",
			aDeployment + "spec: {replicas: 10}, status: {replicas: 10, updatedReplicas: 10, readyReplicas: 7, availableReplicas: 5}", nil,
			reading{Requested: 10, Existing: 10, Available: 5, Warming: 2, Free: 3},
		},
		{
			"a shrink that the status has yet to show",
			aDeployment + "metadata: {generation: 2}, spec: {replicas: 4}, status: {observedGeneration: 1, replicas: 10, updatedReplicas: 10, readyReplicas: 10, availableReplicas: 10}", nil,
			reading{Requested: 4, Existing: 10, Available: 10, Leaving: 6, Stale: true},
		},
		{
			"nothing is free in a broken rollout, and its own surge is not leaving",
			aDeployment + "spec: {replicas: 40}, status: {replicas: 50, updatedReplicas: 20, readyReplicas: 30, availableReplicas: 30}", nil,
			reading{Requested: 40, Existing: 50, Available: 30, Outdated: 30, Divided: true},
		},
		{
			"a shrunk rollout loses pods although it has no more available than it requests",
			aDeployment + "spec: {replicas: 30}, status: {replicas: 50, updatedReplicas: 20, readyReplicas: 30, availableReplicas: 30}", nil,
			reading{Requested: 30, Existing: 50, Available: 30, Outdated: 30, Divided: true, Leaving: 12, Overshoot: 1},
		},
		{
			"so does one whose new pods a quota keeps from being created",
			aDeployment + "spec: {replicas: 30}, status: {replicas: 30, readyReplicas: 30, availableReplicas: 30, unavailableReplicas: 20}", nil,
			reading{Requested: 30, Existing: 30, Available: 30, Outdated: 30, Divided: true, Leaving: 12, Overshoot: 1},
		},
		{
			"a healthy rollout's surge absorbs its rounding",
			aDeployment + "spec: {replicas: 8, paused: true}, status: {replicas: 10, updatedReplicas: 4, readyReplicas: 10, availableReplicas: 10}", nil,
			reading{Requested: 8, Existing: 10, Available: 10, Outdated: 6, Divided: true},
		},
		{
			"a paused Deployment with a new template and one ReplicaSet is not rolling out",
			aDeployment + "spec: {replicas: 6, paused: true}, status: {replicas: 8, readyReplicas: 8, availableReplicas: 8}", members{{Size: 6}, {}},
			reading{Requested: 6, Existing: 8, Available: 8, Leaving: 2},
		},
		{
			"one with two ReplicaSets is",
			aDeployment + "spec: {replicas: 8, paused: true}, status: {replicas: 10, readyReplicas: 6, availableReplicas: 6}", members{{Size: 6}, {Size: 4}},
			reading{Requested: 8, Existing: 10, Available: 6, Outdated: 10, Divided: true},
		},
		{
			"a kind in lower case has the same adapter",
			"apiVersion: apps/v1, kind: deployment, spec: {replicas: 4}, status: {replicas: 4, updatedReplicas: 4, readyReplicas: 3, availableReplicas: 3}", nil,
			reading{Requested: 4, Existing: 4, Available: 3, Free: 1},
		},
		{
			"a StatefulSet's top ordinals are free only above the last ready one",
			aStatefulSet + "spec: {replicas: 6, ordinals: {start: 10}}, status: {replicas: 6, updatedReplicas: 6, readyReplicas: 2, availableReplicas: 2}", readyPods(10, 13),
			reading{Requested: 6, Existing: 6, Available: 2, Free: 2},
		},
		{
			"a shrunk StatefulSet loses its ready top and keeps its broken bottom",
			aStatefulSet + "spec: {replicas: 3}, status: {replicas: 5, updatedReplicas: 5, readyReplicas: 3, availableReplicas: 3}", readyPods(2, 3, 4),
			reading{Requested: 3, Existing: 5, Available: 3, Leaving: 2},
		},
		{
			"a StatefulSet's terminating pods do not count, and are free",
			aStatefulSet + "spec: {replicas: 4}, status: {replicas: 4, updatedReplicas: 4, readyReplicas: 4, availableReplicas: 4}", append(readyPods(0, 1), terminating(2, 3)...),
			reading{Requested: 4, Existing: 4, Available: 2, Free: 2},
		},
		{
			"a Packed Fleet's unscheduled servers are free", aFleet + "spec: {replicas: 6, scheduling: Packed}", servers,
			reading{Requested: 6, Existing: 6, Available: 3, Occupied: 2, Reserved: 1, Free: 2, Silent: true, Watched: true},
		},
		{
			"a Distributed Fleet has none free", aFleet + "spec: {replicas: 6, scheduling: Distributed}", servers,
			reading{Requested: 6, Existing: 6, Available: 3, Occupied: 2, Reserved: 1, Silent: true, Watched: true},
		},
		{
			"a Fleet at 0 still requests its occupied servers", aFleet + "spec: {replicas: 0}, status: {readyReplicas: 9}", servers,
			reading{Requested: 2, Existing: 6, Available: 3, Occupied: 2, Reserved: 1, Leaving: 1, Silent: true, Watched: true},
		},
		{
			"a custom kind's ready count", aPool + "spec: {replicas: 5}, status: {replicas: 5, readyReplicas: 3, observedGeneration: abc}", nil,
			reading{Requested: 5, Existing: 5, Available: 3, Silent: true},
		},
		{
			"a custom kind's ready count does not run ahead of minReadySeconds", aPool + "spec: {replicas: 5, minReadySeconds: 9}, status: {replicas: 5, readyReplicas: 3}", nil,
			reading{Requested: 5, Existing: 5, Warming: 3, Free: 5, Silent: true},
		},
		{
			"a custom kind's pods", aPool + "spec: {replicas: 2}, status: {replicas: 2}", readyPods(1, 2, 3),
			reading{Requested: 2, Existing: 3, Available: 3, Leaving: 1, Silent: true},
		},
		{
			"a custom kind's surplus that only terminates takes nothing more",
			aPool + "spec: {replicas: 2}, status: {replicas: 4, readyReplicas: 2}", append(readyPods(0, 1), terminating(2, 3)...),
			reading{Requested: 2, Existing: 2, Available: 2, Silent: true},
		},
		{
			"but before its shrink, a terminating pod may have been replaced",
			aPool + "spec: {replicas: 2}, status: {replicas: 4, readyReplicas: 3}", append(readyPods(0, 1, 2), terminating(3)...),
			reading{Requested: 2, Existing: 3, Available: 3, Leaving: 2, Silent: true},
		},
		{
			"a rollout that is below its size may have extra replicas all the same",
			aPool + "spec: {replicas: 20}, status: {replicas: 17, updatedReplicas: 2, readyReplicas: 17}", nil,
			reading{Requested: 20, Existing: 17, Available: 17, Outdated: 15, Overshoot: 2, Silent: true},
		},
		{
			"a blue-green Rollout counts its active replicas, whatever its preview",
			aRollout + `spec: {replicas: 10}, status: {observedGeneration: "3", replicas: 20, HPAReplicas: 10, updatedReplicas: 10, readyReplicas: 10, availableReplicas: 10, blueGreen: {activeSelector: abc}}`, nil,
			reading{Requested: 10, Existing: 10, Available: 10},
		},
		{
			"a shrunk one is stale by a generation that is a string",
			aRollout + `spec: {replicas: 6}, status: {observedGeneration: "2", replicas: 11, HPAReplicas: 10, updatedReplicas: 1, readyReplicas: 10, availableReplicas: 10, blueGreen: {activeSelector: abc}}`, nil,
			reading{Requested: 6, Existing: 10, Available: 10, Leaving: 4, Stale: true},
		},
		{
			"a Rollout's canaries stay, and may go with a shrink",
			aRollout + `spec: {replicas: 10}, status: {observedGeneration: "3", replicas: 13, HPAReplicas: 13, updatedReplicas: 3, readyReplicas: 12, availableReplicas: 12}`, nil,
			reading{Requested: 10, Existing: 13, Available: 12, Outdated: 10, Overshoot: 1},
		},
		{
			"a Rollout's absent count is 0",
			aRollout + `spec: {replicas: 2}, status: {observedGeneration: "3", replicas: 2, HPAReplicas: 2, updatedReplicas: 2, readyReplicas: 2}`, readyPods(0, 1),
			reading{Requested: 2, Existing: 2, Warming: 2, Free: 2},
		},
		{
			"a CloneSet's surge stays",
			aCloneSet + "spec: {replicas: 10}, status: {observedGeneration: 3, replicas: 12, updatedReplicas: 2, readyReplicas: 12, availableReplicas: 12}", nil,
			reading{Requested: 10, Existing: 12, Available: 12, Outdated: 10},
		},
		{
			"a CloneSet's ready pods are not available while a lifecycle hook holds them",
			aCloneSet + "spec: {replicas: 2}, status: {observedGeneration: 3, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 0}", readyPods(0, 1),
			reading{Requested: 2, Existing: 2, Warming: 2, Free: 2},
		},
		{
			"a LeaderWorkerSet's Ready leaders are no ready groups",
			aLeaderWorkerSet + "spec: {replicas: 4}, status: {observedGeneration: 3, replicas: 4, updatedReplicas: 4}", readyPods(0, 1, 2, 3),
			reading{Requested: 4, Existing: 4, Free: 4},
		},
		{
			"its groups that terminate do not count",
			aLeaderWorkerSet + "spec: {replicas: 4}, status: {observedGeneration: 3, replicas: 4, updatedReplicas: 4, readyReplicas: 3}", append(readyPods(0, 1), terminating(2, 3)...),
			reading{Requested: 4, Existing: 4, Available: 1, Free: 2},
		},
		{
			"but they cost nothing once it says that the rest are whole",
			aLeaderWorkerSet + `spec: {replicas: 2}, status: {observedGeneration: 3, replicas: 4, updatedReplicas: 4, readyReplicas: 2, conditions: [{type: Available, status: "True"}]}`,
			append(readyPods(0, 1), terminating(2, 3)...),
			reading{Requested: 2, Existing: 4, Available: 2},
		},
		{
			"its surge groups serve",
			aLeaderWorkerSet + "spec: {replicas: 2, rolloutStrategy: {rollingUpdateConfiguration: {maxSurge: 1}}}, status: {observedGeneration: 3, replicas: 3, updatedReplicas: 2, readyReplicas: 2}", readyPods(0, 2),
			reading{Requested: 2, Existing: 3, Available: 2, Outdated: 1},
		},
		{
			"a MachineDeployment's draining Machines take nothing more",
			aMachineDeployment + "spec: {replicas: 6}, status: {observedGeneration: 3, replicas: 10, upToDateReplicas: 10, readyReplicas: 6, availableReplicas: 6}", nil,
			reading{Requested: 6, Existing: 10, Available: 6},
		},
		{
			"its surge stays",
			aMachineDeployment + "spec: {replicas: 6, rollout: {strategy: {rollingUpdate: {maxSurge: 2}}}}, status: {observedGeneration: 3, replicas: 8, upToDateReplicas: 2, readyReplicas: 6, availableReplicas: 6}", nil,
			reading{Requested: 6, Existing: 8, Available: 6, Outdated: 6},
		},
		{
			"and in v1beta1, a shrink in mid-rollout may take any",
			aMachineDeployment + "spec: {replicas: 4, strategy: {rollingUpdate: {maxSurge: 2}}}, status: {observedGeneration: 3, replicas: 8, updatedReplicas: 4, readyReplicas: 4, availableReplicas: 4}", nil,
			reading{Requested: 4, Existing: 8, Available: 4, Outdated: 4, Leaving: 2},
		},
		{
			"a nested Balancer's probe is no shrink",
			aBalancer + "spec: {replicas: 8}, status: {observedGeneration: 3, replicas: 9, availableReplicas: 8}", nil,
			reading{Requested: 8, Existing: 9, Available: 8},
		},
		{
			"one that makes no decisions vouches for nothing",
			aBalancer + `spec: {replicas: 8}, status: {observedGeneration: 3, replicas: 8, availableReplicas: 8, conditions: [{type: Balancing, status: "False", reason: InvalidSpec}]}`, nil,
			reading{Requested: 8, Existing: 8, Free: 8},
		},
	} {
		got := target(t, test.object, func(*Members) (members, error) { return test.members, nil }).Reading
		if diff := cmp.Diff(test.want, got, cmpopts.IgnoreFields(reading{}, "Play")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.name, diff)
		}
	}
}

func TestPlay(t *testing.T) {
	match := func(name string) Member { return Member{Name: name, Ready: true, Occupied: true, Created: 10} }
	servers := members{
		match("a"), match("b"), {Ready: true, Created: 20}, {Created: 30}, {Created: 40},
		{Created: 1, WasReady: true}, {Created: 2, Set: "old"}, {Created: 3, Gone: true}, {Created: 50, Ready: true, Occupied: true, Gone: true},
	}
	got := playOf(servers, "")
	if got.Oldest.Unix() != 31 || got.Newest.Unix() != 21 {
		t.Errorf("want the oldest that is starting at 31 and the newest that has started at 21, have %+v", got)
	}
	if same := playOf(members{match("b"), match("a")}, ""); same.Digest != got.Digest {
		t.Error("the same matches have another digest")
	}
	if other := playOf(members{match("a"), match("c")}, ""); other.Digest == got.Digest || other.Digest == 0 {
		t.Error("one match has ended and another begun, and the digest does not show it")
	}
	if none := playOf(servers[2:], ""); none.Digest != 0 {
		t.Errorf("no match has the digest %d", none.Digest)
	}
}

func TestLook(t *testing.T) {
	const (
		now   = 1000
		whole = "status: {observedGeneration: 3, replicas: 4, updatedReplicas: 4, readyReplicas: 4, availableReplicas: 4}"
		four  = "spec: {replicas: 4}, " + whole
	)
	set := members{{UID: "set", Size: 4}}
	for _, test := range []struct {
		name, object string
		sets, pods   members
		want         balancer.Look
		available    int64
	}{
		{"all pods are there", aDeployment + four, set, podsOf("set", 4, 0), balancer.Confirmed, 4},
		{"some have gone", aDeployment + four, set, podsOf("set", 3, 0), balancer.Overstated, 3},
		{"the Deployment is behind", aDeployment + "metadata: {generation: 4}, " + four, set, podsOf("set", 4, 0), balancer.Undecided, 4},
		{"its ReplicaSet is behind", aDeployment + four, members{{UID: "set", Size: 4, Stale: true}}, podsOf("set", 4, 0), balancer.Undecided, 4},
		{"its ReplicaSet counts pods that have gone", aDeployment + four, members{{UID: "set", Size: 4, ReadyReplicas: 4}}, podsOf("set", 3, 0), balancer.Undecided, 4},
		{"its ReplicaSet is still small", aDeployment + four, members{{UID: "set", Size: 2}}, podsOf("set", 4, 0), balancer.Overstated, 2},
		{
			"the selector finds another workload too", aDeployment + "metadata: {uid: ours}, " + four,
			members{{UID: "other", Owner: "theirs", Size: 9, Stale: true}, {UID: "set", Owner: "ours", Size: 4}}, append(podsOf("set", 1, 0), podsOf("other", 9, 0)...), balancer.Overstated, 1,
		},
		{
			"the replacements are ready and not yet available", aDeployment + "spec: {replicas: 4, minReadySeconds: 30}, " + whole,
			set, append(podsOf("set", 2, 0), podsOf("set", 2, now-29)...), balancer.Overstated, 2,
		},
		{"a CloneSet has pods and no ReplicaSets", aCloneSet + four, nil, podsOf("", 3, 0), balancer.Overstated, 3},
		{"pods that the status has yet to show are no rollout's surge", aCloneSet + four, nil, append(podsOf("", 4, 0), make(members, 2)...), balancer.Overstated, 2},
		{"a MachineDeployment vouches for its status", aMachineDeployment + four, nil, nil, balancer.Confirmed, 4},
		{"a kind has neither pods nor a generation", aPool + "spec: {replicas: 4}, status: {replicas: 4, readyReplicas: 4}", nil, nil, balancer.StatusOnly, 4},
	} {
		list := func(of *Members) (members, error) {
			return map[*Members]members{ReplicaSets: test.sets, Pods: test.pods}[of], nil
		}
		found := target(t, test.object, list)
		if err := found.Look(list, time.Unix(now, 0)); err != nil || found.Reading.Look != test.want || found.Reading.Available != test.available {
			t.Errorf("%s: %+v, error %v; want look %d and %d available", test.name, found.Reading, err, test.want, test.available)
		}
	}
}
