package target

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
)

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte("{"+manifest+"}"), &u.Object); err != nil {
		t.Fatal(err)
	}
	return u
}

func TestFleetWithNoFreeServerIsWrittenAsItsMinimum(t *testing.T) {
	for _, test := range []struct {
		requested, minimum int64
		overflow, retired  bool
		reserved           int64
		sizing             balancer.Sizing
		want               int64
	}{
		{requested: 5, want: 5},
		{requested: 3, want: 0},
		{requested: 3, minimum: 2, want: 2},
		{requested: 3, overflow: true, want: 3},
		{requested: 3, overflow: true, retired: true, want: 0},
		{requested: 3, reserved: 1, want: 0},
		{requested: 3, sizing: balancer.Sizing{ReservedIsSpare: true}, want: 0},
		{requested: 3, reserved: 1, retired: true, sizing: balancer.Sizing{ReservedIsSpare: true}, want: 3},
		{requested: 3, sizing: balancer.Sizing{Unit: "players"}, want: 0},
		{requested: 3, sizing: balancer.Sizing{Unit: "players", MinSpare: 5}, want: 3},
		{requested: 3, retired: true, sizing: balancer.Sizing{Unit: "players", MinSpare: 5}, want: 0},
	} {
		fleet := Scalable{Object: Object{Overflow: test.overflow}, Reading: balancer.Reading{Occupied: 3, Reserved: test.reserved}}
		if got := fleetSize(&fleet, balancer.Order{Next: test.requested, Retired: test.retired, Min: test.minimum}, test.sizing); got != test.want {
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
