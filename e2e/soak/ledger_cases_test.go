package soak

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// story feeds a ledger. It begins with a demand of 8, all on a, and a surge of 2.
type story struct {
	ledger
	b *v1alpha1.Balancer
}

func newStory() *story {
	s := &story{b: fixture.Priority("soak", 0, "b", "a")}
	s.b.Spec.Policy.Easing = fixture.Easing("2", "0")
	s.scale("a", 8, 8)
	s.scale("b", 0, 0)
	s.readyChanged("a", 8)
	s.demand(8)
	s.status("a", "b")
	return s
}

func (s *story) demand(n int32) {
	s.b.Generation++
	s.b.Spec.Replicas = &n
	s.balancerStored(s.b)
}

func (s *story) status(seen ...types.UID) {
	s.b.Status.Targets = []v1alpha1.TargetStatus{{Name: "a"}, {Name: "b"}}
	for i, uid := range seen {
		s.b.Status.Targets[i].Memory.UID = uid
	}
	s.balancerStored(s.b)
}

// shows stores a status with this entry for a.
func (s *story) shows(a v1alpha1.TargetStatus) {
	a.Name, a.Memory.UID = "a", "a"
	s.b.Status.Targets[0] = a
	s.balancerStored(s.b)
}

func blockedWith(available int32) v1alpha1.TargetStatus {
	return v1alpha1.TargetStatus{Blocked: &v1alpha1.Blocked{}, AvailableReplicas: available}
}

func (s *story) scale(name string, requested, reported int) {
	s.targetStored(target{name: name, uid: types.UID(name), pods: name, requested: requested, reported: reported})
}

func (s *story) surge() {
	s.scale("b", 2, 0)
	s.readyChanged("b", 2)
	s.scale("b", 2, 2)
}

// remove deletes ready pods of a.
func (s *story) remove(n int) {
	for range n {
		s.podRemoved("a", true)
	}
}

func TestLedger(t *testing.T) {
	for name, c := range map[string]struct {
		play func(*story)
		want string
	}{
		"a step within both bounds": {func(s *story) { s.surge(); s.scale("a", 6, 8); s.scale("b", 4, 2); s.readyChanged("a", -2) }, ""},
		"one over the ceiling":      {func(s *story) { s.scale("b", 3, 0) }, "11 requested, over the ceiling of 10"},
		"one under the floor":       {func(s *story) { s.surge(); s.scale("a", 5, 8) }, "7 available, under the floor of 8"},
		"a lower demand, once seen": {func(s *story) { s.demand(4); s.status("a", "b"); s.scale("a", 4, 8) }, ""},
		"a lower demand, not seen":  {func(s *story) { s.demand(4); s.scale("a", 4, 8) }, "4 available, under the floor of 8"},
		"credit for replicas that an earlier shrink removes": {func(s *story) {
			s.surge()
			s.scale("a", 6, 8)
			s.scale("a", 8, 8)
			s.scale("b", 0, 2)
			s.remove(2)
		}, "7 available, under the floor of 8"},
		"a pod more than the shrink asked for": {func(s *story) { s.surge(); s.scale("a", 6, 8); s.remove(3) }, ""},
		"credit for that pod, once seen gone": {func(s *story) {
			s.surge()
			s.scale("a", 6, 8)
			s.remove(3)
			s.status("a", "b")
			s.scale("b", 1, 2)
		}, "6 available, under the floor of 8"},
		"a shrink that takes a ready pod and leaves an unready one": {func(s *story) {
			s.surge()
			s.scale("a", 8, 7)
			s.readyChanged("a", -1)
			s.scale("a", 6, 7)
			s.remove(2)
		}, "7 available, under the floor of 8"},
		"credit for a target deleted unseen": {func(s *story) {
			s.surge()
			s.targetDeleted("b")
			s.scale("a", 6, 8)
			s.status("a")
			s.readyChanged("a", -2)
		}, ""},
		"credit for pods lost unseen": {func(s *story) { s.surge(); s.podLost("b"); s.scale("a", 6, 8) }, ""},
		"credit for pods seen lost": {func(s *story) {
			s.surge()
			s.podLost("b")
			s.status("a", "b")
			s.scale("a", 6, 8)
		}, "7 available, under the floor of 8"},
		"replacements for the evacuating":  {func(s *story) { s.shows(v1alpha1.TargetStatus{EvacuatingReplicas: 3}); s.scale("b", 5, 0) }, ""},
		"more than their replacements":     {func(s *story) { s.shows(v1alpha1.TargetStatus{EvacuatingReplicas: 3}); s.scale("b", 6, 0) }, "11 requested, over the ceiling of 10"},
		"substitutes for the stuck":        {func(s *story) { s.shows(blockedWith(5)); s.scale("b", 5, 0) }, ""},
		"substitutes for those that serve": {func(s *story) { s.shows(blockedWith(5)); s.scale("b", 6, 0) }, "11 requested, over the ceiling of 10"},
		"credit for a target seen deleted": {func(s *story) { s.surge(); s.targetDeleted("b"); s.status("a"); s.scale("a", 6, 8) }, "6 available, under the floor of 8"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory()
			c.play(s)
			if got, _, _ := strings.Cut(strings.Join(s.violations, ""), ", after"); got != c.want {
				t.Errorf("got violation %q, want %q", got, c.want)
			}
		})
	}
}
