package e2e

import (
	"fmt"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/agones"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// TestAgones plays every scenario with Fleets, on the cluster's own Agones if it has one and
// otherwise on a stand-in that lasts as long as this test.
func TestAgones(t *testing.T) {
	if realNodes() {
		t.Skip("needs simulated nodes: the scenarios play the game servers' part themselves")
	}
	install := func() {}
	if agones.Installed(t, shared.Config) {
		t.Log("using the cluster's own Agones")
		for name, body := range realAgonesScenarios {
			t.Run(name, func(t *testing.T) { run(t, inArena(body)) })
		}
	} else {
		install = sync.OnceFunc(func() { agones.Start(t, shared.Config, t.Output()) })
		t.Run("InstalledLate", func(t *testing.T) { runAlone(t, func(s *scenario) { agonesInstalledLate(s, install) }) })
	}
	install()
	addSampleNodes(t)

	t.Run("Restarts", func(t *testing.T) {
		runApart(t, map[string]func(*scenario){
			"ClaimsSurviveKills": inArena(claimsSurviveKills), "ClaimDeletedWhileDown": inArena(claimDeletedWhileDown), "ClaimReusedWhileDown": inArena(claimReusedWhileDown),
		})
	})
	t.Run("CounterChurn", func(t *testing.T) { runAlone(t, inArena(counterChurn)) })
	for _, scenarios := range []map[string]func(*arena){playScenarios, agonesAssumptions, fleetScenarios, capacityScenarios, claimScenarios} {
		for name, body := range scenarios {
			t.Run(name, func(t *testing.T) { run(t, inArena(body)) })
		}
	}
}

// addSampleNodes adds the nodes that the samples select.
func addSampleNodes(t *testing.T) {
	s := newScenario(t, shared)
	for _, name := range []string{"spot", "on-demand"} {
		pool := s.pool(name, 0)
		pool.Labels, pool.Reserved = map[string]string{"pool": name}, false
		s.must(pool.Add(s.ctx, fixture.Unlimited))
	}
}

// arena is a scenario with Fleets and at most one Balancer.
type arena struct {
	*scenario
	*agones.Games
	balancerName string
}

func inArena(body func(*arena)) func(*scenario) {
	return func(s *scenario) {
		// A real Agones runs its pods under this account.
		s.create(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "agones-sdk"}})
		body(&arena{scenario: s, Games: agones.Play(s.T, s.cluster.Config, s.ns), balancerName: "arena"})
	}
}

// fleet creates an empty Fleet on a pool of its own.
func (a *arena) fleet(name string, room int, edits ...func(*agones.Fleet)) fixture.Pool {
	a.Helper()
	pool := a.pool(name, room)
	fleet := agones.NewFleet(name)
	onPool := a.target(name, pool, 0).Template().Spec
	fleet.Pod().NodeSelector, fleet.Pod().Tolerations = onPool.NodeSelector, onPool.Tolerations
	for _, edit := range edits {
		edit(fleet)
	}
	a.Create(fleet)
	return pool
}

func scheduled(scheduling agones.Scheduling) func(*agones.Fleet) {
	return func(f *agones.Fleet) { f.Spec.Scheduling = scheduling }
}

// fleetBalancer keeps that many free servers in the Fleets, the first preferred. It has no
// selector and no replicas, and for one Fleet no policy.
func fleetBalancer(spare string, fleets ...string) *v1alpha1.Balancer {
	b := &v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Name: "arena"}}
	b.Spec.Sizing = &v1alpha1.Sizing{Demand: v1alpha1.DemandAllocations, Spare: new(intstr.Parse(spare))}
	for _, name := range fleets {
		b.Spec.Targets = append(b.Spec.Targets, v1alpha1.Target{
			Name: name, ScaleTargetRef: v1alpha1.TargetReference{APIVersion: "agones.dev/v1", Kind: "Fleet", Name: name},
		})
	}
	if len(fleets) > 1 {
		b.Spec.Policy = &v1alpha1.Policy{PolicyName: v1alpha1.PolicyPriority, Priorities: &v1alpha1.Priorities{TargetOrder: fleets}}
	}
	return b
}

// prompt has a Balancer follow the demand down at once, with no server left over.
func prompt(b *v1alpha1.Balancer) *v1alpha1.Balancer {
	b.Spec.Sizing.ScaleInDelaySeconds = new(int32(0))
	return b
}

// fleetTimeout is the startup timeout of the scenarios with a fallback.
const fleetTimeout = 8 * time.Second

func fallingBack(b *v1alpha1.Balancer) *v1alpha1.Balancer {
	b.Spec.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: int64(fleetTimeout / time.Second)}
	return b
}

// applySample applies a file of config/samples/agones, and follows the Balancer of that name.
func (a *arena) applySample(file, balancer string) {
	a.Helper()
	a.balancerName = balancer
	a.kubectl("apply", "--filename", agonesSample(file))
}

func (a *arena) readBalancer() *v1alpha1.Balancer { return a.balancerNamed(a.balancerName) }

// editSpec merges JSON into the Balancer's spec.
func (a *arena) editSpec(spec string) {
	a.Helper()
	a.must(a.cluster.Client.Patch(a.ctx, a.readBalancer(), client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))))
}

// hasCondition checks a condition of the Balancer's current spec, and words in its message.
func (a *arena) hasCondition(kind string, want bool, words ...string) func() error {
	return func() error { return checkCondition(a.readBalancer(), kind, want, words...) }
}

// hasTarget checks the state of the Balancer's first target.
func (a *arena) hasTarget(want v1alpha1.TargetState) func() error {
	return func() error {
		if targets := a.readBalancer().Status.Targets; len(targets) == 0 || targets[0].State != want {
			return fmt.Errorf("want the first target %s, have %+v", want, targets)
		}
		return nil
	}
}

// hasServers compares all game servers with a census such as "spot: 3 Allocated, 4 Ready".
func (a *arena) hasServers(want string) func() error {
	return func() error {
		if have := a.History().Census(); have != want {
			return fmt.Errorf("want servers %q, have %q", want, have)
		}
		return nil
	}
}

func (a *arena) hasSize(fleet string, want int32) func() error {
	return func() error {
		if have := a.History().Size(fleet); have != want {
			return fmt.Errorf("want Fleet %s at %d replicas, have %d", fleet, want, have)
		}
		return nil
	}
}

// awaitServers waits for a census, and returns the history up to then.
func (a *arena) awaitServers(want string) agones.History {
	a.Helper()
	a.eventually(a.hasServers(want))
	return a.History()
}

// calm is long enough for a wrong write to reach the game servers.
const calm = 3 * time.Second

// stays waits until check passes, and fails unless it then goes on passing.
func (a *arena) stays(period time.Duration, check func() error) {
	a.Helper()
	a.eventually(check)
	for end := time.Now().Add(period); time.Now().Before(end); time.Sleep(200 * time.Millisecond) {
		a.must(check())
	}
}

// expectCount fails unless there are that many servers in a list.
func (a *arena) expectCount(want int, what string, servers []string) {
	a.Helper()
	if len(servers) != want {
		a.Fatalf("want %d %s, have %d: %v", want, what, len(servers), servers)
	}
}

// expectFree fails if, at any change since then, fewer servers than that were Ready.
func (a *arena) expectFree(floor int, since agones.History) {
	a.Helper()
	if fewest := a.History().Since(since).Fewest(agones.Ready); fewest < floor {
		a.Fatalf("want at least %d Ready servers throughout, but they fell to %d", floor, fewest)
	}
}
