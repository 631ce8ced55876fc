package agones

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Games plays the game servers and the matchmaker of one namespace, and records its history.
type Games struct {
	t         *testing.T
	client    client.Client
	namespace string
	held      sync.Map // names of the Fleets whose games do not finish loading
	// loading is how long a game takes to load, from when its server was first seen to be scheduled.
	loading   atomic.Int64
	scheduled map[string]time.Time

	mu      sync.Mutex
	history History
}

// Play starts recording. From now on each Scheduled server calls the SDK to become Ready.
func Play(t *testing.T, cfg *rest.Config, namespace string) *Games {
	t.Helper()
	g := &Games{t: t, client: newClient(t, cfg), namespace: namespace, scheduled: map[string]time.Time{}}
	watches, err := cache.New(cfg, cache.Options{Scheme: g.client.Scheme(), DefaultNamespaces: map[string]cache.Config{namespace: {}}})
	must(t, err)
	record(t, watches, &GameServer{}, &g.mu, &g.history.servers)
	record(t, watches, &Fleet{}, &g.mu, &g.history.fleets)
	run(t, watches.Start)
	if !watches.WaitForCacheSync(t.Context()) {
		t.Fatal("cannot watch Fleets and GameServers")
	}
	run(t, func(ctx context.Context) error {
		return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, g.callReady)
	})
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("Fleets and GameServers:\n%s", g.History())
		}
	})
	return g
}

func record[T client.Object](t *testing.T, watches cache.Cache, kind T, mu *sync.Mutex, log *[]version[T]) {
	t.Helper()
	informer, err := watches.GetInformer(t.Context(), kind)
	must(t, err)
	add := func(object any, deleted bool) {
		typed, ok := object.(T)
		if !ok {
			t.Errorf("the watch missed a change: %v", object)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		*log = append(*log, version[T]{at: time.Now(), object: typed, deleted: deleted})
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { add(object, false) },
		UpdateFunc: func(_, object any) { add(object, false) },
		DeleteFunc: func(object any) { add(object, true) },
	})
	must(t, err)
}

func (g *Games) callReady(ctx context.Context) (bool, error) {
	for _, server := range g.History().Servers(Scheduled) {
		g.scheduled[server.Name] = cmp.Or(g.scheduled[server.Name], time.Now())
		if _, held := g.held.Load(server.Fleet()); held || time.Since(g.scheduled[server.Name]) < time.Duration(g.loading.Load()) {
			continue
		}
		err := setState(ctx, g.client, clone(server), RequestReady)
		if client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
			return false, err
		}
	}
	return false, nil
}

// LoadFor has each game take that long to load. Otherwise it is Ready as soon as it has a node.
func (g *Games) LoadFor(d time.Duration) { g.loading.Store(int64(d)) }

// Hold makes a Fleet's games slow to load: its new servers stay Scheduled until Load.
func (g *Games) Hold(fleet string) { g.held.Store(fleet, true) }

// Load lets held games finish loading.
func (g *Games) Load(fleet string) { g.held.Delete(fleet) }

// History returns all that has been seen so far.
func (g *Games) History() History {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.history
}

// NewFleet returns a Fleet of no servers whose pods have one container and one port.
func NewFleet(name string) *Fleet {
	fleet := &Fleet{ObjectMeta: metav1.ObjectMeta{Name: name}}
	fleet.Spec.Template.Spec.Ports = []portSpec{{Name: "default", ContainerPort: 7654}}
	fleet.Pod().Containers = []corev1.Container{{Name: "game", Image: "game"}}
	return fleet
}

// Pod returns the spec of the Fleet's pods, for editing.
func (f *Fleet) Pod() *corev1.PodSpec { return &f.Spec.Template.Spec.Template.Spec }

// Create stores a Fleet in the namespace.
func (g *Games) Create(fleet *Fleet) {
	g.t.Helper()
	fleet.Namespace = g.namespace
	must(g.t, g.client.Create(g.t.Context(), fleet))
}

// Allocate takes a server from the first of the Fleets that has a Ready one, as a matchmaker does
// without a claim, and returns its name. It asks again until it gets one.
func (g *Games) Allocate(fleets ...string) string {
	g.t.Helper()
	return g.allocate(inFleets(fleets)...)
}

func inFleets(fleets []string) (selectors []selector) {
	for _, fleet := range fleets {
		selectors = append(selectors, selector{LabelSelector: metav1.LabelSelector{MatchLabels: map[string]string{FleetLabel: fleet}}})
	}
	return selectors
}

// Join allocates a Fleet's Allocated server once more, as a matchmaker does to add a player to a session.
func (g *Games) Join(fleet string) string {
	g.t.Helper()
	return g.allocate(selector{metav1.LabelSelector{MatchLabels: map[string]string{FleetLabel: fleet}}, Allocated})
}

func (g *Games) allocate(selectors ...selector) (server string) {
	g.t.Helper()
	must(g.t, wait.PollUntilContextTimeout(g.t.Context(), 100*time.Millisecond, patience, true, func(ctx context.Context) (_ bool, err error) {
		server, err = g.by(selectors)(ctx)
		return server != "", err
	}))
	return server
}

// Set puts a server in a state, as its game does through the SDK: Shutdown ends a match,
// RequestReady offers the server again, Reserved sets it aside.
func (g *Games) Set(name string, state State) {
	g.t.Helper()
	must(g.t, g.patchStatus(name, fmt.Sprintf(`{"state":%q}`, state)))
}

// Count sets a server's counter, as its game does through the SDK. It may be called from any goroutine.
func (g *Games) Count(name, key string, count int) error {
	return g.patchStatus(name, fmt.Sprintf(`{"counters":{%q:{"count":%d}}}`, key, count))
}

// Fill gives a server's list that many values.
func (g *Games) Fill(name, key string, length int) error {
	values := make([]string, length)
	for i := range values {
		values[i] = fmt.Sprintf(`"%d"`, i)
	}
	return g.patchStatus(name, fmt.Sprintf(`{"lists":{%q:{"values":[%s]}}}`, key, strings.Join(values, ",")))
}

func (g *Games) patchStatus(name, status string) error {
	server := &GameServer{ObjectMeta: metav1.ObjectMeta{Namespace: g.namespace, Name: name}}
	return g.client.Patch(context.WithoutCancel(g.t.Context()), server, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))
}
