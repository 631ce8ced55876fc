package e2e

import (
	"fmt"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// start creates the scenario's Balancer, waits until it is settled at these
// sizes, and begins a new record.
func (s *scenario) start(b *v1alpha1.Balancer, want sizes) {
	s.Helper()
	s.create(b)
	s.settle(want)
	s.awaitCondition(v1alpha1.ConditionReady, true)
	s.mark()
}

// balancer reads the scenario's Balancer, "web".
func (s *scenario) balancer() *v1alpha1.Balancer {
	s.Helper()
	return s.balancerNamed(fixture.App)
}

func (s *scenario) balancerNamed(name string) *v1alpha1.Balancer {
	s.Helper()
	var b v1alpha1.Balancer
	s.must(s.cluster.Client.Get(s.ctx, client.ObjectKey{Namespace: s.ns, Name: name}, &b))
	return &b
}

// edit patches the Balancer's spec.
func (s *scenario) edit(change func(spec *v1alpha1.BalancerSpec)) {
	s.Helper()
	b := s.balancer()
	patch := client.MergeFrom(b.DeepCopy())
	change(&b.Spec)
	s.must(s.cluster.Client.Patch(s.ctx, b, patch))
}

// prefer sets the order of a priority policy.
func (s *scenario) prefer(order ...string) {
	s.Helper()
	s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Policy.Priorities.TargetOrder = order })
}

// demand sets the Balancer's replicas through /scale, as an autoscaler does.
func (s *scenario) demand(replicas int) {
	s.Helper()
	b := &v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Namespace: s.ns, Name: fixture.App}}
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
	s.must(s.cluster.Client.SubResource("scale").Patch(s.ctx, b, patch, client.WithSubResourceBody(&autoscalingv1.Scale{})))
}

// awaitCondition waits until a condition of the current spec has that status and
// a message with all these words.
func (s *scenario) awaitCondition(kind string, want bool, words ...string) metav1.Condition {
	s.Helper()
	var b *v1alpha1.Balancer
	s.eventually(func() error {
		b = s.balancer()
		return checkCondition(b, kind, want, words...)
	})
	return *meta.FindStatusCondition(b.Status.Conditions, kind)
}

// expectCondition is awaitCondition without the wait.
func (s *scenario) expectCondition(kind string, want bool, words ...string) {
	s.Helper()
	s.must(checkCondition(s.balancer(), kind, want, words...))
}

func checkCondition(b *v1alpha1.Balancer, kind string, want bool, words ...string) error {
	c := meta.FindStatusCondition(b.Status.Conditions, kind)
	switch {
	case c == nil || b.Status.ObservedGeneration != b.Generation:
		return fmt.Errorf("%s has no %s condition for generation %d", b.Name, kind, b.Generation)
	case (c.Status == metav1.ConditionTrue) != want || !mentions(c.Reason+": "+c.Message, words...):
		return fmt.Errorf("want %s=%t with %q, have %s (%s: %s)", kind, want, words, c.Status, c.Reason, c.Message)
	}
	return nil
}

// awaitTarget waits until a target has that state and a message with all these words.
func (s *scenario) awaitTarget(name string, state v1alpha1.TargetState, words ...string) (have v1alpha1.TargetStatus) {
	s.Helper()
	s.eventually(func() error {
		if have = s.targetStatus(name); have.State != state || !mentions(have.Reason+": "+have.Message, words...) {
			return fmt.Errorf("want %s %s with %q, have %s (%s: %s)", name, state, words, have.State, have.Reason, have.Message)
		}
		return nil
	})
	return have
}

func (s *scenario) targetStatus(name string) v1alpha1.TargetStatus {
	s.Helper()
	for _, target := range s.balancer().Status.Targets {
		if target.Name == name {
			return target
		}
	}
	return v1alpha1.TargetStatus{}
}

// versions returns a function that lists every version of the Balancer from now
// until the function is called.
func (s *scenario) versions() func() []*v1alpha1.Balancer { return s.versionsOf(fixture.App) }

func (s *scenario) versionsOf(name string) func() []*v1alpha1.Balancer {
	s.Helper()
	var list v1alpha1.BalancerList
	s.must(s.cluster.Client.List(s.ctx, &list, client.InNamespace(s.ns)))
	watcher, err := s.cluster.Client.Watch(s.ctx, &list, &client.ListOptions{
		Namespace: s.ns, FieldSelector: fields.OneTermEqualSelector("metadata.name", name),
		Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion},
	})
	s.must(err)
	arrivals := make(chan *v1alpha1.Balancer, 10_000)
	for _, b := range list.Items {
		arrivals <- &b
	}
	go func() {
		defer close(arrivals)
		for event := range watcher.ResultChan() {
			if b, ok := event.Object.(*v1alpha1.Balancer); ok {
				arrivals <- b
			}
		}
	}()
	return func() (seen []*v1alpha1.Balancer) {
		s.Helper()
		defer watcher.Stop()
		last := s.balancerNamed(name).ResourceVersion
		for b := range arrivals {
			if seen = append(seen, b); b.ResourceVersion == last {
				return seen
			}
		}
		s.Fatal("the watch on the Balancer ended early")
		return nil
	}
}

// events lists the Balancer's events as "reason: note".
func (s *scenario) events() (lines []string) {
	s.Helper()
	var events eventsv1.EventList
	s.must(s.cluster.Client.List(s.ctx, &events, client.InNamespace(s.ns), client.MatchingFields{"regarding.kind": "Balancer"}))
	for _, event := range events.Items {
		lines = append(lines, event.Reason+": "+event.Note)
	}
	return lines
}

// awaitEvent waits for an event with all these words.
func (s *scenario) awaitEvent(words ...string) {
	s.Helper()
	s.eventually(func() error {
		if events := s.events(); !slices.ContainsFunc(events, func(event string) bool { return mentions(event, words...) }) {
			return fmt.Errorf("want an event with %q, have:\n%s", words, strings.Join(events, "\n"))
		}
		return nil
	})
}

func mentions(text string, words ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}
