package watch

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"
)

// colours files each pod's colour under its name.
var colours = Source[string]{
	Query: Query{Resource: corev1.SchemeGroupVersion.WithResource("pods")},
	Trim:  func(u *unstructured.Unstructured) (string, string) { return u.GetLabels()["colour"], u.GetName() },
}

func pod(name, colour string) runtime.Object {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, Labels: map[string]string{"colour": colour}}}
}

func TestSessionsAreWokenByWhatTheyRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fake.NewSimpleDynamicClient(scheme.Scheme, pod("a", "red"), pod("b", "red"))
		set := NewSet(client, "")
		var mu sync.Mutex
		var woken []string
		for _, name := range []string{"a", "b"} {
			s := set.Begin(name, func(bool) {
				mu.Lock()
				defer mu.Unlock()
				woken = append(woken, name)
			})
			if got, err := Read(t.Context(), s, client, colours, "ns", name); err != nil || !slices.Equal(got, []string{"red"}) || s.End() {
				t.Fatalf("read %v, %v", got, err)
			}
		}

		time.Sleep(time.Second)
		mu.Lock()
		woken = nil
		mu.Unlock()
		for _, patch := range [][2]string{{"a", `{"labels":{"colour":"blue"}}`}, {"b", `{"labels":{"size":"large"}}`}} {
			if _, err := client.Resource(colours.Resource).Namespace("ns").Patch(t.Context(), patch[0], "application/merge-patch+json", []byte(`{"metadata":`+patch[1]+`}`), metav1.PatchOptions{}); err != nil {
				t.Fatal(err)
			}
		}
		synctest.Wait()
		if !slices.Equal(woken, []string{"a"}) {
			t.Errorf("woke %v, want only the one whose value changed", woken)
		}

		// The test's bubble also fails if the watch leaves a goroutine behind.
		for name, running := range []int{1, 0} {
			if set.Begin([]string{"a", "b"}[name], nil).End(); len(set.watches) != running {
				t.Errorf("%d watches, want %d", len(set.watches), running)
			}
		}
		time.Sleep(time.Second)
	})
}

func TestReadAsksTheServerWhileTheWatchFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fake.NewSimpleDynamicClient(scheme.Scheme, pod("a", "red"))
		client.PrependWatchReactor("pods", func(clienttesting.Action) (bool, apiwatch.Interface, error) {
			return true, nil, errors.New("forbidden")
		})
		set := NewSet(client, "")
		first := set.Begin("a", func(bool) {})
		Cached(t.Context(), first, colours, "ns", "a")
		first.End()
		synctest.Wait()

		s := set.Begin("a", func(bool) {})
		_, cached := Cached(t.Context(), s, colours, "ns", "a")
		got, err := Read(t.Context(), s, client, colours, "ns", "a")
		if blind := s.End(); cached || !blind || err != nil || !slices.Equal(got, []string{"red"}) {
			t.Errorf("cached %t, blind %t, read %v, %v", cached, blind, got, err)
		}
		set.Begin("a", nil).End()
		time.Sleep(time.Minute)
	})
}

func TestTwoPurposesDoNotShareAWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fake.NewSimpleDynamicClient(scheme.Scheme, pod("a", "green"))
		names := Source[string]{Query: colours.Query, Trim: func(u *unstructured.Unstructured) (string, string) { return u.GetName(), "" }}
		names.Purpose = "names"
		set := NewSet(client, "")
		s := set.Begin("a", func(bool) {})
		colour, _ := Cached(t.Context(), s, colours, "ns", "a")
		name, _ := Cached(t.Context(), s, names, "ns", "")
		if got := slices.Concat(colour, name); !slices.Equal(got, []string{"green", "a"}) {
			t.Errorf("read %v", got)
		}
		s.End()
		set.Begin("a", nil).End()
		time.Sleep(time.Second)
	})
}

func TestOnlyThoseWhoStayInATopicAreWoken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := NewSet(fake.NewSimpleDynamicClient(scheme.Scheme), "")
		var woken [20]atomic.Bool
		reads, random := map[int]bool{}, rand.New(rand.NewPCG(1, 1))
		for range 500 {
			owner := random.IntN(len(woken))
			s := set.Begin(strconv.Itoa(owner), func(bool) { woken[owner].Store(true) })
			if reads[owner] = random.IntN(3) > 0; reads[owner] {
				Cached(t.Context(), s, colours, "ns", "a")
			}
			s.End()
			time.Sleep(time.Second)
			for i := range woken {
				woken[i].Store(false)
			}
			for _, w := range set.watches {
				set.notify(w, "ns/a", "", true)
			}
			for i := range woken {
				if woken[i].Load() != reads[i] {
					t.Fatalf("%d reads the topic: %t, and is woken: %t", i, reads[i], woken[i].Load())
				}
			}
		}
		for i := range woken {
			set.Begin(strconv.Itoa(i), nil).End()
		}
		time.Sleep(time.Second)
	})
}

// BenchmarkSessionOnASharedTopic is the watches' part of a pass, where every Balancer reads the PoolDrains.
func BenchmarkSessionOnASharedTopic(b *testing.B) {
	for _, owners := range []int{100, 10000} {
		b.Run(strconv.Itoa(owners), func(b *testing.B) {
			set, n := NewSet(fake.NewSimpleDynamicClient(scheme.Scheme), ""), 0
			read := func() {
				s := set.Begin(strconv.Itoa(n%owners), func(bool) {})
				Cached(b.Context(), s, colours, "ns", "a")
				s.End()
				n++
			}
			for range owners {
				read()
			}
			for b.Loop() {
				read()
			}
		})
	}
}

func TestManyNamespacesShareAWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const namespaces = 3 * mostNarrow
		var pods []runtime.Object
		for i := range namespaces {
			pods = append(pods, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: strconv.Itoa(i), Name: "a", Labels: map[string]string{"colour": strconv.Itoa(i)}}})
		}
		set := NewSet(fake.NewSimpleDynamicClient(scheme.Scheme, pods...), "")
		for i := range 2 * namespaces {
			source, s := colours, set.Begin(strconv.Itoa(i%namespaces), func(bool) {})
			source.Namespace = s.owner
			if got, err := Watched(t.Context(), s, source, s.owner, "a"); s.End() || err != nil || !slices.Equal(got, []string{s.owner}) {
				t.Fatalf("%s: read %v, %v", s.owner, got, err)
			}
			if want := min(i+1, mostNarrow+1); len(set.watches) != want {
				t.Fatalf("%d watches after %d passes, want %d", len(set.watches), i+1, want)
			}
		}
		for i := range namespaces {
			set.Begin(strconv.Itoa(i), nil).End()
		}
		if len(set.watches) > 0 {
			t.Errorf("%d watches are left", len(set.watches))
		}
		time.Sleep(time.Minute)
	})
}

func TestASelectorNarrowsWhatIsReadAndWhatWakes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fake.NewSimpleDynamicClient(scheme.Scheme, pod("a", "red"), pod("b", "blue"))
		names := Source[string]{Query: colours.Query, Selectable: true, Trim: func(u *unstructured.Unstructured) (string, string) { return u.GetName(), "" }}
		var woken atomic.Bool
		set := NewSet(client, "")
		s := set.Begin("reader", func(bool) { woken.Store(true) })
		if got, err := Selected(t.Context(), s, names, "ns", "", labels.SelectorFromSet(labels.Set{"colour": "red"})); s.End() || err != nil || !slices.Equal(got, []string{"a"}) {
			t.Fatalf("read %v, %v", got, err)
		}
		for _, change := range []struct {
			name, colour string
			wakes        bool
		}{{"b", "green", false}, {"b", "red", true}, {"a", "blue", true}, {"a", "green", false}} {
			time.Sleep(time.Second)
			woken.Store(false)
			patch := []byte(`{"metadata": {"labels": {"colour": "` + change.colour + `"}}}`)
			_, err := client.Resource(colours.Resource).Namespace("ns").Patch(t.Context(), change.name, types.MergePatchType, patch, metav1.PatchOptions{})
			if synctest.Wait(); err != nil || woken.Load() != change.wakes {
				t.Errorf("%+v: woken %t, %v", change, woken.Load(), err)
			}
		}
		set.Begin("reader", nil).End()
		time.Sleep(time.Minute)
	})
}
