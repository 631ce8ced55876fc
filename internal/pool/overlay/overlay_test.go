package overlay

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

const web = `
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web-abc, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, tier: front, pod-template-hash: abc}}
    spec:
      priority: 0
      nodeSelector: {os: linux, pool: any}
      tolerations: [{key: own}]
      containers: [{name: app, image: v1, fromALaterKubernetes: true, env: [{name: A, value: a}, {name: B, value: b}]}]
`

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), u); err != nil {
		t.Fatal(err)
	}
	return u
}

func spot(t *testing.T, text string) Pool {
	t.Helper()
	var o v1alpha1.Overlay
	if err := yaml.UnmarshalStrict([]byte(text), &o); err != nil {
		t.Fatal(err)
	}
	return New("spot", &o, field.NewPath("overlay"), &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "front"}})
}

func TestApply(t *testing.T) {
	p, set := spot(t, `
nodeSelector: {pool: spot}
tolerations: [{key: spot, operator: Exists}]
labels: {cost: low}
patch:
  metadata: {labels: {cost: lower, balancer.x-k8s.io/target: other}}
  spec: {priorityClassName: low, containers: [{name: app, env: [{name: A, $patch: delete}]}]}`), object(t, web)
	plain := TemplateOf(set)
	have, err := p.Apply(plain, SelectorOf(set))
	if err != nil {
		t.Fatal(err)
	}
	want := object(t, `
apiVersion: v1
kind: Pod
metadata:
  generateName: web-abc-
  namespace: shop
  labels: {app: web, tier: front, pod-template-hash: abc, cost: lower, balancer.x-k8s.io/target: spot}
  annotations: {balancer.x-k8s.io/overlay: "`+p.Digest+`"}
spec:
  priorityClassName: low
  nodeSelector: {os: linux, pool: spot}
  tolerations: [{key: own}, {key: spot, operator: Exists}]
  containers: [{name: app, image: v1, fromALaterKubernetes: true, env: [{name: B, value: b}]}]`)
	if diff := cmp.Diff(want, have) + cmp.Diff(TemplateOf(set), plain); diff != "" {
		t.Error(diff)
	}
}

func TestNodeRequirementsHoldInEveryTermOfAnAffinity(t *testing.T) {
	const added = "{key: type, operator: In, values: [a, b]}"
	affinity := func(terms string) string {
		return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + terms + "]}}}"
	}
	for own, want := range map[string]string{
		"": "{matchExpressions: [" + added + "]}",
		affinity("{matchExpressions: [{key: x, operator: Exists}]}, {matchExpressions: [{key: z, operator: Exists}]}"): "" +
			"{matchExpressions: [{key: x, operator: Exists}, " + added + "]}, {matchExpressions: [{key: z, operator: Exists}, " + added + "]}",
	} {
		set := object(t, strings.Replace(web, "priority: 0", own, 1))
		have, err := spot(t, "nodeRequirements: ["+added+"]").Apply(TemplateOf(set), SelectorOf(set))
		if err != nil {
			t.Fatal(err)
		}
		given, _, _ := unstructured.NestedMap(have.Object, "spec", "affinity")
		wanted, _, _ := unstructured.NestedMap(object(t, "kind: Pod\n"+affinity(want)).Object, "affinity")
		if diff := cmp.Diff(wanted, given); diff != "" {
			t.Error(diff)
		}
	}
}

func TestBadOverlays(t *testing.T) {
	for text, want := range map[string]string{
		`nodeRequirements: [{key: a, operator: In}]`:       "overlay.nodeRequirements[0].values: Required value",
		`nodeSelector: {"a b": c}`:                         "overlay.nodeSelector: Invalid value",
		`labels: {balancer.x-k8s.io/target: other}`:        "the controller sets this label",
		`labels: {balancer.x-k8s.io/standby: "true"}`:      "overlay.labels: Forbidden: may not change the label balancer.x-k8s.io/standby",
		`labels: {app: other}`:                             "overlay.labels: Forbidden: would take the pods out of the selector app=web",
		`labels: {tier: back}`:                             "overlay.labels: Forbidden: would take the pods out of the selector tier=front",
		`labels: {pod-template-hash: x}`:                   "overlay.labels: Forbidden: may not change the label pod-template-hash",
		`patch: {metadata: {labels: {app: null}}}`:         "overlay.patch: Forbidden: would take the pods out",
		`patch: {metadata: {ownerReferences: [{uid: x}]}}`: "overlay.patch: Forbidden: may not change metadata.ownerReferences",
		`patch: {metadata: {name: x}}`:                     "overlay.patch: Forbidden: may not change metadata.name",
		`patch: {spec: {nodeName: x}}`:                     "overlay.patch: Forbidden: may not change spec.nodeName",
		`patch: {spec: {restartPolicy: Never}}`:            "overlay.patch: Forbidden: may not change spec.restartPolicy",
		`patch: {spec: {activeDeadlineSeconds: 1}}`:        "overlay.patch: Forbidden: may not change spec.activeDeadlineSeconds",
		`patch: {$patch: replace}`:                         "overlay.patch: Forbidden: would take the pods out",
		`patch: {$patch: explode}`:                         "overlay.patch: Invalid value: unknown patch type",
		`patch: {spec: {priorityClass: low}}`:              `unknown field "spec.priorityClass"`,
		`patch: {spec: {nodeselector: {a: b}}}`:            `unknown field "spec.nodeselector"`,
		`patch: {spec: {priority: high}}`:                  "spec.priority of type int32",
		`patch: {spec: {containers: [{name: {a: b}}]}}`:    "overlay.patch: Invalid value",
		`patch: {spec: {overhead: {cpu: "1e-100000000"}}}`: "overlay.patch.spec.overhead.cpu: Invalid value",
		`patch: {spec: {containers: [app]}}`:               "overlay.patch: Invalid value",
		`patch: {spec: {containers: [null]}}`:              "overlay.patch: Invalid value",
	} {
		p, set := spot(t, text), object(t, web)
		errs := Validate(p.path, &p.Overlay)
		if _, err := p.Apply(TemplateOf(set), SelectorOf(set)); len(errs) == 0 && err != nil {
			errs = append(errs, err)
		}
		if len(errs) != 1 || !strings.Contains(errs[0].Error(), want) {
			t.Errorf("%s: want one error with %q, have %v", text, want, errs)
		}
	}
}

func TestDirectives(t *testing.T) {
	for patch, want := range map[string]string{
		`{spec: {nodeSelector: {$patch: replace, a: b}, volumes: [{name: a, $retainKeys: [name, emptyDir]}], $setElementOrder/containers: []}}`: "",
		`{metadata: {$deleteFromPrimitiveList/finalizers: [a]}, spec: {containers: [{name: app, env: [{name: $A, $patch: delete}]}]}}`:          "",
		`{spec: {containers: [{name: app, $ptach: delete}]}}`:                                                                                   `overlay.patch.spec.containers[0]: Unsupported value: "$ptach"`,
		`{spec: {affinity: {$patch: remove}}}`:     `overlay.patch.spec.affinity.$patch: Unsupported value: "remove"`,
		`{spec: {affinity: {$patch: {a: b}}}}`:     `overlay.patch.spec.affinity.$patch: Unsupported value`,
		`{spec: {$setElementOrder/contaners: []}}`: "names no list",
		`{spec: {$setElementOrder: []}}`:           "names no list",
	} {
		p := spot(t, "patch: "+patch)
		if err := CheckDirectives(p.path, &p.Overlay); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, have %v", patch, want, err)
		}
	}
}
