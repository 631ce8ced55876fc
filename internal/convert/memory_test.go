package convert

import (
	"encoding/json"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// The stored Balancer uses every field of the decision's memory. It stands for
// objects already in clusters, so it may be added to but never changed. Its creditLimit has a since, which nothing reads.
func TestMemorySurvivesStorage(t *testing.T) {
	at := func(second int) time.Time { return time.Date(2026, 1, 1, 0, 0, second, 250000, time.UTC) }
	memory := balancer.Memory{Total: 40, PausedTotal: 38, Progress: &balancer.Progress{Started: at(1), Advanced: at(2), Remaining: 7, Moving: true}}
	target := balancer.TargetMemory{
		Goal: 15, Outdated: 3, PausedShare: new(int64(0)),
		CreditLimit: &balancer.CreditLimit{Replicas: 12, Exceeded: true},
		Starting:    []balancer.Batch{{Replicas: 2, Since: at(4)}, {Replicas: 1, Since: at(5)}},
		Blocked:     &balancer.Blocked{Since: at(6), Room: 14, Phase: balancer.Retrying, Until: at(7), Width: 4, Retries: 2, UpSince: at(8)},
	}

	var stored v1alpha1.Balancer
	data, err := os.ReadFile("testdata/stored.yaml")
	if err := errors.Join(err, yaml.Unmarshal(data, &stored)); err != nil {
		t.Fatal(err)
	}
	s := Snapshot(&stored)
	if diff := cmp.Diff(memory, *s.Memory) + cmp.Diff(target, s.Targets[0].Memory); diff != "" {
		t.Errorf("recalled (-want +got):\n%s", diff)
	}

	status := v1alpha1.BalancerStatus{Targets: []v1alpha1.TargetStatus{{Name: "spot"}}}
	Remember(&status, memory)
	RememberTarget(&status.Targets[0], target)
	got, err := json.Marshal(status)
	want, wantErr := json.Marshal(stored.Status)
	if diff := cmp.Diff(string(want), string(got)); diff != "" || err != nil || wantErr != nil {
		t.Errorf("remembered (-want +got): %v %v\n%s", err, wantErr, diff)
	}
}

func TestLaterMemorySurvivesStorage(t *testing.T) {
	b := over("spot")
	at := time.Unix(1e9, 250000)
	evacuation := &balancer.Evacuation{Since: at, Short: 1, OnTop: 2, Rationed: true, RoomUntil: at}
	memory, target := balancer.Memory{Total: 8, Surplus: 2, Evacuation: evacuation, Delay: &balancer.Delay{Asked: 6, Since: at}}, balancer.TargetMemory{
		Available: 3, IdleSince: at, Evacuating: 5, Serving: 4, ReturnAfter: time.Minute, Returned: at,
		Blocked: &balancer.Blocked{Since: at, Until: at, Verdict: balancer.NodeLeaving, Unready: true, Futile: true, ProbeTaken: true, ToReturn: 3, FullAt: 9},
		Play:    balancer.PlayMemory{Digest: 77, Occupied: 2, Refills: 1, FullSince: at, FullAt: 8, Returned: true},
	}
	b.Status.Targets = []v1alpha1.TargetStatus{{Name: "spot", OccupiedReplicas: 2}}
	Remember(&b.Status, memory)
	RememberTarget(&b.Status.Targets[0], target)
	var read v1alpha1.Balancer
	data, err := json.Marshal(b)
	if err := errors.Join(err, json.Unmarshal(data, &read)); err != nil {
		t.Fatal(err)
	}
	s := Snapshot(&read)
	if diff := cmp.Diff(memory, *s.Memory) + cmp.Diff(target, s.Targets[0].Memory); diff != "" {
		t.Errorf("recalled (-want +got):\n%s", diff)
	}
}

func TestMemoryFollowsTheObject(t *testing.T) {
	b := over("a", "b", "c")
	b.Status.Targets = []v1alpha1.TargetStatus{
		{Name: "a", RequestedReplicas: 1, Memory: v1alpha1.TargetMemory{Object: "deployment.apps/elsewhere"}},
		{Name: "renamed", RequestedReplicas: 2, Memory: v1alpha1.TargetMemory{Object: "deployment.apps/b"}},
		{Name: "c", RequestedReplicas: 3},
	}
	for i, want := range []int32{0, 2, 3} {
		if got := Remembered(b, b.Spec.Targets[i]).RequestedReplicas; got != want {
			t.Errorf("%s is remembered at %d, want %d", b.Spec.Targets[i].Name, got, want)
		}
	}
}

func over(deployments ...string) *v1alpha1.Balancer {
	b := &v1alpha1.Balancer{}
	for _, name := range deployments {
		b.Spec.Targets = append(b.Spec.Targets, v1alpha1.Target{Name: name, ScaleTargetRef: spec.Deployment(name)})
	}
	return b
}
