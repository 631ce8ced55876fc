package target

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/evenkeel/evenkeel/internal/kube/watch"
)

const manyPods = 50_000

// podServer lists pods a page at a time, five to an owner.
type podServer struct {
	dynamic.NamespaceableResourceInterface
}

func (s podServer) Resource(schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return s
}
func (s podServer) Namespace(string) dynamic.ResourceInterface { return s }
func (podServer) IsWatchListSemanticsUnSupported() bool        { return true }

func (podServer) Watch(context.Context, metav1.ListOptions) (apiwatch.Interface, error) {
	return apiwatch.NewFake(), nil
}

func (podServer) List(_ context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	from, _ := strconv.Atoi(options.Continue)
	list := &unstructured.UnstructuredList{Items: make([]unstructured.Unstructured, options.Limit)}
	if to := from + len(list.Items); to < manyPods {
		list.SetContinue(strconv.Itoa(to))
	}
	for i := range list.Items {
		n := from + i
		if err := list.Items[i].UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Pod",
			"metadata": {"namespace": "team-checkout", "name": "checkout-frontend-7d9c8d4d55-%05d", "uid": "%036d", "resourceVersion": "1234567890", "ownerReferences": [{"controller": true, "uid": "%036d"}]},
			"spec": {"nodeName": "ip-10-0-%d-1.eu-central-1.compute.internal"}}`, n, n, n/5, n%1000)); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// BenchmarkWatchedPods shows the live heap that the shared watch takes for each pod.
func BenchmarkWatchedPods(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for b.Loop() {
		set, before := watch.NewSet(podServer{}, ""), heap()
		r := Reader{Session: set.Begin("", func(bool) {})}
		for r.Filling(b.Context(), &Scalable{adapter: &statefulSet}) {
			time.Sleep(time.Second)
		}
		time.Sleep(time.Second)
		b.ReportMetric((heap()-before)/manyPods, "B/pod")
		r.Session.End()
		set.Begin("", nil).End()
	}
}
