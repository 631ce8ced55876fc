package watch

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
)

// crowd serves a long list of red pods. Like decoding, each takes a millisecond that no context cuts short.
type crowd struct {
	dynamic.NamespaceableResourceInterface
	size   int
	served atomic.Int64
}

func (c *crowd) Resource(schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return c
}
func (c *crowd) Namespace(string) dynamic.ResourceInterface { return c }
func (*crowd) IsWatchListSemanticsUnSupported() bool        { return true }

func (*crowd) Watch(context.Context, metav1.ListOptions) (apiwatch.Interface, error) {
	return apiwatch.NewFake(), nil
}

func (c *crowd) List(_ context.Context, options metav1.ListOptions) (*unstructured.UnstructuredList, error) {
	from, _ := strconv.Atoi(options.Continue)
	list, to := &unstructured.UnstructuredList{}, c.size
	if end := from + int(options.Limit); options.Limit > 0 && end < to {
		to = end
		list.SetContinue(strconv.Itoa(to))
	}
	list.Items = make([]unstructured.Unstructured, to-from)
	for i := range list.Items {
		list.Items[i].SetNamespace("ns")
		list.Items[i].SetName(strconv.Itoa(from + i))
		list.Items[i].SetLabels(map[string]string{"colour": "red"})
	}
	c.served.Add(int64(to - from))
	time.Sleep(time.Duration(to-from) * time.Millisecond)
	return list, nil
}

func TestReadGoesThroughEveryPage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if got, err := Read(t.Context(), nil, &crowd{size: 1234}, colours, "ns", "1233"); err != nil || !slices.Equal(got, []string{"red"}) {
			t.Errorf("read %v, %v", got, err)
		}
	})
}

func TestReadOfALongListEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 1200*time.Millisecond)
		defer cancel()
		server := &crowd{size: 20000}
		got, err := Read(ctx, nil, server, colours, "ns", "0")
		if served := server.served.Load(); got != nil || !errors.Is(err, context.DeadlineExceeded) || served > 1500 {
			t.Errorf("read %v, %v, from %d objects; want no part of a list, and no page begun after the deadline", got, err, served)
		}
	})
}

func TestReadersShareAListWhileTheWatchIsNotWorking(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The watch's own list takes longer than the readers wait for it.
		set, server := NewSet(&crowd{size: 5000}, ""), &crowd{size: 1000}
		var readers sync.WaitGroup
		for owner := range 30 {
			readers.Go(func() {
				s := set.Begin(strconv.Itoa(owner), func(bool) {})
				got, err := Read(t.Context(), s, server, colours, "ns", "7")
				if blind := s.End(); !blind || err != nil || !slices.Equal(got, []string{"red"}) {
					t.Errorf("%d: blind %t, read %v, %v", owner, blind, got, err)
				}
				// Callers sort and filter what they get.
				clear(got)
			})
		}
		readers.Wait()
		if served := server.served.Load(); served != 1000 {
			t.Errorf("%d objects were listed, want each of 1000 once", served)
		}
		for owner := range 30 {
			set.Begin(strconv.Itoa(owner), nil).End()
		}
		time.Sleep(time.Minute)
	})
}
