package e2e

import (
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// fleet is a scenario with a BalancerPolicy that has its namespace's name.
type fleet struct {
	*scenario
	*observe.Fleet
	spot, onDemand fixture.Pool
	// policy has yet to be applied.
	policy *v1alpha1.BalancerPolicy
	size   int
}

// fleetOf runs the Deployments s0, s1 and so on, with that many pods each.
func (s *scenario) fleetOf(services, size int, turns int32) *fleet {
	s.Helper()
	f := &fleet{scenario: s, spot: s.pool("spot", fixture.Unlimited), onDemand: s.pool("ondemand", fixture.Unlimited), size: size}
	f.policy = fixture.SpotFirst(s.ns, turns, f.spot.Overlay(), f.onDemand.Overlay(), v1alpha1.Fallback{
		StartupTimeoutSeconds: int64(seconds(5 * fallbackTimeout)), UnschedulableTimeoutSeconds: new(int32(2)), ReturnAfterSeconds: 2,
	})
	s.Cleanup(func() { s.must(client.IgnoreNotFound(s.cluster.Client.Delete(s.ctx, f.policy))) })
	var err error
	f.Fleet, err = observe.StartFleet(s.ctx, s.cluster.Clientset, fixture.FleetLabel+"="+s.ns)
	s.must(err)
	for i := range services {
		s.create(fixture.Service(s.ns, s.ns, fmt.Sprint("s", i), int32(size)))
	}
	f.awaitPods(sizes{"none": services * size})
	f.Reset()
	return f
}

func (f *fleet) applyPolicy() { f.apply(f.yamlOf(f.policy)) }

func (f *fleet) awaitPods(want sizes) {
	f.Helper()
	f.eventually(func() error {
		if have := f.Pools(); !maps.Equal(have, want) {
			return fmt.Errorf("want the pods %v, have %v, and the status %+v", want, have, f.status())
		}
		return nil
	})
}

// restWith waits until the policy is Ready with these pods.
func (f *fleet) restWith(want sizes, words ...string) {
	f.Helper()
	f.awaitPods(want)
	f.pluginSays("balancer status policy/"+f.ns+" --wait --timeout "+patience.String(), true, words...)
	f.awaitPods(want)
}

func (f *fleet) status() v1alpha1.BalancerPolicyStatus {
	var p v1alpha1.BalancerPolicy
	f.must(client.IgnoreNotFound(f.cluster.Client.Get(f.ctx, client.ObjectKey{Name: f.ns}, &p)))
	return p.Status
}

// awaitState waits for a reason of Ready, with some words in its message or among those of the skipped.
func (f *fleet) awaitState(reason string, words ...string) {
	f.Helper()
	f.eventually(func() error {
		s := f.status()
		if c := meta.FindStatusCondition(s.Conditions, v1alpha1.ConditionReady); c == nil || c.Reason != reason || !mentions(fmt.Sprint(c.Message, s.Skipped), words...) {
			return fmt.Errorf("want %s with %q, have %+v", reason, words, s)
		}
		return nil
	})
}

func (f *fleet) awaitBalancers(want string) {
	f.Helper()
	f.awaitOutput(want, "get", "balancers", "-o", "jsonpath={.items[*].metadata.name}")
}

func (s *scenario) awaitOutput(want string, args ...string) {
	s.Helper()
	s.eventually(func() error {
		if have, _ := s.tryKubectl("", args...); have != want {
			return fmt.Errorf("kubectl %s: want %q, have %q", strings.Join(args, " "), want, have)
		}
		return nil
	})
}

// expectEased checks all that happened since the last reset.
func (f *fleet) expectEased(mostMoving int) observe.Worst {
	f.Helper()
	w := f.Reset()
	if f.Logf("at most %d moved at once, with at least %d available; pods started: %v", w.Moving, w.Floor(f.size), w.Started); w.Moving > mostMoving || w.Floor(f.size) < f.size {
		f.Fatalf("want at most %d at once, and %d available in each, have %v", mostMoving, f.size, w.Fewest)
	}
	return w
}
