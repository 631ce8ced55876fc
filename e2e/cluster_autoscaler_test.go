package e2e

// These scenarios replay what the cluster autoscaler 1.34.5 was seen to write.

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

const scaleUpDelay = "cluster-autoscaler.kubernetes.io/pod-scale-up-delay"

// An event's reason and message.
var (
	triggered = [2]string{"TriggeredScaleUp", "pod triggered scale-up: [{spot 0->3 (max: 20)}]"}
	backedOff = [2]string{"NotTriggerScaleUp", "pod didn't trigger scale-up: 1 in backoff after failed scale-up, 1 node(s) didn't match Pod's node affinity/selector"}
	noMatch   = [2]string{"NotTriggerScaleUp", "pod didn't trigger scale-up: 2 node(s) didn't match Pod's node affinity/selector"}
)

func (s *scenario) autoscalerSays(word [2]string, pods ...corev1.Pod) {
	s.Helper()
	for _, pod := range pods {
		s.tellOf(pod, "cluster-autoscaler", word[0], word[1])
	}
}

// pending waits until the pods without a node that the autoscaler would provide for are exactly so many, and all of one pool.
func (s *scenario) pending(pool string, n int) (pods []corev1.Pod) {
	s.Helper()
	s.eventually(func() error {
		pods = slices.DeleteFunc(s.podsOn(""), func(pod corev1.Pod) bool { return pod.Annotations[scaleUpDelay] != "" })
		if len(pods) != n || slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return pod.Labels[poolLabel] != pool || len(pod.Status.Conditions) == 0 }) {
			return fmt.Errorf("want %d pods waiting for %s, have %v", n, pool, s.poolsNow())
		}
		return nil
	})
	return pods
}

// emptyGroups gives "web" two pools that have no node, and its template no other.
func (s *scenario) emptyGroups(unschedulable time.Duration) (*v1alpha1.Balancer, map[string]fixture.Pool) {
	s.Helper()
	s.needsSimulatedNodes()
	b, pools := s.overlaid(impatient(fixture.Priority(s.ns, 0, "spot", "ondemand"), unschedulable))
	for name, pool := range pools {
		s.must(pool.Lose(s.ctx))
		pool.Labels = map[string]string{"service": s.ns}
		pools[name] = pool
	}
	return b, pools
}

func (s *scenario) onItsOwnNodes(replicas int32) {
	d := fixture.Target{Namespace: s.ns, Name: fixture.App, Replicas: replicas}.Deployment()
	d.Spec.Template.Spec.NodeSelector = map[string]string{"service": s.ns}
	s.create(d)
}

func (s *scenario) growsFromNothing(unschedulable time.Duration, replicas int) map[string]fixture.Pool {
	s.Helper()
	b, pools := s.emptyGroups(unschedulable)
	s.onItsOwnNodes(0)
	s.balance(b, sizes{})
	s.awaitSteering()
	s.kubectl("scale", "deployment/web", fmt.Sprint("--replicas=", replicas))
	return pools
}

func TestAStockOutOfOneNodeInThree(t *testing.T) {
	run(t, func(s *scenario) {
		pools := s.growsFromNothing(time.Hour, 6)
		pods := s.pending("spot", 6)
		s.autoscalerSays(triggered, pods...)
		// The autoscaler packs any pod that it does not ignore onto the nodes that are coming, so a scout would cost a node.
		s.eventually(func() error {
			scouts := slices.DeleteFunc(s.podsOn(""), func(pod corev1.Pod) bool { return pod.Annotations[scaleUpDelay] == "" })
			if len(scouts) == 0 || slices.ContainsFunc(scouts, func(pod corev1.Pod) bool { return ptr.Deref(pod.Spec.Priority, 0) >= -10 }) {
				return fmt.Errorf("want only expendable scouts, have %v", s.poolsNow())
			}
			return nil
		})

		s.autoscalerSays(backedOff, pods[4:]...)
		s.awaitTarget("spot", v1alpha1.TargetBlocked, "4 more may still start", "backing off")
		s.must(pools["spot"].Add(s.ctx, 4))
		s.pending("ondemand", 2)
		s.must(pools["ondemand"].Add(s.ctx, 2))
		// No probe stands, since it would double the back-off.
		s.restAt(sizes{"spot": 4, "ondemand": 2})

		// Six minutes later, growth asks spot first, and its success brings the others back.
		later := metav1.NewMicroTime(time.Now().Add(90 * time.Second))
		s.eventually(func() error {
			b := s.balancer()
			b.Status.Targets[0].Blocked.Until = later
			return s.cluster.Client.Status().Update(s.ctx, b)
		})
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Policy.Easing = fixture.Easing("2", "0") })
		s.awaitTarget("spot", v1alpha1.TargetBlocked, "new replicas try it first")
		s.pluginSays(pluginWait(), true)
		s.kubectl("scale", "deployment/web", "--replicas=8")
		s.autoscalerSays(triggered, s.pending("spot", 2)...)
		time.Sleep(calm)
		s.pending("spot", 2)
		s.must(pools["spot"].Add(s.ctx, fixture.Unlimited))
		s.restAt(sizes{"spot": 8})
	})
}

func TestLateNodesTakeEveryMissingReplicaAtOnce(t *testing.T) {
	run(t, func(s *scenario) {
		pools := s.growsFromNothing(time.Hour, 6)
		s.autoscalerSays(noMatch, s.pending("spot", 6)...)
		// No probe takes the autoscaler's turn while these wait.
		s.autoscalerSays(triggered, s.pending("ondemand", 6)...)
		time.Sleep(calm)
		s.pending("ondemand", 6)
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Policy.Fallback.ReturnAfterSeconds = 3600 })
		s.must(pools["spot"].Add(s.ctx, fixture.Unlimited))
		s.awaitPools(sizes{"spot": 6})
	})
}

func TestGroupsThatHideTheirLabelsGetThePodsAsTheyAre(t *testing.T) {
	run(t, func(s *scenario) {
		s.growsFromNothing(time.Hour, 2)
		s.autoscalerSays(noMatch, s.pending("spot", 2)...)
		s.autoscalerSays(noMatch, s.pending("ondemand", 2)...)
		s.eventually(func() error {
			if pods := s.podsOn(""); len(pods) != 2 || slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
				return len(pod.Spec.NodeSelector) != 1 || pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil
			}) {
				return fmt.Errorf("want 2 pods that select only what their template does, have %v", s.poolsNow())
			}
			return nil
		})
	})
}

// The pod fits a node that another namespace has asked for, so only the autoscaler's status shows that it runs.
func TestTheAutoscalersSilenceIsNoRefusal(t *testing.T) {
	runAlone(t, func(s *scenario) {
		status := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "cluster-autoscaler-status", Annotations: map[string]string{
			"cluster-autoscaler.kubernetes.io/last-updated": time.Now().UTC().String(),
		}}}
		s.must(s.cluster.Client.Create(s.ctx, status))
		s.Cleanup(func() {
			s.admin("delete", "configmap", status.Name, "--namespace", status.Namespace, "--ignore-not-found")
		})
		s.starved("spot")
		s.deployment("ondemand", 0)
		s.create(impatient(fixture.Priority(s.ns, 2, "spot", "ondemand"), time.Second))
		s.await("pending pods", func(now observe.Sample) bool { return now.Targets["spot"].Pods == 2 })
		time.Sleep(time.Second + calm)
		s.expectUntouched("ondemand", 0)

		// A tenant's copy says nothing.
		s.create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: status.Name, Annotations: status.Annotations}})
		s.must(s.cluster.Client.Delete(s.ctx, status))
		s.expectVerdict("spot", "UnschedulableTimeout")
	})
}

func TestTheAutoscalerIsToldThatADrainedPodNeedsNoNode(t *testing.T) {
	run(t, func(s *scenario) {
		pool, node := s.onOneNode(1)
		s.must(pool.AddFaulty(s.ctx, fixture.Unlimited, fixture.Hang))
		s.protect(true, 1, v1alpha1.Evacuation{})
		s.admin("taint", "node", node, scaleDown)
		s.eventually(func() error {
			pod := s.podsOn(node)[0]
			delay, err := time.ParseDuration(pod.Annotations[scaleUpDelay])
			if err == nil && time.Until(pod.CreationTimestamp.Add(delay)) < 2*time.Minute {
				return errors.New("the delay ends before the autoscaler gives its drain up")
			}
			return err
		})
		s.pluginSays("get pods -o jsonpath={.items[*].metadata.annotations}", true, "kubernetes.io/config.source")

		// It gives the drain up.
		s.admin("taint", "node", node, scaleDown+"-")
		s.eventually(func() error {
			if source := s.podsOn(node)[0].Annotations["kubernetes.io/config.source"]; source != "" {
				return fmt.Errorf("the pod still has the source %s", source)
			}
			return nil
		})
	})
}

func TestPodsThatComeWithTheirBalancerAskForSpot(t *testing.T) {
	run(t, func(s *scenario) {
		b, _ := s.emptyGroups(time.Hour)
		s.onItsOwnNodes(4)
		s.pending("", 4)
		s.create(b)
		s.pending("spot", 4)
	})
}
