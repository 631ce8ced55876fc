package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

const kindCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[2]s}
  versions:
  - name: %[4]s
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {replicas: {type: integer}}}
          status: {type: object, properties: {%[5]s}}
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.%[6]s, labelSelectorPath: .status.%[7]s}
`

// foreignKind stands in for another project's workload, with the status that its controller writes.
// Its one object, spot, runs its pods through a StatefulSet.
type foreignKind struct {
	schema.GroupVersionKind
	// size and selector are the fields that /scale reports.
	size, selector string
	// counts are the rest of the status, for that many existing and ready replicas. A 0 is omitted.
	counts func(existing, ready int64) map[string]int64
	// stringGeneration writes observedGeneration as a string.
	stringGeneration bool
	// podless gives a selector that finds no pods.
	podless bool
}

var (
	leaderWorkerSets = foreignKind{
		GroupVersionKind: schema.GroupVersionKind{Group: "leaderworkerset.x-k8s.io", Version: "v1", Kind: "LeaderWorkerSet"},
		size:             "replicas", selector: "hpaPodSelector",
		counts: func(n, ready int64) map[string]int64 {
			return map[string]int64{"replicas": n, "updatedReplicas": n, "readyReplicas": ready}
		},
	}
	// These three are in the middle of a rollout that adds replicas.
	blueGreenRollouts = foreignKind{
		GroupVersionKind: schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "Rollout"},
		size:             "HPAReplicas", selector: "selector", stringGeneration: true,
		counts: func(n, ready int64) map[string]int64 {
			return map[string]int64{"replicas": 2 * n, "HPAReplicas": n, "updatedReplicas": n, "readyReplicas": ready, "availableReplicas": ready}
		},
	}
	cloneSets = foreignKind{
		GroupVersionKind: schema.GroupVersionKind{Group: "apps.kruise.io", Version: "v1alpha1", Kind: "CloneSet"},
		size:             "replicas", selector: "labelSelector",
		counts: func(n, ready int64) map[string]int64 {
			return map[string]int64{"replicas": n + min(n, 1), "updatedReplicas": min(n, 1), "readyReplicas": ready, "availableReplicas": ready}
		},
	}
	machineDeployments = foreignKind{
		GroupVersionKind: schema.GroupVersionKind{Group: "cluster.x-k8s.io", Version: "v1beta2", Kind: "MachineDeployment"},
		size:             "replicas", selector: "selector", podless: true,
		counts: func(n, ready int64) map[string]int64 {
			return map[string]int64{"replicas": n + min(n, 1), "upToDateReplicas": min(n, 1), "readyReplicas": ready, "availableReplicas": ready}
		},
	}
)

// install adds the CRD, the object and its operator. While withheld is set, the status calls nothing ready.
func (k foreignKind) install(s *scenario, withheld *atomic.Bool) v1alpha1.TargetReference {
	s.Helper()
	resource, generation := strings.ToLower(k.Kind)+"s", map[bool]string{true: "string", false: "integer"}[k.stringGeneration]
	fields := fmt.Sprintf("%s: {type: string}, observedGeneration: {type: %s}", k.selector, generation)
	for name := range k.counts(0, 0) {
		fields += ", " + name + ": {type: integer}"
	}
	s.grantKind(k.Group, resource)
	s.apply(fmt.Sprintf(kindCRD, k.Group, resource, k.Kind, k.Version, fields, k.size, k.selector))
	s.Cleanup(func() { s.kubectl("delete", "crd", resource+"."+k.Group, "--wait=false") })
	s.eventually(func() error {
		_, err := s.tryKubectl("", "get", "--raw", "/openapi/v3/apis/"+k.GroupVersion().String())
		return err
	})
	s.create(s.target("spot", s.pool("spot", fixture.Unlimited), 0).StatefulSet())

	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(k.GroupVersionKind)
	object.SetNamespace(s.ns)
	object.SetName("spot")
	s.must(unstructured.SetNestedField(object.Object, int64(0), "spec", "replicas"))
	s.eventually(func() error { return s.cluster.Client.Create(s.ctx, object) })
	go wait.UntilWithContext(s.Context(), func(ctx context.Context) {
		_ = k.operate(ctx, s.cluster.Client, object, withheld.Load()) // the next pass tries again
	}, 200*time.Millisecond)
	return v1alpha1.TargetReference{APIVersion: k.GroupVersion().String(), Kind: k.Kind, Name: "spot"}
}

func (k foreignKind) operate(ctx context.Context, c client.Client, object *unstructured.Unstructured, withheld bool) error {
	set, key := &appsv1.StatefulSet{}, client.ObjectKeyFromObject(object)
	if err := errors.Join(c.Get(ctx, key, object), c.Get(ctx, key, set)); err != nil {
		return err
	}
	if replicas, _, _ := unstructured.NestedInt64(object.Object, "spec", "replicas"); replicas != int64(*set.Spec.Replicas) {
		return c.Patch(ctx, set, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas)))
	}
	ready, generation, selector := int64(set.Status.ReadyReplicas), fmt.Sprint(object.GetGeneration()), "target=spot"
	if withheld {
		ready = 0
	}
	if k.stringGeneration {
		generation = `"` + generation + `"`
	}
	if k.podless {
		selector = "machines=spot"
	}
	status := fmt.Sprintf(`%q: %q, "observedGeneration": %s`, k.selector, selector, generation)
	for name, n := range k.counts(int64(set.Status.Replicas), ready) {
		if n > 0 {
			status += fmt.Sprintf(", %q: %d", name, n)
		}
	}
	return c.Status().Patch(ctx, object, client.RawPatch(types.JSONPatchType, []byte(`[{"op": "add", "path": "/status", "value": {`+status+`}}]`)))
}

// Each kind's pods are Ready while its status omits the count. Then it is moved to, and from.
func TestForeignKinds(t *testing.T) {
	t.Parallel()
	unknown := leaderWorkerSets
	unknown.Group, unknown.Kind = "groups.evenkeel.test", "Troupe"
	for _, k := range []foreignKind{leaderWorkerSets, unknown, blueGreenRollouts, cloneSets, machineDeployments} {
		t.Run(k.Kind, func(t *testing.T) {
			run(t, func(s *scenario) {
				var withheld atomic.Bool
				withheld.Store(true)
				s.deployment("ondemand", 4)
				b := fixture.Priority(s.ns, 4, "ondemand", "spot")
				b.Spec.Targets[1].ScaleTargetRef, b.Spec.Policy.Easing = k.install(s, &withheld), fixture.Easing("2", "0")
				s.start(b, sizes{"ondemand": 4})

				s.prefer("spot", "ondemand")
				s.awaitAvailable("spot", 2)
				time.Sleep(3 * time.Second)
				s.expectUntouched("ondemand", 4)

				withheld.Store(false)
				s.settle(sizes{"spot": 4, "ondemand": 0})
				s.awaitCondition(v1alpha1.ConditionReady, true, "total of 4")
				s.prefer("ondemand", "spot")
				s.settle(sizes{"spot": 0, "ondemand": 4})
				if fewest := s.record().Fewest(); fewest < 4 {
					s.Errorf("as few as %d were available", fewest)
				}
			})
		})
	}
}
