package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}
`

// widgets is a custom kind with /scale, in an API group of the scenario's own.
// Its one object, spot, runs its pods through a ReplicaSet.
type widgets struct {
	*scenario
	reportsReady bool // its status has readyReplicas
}

func (w widgets) kind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: w.ns + ".evenkeel.test", Version: "v1", Kind: "Widget"}
}

// balancer prefers the Widget spot to the Deployment ondemand.
func (w widgets) balancer(replicas int32) *v1alpha1.Balancer {
	b := fixture.Priority(w.ns, replicas, "spot", "ondemand")
	b.Spec.Targets[0].ScaleTargetRef = v1alpha1.TargetReference{APIVersion: w.kind().GroupVersion().String(), Kind: "Widget", Name: "spot"}
	return b
}

// install adds the CRD, the object and its operator.
func (w widgets) install(replicas int64) {
	w.Helper()
	crd := "crd/widgets." + w.kind().Group
	w.apply(fmt.Sprintf(widgetCRD, w.kind().Group))
	w.Cleanup(func() { w.kubectl("delete", crd, "--wait=false") })
	w.kubectl("wait", "--for=condition=Established", "--timeout="+patience.String(), crd)
	w.create(w.target("spot", w.pool("spot", fixture.Unlimited), 0).ReplicaSet())

	widget := &unstructured.Unstructured{}
	widget.SetGroupVersionKind(w.kind())
	widget.SetNamespace(w.ns)
	widget.SetName("spot")
	w.must(unstructured.SetNestedField(widget.Object, replicas, "spec", "replicas"))
	w.eventually(func() error { return w.cluster.Client.Create(w.ctx, widget.DeepCopy(), client.DryRunAll) })
	w.observe(w.kind())
	w.create(widget)
	go wait.UntilWithContext(w.Context(), func(ctx context.Context) {
		_ = w.operate(ctx, widget) // the next pass tries again
	}, 100*time.Millisecond)
}

// operate passes the Widget's size down and the ReplicaSet's status up.
func (w widgets) operate(ctx context.Context, widget *unstructured.Unstructured) error {
	c, set := w.cluster.Client, &appsv1.ReplicaSet{}
	if err := errors.Join(c.Get(ctx, client.ObjectKeyFromObject(widget), widget), c.Get(ctx, client.ObjectKeyFromObject(widget), set)); err != nil {
		return err
	}
	if replicas, _, _ := unstructured.NestedInt64(widget.Object, "spec", "replicas"); replicas != int64(*set.Spec.Replicas) {
		return c.Patch(ctx, set, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas)))
	}
	status := fmt.Sprintf(`"selector": "target=spot", "replicas": %d`, set.Status.Replicas)
	if w.reportsReady {
		status += fmt.Sprintf(`, "readyReplicas": %d`, set.Status.ReadyReplicas)
	}
	return c.Status().Patch(ctx, widget, client.RawPatch(types.MergePatchType, []byte(`{"status": {`+status+`}}`)))
}

func (w widgets) grant() {
	w.Helper()
	w.grantKind(w.kind().Group, "widgets")
}

// grantKind gives the controller the permissions that a custom kind needs, the documented way.
func (s *scenario) grantKind(group, resource string) {
	s.Helper()
	s.grantVerbs(group, resource, "get", "list", "watch")
}

// grantVerbs grants a kind's /scale, and these verbs on the kind itself, in place of any earlier grant.
func (s *scenario) grantVerbs(group, resource string, verbs ...string) {
	s.Helper()
	role := &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: s.ns, Labels: map[string]string{"balancer.x-k8s.io/aggregate-to-controller": "true"}},
		Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{group}, Resources: []string{resource + "/scale"}, Verbs: []string{"get", "update"}},
		},
	}
	if len(verbs) > 0 {
		role.Rules = append(role.Rules, rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs})
	}
	if err := s.cluster.Client.Update(s.ctx, role); err != nil {
		s.must(errors.Join(client.IgnoreNotFound(err), s.cluster.Client.Create(s.ctx, role)))
	}
	s.Cleanup(func() { s.must(client.IgnoreNotFound(s.cluster.Client.Delete(s.ctx, role))) })
}

func (w widgets) revoke() {
	w.Helper()
	w.kubectl("delete", "clusterrole", w.ns)
	w.eventually(func() error {
		out, _ := w.tryKubectl("", "auth", "can-i", "update", "widgets."+w.kind().Group, "--subresource=scale", "--as", cluster.ControllerUser)
		if !strings.HasSuffix(out, "no\n") {
			return fmt.Errorf("may the controller still scale Widgets? %s", out)
		}
		return nil
	})
}
