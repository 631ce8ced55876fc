package agones

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// fleetLag is how late a new size reaches the servers, and how late the servers reach the
	// Fleet's status. Replacement does not wait for it.
	fleetLag = 400 * time.Millisecond
	// errorLifetime is how long a server in Error holds its place. Agones waits 30 s; a shorter
	// time makes such servers younger than any startup timeout in the tests.
	errorLifetime = 2 * time.Second
	// autoscalerPeriod is how often a FleetAutoscaler rewrites its Fleet.
	autoscalerPeriod = 30 * time.Second
)

// serversOf returns the servers that count toward a Fleet's size, and those of its whole namespace.
func (a *standIn) serversOf(ctx context.Context, fleet *Fleet) (own, all []*GameServer, err error) {
	var servers list[GameServer]
	if err := a.live.List(ctx, &servers, client.InNamespace(fleet.Namespace)); err != nil {
		return nil, nil, err
	}
	for i := range servers.Items {
		server := &servers.Items[i]
		if server.gone() {
			continue
		}
		all = append(all, server)
		if server.Fleet() == fleet.Name {
			own = append(own, server)
		}
	}
	return own, all, nil
}

// rollUp passes a Fleet's size down and its counts up. It runs fleetLag after a change.
func (a *standIn) rollUp(ctx context.Context, fleet *Fleet) (reconcile.Result, error) {
	servers, _, err := a.serversOf(ctx, fleet)
	if err != nil {
		return reconcile.Result{}, err
	}
	states := map[State]int32{}
	status := fleetStatus{SetReplicas: fleet.Spec.Replicas}
	for _, server := range servers {
		status.Replicas++
		states[server.Status.State]++
	}
	status.ReadyReplicas, status.ReservedReplicas, status.AllocatedReplicas = states[Ready], states[Reserved], states[Allocated]
	if status == fleet.Status {
		return reconcile.Result{}, nil
	}
	before := clone(fleet)
	fleet.Status = status
	return reconcile.Result{}, a.live.Status().Patch(ctx, fleet, client.MergeFrom(before))
}

// resize creates and removes servers until a Fleet has its size. Occupied servers count first and stay.
func (a *standIn) resize(ctx context.Context, fleet *Fleet) (reconcile.Result, error) {
	servers, neighbours, err := a.serversOf(ctx, fleet)
	if err != nil {
		return reconcile.Result{}, err
	}
	size := int(fleet.Status.SetReplicas)
	for range size - len(servers) {
		if err := a.live.Create(ctx, newServer(fleet)); err != nil {
			return reconcile.Result{}, err
		}
	}
	removable := slices.DeleteFunc(slices.Clone(servers), (*GameServer).occupied)
	slices.SortFunc(removable, removalOrder(fleet.Spec.Scheduling, neighbours))
	for _, server := range removable[:min(max(len(servers)-size, 0), len(removable))] {
		if err := setState(ctx, a.live, server, Shutdown); err != nil {
			return reconcile.Result{}, err
		}
	}
	return reconcile.Result{}, a.labelOverflow(ctx, fleet, servers)
}

func newServer(fleet *Fleet) *GameServer {
	return &GameServer{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       fleet.Namespace,
			GenerateName:    fleet.Name + "-",
			Labels:          labels.Merge(fleet.Spec.Template.Metadata.Labels, labels.Set{FleetLabel: fleet.Name}),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(fleet, coreGroup.WithKind("Fleet"))},
		},
		Spec:   fleet.Spec.Template.Spec,
		Status: serverStatus{State: Creating, Tallies: fleet.Spec.Template.Spec.Tallies},
	}
}

// removalOrder sorts the server to remove first to the front. Distributed goes by age alone. Packed
// takes unscheduled servers, then empties the emptiest node, and only within a node spares Ready servers.
func removalOrder(scheduling Scheduling, neighbours []*GameServer) func(a, b *GameServer) int {
	if scheduling == Distributed {
		return func(a, b *GameServer) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }
	}
	load := map[string]int{"": -1}
	for _, server := range neighbours {
		if server.Status.State == Ready || server.Status.State == Allocated {
			load[server.Status.NodeName]++
		}
	}
	worth := map[State]int{Ready: 1}
	return func(a, b *GameServer) int {
		return cmp.Or(
			cmp.Compare(load[a.Status.NodeName], load[b.Status.NodeName]),
			cmp.Compare(a.Status.NodeName, b.Status.NodeName),
			cmp.Compare(worth[a.Status.State], worth[b.Status.State]),
			cmp.Compare(a.Name, b.Name),
		)
	}
}

// labelOverflow marks as many Allocated servers as exceed the Fleet's size. No mark is ever taken back.
func (a *standIn) labelOverflow(ctx context.Context, fleet *Fleet, servers []*GameServer) error {
	overflow := fleet.Spec.AllocationOverflow
	if overflow == nil {
		return nil
	}
	marked := labels.SelectorFromSet(overflow.Labels)
	unmarked := slices.DeleteFunc(slices.Clone(servers), func(s *GameServer) bool {
		return s.Status.State != Allocated || marked.Matches(labels.Set(s.Labels))
	})
	for _, server := range unmarked[min(int(fleet.Status.SetReplicas), len(unmarked)):] {
		if err := change(ctx, a.live, server, func() { maps.Copy(server.Labels, overflow.Labels) }); err != nil {
			return err
		}
	}
	return nil
}

// autoscale applies a Buffer policy whose size is a count.
func (a *standIn) autoscale(ctx context.Context, autoscaler *fleetAutoscaler) (reconcile.Result, error) {
	fleet := &Fleet{}
	if err := a.live.Get(ctx, client.ObjectKey{Namespace: autoscaler.Namespace, Name: autoscaler.Spec.FleetName}, fleet); err != nil {
		return reconcile.Result{}, err
	}
	buffer := autoscaler.Spec.Policy.Buffer
	before := clone(fleet)
	fleet.Spec.Replicas = min(max(fleet.Status.AllocatedReplicas+buffer.BufferSize, buffer.MinReplicas), buffer.MaxReplicas)
	return reconcile.Result{RequeueAfter: autoscalerPeriod}, a.live.Patch(ctx, fleet, client.MergeFrom(before))
}
