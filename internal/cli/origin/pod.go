package origin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/status/health"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Pod explains one.
func (f Finder) Pod(ctx context.Context, key client.ObjectKey) (*Origin, error) {
	pods, sets := corev1.SchemeGroupVersion.WithResource("pods"), appsv1.SchemeGroupVersion.WithResource("replicasets")
	pod, err := f.Reader.Client.Resource(pods).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	owner, standby := metav1.GetControllerOf(pod), false
	switch {
	case owner == nil:
		owner = &metav1.OwnerReference{}
	case owner.Kind == "ReplicaSet":
		set, err := f.Reader.Client.Resource(sets).Namespace(key.Namespace).Get(ctx, owner.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		owner = cmp.Or(metav1.GetControllerOf(set), owner)
	default:
		standby = owner.Kind == "Deployment"
	}
	o, node := &Origin{Kind: "Pod", Namespace: key.Namespace, Name: key.Name, Runs: "on no node yet"}, target.TrimPod(pod).Node
	if node != "" {
		o.Runs = "on node " + node
	}
	n, unread := nodes.Get(ctx, f.Reader.Client, node)
	if apierrors.IsNotFound(unread) {
		o.Runs += ", which has been deleted"
	}
	workload := v1alpha1.TargetReference{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name}
	if err := f.follow(ctx, o, workload); err != nil || o.Balancer == nil {
		return o, err
	}
	b := o.Balancer
	all := spec.Targets(b, spec.Retired(b))
	// A marked pool comes before the rest of the workload, which is last.
	i := slices.IndexFunc(all, func(t v1alpha1.Target) bool {
		return spec.Identity(t.ScaleTargetRef) == spec.Identity(workload) && (!spec.IsPool(b, t) || spec.IsRest(b, t) || inPool(b, t.Name, pod, n, unread == nil))
	})
	switch o.Because = because(b, all[i]); {
	case spec.IsRest(b, all[i]):
		o.Runs += ", in no pool"
	case spec.IsPool(b, all[i]):
		o.Target, o.Runs = all[i].Name, o.Runs+", in the pool "+all[i].Name
	default:
		o.Target, o.Runs = all[i].Name, o.Runs+", in the target "+all[i].Name
	}
	if standby {
		o.Because = "It is a standby, which Evenkeel has started to take another pod's place or to probe its pool."
	}
	return o, nil
}

// inPool reports whether a pod has a pool's marks, and its node is not seen to belie them.
func inPool(b *v1alpha1.Balancer, name string, pod metav1.Object, n nodes.Node, seen bool) bool {
	p := spec.Pool(b, slices.IndexFunc(b.Spec.Targets, func(t v1alpha1.Target) bool { return t.Name == name }))
	return pod.GetLabels()[overlay.TargetLabel] == p.Label && pod.GetAnnotations()[overlay.DigestAnnotation] == p.Digest && (!seen || n.Matches(p.Reach()))
}

// because says why a Balancer has replicas in a target.
func because(b *v1alpha1.Balancer, t v1alpha1.Target) string {
	s := convert.Previous(b, t.Name)
	switch {
	case s.State == "":
		return "The Balancer has yet to count it."
	case s.State != v1alpha1.TargetSteady:
		return fmt.Sprintf("%s is %s: %s.", t.Name, s.State, s.Message)
	case health.Has(&b.Status, v1alpha1.TargetBlocked):
		return fmt.Sprintf("%s has %d of the %d replicas, while it stands in for %s.", t.Name, s.GoalReplicas, b.Status.DesiredReplicas, health.Targets(&b.Status, v1alpha1.TargetBlocked))
	}
	why := "The Balancer has no other target"
	if rules := spec.Rules(b); spec.Cheapest(b) {
		why = "The Balancer goes by price"
	} else if len(rules) > 0 && rules[0].PolicyName == v1alpha1.PolicyProportional {
		why = "The Balancer shares the replicas by weight"
	} else if len(rules) > 0 {
		why = "The Balancer fills " + strings.Join(rules[0].Members(), ", and then ")
	}
	for _, other := range b.Status.Targets {
		if other.DrainedBy != "" {
			why += fmt.Sprintf(". PoolDrain %s empties %s", other.DrainedBy, other.Name)
		}
	}
	return fmt.Sprintf("%s. That gives %s %d of the %d replicas.", why, t.Name, s.GoalReplicas, b.Status.DesiredReplicas)
}
