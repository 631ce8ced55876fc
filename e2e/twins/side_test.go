package twins

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

// setUpLimit bounds each wait for the control plane alone.
const setUpLimit = time.Minute

// side is one copy of a pair. Its name is its namespace's.
type side struct {
	*script
	recorder
	name    string
	managed bool
	own     *ownController
	seats   chan string
	// chores go on beside the events, until the pair ends.
	chores sync.WaitGroup
	errs   chan error
}

// sides has the copies that are running.
var sides registry

type registry struct{ byName sync.Map }

func (r *registry) find(namespace string) *side {
	found, _ := r.byName.Load(namespace)
	s, _ := found.(*side)
	return s
}

func newSide(name string, sc *script) *side {
	s := &side{script: sc, name: name, seats: make(chan string, sc.replicas), errs: make(chan error, 1)}
	s.frames = history{{at: time.Now(), desired: sc.replicas, version: "1"}}
	for _, seat := range sc.fleet.seats(sc.replicas) {
		s.seats <- seat
	}
	close(s.seats)
	sides.byName.Store(name, s)
	return s
}

func (s *side) takeSeat() (string, bool) {
	seat, found := <-s.seats
	return seat, found
}

func (s *side) nodeName(short string) string { return s.name + "-" + short }

func (s *side) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.name, Name: name}
}

// chore runs beside the events, and keeps its error for the pair.
func (s *side) chore(ctx context.Context, do func() error) {
	s.chores.Go(func() {
		if err := do(); err != nil && ctx.Err() == nil {
			select {
			case s.errs <- err:
			default:
			}
		}
	})
}

func (s *side) setUp(ctx context.Context) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}}
	if s.managed && s.needsOwnController() {
		namespace.Labels = map[string]string{apartLabel: "true"}
	}
	if err := errors.Join(shared.Client.Create(ctx, namespace), shared.EnsureNamespace(ctx, s.name), s.addNodes(ctx, s.fleet.nodes())); err != nil {
		return err
	}
	if namespace.Labels[apartLabel] != "" {
		if err := s.startOwnController(ctx); err != nil {
			return err
		}
	}
	// The quota comes last. Until its status is written it would refuse the first pods, after they have taken their seats.
	if err := shared.Client.Create(ctx, s.deployment(s.name)); err != nil {
		return err
	}
	if !s.await(ctx, setUpLimit, func(f frame) bool { return len(f.pods) == s.replicas }) {
		return errors.New("the first pods were not created")
	}
	if s.passive {
		s.chore(ctx, func() error { return s.passLease(ctx) })
	}
	for _, p := range s.now().pods[:s.guarded] {
		if err := s.editPod(ctx, p, s.guard.mark); err != nil {
			return err
		}
	}
	for _, object := range s.neighbours(s.name) {
		if err := shared.Client.Create(ctx, object); err != nil {
			return err
		}
	}
	if !s.await(ctx, setUpLimit, func(f frame) bool { return f.available() == s.serving(f) }) {
		return errors.New("the first pods did not get ready")
	}
	return nil
}

// addNodes returns once the scheduler may use them.
func (s *side) addNodes(ctx context.Context, nodes []node) error {
	for _, n := range nodes {
		if err := shared.Client.Create(ctx, s.fleet.object(s.name, n)); err != nil {
			return err
		}
	}
	for _, n := range nodes {
		err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, setUpLimit, true, func(ctx context.Context) (bool, error) {
			seen, err := shared.Clientset.CoreV1().Nodes().Get(ctx, s.nodeName(n.name), metav1.GetOptions{})
			return err == nil && !slices.ContainsFunc(seen.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeNotReady }), err
		})
		if err != nil {
			return fmt.Errorf("wait for node %s: %w", n.name, err)
		}
	}
	s.record(func(f *frame) { f.nodes = slices.Concat(f.nodes, nodes) })
	return nil
}

// editPod adds labels and annotations. A pod that has gone needs none.
func (s *side) editPod(ctx context.Context, p pod, edit func(*metav1.ObjectMeta)) error {
	object := &corev1.Pod{ObjectMeta: s.meta(p.name)}
	patch := client.MergeFrom(object.DeepCopy())
	edit(&object.ObjectMeta)
	return client.IgnoreNotFound(shared.Client.Patch(ctx, object, patch))
}

func (s *side) setFault(ctx context.Context, p pod, fault fixture.Fault) error {
	return fixture.SetFault(ctx, shared.Client, fault, corev1.Pod{ObjectMeta: s.meta(p.name)})
}

// passLease gives the lease to the oldest pod that has a working node, whenever no living pod holds it.
func (s *side) passLease(ctx context.Context) error {
	var holder pod
	for sleep(ctx, 100*time.Millisecond) {
		f := s.now()
		running := filter(f.pods, func(p pod) bool {
			n, found := f.node(p.node)
			return found && !n.rejects && p.alive()
		})
		if len(running) > 0 && !slices.ContainsFunc(running, holder.same) {
			holder = running[0]
			if err := s.setFault(ctx, holder, fixture.Healthy); err != nil {
				return err
			}
		}
	}
	return nil
}

// tearDown leaves the namespace, since to delete one costs more than a whole pair.
func (s *side) tearDown(ctx context.Context) (err error) {
	s.chores.Wait()
	sides.byName.Delete(s.name)
	if s.own != nil {
		err = s.own.stop()
	}
	for _, kind := range []client.Object{
		&v1alpha1.Balancer{}, &autoscalingv2.HorizontalPodAutoscaler{}, &policyv1.PodDisruptionBudget{}, &appsv1.Deployment{}, &appsv1.ReplicaSet{}, &corev1.Pod{},
	} {
		err = errors.Join(err, shared.Client.DeleteAllOf(ctx, kind, client.InNamespace(s.name), client.GracePeriodSeconds(0)))
	}
	for _, n := range s.now().nodes {
		err = errors.Join(err, shared.Clientset.CoreV1().Nodes().Delete(ctx, s.nodeName(n.name), metav1.DeleteOptions{}))
	}
	select {
	case failure := <-s.errs:
		return errors.Join(failure, err)
	default:
		return err
	}
}
