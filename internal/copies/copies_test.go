package copies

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
kind: Deployment
metadata:
  name: web
  uid: first
  labels: {team: shop, app.kubernetes.io/instance: web, helm.toolkit.fluxcd.io/name: web, argocd.argoproj.io/instance: web}
  annotations: {meta.helm.sh/release-name: web}
spec:
  replicas: 12
  paused: true
  minReadySeconds: 5
  fromALaterKubernetes: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, tier: front}}
    spec:
      nodeSelector: {os: linux, pool: any}
      tolerations: [{key: own}]
      containers: [{name: app, image: v1, alsoLater: true, env: [{name: A, value: a}, {name: B, value: b}]}]
`

func object(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), u); err != nil {
		t.Fatal(err)
	}
	return u
}

func recipe(t *testing.T, overlay string) Recipe {
	t.Helper()
	r := Recipe{Workload: object(t, web), Target: "spot", Overlay: &v1alpha1.Overlay{}, Path: field.NewPath("overlay")}
	if err := yaml.UnmarshalStrict([]byte(overlay), r.Overlay); err != nil {
		t.Fatal(err)
	}
	return r
}

func build(t *testing.T, r Recipe, existing *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	u, err := r.Build(existing)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestBuild(t *testing.T) {
	r := recipe(t, `
nodeSelector: {pool: spot}
tolerations: [{key: spot, operator: Exists}]
labels: {cost: low}
patch:
  metadata: {labels: {cost: lower}}
  spec: {containers: [{name: app, env: [{name: A, $patch: delete}]}]}`)
	have := build(t, r, nil)
	if facts := Read(have); !facts.Intact || !facts.Of("web", "first") || facts.Version != Read(r.Workload).Template || facts.Overlay != Digest(r.Overlay) {
		t.Errorf("the copy reads as %+v", facts)
	}
	have.SetAnnotations(nil)
	want := object(t, `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-spot
  namespace: ""
  labels: {team: shop, balancer.x-k8s.io/target: spot}
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: first, controller: true}]
spec:
  replicas: 0
  minReadySeconds: 5
  fromALaterKubernetes: 1
  selector: {matchLabels: {app: web, balancer.x-k8s.io/target: spot}}
  template:
    metadata: {labels: {app: web, tier: front, cost: lower, balancer.x-k8s.io/target: spot}}
    spec:
      nodeSelector: {os: linux, pool: spot}
      tolerations: [{key: own}, {key: spot, operator: Exists}]
      containers: [{name: app, image: v1, alsoLater: true, env: [{name: B, value: b}]}]`)
	if diff := cmp.Diff(want, have) + cmp.Diff(object(t, web), r.Workload); diff != "" {
		t.Error(diff)
	}
}

func TestBadOverlays(t *testing.T) {
	for overlay, want := range map[string]string{
		`nodeSelector: {"a b": c}`:                                   "overlay.nodeSelector: Invalid value",
		`labels: {balancer.x-k8s.io/target: other}`:                  "the controller sets this label",
		`labels: {app: other}`:                                       "overlay.labels: Forbidden: would take the pods out of the selector app=web",
		`labels: {tier: back}`:                                       "overlay.labels: Forbidden: would take the pods out of the selector tier=front",
		`patch: {metadata: {labels: {app: null}}}`:                   "overlay.patch: Forbidden: would take the pods out",
		`patch: {metadata: {labels: {balancer.x-k8s.io/target: x}}}`: "overlay.patch: Forbidden: would take the pods out",
		`patch: {$patch: replace}`:                                   "overlay.patch: Forbidden: would take the pods out",
		`patch: {$patch: explode}`:                                   "overlay.patch: Invalid value: unknown patch type",
		`patch: {spec: {priorityClass: low}}`:                        `unknown field "spec.priorityClass"`,
		`patch: {spec: {nodeselector: {a: b}}}`:                      `unknown field "spec.nodeselector"`,
		`patch: {spec: {priority: high}}`:                            "spec.priority of type int32",
		`patch: {spec: {containers: [{name: {a: b}}]}}`:              "overlay.patch: Invalid value",
		`patch: {spec: {containers: [app]}}`:                         "overlay.patch: Invalid value",
		`patch: {spec: {containers: [null]}}`:                        "overlay.patch: Invalid value",
	} {
		r := recipe(t, overlay)
		r.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "front"}}
		errs := Validate(r.Path, r.Overlay)
		if _, err := r.Build(nil); len(errs) == 0 && err != nil {
			errs = append(errs, err)
		}
		if len(errs) != 1 || !strings.Contains(errs[0].Error(), want) {
			t.Errorf("%s: want one error with %q, have %v", overlay, want, errs)
		}
	}
}

func TestAnEditIsPutBackToTheVersionThatTheCopyHad(t *testing.T) {
	first := recipe(t, `labels: {cost: low}`)
	made := build(t, first, nil)
	made.Object["spec"].(fields)["replicas"] = int64(8)
	was := Read(made)

	edited := made.DeepCopy()
	unstructured.RemoveNestedField(edited.Object, "spec", "template", "spec", "nodeSelector")
	if !was.Intact || Read(edited).Intact {
		t.Fatal("want a new size to be no edit, and a removed field to be one")
	}
	later := recipe(t, `labels: {cost: high}`)
	later.Workload = object(t, strings.Replace(web, "image: v1", "image: v2", 1))
	if later.UseVersion("unknown", edited) || !later.UseVersion(was.Version, edited) || !later.UseOverlay(was.Overlay, edited) {
		t.Fatal("want just the recorded version and overlay to be found")
	}
	if diff := cmp.Diff(made, build(t, later, edited)); diff != "" {
		t.Error(diff)
	}
}

func TestWhatIsACopy(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*unstructured.Unstructured)
		want   bool
	}{
		"an orphan":      {func(u *unstructured.Unstructured) { u.SetOwnerReferences(nil) }, true},
		"no annotations": {func(u *unstructured.Unstructured) { u.SetAnnotations(nil) }, true},
		"neither":        {func(u *unstructured.Unstructured) { u.SetAnnotations(nil); u.SetOwnerReferences(nil) }, false},
		"another name":   {func(u *unstructured.Unstructured) { u.SetName("web-a-spot") }, false},
		"no label":       {func(u *unstructured.Unstructured) { unstructured.RemoveNestedField(u.Object, "spec", "selector") }, false},
		"another's": {func(u *unstructured.Unstructured) {
			u.SetOwnerReferences([]metav1.OwnerReference{{UID: "x", Controller: new(true)}})
		}, false},
		"owned, not controlled": {func(u *unstructured.Unstructured) { u.SetOwnerReferences([]metav1.OwnerReference{{UID: "x"}}) }, false},
	} {
		u := build(t, recipe(t, `{}`), nil)
		if c.change(u); Read(u).Of("web", "first") != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
	r := recipe(t, `{}`)
	r.Workload = build(t, r, nil)
	if _, err := r.Build(nil); err == nil || err.Field != "spec.workloadRef" {
		t.Errorf("want a copy of a copy refused, have %v", err)
	}
}
