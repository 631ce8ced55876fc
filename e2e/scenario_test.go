package e2e

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// scenario is one test's namespace. Its methods fail the test on any error.
type scenario struct {
	*testing.T
	ctx      context.Context
	cluster  *cluster.Cluster
	ns       string
	observer *observe.Observer
	// controller serves the namespace. Only a scenario that runs alone or apart may end it.
	controller process
}

// run plays a scenario on the shared cluster, in parallel with others.
func run(t *testing.T, body func(s *scenario)) {
	t.Parallel()
	runAlone(t, body)
}

// runAlone plays a scenario while no other runs, so it may kill the controller
// or change what is cluster-wide, if it puts that back.
func runAlone(t *testing.T, body func(s *scenario)) {
	testEnv.Test(t, features.New(*provider).Assess("scenario", func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
		body(newScenario(t, shared))
		return ctx
	}).Feature())
}

// runApart plays scenarios that end their controller, side by side. The shared one is away meanwhile, and each has one for its own namespace.
func runApart(t *testing.T, scenarios map[string]func(s *scenario)) {
	if realNodes() {
		for name, body := range scenarios {
			t.Run(name, func(t *testing.T) { runAlone(t, body) })
		}
		return
	}
	away := &scenario{T: t}
	away.must(controller.Kill())
	t.Cleanup(func() { away.must(controller.Start()) })
	for name, body := range scenarios {
		t.Run(name, func(t *testing.T) {
			run(t, func(s *scenario) {
				own, err := shared.StartController(s.ctx, cluster.ControllerOptions{Name: s.ns, Args: []string{"-v=2", "--namespace", s.ns}})
				s.must(err)
				s.controller = own
				s.Cleanup(func() { s.must(own.Kill()) })
				body(s)
			})
		})
	}
}

var notInNames = regexp.MustCompile(`^Test|/.*|[^A-Za-z0-9]`)

func newScenario(t *testing.T, c *cluster.Cluster) *scenario {
	t.Helper()
	name := strings.ToLower(notInNames.ReplaceAllString(t.Name(), ""))
	// The test's own context ends before its clean-ups, which still need one.
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	s := &scenario{T: t, ctx: ctx, cluster: c, controller: controller, ns: fmt.Sprintf("%.28s-%s", name, rand.String(4))}
	s.must(c.EnsureNamespace(ctx, s.ns))
	t.Cleanup(func() {
		if t.Failed() {
			s.explain()
		}
		s.must(c.Client.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.ns}}))
	})
	s.observe()
	return s
}

// explain logs what someone who reads a failure needs.
func (s *scenario) explain() {
	if record, err := s.observer.Record(s.ctx); err == nil {
		s.Logf("available/requested in %s:\n%s", s.ns, record)
	}
	status, _ := s.tryKubectl("", "get", "balancers", "-o", `jsonpath={range .items[*]}{.metadata.name}: {.spec}{"\n"}{range .status.targets[*]}{@}{"\n"}{end}`+
		`{range .status.conditions[*]}{.type}={.status} {.reason}: {.message}{"\n"}{end}{end}`)
	s.Logf("Balancers:\n%s\nThe controller's log is in %s", status, s.cluster.Dir)
	if realNodes() && s.cluster == shared {
		s.explainPods()
	}
}

func (s *scenario) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// needsSimulatedNodes skips a scenario that real nodes cannot play.
func (s *scenario) needsSimulatedNodes() {
	s.Helper()
	if realNodes() && s.cluster == shared {
		s.Skip("needs simulated nodes")
	}
}

// pool makes a node pool of the scenario's own, with room for that many pods.
func (s *scenario) pool(name string, room int) fixture.Pool {
	s.Helper()
	if room != 0 && room != fixture.Unlimited {
		s.needsSimulatedNodes()
	}
	pool := fixture.Pool{Client: s.cluster.Client, Name: s.ns + "-" + name, Reserved: true, Real: realNodes() && s.cluster == shared}
	s.Cleanup(func() { s.must(pool.Delete(s.ctx)) })
	if room > 0 {
		s.must(pool.Add(s.ctx, room))
	}
	return pool
}

// poolOn makes a pool of one real node.
func (s *scenario) poolOn(name, node string) fixture.Pool {
	s.Helper()
	pool := s.pool(name, 0)
	pool.Node = node
	s.must(pool.Add(s.ctx, fixture.Unlimited))
	return pool
}

// seconds converts a time for a Balancer's spec.
func seconds(d time.Duration) int32 { return int32(d / time.Second) }

// target describes a target on a pool.
func (s *scenario) target(name string, pool fixture.Pool, replicas int32) fixture.Target {
	return fixture.Target{Namespace: s.ns, Name: name, Pool: pool.Name, Replicas: replicas}
}

// deployment creates a Deployment on an unlimited pool of its own.
func (s *scenario) deployment(name string, replicas int32) fixture.Pool {
	s.Helper()
	pool := s.pool(name, fixture.Unlimited)
	s.create(s.target(name, pool, replicas).Deployment())
	return pool
}

// create creates objects in the scenario's namespace.
func (s *scenario) create(objects ...client.Object) {
	s.Helper()
	for _, object := range objects {
		object.SetNamespace(s.ns)
		s.must(s.cluster.Client.Create(s.ctx, object))
	}
}

func (s *scenario) tryKubectl(input string, args ...string) (string, error) {
	return s.cluster.KubectlWithInput(s.ctx, input, append(args[:len(args):len(args)], "--namespace", s.ns)...)
}

func (s *scenario) kubectl(args ...string) string {
	s.Helper()
	out, err := s.tryKubectl("", args...)
	s.must(err)
	return out
}

// apply runs kubectl apply on a manifest.
func (s *scenario) apply(manifest string, flags ...string) string {
	s.Helper()
	out, err := s.tryKubectl(manifest, append([]string{"apply", "-f", "-"}, flags...)...)
	s.must(err)
	return out
}

// eventually waits until check returns nil, and fails with its last error.
func (s *scenario) eventually(check func() error) {
	s.Helper()
	s.within(patience, check)
}

func (s *scenario) within(limit time.Duration, check func() error) {
	s.Helper()
	for deadline := time.Now().Add(limit); ; time.Sleep(100 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			s.Fatalf("after %s: %v", limit, err)
		}
	}
}

// observe starts the observer afresh, on further kinds too.
func (s *scenario) observe(kinds ...schema.GroupVersionKind) {
	s.Helper()
	observer, err := observe.Start(s.ctx, s.cluster.Client, s.ns, kinds...)
	s.must(err)
	s.observer = observer
}

// await waits until the pods and workloads are in some state.
func (s *scenario) await(what string, reached func(observe.Sample) bool) {
	s.Helper()
	s.eventually(func() error {
		if now := s.observer.Now(); !reached(now) {
			return fmt.Errorf("want %s, have %s", what, now)
		}
		return nil
	})
}

// sizes gives a number of replicas for each target.
type sizes map[string]int

// settle waits until the targets request exactly these replicas, have them all
// available, and have no other pod.
func (s *scenario) settle(want sizes) {
	s.Helper()
	s.await(fmt.Sprint(want), func(now observe.Sample) bool {
		for name, n := range want {
			if now.Targets[name] != (observe.Count{Requested: n, Pods: n, Available: n}) {
				return false
			}
		}
		return true
	})
}

// mark begins a new record.
func (s *scenario) mark() {
	s.Helper()
	s.must(s.observer.Reset(s.ctx))
}

// record returns every state since mark.
func (s *scenario) record() observe.Record {
	s.Helper()
	record, err := s.observer.Record(s.ctx)
	s.must(err)
	return record
}

// expectBounds checks every state since mark against a floor and a ceiling.
func (s *scenario) expectBounds(floor, ceiling int) observe.Record {
	s.Helper()
	r := s.record()
	s.Logf("fewest available %d, most requested %d, %.1f s", r.Fewest(), r.Most(), r[len(r)-1].At.Sub(r[0].At).Seconds())
	if r.Fewest() < floor || r.Most() > ceiling {
		s.Fatalf("want at least %d available and at most %d requested", floor, ceiling)
	}
	return r
}

// expectFloor checks that no fewer replicas have been available since mark.
func (s *scenario) expectFloor(floor int) {
	s.Helper()
	if fewest := s.record().Fewest(); fewest < floor {
		s.Errorf("want at least %d available, have %d", floor, fewest)
	}
}

// makeUnready fails a pod's readiness, and waits until only so many replicas are available.
func (s *scenario) makeUnready(pod corev1.Pod, left int) {
	s.Helper()
	s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Unready, pod))
	s.await("an unready pod", func(now observe.Sample) bool { return now.Available() == left })
}

// expectUntouched checks that a target has requested and had n replicas ever since mark.
func (s *scenario) expectUntouched(target string, n int) {
	s.Helper()
	if r := s.record().Of(target); r.Fewest() != n || !slices.Equal(r.Requests(), []int{n}) {
		s.Fatalf("%s should have stayed at %d: it requested %v and had as few as %d available", target, n, r.Requests(), r.Fewest())
	}
}

// pods lists the pods of a target.
func (s *scenario) pods(target string) []corev1.Pod {
	s.Helper()
	var pods corev1.PodList
	s.must(s.cluster.Client.List(s.ctx, &pods, client.InNamespace(s.ns), client.MatchingLabels{"target": target}))
	return pods.Items
}
