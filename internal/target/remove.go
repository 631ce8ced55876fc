package target

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/evenkeel/evenkeel/internal/agones"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube"
)

// Removable reports whether the target's evacuating replicas can be picked out and deleted. Pods never are.
func (t *Scalable) Removable() bool { return t.adapter.removable }

// Spent picks up to n evacuating game servers from a list that is newer than the reading.
// What has gone since is taken off the number, and one that has been allocated is passed over.
func (t *Scalable) Spent(current []Member, n int64) (names []string) {
	_, ready := count(current)
	n -= max(t.Reading.Available-ready, 0)
	for _, e := range t.evacuees {
		free := func(s Member) bool { return s.Name == e.Name && s.Ready && !s.Occupied && !s.Gone }
		if e.Serves && int64(len(names)) < n && slices.ContainsFunc(current, free) {
			names = append(names, e.Name)
		}
	}
	return names
}

// Remove deletes up to n evacuating game servers, each on condition that it is still free.
func (r Reader) Remove(ctx context.Context, t *Scalable, n int64) (removed []string, err error) {
	servers := r.Client.Resource(agones.GameServers).Namespace(t.namespace)
	var current []Member
	versions := map[string]string{}
	err = kube.Each(ctx, servers, metav1.ListOptions{LabelSelector: labels.Set{agones.FleetLabel: t.name}.String()}, func(u *unstructured.Unstructured) {
		current, versions[u.GetName()] = append(current, trimGameServer(u)), u.GetResourceVersion()
	})
	if err != nil {
		return nil, err
	}
	for _, name := range t.Spent(current, n) {
		// An allocation is an update, so either that or this fails.
		if err := servers.Delete(ctx, name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: new(versions[name])}}); err != nil {
			return removed, err
		}
		removed = append(removed, name)
	}
	return removed, nil
}

// Evict asks for a pod's eviction, which a PodDisruptionBudget can refuse and the webhook does not hold.
func (r Reader) Evict(ctx context.Context, namespace string, pod evict.Pod, dryRun ...string) error {
	eviction := &unstructured.Unstructured{}
	eviction.SetAPIVersion("policy/v1")
	eviction.SetKind("Eviction")
	eviction.SetName(pod.Name)
	eviction.SetAnnotations(map[string]string{evict.OwnAnnotation: "true"})
	err := unstructured.SetNestedField(eviction.Object, string(pod.UID), "deleteOptions", "preconditions", "uid")
	if err == nil {
		_, err = r.Client.Resource(podResource).Namespace(namespace).Create(ctx, eviction, metav1.CreateOptions{DryRun: dryRun}, "eviction")
	}
	return err
}
