package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/target"
)

const toSpot = `apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: web}
spec:
  workloadRef: {name: web}
  targets: [{name: spot, overlay: {nodeSelector: {kind: spot}}}, {name: steady, overlay: {nodeSelector: {kind: steady}}}]
  policy:
    policyName: priority
    priorities: {targetOrder: [spot, steady]}
    fallback: {startupTimeoutSeconds: 300}
`

// shop is a cluster in which a Deployment has one pod on a steady node in each of two zones.
type shop struct {
	// podSpec is the template's, and annotations are those of the pod in zone a.
	podSpec, annotations string
	spotZones            []string
	more                 []string
	forbidden            string
}

func (s shop) objects() []string {
	const common = "namespace: shop, labels: {app: web, pod-template-hash: v1}"
	owner := func(kind string) string {
		return fmt.Sprintf("ownerReferences: [{apiVersion: apps/v1, kind: %s, name: web, uid: %[1]s, controller: true}]", kind)
	}
	workload := func(kind, more string) string {
		return fmt.Sprintf("apiVersion: apps/v1, kind: %s, metadata: {name: web, uid: %[1]s, %s, %s}, spec: {replicas: 2, selector: {matchLabels: {app: web}}, "+
			"template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web}], %s}}}", kind, common, more, s.podSpec)
	}
	node := func(kind, zone string) string {
		return fmt.Sprintf("apiVersion: v1, kind: Node, metadata: {name: %s-%s, labels: {kind: %[1]s, zone: %[2]s}}", kind, zone)
	}
	all := append([]string{workload("Deployment", ""), workload("ReplicaSet", owner("Deployment"))}, s.more...)
	for zone, annotations := range map[string]string{"a": s.annotations, "b": ""} {
		all = append(all, node("steady", zone), fmt.Sprintf(
			"apiVersion: v1, kind: Pod, metadata: {name: web-%s, uid: web-%[1]s, %s, %s, annotations: {%s}}, spec: {nodeName: steady-%[1]s}, "+
				"status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}", zone, common, owner("ReplicaSet"), annotations))
	}
	for _, zone := range s.spotZones {
		all = append(all, node("spot", zone))
	}
	return all
}

func (s shop) connect(t *testing.T) (*Live, *dynamicfake.FakeDynamicClient) {
	var objects []runtime.Object
	for _, text := range s.objects() {
		u := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{"+text+"}"), u); err != nil {
			t.Fatal(text, err)
		}
		objects = append(objects, u)
	}
	c := dynamicfake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), map[schema.GroupVersionResource]string{
		target.Deployments: "DeploymentList",
		{Group: "apps", Version: "v1", Resource: "replicasets"}:                     "ReplicaSetList",
		{Version: "v1", Resource: "pods"}:                                           "PodList",
		{Version: "v1", Resource: "nodes"}:                                          "NodeList",
		{Group: "autoscaling", Version: "v2", Resource: "horizontalpodautoscalers"}: "HorizontalPodAutoscalerList",
		{Group: "karpenter.sh", Version: "v1", Resource: "nodepools"}:               "NodePoolList",
		{Group: "policy", Version: "v1", Resource: "poddisruptionbudgets"}:          "PodDisruptionBudgetList",
	}, objects...)
	c.PrependReactor("*", s.forbidden, func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, apierrors.NewForbidden(schema.GroupResource{Resource: s.forbidden}, "", errors.New("no right"))
	})
	scheme, mapper := runtime.NewScheme(), meta.NewDefaultRESTMapper([]schema.GroupVersion{appsv1.SchemeGroupVersion})
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	mapper.Add(appsv1.SchemeGroupVersion.WithKind("Deployment"), meta.RESTScopeNamespace)
	return &Live{Client: fake.NewClientBuilder().WithScheme(scheme).Build(), Reader: target.Reader{Client: c, Mapper: mapper}}, c
}

func budgetOf(name, amount string) string {
	return "apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: " + name + ", namespace: shop}, spec: {selector: {matchLabels: {app: web}}, " + amount + "}"
}

func TestPodsThatStay(t *testing.T) {
	const (
		spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]"
		apart  = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: web}}}]}}"
		other  = "apiVersion: v1, kind: Pod, metadata: {name: other, namespace: shop, labels: {app: web}}, spec: {nodeName: steady-a}"
		dips   = "    easing: {maxSurge: 0, maxUnavailable: 1}\n"
	)
	both, all := []string{"a", "b"}, []string{"web-a", "web-b"}
	for name, c := range map[string]struct {
		shop
		// rest follows the Balancer in the file.
		rest      string
		stay      []string
		why, note string
	}{
		"nothing in the way":             {shop: shop{spotZones: both}},
		"do-not-disrupt":                 {shop: shop{spotZones: both, annotations: "karpenter.sh/do-not-disrupt: 'true'"}, stay: all[:1], why: "do-not-disrupt"},
		"a budget that a standby frees":  {shop: shop{spotZones: both, more: []string{budgetOf("tight", "maxUnavailable: 0")}}},
		"the same, with no surge":        {shop: shop{spotZones: both, more: []string{budgetOf("tight", "maxUnavailable: 0")}}, rest: dips, stay: all, why: "PodDisruptionBudget tight refuses"},
		"a budget that wants more":       {shop: shop{spotZones: both, more: []string{budgetOf("many", "minAvailable: 3")}}, stay: all, why: "PodDisruptionBudget many refuses"},
		"the same, with another's pod":   {shop: shop{spotZones: both, more: []string{budgetOf("many", "minAvailable: 3"), other}}},
		"two budgets":                    {shop: shop{spotZones: both, more: []string{budgetOf("one", "minAvailable: 0"), budgetOf("two", "minAvailable: 0")}}, stay: all, why: "one and two"},
		"a spread that spot can keep":    {shop: shop{spotZones: both, podSpec: spread}},
		"a spread beyond spot's zones":   {shop: shop{spotZones: both[:1], podSpec: spread}, stay: all[1:], why: "its spread over zone"},
		"the same, with a node selector": {shop: shop{spotZones: both[:1], podSpec: "nodeSelector: {kind: steady}, " + spread}, stay: all[1:], why: "its spread over zone"},
		"a budget in the file":           {shop: shop{spotZones: both}, rest: "---\n{" + budgetOf("many", "minAvailable: 3") + "}", stay: all, why: "PodDisruptionBudget many refuses"},
		"a budget that the file relaxes": {shop: shop{spotZones: both, more: []string{budgetOf("many", "minAvailable: 3")}}, rest: "---\n{" + budgetOf("many", "minAvailable: 1") + "}"},
		"an anti-affinity with no room":  {shop: shop{spotZones: both, podSpec: apart}, stay: all, why: "its anti-affinity over zone"},
		"an anti-affinity with a zone":   {shop: shop{spotZones: []string{"a", "b", "c"}, podSpec: apart}},
		"budgets that may not be listed": {shop: shop{spotZones: both, more: []string{budgetOf("many", "minAvailable: 3")}, forbidden: "poddisruptionbudgets"}, note: unreadBudgets},
		"nodes that may not be read":     {shop: shop{spotZones: both, podSpec: apart, forbidden: "nodes"}, note: unreadNodes},
	} {
		t.Run(name, func(t *testing.T) {
			file, err := manifest.Read(strings.NewReader(toSpot+c.rest), "the test", "shop")
			if err != nil {
				t.Fatal(err)
			}
			live, client := c.connect(t)
			plans, err := Make(t.Context(), file, live, Suppositions{})
			if err != nil {
				t.Fatal(err)
			}
			p := plans[0]
			var stay []string
			for _, s := range p.Stays {
				if stay = append(stay, s.Pod); !strings.Contains(s.Why, c.why) || s.Target != "steady" {
					t.Errorf("want it to stay in steady for %q, have %+v", c.why, s)
				}
			}
			if !slices.Equal(stay, c.stay) || p.Outcome == Cut || p.Targets[1].Available != int64(len(c.stay)) || c.note != "" && !slices.Contains(p.Notes, c.note) {
				t.Errorf("want %v to stay, and the note %q, have %+v", c.stay, c.note, p)
			}
			for _, a := range client.Actions() {
				if a.GetVerb() != "get" && a.GetVerb() != "list" {
					t.Errorf("a plan must only read, and sent %+v", a)
				}
			}
		})
	}
}

func TestPlansOfPoolsWithNoCluster(t *testing.T) {
	evacuating := strings.Replace(toSpot, "spec:\n", "spec:\n  evacuation: {}\n", 1)
	for name, c := range map[string]struct {
		manifest string
		Suppositions
		fewest    int64
		available []int64
		counts    bool
	}{
		"pods that join a pool never stop": {
			manifest: strings.Replace(evacuating, "{name: spot, ", "{name: spot, maxReplicas: 3, ", 1), fewest: 6, available: []int64{3, 3, 0},
			Suppositions: Suppositions{Current: []string{"web=6"}},
		},
		"the same after a notice": {
			manifest: strings.NewReplacer("{name: spot, ", "{name: spot, maxReplicas: 3, ", "{name: steady, ", "{name: steady, maxReplicas: 2, ").Replace(evacuating),
			fewest:   6, available: []int64{3, 2, 1}, Suppositions: Suppositions{Current: []string{"spot=6"}, Evacuate: []string{"spot"}},
		},
		"a pool that falls back to an object": {
			manifest:  strings.Replace(toSpot, "overlay: {nodeSelector: {kind: steady}}", "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: far}", 1),
			available: []int64{0, 6, 0}, Suppositions: Suppositions{Current: []string{"spot=6"}, Blocked: []string{"spot"}},
		},
		"too many pods": {
			manifest: toSpot, available: []int64{0, 5000, 0}, counts: true, Suppositions: Suppositions{Current: []string{"spot=5000"}, Blocked: []string{"spot"}},
		},
		"too many steps": {
			manifest: toSpot + "    easing: {maxSurge: 1}\n", fewest: 900, available: []int64{900, 0, 0}, counts: true, Suppositions: Suppositions{Current: []string{"steady=900"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			file, err := manifest.Read(strings.NewReader(c.manifest), "the test", "shop")
			if err != nil {
				t.Fatal(err)
			}
			plans, err := Make(t.Context(), file, nil, c.Suppositions)
			if err != nil {
				t.Fatal(err)
			}
			p := plans[0]
			ends := slices.EqualFunc(p.Targets, c.available, func(t Target, n int64) bool { return t.Available == n })
			if p.Outcome != Settles || !ends || p.FewestAvailable != c.fewest || slices.Contains(p.Notes, tooManyPods) != c.counts || len(p.Stays) > 0 {
				t.Errorf("want it to settle at %v with at least %d available, have %s at %+v with %d: %v", c.available, c.fewest, p.Outcome, p.Targets, p.FewestAvailable, p.Notes)
			}
		})
	}
}
