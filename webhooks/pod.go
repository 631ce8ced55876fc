package webhooks

import (
	"context"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/policy"
	"github.com/evenkeel/evenkeel/internal/pool"
)

// workloadIndex files the cached Balancers under the Deployment that each is in charge of.
const workloadIndex = "workload"

// heldWorkload is empty until the Balancer's first pass, and for one that an older Balancer keeps from its workload.
func heldWorkload(o client.Object) []string {
	if b := o.(*v1alpha1.Balancer); b.Spec.WorkloadRef != nil && b.Status.Workload != nil && b.DeletionTimestamp == nil {
		return []string{b.Spec.WorkloadRef.Name}
	}
	return nil
}

// mutator answers from caches, and refuses nothing: whatever goes wrong, the object is admitted as it came.
type mutator struct {
	cache   client.Reader
	steerer *pool.Steerer
}

// balancerOf returns one that belongs to the cache, or nil.
func (m mutator) balancerOf(ctx context.Context, namespace, deployment string) *v1alpha1.Balancer {
	var list v1alpha1.BalancerList
	err := m.cache.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{workloadIndex: deployment}, client.UnsafeDisableDeepCopy)
	if err != nil || len(list.Items) == 0 {
		return nil
	}
	return &list.Items[0]
}

// steer gives a ReplicaSet's new pod the overlay of a pool.
func (m mutator) steer(ctx context.Context, request admission.Request) admission.Response {
	pod := &unstructured.Unstructured{}
	if err := pod.UnmarshalJSON(request.Object.Raw); err != nil {
		return admission.Allowed("")
	}
	set := m.steerer.SetOf(ctx, request.Namespace, pod, func(deployment string) bool { return m.balancerOf(ctx, request.Namespace, deployment) != nil })
	b, ticket := m.balancerOf(ctx, request.Namespace, set.Deployment), string(request.UID)
	// A policy is about to let go of a Deployment whose new pods pick their own nodes.
	if b == nil || b.Status.BalancerPolicy != "" && policy.OwnChoice(b, pod) != "" {
		return admission.Allowed("")
	}
	if ptr.Deref(request.DryRun, false) {
		if echo := pool.Echo(pod); echo != nil {
			echo.Code = http.StatusConflict
			return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: echo}}
		}
		ticket = ""
	}
	steered, err := m.steerer.Steer(ctx, b, set, pod, ticket)
	var text []byte
	if steered != nil {
		text, err = steered.MarshalJSON()
	}
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not steer a pod, so it starts as its template says", "balancer", b.Name)
	}
	if text == nil {
		return admission.Allowed("")
	}
	return admission.PatchResponseFromRaw(request.Object.Raw, text)
}
