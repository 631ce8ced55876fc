package targets

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/workload"
)

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+manifest+"}"), &u.Object); err != nil {
		t.Fatal(err)
	}
	return u
}

func readyPods(ordinals ...int) (members []workload.Member) {
	for _, n := range ordinals {
		members = append(members, workload.Member{Name: fmt.Sprint("db-2-", n), Ready: true})
	}
	return members
}

func TestReadings(t *testing.T) {
	const (
		deployment  = "apiVersion: apps/v1, kind: Deployment, "
		statefulSet = "apiVersion: apps/v1, kind: StatefulSet, "
		fleet       = "apiVersion: agones.dev/v1, kind: Fleet, "
		custom      = "apiVersion: example.com/v1, kind: Pool, "
	)
	var servers []workload.Member
	for _, status := range []string{"state: Allocated", "state: Reserved", "state: Ready", "state: Scheduled, nodeName: one", "state: Starting", "state: Error", "state: Shutdown", "state: Unhealthy"} {
		server, _ := trimGameServer(parse(t, "status: {"+status+"}"))
		servers = append(servers, server)
	}
	type reading = balancer.Reading
	for _, test := range []struct {
		name, object string
		members      []workload.Member
		want         reading
	}{
		{
			"a Deployment's unready pods are free, and its merely ready ones are not",
			deployment + "spec: {replicas: 10}, status: {replicas: 10, updatedReplicas: 10, readyReplicas: 7, availableReplicas: 5}", nil,
			reading{Requested: 10, Existing: 10, Available: 5, Warming: 2, Free: 3},
		},
		{
			"a shrink that the status has yet to show",
			deployment + "metadata: {generation: 2}, spec: {replicas: 4}, status: {observedGeneration: 1, replicas: 10, updatedReplicas: 10, readyReplicas: 10, availableReplicas: 10}", nil,
			reading{Requested: 4, Existing: 10, Available: 10, Leaving: 6, Stale: true},
		},
		{
			"nothing is free in a broken rollout, and its own surge is not leaving",
			deployment + "spec: {replicas: 40}, status: {replicas: 50, updatedReplicas: 20, readyReplicas: 30, availableReplicas: 30}", nil,
			reading{Requested: 40, Existing: 50, Available: 30, Outdated: 30},
		},
		{
			"a shrunk rollout loses pods although it has no more available than it requests",
			deployment + "spec: {replicas: 30}, status: {replicas: 50, updatedReplicas: 20, readyReplicas: 30, availableReplicas: 30}", nil,
			reading{Requested: 30, Existing: 50, Available: 30, Outdated: 30, Leaving: 12, Overshoot: 1},
		},
		{
			"so does one whose new pods a quota keeps from being created",
			deployment + "spec: {replicas: 30}, status: {replicas: 30, readyReplicas: 30, availableReplicas: 30, unavailableReplicas: 20}", nil,
			reading{Requested: 30, Existing: 30, Available: 30, Outdated: 30, Leaving: 12, Overshoot: 1},
		},
		{
			"a StatefulSet's top ordinals are free only above the last ready one",
			statefulSet + "spec: {replicas: 6, ordinals: {start: 10}}, status: {replicas: 6, updatedReplicas: 6, readyReplicas: 2, availableReplicas: 2}", readyPods(10, 13),
			reading{Requested: 6, Existing: 6, Available: 2, Free: 2},
		},
		{
			"a shrunk StatefulSet loses its ready top and keeps its broken bottom",
			statefulSet + "spec: {replicas: 3}, status: {replicas: 5, updatedReplicas: 5, readyReplicas: 3, availableReplicas: 3}", readyPods(2, 3, 4),
			reading{Requested: 3, Existing: 5, Available: 3, Leaving: 2},
		},
		{
			"a Packed Fleet's unscheduled servers are free", fleet + "spec: {replicas: 6, scheduling: Packed}", servers,
			reading{Requested: 6, Existing: 6, Available: 3, Occupied: 2, Free: 2},
		},
		{
			"a Distributed Fleet has none free", fleet + "spec: {replicas: 6, scheduling: Distributed}", servers,
			reading{Requested: 6, Existing: 6, Available: 3, Occupied: 2},
		},
		{
			"a Fleet at 0 still requests its occupied servers", fleet + "spec: {replicas: 0}, status: {readyReplicas: 9}", servers,
			reading{Requested: 2, Existing: 6, Available: 3, Occupied: 2, Leaving: 1},
		},
		{
			"a custom kind's ready count", custom + "spec: {replicas: 5}, status: {replicas: 5, readyReplicas: 3, observedGeneration: abc}", nil,
			reading{Requested: 5, Existing: 5, Available: 3},
		},
		{
			"a custom kind's ready count does not run ahead of minReadySeconds", custom + "spec: {replicas: 5, minReadySeconds: 9}, status: {replicas: 5, readyReplicas: 3}", nil,
			reading{Requested: 5, Existing: 5, Warming: 3, Free: 5},
		},
		{
			"a custom kind's pods", custom + "spec: {replicas: 2}, status: {replicas: 2}", readyPods(1, 2, 3),
			reading{Requested: 2, Existing: 3, Available: 3, Leaving: 1},
		},
	} {
		u := parse(t, test.object)
		kind := u.GroupVersionKind().GroupKind()
		a, _ := adapterFor(kind)
		object, _ := a.object(u)
		if diff := cmp.Diff(test.want, Interpret(kind, object, test.members)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.name, diff)
		}
	}
}

func TestFleetWithNoFreeServerIsWrittenAsItsMinimum(t *testing.T) {
	for _, test := range []struct {
		requested, minimum int64
		overflow, retired  bool
		want               int64
	}{
		{requested: 5, want: 5},
		{requested: 3, want: 0},
		{requested: 3, minimum: 2, want: 2},
		{requested: 3, overflow: true, want: 3},
		{requested: 3, overflow: true, retired: true, want: 0},
	} {
		fleet := Target{Object: workload.Object{Overflow: test.overflow}, Reading: balancer.Reading{Occupied: 3}}
		if got := fleet.SpecFor(balancer.Outcome{Requested: test.requested, Retired: test.retired}, test.minimum); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

func TestReplicasManager(t *testing.T) {
	const owns = `fieldsV1: {"f:spec": {"f:replicas": {}}}`
	for fields, want := range map[string]string{
		`{manager: helm, fieldsV1: {"f:spec": {"f:template": {}}}}, {manager: flux, ` + owns + `}`: "flux",
		`{manager: evenkeel, time: "1", ` + owns + `}, {manager: flux, time: "2", ` + owns + `}`:   "evenkeel",
		`{manager: hpa, subresource: scale, fieldsV1: {"f:spec": {"f:size": {}}}}`:                 "hpa",
		``: "",
	} {
		if got := replicasManager(parse(t, "metadata: {managedFields: ["+fields+"]}")); got != want {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
}

func TestFault(t *testing.T) {
	for status, want := range map[string]v1alpha1.Cause{
		`conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no nodes}]`:              {Reason: "Unschedulable", Message: "no nodes"},
		`initContainerStatuses: [{name: c, image: i, state: {waiting: {reason: ErrImagePull, message: not found}}}]`: {Reason: "ErrImagePull", Message: "container c (image i): not found"},
		`containerStatuses: [{name: c, image: i, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]`:          {Reason: "OOMKilled", Message: "container c (image i) exited with code 137"},
		`containerStatuses: [{name: c, image: i, state: {waiting: {reason: ContainerCreating}}}]`:                    {},
	} {
		if got, _ := fault(parse(t, "status: {"+status+"}")); got != want {
			t.Errorf("%s: got %+v, want %+v", status, got, want)
		}
	}
}
