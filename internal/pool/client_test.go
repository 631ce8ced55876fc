package pool

import (
	"errors"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// These are races that a real control plane cannot be made to lose on demand.

var web = &Workload{Namespace: "shop", Name: "web"}

func TestAPodIsNotWrittenOffForANodeThatTheWatchHasYetToSee(t *testing.T) {
	for node, gone := range map[string]bool{"new": false, "gone": true} {
		api := fake.NewSimpleDynamicClient(scheme.Scheme,
			&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "new"}}, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: web.Namespace, Name: "p"}})
		err := NewClient(target.Reader{Client: api}).Do(t.Context(), web, Action{Kind: Bury, Pod: Pod{Member: target.Member{Name: "p", Node: node}}})
		written := slices.ContainsFunc(api.Actions(), func(a clienttesting.Action) bool { return a.GetResource() == pods.Resource })
		if written != gone || apierrors.IsConflict(err) == gone {
			t.Errorf("on the node %s: got %v after %v", node, err, api.Actions())
		}
	}
}

func TestAnOverlayIsNotBlamedForAQuotaThatWasFullForAMoment(t *testing.T) {
	api := fake.NewSimpleDynamicClient(scheme.Scheme, &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: web.Namespace, Name: web.Name}, Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{}},
	})
	full := true
	api.PrependReactor("create", "pods", func(clienttesting.Action) (bool, runtime.Object, error) {
		refused := full
		full = false
		return refused, nil, apierrors.NewForbidden(pods.Resource.GroupResource(), "web", errors.New("exceeded quota: web"))
	})
	spot := spec.Pool(&v1alpha1.Balancer{Spec: v1alpha1.BalancerSpec{
		Targets: []v1alpha1.Target{{Name: "spot", Overlay: &v1alpha1.Overlay{NodeSelector: map[string]string{"kind": "spot"}}}},
	}}, 0)
	if r := NewClient(target.Reader{Client: api}).Rehearse(t.Context(), web, spot); !apierrors.IsForbidden(r.Err) || !r.admits(spot, true) {
		t.Errorf("want a refusal that leaves the overlay in use, have %+v", r)
	}
}
