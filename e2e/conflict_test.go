package e2e

import (
	"context"
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

func TestConflictOlderBalancerKeepsTarget(t *testing.T) {
	run(t, func(s *scenario) {
		older := s.spotFirst(4)
		// Its name sorts last, so only its age can make it win.
		older.Name, older.Spec.Targets, older.Spec.Policy = "zebra", older.Spec.Targets[:1], nil
		s.create(older)
		time.Sleep(time.Second) // creation times are in whole seconds

		s.mark()
		s.create(fixture.Priority(s.ns, 10, "spot", "ondemand"))
		s.Log(s.awaitCondition(v1alpha1.ConditionConflict, true, "Balancer", "zebra", "spot").Message)
		s.settle(sizes{"spot": 4, "ondemand": 6})
		s.expectUntouched("spot", 4)

		s.kubectl("delete", "balancer", "zebra")
		s.awaitCondition(v1alpha1.ConditionConflict, false)
		s.settle(sizes{"spot": 10, "ondemand": 0})
	})
}

// pinSpot is an HPA that holds the Deployment spot at 4 replicas.
func pinSpot(name string) *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "spot"},
			MinReplicas:    new(int32(4)),
			MaxReplicas:    4,
		},
	}
}

func TestConflictWithHPA(t *testing.T) {
	run(t, func(s *scenario) {
		conflictWithAutoscaler(s, pinSpot("leftover"), "HorizontalPodAutoscaler", "leftover")
	})
}

func TestConflictWithKEDA(t *testing.T) {
	run(t, func(s *scenario) {
		hpa := pinSpot("generated")
		hpa.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: "keda.sh/v1alpha1", Kind: "ScaledObject", Name: "queue-length", UID: uuid.NewUUID(), Controller: new(true)},
		}
		conflictWithAutoscaler(s, hpa, "ScaledObject", "queue-length", "identityOwner: workload")
	})
}

func conflictWithAutoscaler(s *scenario, hpa *autoscalingv2.HorizontalPodAutoscaler, words ...string) {
	s.start(s.spotFirst(10), sizes{"spot": 10})
	s.create(hpa)
	s.Log(s.awaitCondition(v1alpha1.ConditionConflict, true, append(words, "spot")...).Message)
	s.awaitEvent(words...)
	s.settle(sizes{"spot": 4, "ondemand": 6})

	s.mark()
	time.Sleep(4 * time.Second)
	s.expectUntouched("spot", 4)

	s.must(s.cluster.Client.Delete(s.ctx, hpa))
	s.awaitCondition(v1alpha1.ConditionConflict, false)
	s.settle(sizes{"spot": 10, "ondemand": 0})
	s.expectBounds(10, 13)
}

func TestConflictWithRewritingFieldManager(t *testing.T) {
	run(t, func(s *scenario) {
		const window = 20 * time.Second
		s.start(s.spotFirst(10), sizes{"spot": 10})
		writing, stop := context.WithCancel(s.Context())
		defer stop()
		go wait.UntilWithContext(writing, func(ctx context.Context) {
			spot := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.ns, Name: "spot"}}
			patch := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"replicas": 3}}`))
			_ = s.cluster.Client.Patch(ctx, spot, patch, client.FieldOwner("gitops-sync")) // it tries again in a second
		}, time.Second)
		s.Log(s.awaitCondition(v1alpha1.ConditionConflict, true, "gitops-sync", "spot").Message)
		s.settle(sizes{"spot": 3, "ondemand": 7})

		s.mark()
		time.Sleep(window)
		requests, ours := s.expectBounds(10, 13).Of("spot").Requests(), 0
		for _, n := range requests {
			if n != 3 {
				ours++
			}
		}
		s.Logf("%d writes of ours to spot in %s: %v", ours, window, requests)
		if ours > 4 {
			s.Error("want at most 4: the writes should back off")
		}
		s.expectCondition(v1alpha1.ConditionConflict, true)

		stop()
		s.settle(sizes{"spot": 10, "ondemand": 0})
		s.awaitCondition(v1alpha1.ConditionConflict, false)
	})
}

func TestConflictNotFromOneOffScale(t *testing.T) {
	run(t, func(s *scenario) {
		s.start(s.spotFirst(6), sizes{"spot": 6})
		versions := s.versions()
		s.kubectl("scale", "deployment", "spot", "--replicas=2")
		s.eventually(func() error {
			if have := fmt.Sprint(s.record().Of("spot").Requests()); have != "[6 2 6]" {
				return fmt.Errorf("spot requested %s, want [6 2 6]", have)
			}
			return nil
		})
		s.settle(sizes{"spot": 6, "ondemand": 0})
		for _, b := range versions() {
			if meta.IsStatusConditionTrue(b.Status.Conditions, v1alpha1.ConditionConflict) {
				s.Fatal("one kubectl scale was reported as a conflict")
			}
		}
	})
}

// An apply takes a field out that its manifest has lost, and the API server then makes it 1.
func TestTakingReplicasOutOfATargetsManifestKeepsItsSize(t *testing.T) {
	for _, flag := range []string{"--server-side=false", "--server-side=true"} {
		t.Run(flag, func(t *testing.T) {
			run(t, func(s *scenario) {
				pool := s.pool("all", fixture.Unlimited)
				deployment, set := s.target("a", pool, 3).Deployment(), s.target("b", pool, 3).StatefulSet()
				s.apply(s.yamlOf(deployment)+"---\n"+s.yamlOf(set), flag)
				b := fixture.Proportional(s.ns, 6, map[string]int64{"a": 1, "b": 1})
				b.Spec.Targets[1].ScaleTargetRef.Kind = "StatefulSet"
				s.start(b, sizes{"a": 3, "b": 3})

				deployment.Spec.Replicas, set.Spec.Replicas = nil, nil
				if out := s.apply(s.yamlOf(deployment)+"---\n"+s.yamlOf(set), flag); !mentions(out, "stays at 3", "Balancer web") {
					s.Errorf("want a warning, have: %s", out)
				}
				s.expectUntouched("a", 3)
				s.expectUntouched("b", 3)
			})
		})
	}
}
