package nodes

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

// scene has one pod of shop/web, which the fake client takes to be on any node.
type scene struct {
	*testing.T
	client  *fake.FakeDynamicClient
	watches *watch.Set
	scout   *Scout
}

func play(t *testing.T, nodes int, body func(scene)) {
	synctest.Test(t, func(t *testing.T) {
		objects := []runtime.Object{&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web-1", Labels: map[string]string{"app": "web"}}}}
		for i := range nodes {
			objects = append(objects, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(i)}})
		}
		s := scene{T: t, client: fake.NewSimpleDynamicClient(scheme.Scheme, objects...)}
		s.watches = watch.NewSet(s.client, "")
		s.scout = NewScout(s.watches)
		go func() { _ = s.scout.Start(t.Context()) }()
		body(s)
		// The bubble fails the test if a watch outlives the last Balancer.
		for key := range s.scout.askers {
			s.scout.Forget(key)
			s.watches.Begin(key.String(), nil).End()
		}
		time.Sleep(time.Second)
	})
}

// pass asks about a Balancer's pods, and counts the wakes that follow.
func (s scene) pass(namespace, app string) (threatened bool, wakes *atomic.Int32) {
	wakes = new(atomic.Int32)
	wake := func(bool) { wakes.Add(1) }
	b := &v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: app}, Spec: v1alpha1.BalancerSpec{Evacuation: &v1alpha1.Evacuation{}}}
	session := s.watches.Begin(namespace+"/"+app, wake)
	defer session.End()
	view, err := s.scout.View(s.Context(), session, b, wake)
	if err != nil {
		s.Fatal(err)
	}
	threatened = view.Threatens("app=" + app)
	time.Sleep(time.Second)
	wakes.Store(0)
	return threatened, wakes
}

func (s scene) cordon(node int, on bool) {
	patch := fmt.Appendf(nil, `{"spec": {"unschedulable": %t}}`, on)
	if _, err := s.client.Resource(all.Resource).Patch(s.Context(), fmt.Sprint(node), types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		s.Fatal(err)
	}
	time.Sleep(time.Second)
}

func (s scene) hasRead(resource string) bool {
	return slices.ContainsFunc(s.client.Actions(), func(a clienttesting.Action) bool { return a.Matches("list", resource) })
}

func TestNoticeWakesOnlyThoseItConcerns(t *testing.T) {
	play(t, 1, func(s scene) {
		if time.Sleep(time.Second); s.hasRead("nodes") {
			s.Error("nodes were read before any Balancer asked")
		}
		threatened, web := s.pass("shop", "web")
		_, otherApp := s.pass("shop", "api")
		_, otherNamespace := s.pass("blog", "web")
		if threatened || s.hasRead("pods") {
			s.Error("pods were read, or threatened, with no node leaving")
		}
		for _, on := range []bool{true, false} {
			s.cordon(0, on)
			if web.Load() != 1 || otherApp.Load()+otherNamespace.Load() > 0 {
				s.Errorf("cordon %t woke them %d, %d and %d times", on, web.Load(), otherApp.Load(), otherNamespace.Load())
			}
			if threatened, web = s.pass("shop", "web"); threatened != on {
				s.Errorf("cordon %t, threatened %t", on, threatened)
			}
		}
	})
}

func TestWithTooManyLeavingNodesAllLookForThemselves(t *testing.T) {
	play(t, mostNodes+1, func(s scene) {
		_, wakes := s.pass("shop", "api")
		for node := range mostNodes {
			s.cordon(node, true)
		}
		before := wakes.Load()
		s.cordon(mostNodes, true)
		after := wakes.Load()
		if threatened, _ := s.pass("shop", "api"); before != 0 || after != 1 || !threatened {
			s.Errorf("woken %d times up to the limit and %d beyond it; threatened: %t", before, after, threatened)
		}
	})
}
