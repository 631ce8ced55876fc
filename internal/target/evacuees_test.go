package target

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/nodes"
)

// cordonedNode is the only one that is.
type cordonedNode string

func (cordonedNode) Karpenter(context.Context) bool { return false }

func (c cordonedNode) Node(_ context.Context, name string) (nodes.Node, error) {
	return nodes.Trim(&corev1.Node{Spec: corev1.NodeSpec{Unschedulable: name == string(c)}}), nil
}

// surveyMidDrain looks at pods 10 s after the drain of the node "old" began, at the Unix time 100.
func surveyMidDrain(t *testing.T, stays func(Member, evict.Evacuee) bool, pods ...Member) *Survey {
	began := time.Unix(100, 0)
	b := &v1alpha1.Balancer{
		Spec: v1alpha1.BalancerSpec{Evacuation: &v1alpha1.Evacuation{}},
		Status: v1alpha1.BalancerStatus{
			Evacuation: &v1alpha1.EvacuationStatus{Since: metav1.NewMicroTime(began)},
			Evictions:  []v1alpha1.Eviction{{Node: "old", Since: metav1.NewTime(began), Until: metav1.NewTime(began.Add(time.Minute))}},
		},
	}
	s, err := NewSurvey(t.Context(), pods, Terms{
		Balancer: b, Now: began.Add(10 * time.Second), Notices: Notices{Nodes: cordonedNode("old"), Webhooks: true}, FindEvacuees: true, Stays: stays,
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestBystanders(t *testing.T) {
	for name, c := range map[string]struct {
		pod  Member
		want balancer.Bystanders
	}{
		"ready":                       {Member{Ready: true}, balancer.Bystanders{}},
		"evacuating":                  {Member{Node: "old"}, balancer.Bystanders{}},
		"a replacement":               {Member{Created: 100}, balancer.Bystanders{}},
		"a replacement that has died": {Member{Created: 100, WasReady: true, ReadySince: 105}, balancer.Bystanders{}},
		"long unready":                {Member{WasReady: true, ReadySince: 50}, balancer.Bystanders{Older: 1}},
		"never ready":                 {Member{Created: 99, ReadySince: 105}, balancer.Bystanders{Older: 1}},
		"with no node":                {Member{Unschedulable: 50}, balancer.Bystanders{Older: 1, Nodeless: 1}},
		"unready since":               {Member{WasReady: true, ReadySince: 105}, balancer.Bystanders{Fallen: 1}},
	} {
		if have := surveyMidDrain(t, nil, c.pod).bystanders(); have != c.want {
			t.Errorf("%s: have %+v, want %+v", name, have, c.want)
		}
	}
}

func TestAPodThatNothingCanRemoveGetsNoReplacement(t *testing.T) {
	s := surveyMidDrain(t, func(m Member, _ evict.Evacuee) bool { return m.Name == "kept" },
		Member{Name: "kept", Node: "old", Ready: true}, Member{Name: "goes", Node: "old", Ready: true})
	if len(s.evacuees) != 1 || s.evacuees[0].Name != "goes" || len(s.unreplaced) != 1 || s.unreplaced[0].Entry != 0 {
		t.Errorf("have the evacuees %+v, and unreplaced %+v", s.evacuees, s.unreplaced)
	}
}

func TestAReplacementThatToleratesTheCordonStays(t *testing.T) {
	s := surveyMidDrain(t, nil,
		Member{Name: "first", Node: "old", Tolerates: nodes.AnyTaint, Created: 99}, Member{Name: "second", Node: "old", Tolerates: nodes.AnyTaint, Created: 100})
	if len(s.evacuees) != 1 || s.evacuees[0].Name != "first" {
		t.Errorf("have the evacuees %+v", s.evacuees)
	}
}
