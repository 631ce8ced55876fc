package pool

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Sweep removes what a Deployment that no longer has a Balancer cannot be rid of by itself: standbys, steered pods that
// have no node, and Evenkeel's costs. The namespace is empty for all. It returns how many pods it has written.
func Sweep(ctx context.Context, reader target.Reader, namespace string, balanced func(deployment types.NamespacedName) bool) (swept int, err error) {
	reader.Session = nil
	abandoned, err := findAbandoned(ctx, reader, namespace, balanced)
	for key := range abandoned {
		c, w := NewClient(reader), &Workload{Namespace: key.Namespace, Name: key.Name}
		failure := c.readDeployment(ctx, w, 0)
		if failure == nil {
			failure = c.readPods(ctx, w)
		}
		if failure != nil {
			// Without the Deployment, its pods are the garbage collector's, or have been orphaned on purpose.
			if !errors.Is(failure, target.ErrMissing) {
				err = errors.Join(err, failure)
			}
			continue
		}
		for _, a := range clearUp(w) {
			if failure := c.Do(ctx, w, a); failure == nil {
				swept++
			} else if !apierrors.IsNotFound(failure) {
				err = errors.Join(err, failure)
			}
		}
	}
	return swept, err
}

// findAbandoned goes by the pods' marks, which only say where to look. It reads every pod of every pool, and so only their metadata.
func findAbandoned(ctx context.Context, reader target.Reader, namespace string, balanced func(types.NamespacedName) bool) (map[types.NamespacedName]bool, error) {
	abandoned, seen := map[types.NamespacedName]bool{}, map[types.UID]bool{}
	var errs []error
	suspect := func(pod *metav1.PartialObjectMetadata) {
		owner := metav1.GetControllerOfNoCopy(pod)
		if owner == nil || seen[owner.UID] {
			return
		}
		seen[owner.UID] = true
		key := types.NamespacedName{Namespace: pod.Namespace, Name: NamedAfter(pod)}
		if owner.Kind == "ReplicaSet" && !balanced(key) {
			set, err := getSet(ctx, reader.Client, key.Namespace, *owner)
			key.Name, errs = set.Deployment, append(errs, err)
		}
		if key.Name != "" && !balanced(key) {
			abandoned[key] = true
		}
	}
	each := func(mark, fields string, visit func(*metav1.PartialObjectMetadata)) {
		err := kube.Each(ctx, reader.Metadata.Resource(pods.Resource).Namespace(namespace), metav1.ListOptions{LabelSelector: mark, FieldSelector: fields, Limit: pageSize}, visit)
		errs = append(errs, err)
	}
	each(overlay.StandbyLabel, "", suspect)
	each(overlay.TargetLabel, "spec.nodeName=", suspect)
	each(overlay.TargetLabel, "", func(pod *metav1.PartialObjectMetadata) {
		if costs := costsIn(pod.Annotations); costs.Cost != costs.Users || pod.Annotations[configSource] == ownSource {
			suspect(pod)
		}
	})
	return abandoned, errors.Join(errs...)
}

// waitsInVain reports whether a pod has no node, and would have a wider choice without its overlay.
func (p *Pod) waitsInVain() bool { return !p.Gone && p.Node == "" && p.Digest != "" }

// clearUp hands in a standby that a short Deployment may be relying on, unless that is rolling out. The costs and shields go last, since they lead a later sweep here.
func clearUp(w *Workload) (actions []Action) {
	var costs, shields []Action
	rollout := w.Rollout()
	for _, pod := range w.Pods {
		i := slices.IndexFunc(w.Sets, func(s Set) bool { return s.Hash == pod.Hash })
		switch {
		case pod.Standby != "" && pod.Role != Lookout && pod.Ready && !pod.Gone && rollout.Short() && !rollout.UnderWay() && i >= 0:
			pod.Costs = pod.with(0)
			actions = append(actions, Action{Kind: HandIn, Pod: pod, Set: w.Sets[i]})
		case pod.Standby != "" && (!pod.Gone || pod.Ended), pod.waitsInVain():
			actions = append(actions, Action{Kind: Delete, Pod: pod})
		case !pod.Gone && pod.Cost != pod.Users:
			costs = append(costs, Action{Kind: SetCost, Pod: pod})
		}
		if pod.Disowned && !pod.Gone {
			shields = append(shields, unshield(pod))
		}
	}
	return slices.Concat(actions, costs, shields)
}
