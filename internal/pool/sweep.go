package pool

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Sweep removes what a Deployment that no longer has a Balancer cannot be rid of by itself: standbys, and
// steered pods that have no node. The namespace is empty for all. It returns how many pods it has written.
func Sweep(ctx context.Context, reader target.Reader, namespace string, balanced func(deployment types.NamespacedName) bool) (swept int, err error) {
	reader.Session = nil
	abandoned := map[types.NamespacedName]map[types.UID]Pod{}
	for _, options := range []metav1.ListOptions{
		{LabelSelector: overlay.StandbyLabel, Limit: pageSize},
		{LabelSelector: overlay.TargetLabel, FieldSelector: "spec.nodeName=", Limit: pageSize},
	} {
		err := kube.Each(ctx, reader.Client.Resource(pods.Resource).Namespace(namespace), options, func(u *unstructured.Unstructured) {
			pod, name := trimPod(u)
			key := types.NamespacedName{Namespace: u.GetNamespace(), Name: name}
			if name == "" || pod.Gone && !pod.Ended || pod.Standby == "" && pod.Digest == "" || balanced(key) {
				return
			}
			if abandoned[key] == nil {
				abandoned[key] = map[types.UID]Pod{}
			}
			abandoned[key][pod.UID] = pod
		})
		if err != nil {
			return 0, err
		}
	}
	for key, left := range abandoned {
		c, w := NewClient(reader), &Workload{Namespace: key.Namespace, Name: key.Name}
		if readErr := c.readDeployment(ctx, w, 0); readErr != nil && !errors.Is(readErr, target.ErrMissing) {
			err = errors.Join(err, readErr)
			continue
		}
		for _, pod := range left {
			if failure := c.sweep(ctx, w, pod); failure == nil {
				swept++
			} else if !apierrors.IsNotFound(failure) {
				err = errors.Join(err, failure)
			}
		}
	}
	return swept, err
}

// sweep hands in a standby that a short Deployment may be relying on, unless that is rolling out.
func (c *Client) sweep(ctx context.Context, w *Workload, pod Pod) error {
	if pod.Standby == "" || !pod.Ready || pod.Owner != w.UID || w.Available >= w.Spec || w.Updated < w.Existing {
		return c.Do(ctx, w, Action{Kind: Delete, Pod: pod})
	}
	whole, err := c.whole(ctx, w, sets.Resource, w.Name+"-"+pod.Hash)
	if apierrors.IsNotFound(err) {
		return c.Do(ctx, w, Action{Kind: Delete, Pod: pod})
	} else if err != nil {
		return err
	}
	set, _ := trimSet(whole)
	return c.Do(ctx, w, Action{Kind: HandIn, Pod: pod, Set: set})
}
