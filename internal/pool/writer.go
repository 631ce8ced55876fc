package pool

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/pool/spread"
)

// ErrUnsteered keeps a pod from being evicted when its successor would need moving too.
var ErrUnsteered = errors.New("the webhook does not steer new pods, so a move needs a maxSurge above 0")

var dryRun = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldManager: kube.FieldManager}

// Do takes one action. A write to a pod is on condition of its UID, and one that rests on its state also of its version.
func (c *Client) Do(ctx context.Context, w *Workload, a Action) error {
	switch a.Kind {
	case Create:
		return c.create(ctx, w, a)
	case Join:
		return c.patch(ctx, w, a.Pod, joining(a))
	case Consult:
		return c.consult(ctx, w, a.Pod)
	case SetCost:
		return c.patch(ctx, w, a.Pod, metadata{Version: a.Pod.Version, Annotations: a.Pod.with(a.Cost).annotations()})
	case Shield:
		return c.patch(ctx, w, a.Pod, metadata{Annotations: a.Shield})
	case Nudge:
		return c.patch(ctx, w, a.Pod, metadata{Annotations: values(labels.Set{nudgeAnnotation: a.Pod.Version})})
	case HandIn:
		return c.patch(ctx, w, a.Pod, handingIn(a))
	case Delete:
		options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &a.Pod.UID, ResourceVersion: &a.Pod.Version}}
		if a.Pod.Role == Lookout && !a.Pod.WasReady {
			// The scouts that follow it need its room at once.
			options.GracePeriodSeconds = new(int64(0))
		}
		return c.pods(w).Delete(ctx, a.Pod.Name, options)
	case Bury:
		return c.bury(ctx, w, a.Pod)
	default:
		return c.evict(ctx, w, a)
	}
}

// joining gives a pod the marks of a pool, or with no overlay takes them off.
func joining(a Action) metadata {
	changes := metadata{Labels: map[string]*string{overlay.TargetLabel: nil}, Annotations: map[string]*string{overlay.DigestAnnotation: nil, overlay.SpanAnnotation: nil}}
	if a.Overlay != nil {
		changes.Labels, changes.Annotations[overlay.DigestAnnotation] = values(a.Overlay.PodLabels()), &a.Overlay.Digest
	}
	// Beside a pool's marks, a cost with no note could be taken for one that an earlier release gave.
	if changes.Annotations[costAnnotation] = new(a.Pod.note()); a.Ranks {
		changes.Version = a.Pod.Version
		maps.Copy(changes.Annotations, a.Pod.with(a.Cost).annotations())
	}
	return changes
}

func handingIn(a Action) metadata {
	changes := metadata{Labels: map[string]*string{}, Annotations: map[string]*string{}}
	if a.Joins {
		changes = joining(a)
	}
	changes.Owners, changes.Labels[overlay.StandbyLabel] = controlledBy("ReplicaSet", a.Set.Name, a.Set.UID), nil
	// With no version to check, a cost might overwrite one that the user has just set.
	if changes.Version = a.Pod.Version; changes.Version != "" {
		maps.Copy(changes.Annotations, a.Pod.annotations())
	}
	changes.Annotations[promptAnnotation], changes.Annotations[roleAnnotation] = nil, nil
	if a.Pod.Standby == evictableStandby {
		changes.Annotations[safeToEvict] = nil
	}
	if a.Pod.IsScout() {
		changes.Annotations[scaleUpDelay] = nil
	}
	return changes
}

func (c *Client) pods(w *Workload) dynamic.ResourceInterface {
	return c.reader.Client.Resource(pods.Resource).Namespace(w.Namespace)
}

// whole reads a Deployment or a ReplicaSet, for its template.
func (c *Client) whole(ctx context.Context, w *Workload, resource schema.GroupVersionResource, name string) (*unstructured.Unstructured, error) {
	return ask(c, resource.Resource+"/"+name, func() (*unstructured.Unstructured, error) {
		return c.reader.Client.Resource(resource).Namespace(w.Namespace).Get(ctx, name, metav1.GetOptions{})
	})
}

// metadata is a merge patch of a pod's. A nil value removes its key.
type metadata struct {
	UID         types.UID               `json:"uid"`
	Version     string                  `json:"resourceVersion,omitempty"`
	Owners      []metav1.OwnerReference `json:"ownerReferences,omitempty"`
	Labels      map[string]*string      `json:"labels,omitempty"`
	Annotations map[string]*string      `json:"annotations,omitempty"`
}

func values(set map[string]string) map[string]*string {
	pointers := map[string]*string{}
	for key, value := range set {
		pointers[key] = &value
	}
	return pointers
}

func (c *Client) patch(ctx context.Context, w *Workload, pod Pod, changes metadata) error {
	changes.UID = pod.UID
	patch, err := json.Marshal(map[string]metadata{"metadata": changes})
	if err == nil {
		_, err = c.pods(w).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: kube.FieldManager})
	}
	return err
}

// controlledBy does not block its owner's deletion, which some clusters allow only to those who may edit the owner.
func controlledBy(kind, name string, uid types.UID) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: name, UID: uid, Controller: new(true)}}
}

// create makes a standby. With the Deployment as its controller it counts for no ReplicaSet, a
// PodDisruptionBudget still expects the Deployment's size, and kubectl drain accepts it.
func (c *Client) create(ctx context.Context, w *Workload, a Action) error {
	set, err := c.whole(ctx, w, sets.Resource, a.Set.Name)
	if err != nil {
		return err
	}
	plain := overlay.TemplateOf(set)
	if err := spread.Confine(plain, a.Limits); err != nil {
		return err
	}
	if err := a.Scatter.Apply(plain, set); err != nil {
		return err
	}
	pod, err := a.Apply(plain, overlay.SelectorOf(set))
	if err != nil {
		return err
	}
	if a.Prompt {
		overlay.Annotate(pod, promptAnnotation, "true")
	}
	if a.Role != "" {
		overlay.Annotate(pod, roleAnnotation, string(a.Role))
	}
	if !a.Span.Empty() && a.Role != Rover {
		if err := hide(pod); err != nil {
			return err
		}
	}
	mark := plainStandby
	if _, said := pod.GetAnnotations()[safeToEvict]; !said {
		// The cluster autoscaler does not take a Deployment for something that replaces pods, and would keep the node.
		mark = evictableStandby
		overlay.Annotate(pod, safeToEvict, "true")
	}
	pod.SetLabels(labels.Merge(pod.GetLabels(), labels.Set{overlay.StandbyLabel: mark}))
	pod.SetOwnerReferences(controlledBy("Deployment", w.Name, w.UID))
	if a.Role == Lookout {
		err = c.rank(pod, "lookouts' class", func() (string, error) { return c.ensureClass(ctx, "evenkeel-lookout", lookoutPriority) })
	} else if !a.Urgent {
		err = c.disarm(ctx, w, pod)
	}
	if err != nil {
		return err
	}
	_, err = c.pods(w).Create(ctx, pod, metav1.CreateOptions{FieldManager: kube.FieldManager})
	return err
}

// hide keeps node autoscalers from launching a node for a scout. Karpenter passes over any pod that selects nodes by name.
func hide(scout *unstructured.Unstructured) error {
	overlay.Annotate(scout, scaleUpDelay, "87600h")
	return overlay.Avoid(scout, []string{"no-such-node.invalid"})
}

// evict first tries the pod's successor with a dry run, which passes through the webhook if that can be reached.
func (c *Client) evict(ctx context.Context, w *Workload, a Action) error {
	_, err := ask(c, "successor", func() (*unstructured.Unstructured, error) {
		set, err := c.whole(ctx, w, sets.Resource, a.Set.Name)
		if err != nil {
			return nil, err
		}
		pod := overlay.TemplateOf(set)
		pod.SetOwnerReferences(controlledBy("ReplicaSet", a.Set.Name, a.Set.UID))
		overlay.Annotate(pod, echoAnnotation, "true")
		_, err = c.pods(w).Create(ctx, pod, dryRun)
		if !apierrors.HasStatusCause(err, echoCause) {
			return nil, ErrUnsteered
		}
		return pod, nil
	})
	if err != nil {
		return err
	}
	return c.reader.Evict(ctx, w.Namespace, evict.Pod{Name: a.Pod.Name, UID: a.Pod.UID})
}
