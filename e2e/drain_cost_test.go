package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// endlessHold outlasts a scenario's patience, so a drain that ends was not let go for want of time.
var endlessHold = v1alpha1.Evacuation{HoldSeconds: new(int32(600))}

// spoilOne makes a pod on some other node unready for good.
func (s *scenario) spoilOne(target, notOn string) {
	s.Helper()
	pods := s.pods(target)
	i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName != notOn })
	s.must(fixture.SetFault(s.ctx, s.cluster.Client, fixture.Unready, pods[i]))
	s.await("an unready pod", func(now observe.Sample) bool { return now.Targets[target].Available == len(pods)-1 })
}

func TestDrainWaitsForNoUnreadyPodElsewhere(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		s.needsSimulatedNodes()
		node := s.spread("web", 2, 4, asDeployment)
		s.protect(pooled, 4, endlessHold)
		s.spoilOne("web", node)
		s.mark()
		s.drain(node)
		s.expectBounds(3, 6)
	})
}

// The unready pod blocks the one target that works.
func TestDrainBesideALongUnreadyPodIsHeld(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		s.starved("spot")
		node := s.spread("ondemand", 3, 4, asDeployment)
		b := impatient(fixture.Priority(s.ns, 4, "spot", "ondemand"), time.Second)
		b.Spec.Evacuation, b.Spec.Policy.Fallback.StartupTimeoutSeconds = &endlessHold, 15
		s.create(b)
		s.awaitTarget("spot", v1alpha1.TargetBlocked)
		s.awaitCounts(sizes{"spot": 1, "ondemand": 4}, sizes{"ondemand": 4})
		s.spoilOne("ondemand", node)
		s.awaitTarget("ondemand", v1alpha1.TargetBlocked)
		s.mark()
		s.drain(node)
		s.expectBounds(3, 11)
	})
}

func (s *scenario) quota(pods, used int) {
	s.Helper()
	s.kubectl("create", "quota", "pods", fmt.Sprint("--hard=pods=", pods))
	s.kubectl("wait", "quota/pods", fmt.Sprint("--for=jsonpath={.status.used.pods}=", used), "--timeout="+patience.String())
}

func TestDrainWithQuotaForOneMoreGoesOneAtATime(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		node := s.spread("web", 6, 6, asDeployment)
		s.quota(7, 6)
		s.protect(false, 6, endlessHold)
		s.drain(node)
		s.settle(sizes{"web": 6})
		s.expectBounds(6, 12)
	})
}

func TestDrainWithAFullQuotaGoesAhead(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		s.needsSimulatedNodes()
		node := s.spread("web", 3, 3, asDeployment)
		s.quota(3, 3)
		s.protect(pooled, 3, endlessHold)
		began := time.Now()
		if s.drain(node); time.Since(began) > 25*time.Second {
			s.Error("the drain waited for room that there never was")
		}
		s.settle(sizes{"web": 3})
	})
}

// Every replacement stays unready, as one does while the old pod holds a lease.
func TestEvictionFromAnObjectWithNoSurgeDoesNotWait(t *testing.T) {
	run(t, func(s *scenario) {
		pool, node := s.onOneNode(1)
		s.editDeployment("web", func(spec *appsv1.DeploymentSpec) {
			spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromInt32(1))}
		})
		s.must(pool.AddFaulty(s.ctx, fixture.Unlimited, fixture.Unready))
		s.protect(false, 1, endlessHold)
		s.drain(node)
		s.await("one pod", func(now observe.Sample) bool { return now.Targets["web"] == observe.Count{Requested: 1, Pods: 1} })
	})
}

// The pool has one node, so each replacement lands on the node that is being drained.
func TestDrainOfPodsThatTolerateEverythingEnds(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		s.needsSimulatedNodes()
		d := s.target("web", s.pool("web", fixture.Unlimited), 3).Deployment()
		d.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		s.create(d)
		s.settle(sizes{"web": 3})
		s.protect(pooled, 3, endlessHold)
		expectStarts := s.countStarts()
		s.drain(s.pods("web")[0].Spec.NodeName)
		s.settle(sizes{"web": 3})
		s.awaitCondition(v1alpha1.ConditionEvacuating, false)
		time.Sleep(calm)
		s.expectBounds(3, 6)
		// The ReplicaSet of an object may start a pod in the moment before the request falls.
		expectStarts(3, 6)
	})
}

func TestHoldOutlastsAFailedRead(t *testing.T) {
	for name, pooled := range map[string]bool{"pool": true, "object": false} {
		t.Run(name, func(t *testing.T) {
			runAlone(t, func(s *scenario) {
				pool, node := s.onOneNode(1)
				s.must(pool.AddFaulty(s.ctx, fixture.Unlimited, fixture.Hang))
				s.protect(pooled, 1, endlessHold)
				s.admin("cordon", node)
				pod := s.podsOn(node)[0].Name
				s.expectHeld(pod)

				s.withoutReplicaSets()
				s.eventually(func() error {
					b := s.balancer()
					if checkCondition(b, v1alpha1.ConditionBalancing, false) != nil && b.Status.Targets[0].Reason != v1alpha1.ReasonUnreadable {
						return errors.New("no read has failed yet")
					}
					return nil
				})
				time.Sleep(calm)
				s.expectHeld(pod, "Balancer web")
			})
		})
	}
}

// withoutReplicaSets restarts the controller with no right to them, until the scenario ends.
func (s *scenario) withoutReplicaSets() {
	s.Helper()
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "evenkeel-controller"}}
	s.must(s.cluster.Client.Get(s.ctx, client.ObjectKeyFromObject(role), role))
	grant := func(rules []rbacv1.PolicyRule) {
		patch := client.MergeFrom(role.DeepCopy())
		role.Rules = rules
		s.must(errors.Join(s.controller.Kill(), s.cluster.Client.Patch(s.ctx, role, patch), s.controller.Start()))
	}
	all, fewer := role.DeepCopy().Rules, role.DeepCopy().Rules
	for i := range fewer {
		fewer[i].Resources = slices.DeleteFunc(fewer[i].Resources, func(resource string) bool { return resource == "replicasets" })
	}
	s.Cleanup(func() { grant(all) })
	grant(fewer)
}
