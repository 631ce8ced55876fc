package webhooks

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/keymutex"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

const (
	// recordingTime and verdictTime together stay within the webhook's timeout of 5 s, after which the eviction would go ahead.
	recordingTime, verdictTime = 2 * time.Second, time.Second
	// longestPause is the most that a drain waits between two tries: 5 s for kubectl, 10 s for either autoscaler.
	longestPause = 10 * time.Second
)

// holder has an eviction wait for the pod's replacement. Whatever goes wrong, the eviction goes ahead.
type holder struct {
	cache  client.Reader
	live   stored.Client
	reader target.Reader
	// recording has a drain's evictions, which come all at once, take turns at a Balancer's status.
	recording keymutex.KeyMutex
}

func (h holder) hold(ctx context.Context, request admission.Request) admission.Response {
	b, pod := h.concerned(ctx, request)
	if b == nil {
		return admission.Allowed("")
	}
	if evict.Find(b.Status.Evictions, pod) < 0 {
		var err error
		if b, err = h.record(ctx, b, pod); apierrors.IsConflict(err) {
			return refuse("Evenkeel has yet to note this eviction, which is to wait for a replacement", 0)
		} else if err != nil {
			log.FromContext(ctx).Error(err, "Could not hold an eviction, so it goes ahead", "pod", pod.Name)
			return admission.Allowed("")
		}
	}
	b = h.verdict(ctx, b, pod)

	entries, now := b.Status.Evictions, time.Now()
	i := evict.Find(entries, pod)
	switch ahead, waits := evict.Ahead(entries, now); {
	case i < 0 && waits:
		return refuse(fmt.Sprintf("Balancer %s replaces one pod at a time. This one's turn comes after that of %s, by %s at the latest",
			b.Name, ahead.Pod, ahead.Until.UTC().Format(time.RFC3339)), 0)
	case i < 0, evict.Allows(entries[i], pod.Name, now):
		return admission.Allowed("")
	}
	return refuse(fmt.Sprintf("Balancer %s holds this eviction until a replacement for the pod is available, or until %s",
		b.Name, entries[i].Until.UTC().Format(time.RFC3339)), entries[i].Until.Sub(now))
}

// refuse answers as a PodDisruptionBudget does. If the caller's next try might come after the hold's end, it says when that is.
func refuse(message string, left time.Duration) admission.Response {
	status := &metav1.Status{Code: http.StatusTooManyRequests, Reason: metav1.StatusReasonTooManyRequests, Message: message}
	if left > 0 && left < longestPause {
		status.Details = &metav1.StatusDetails{RetryAfterSeconds: int32(left/time.Second) + 1}
	}
	return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: status}}
}

// concerned finds the Balancer that holds an eviction, or returns nil. It belongs to the cache.
func (h holder) concerned(ctx context.Context, request admission.Request) (*v1alpha1.Balancer, evict.Pod) {
	var eviction policyv1.Eviction
	var all v1alpha1.BalancerList
	if json.Unmarshal(request.Object.Raw, &eviction) != nil || h.cache.List(ctx, &all, client.InNamespace(request.Namespace), client.UnsafeDisableDeepCopy) != nil {
		return nil, evict.Pod{}
	}
	holding := slices.DeleteFunc(all.Items, func(b v1alpha1.Balancer) bool {
		return spec.HoldFor(&b) == 0 || b.DeletionTimestamp != nil || !meta.IsStatusConditionTrue(b.Status.Conditions, v1alpha1.ConditionBalancing)
	})
	// kubectl drain asks for a dry run only in the options.
	options := ptr.Deref(eviction.DeleteOptions, metav1.DeleteOptions{})
	if len(holding) == 0 || ptr.Deref(request.DryRun, false) || len(options.DryRun) > 0 || eviction.Annotations[evict.OwnAnnotation] != "" {
		return nil, evict.Pod{}
	}
	// Admission comes before the API server's own look at the pod. To refuse for one that is gone would hold a drain for ever.
	u, err := h.reader.Client.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(request.Namespace).Get(ctx, request.Name, metav1.GetOptions{})
	if err != nil {
		return nil, evict.Pod{}
	}
	pod, meant := target.TrimPod(u), ptr.Deref(options.Preconditions, metav1.Preconditions{}).UID
	i := slices.IndexFunc(holding, func(b v1alpha1.Balancer) bool { return runs(&b, u) })
	if i < 0 || pod.Gone || !pod.Ready || ptr.Deref(meant, pod.UID) != pod.UID {
		return nil, evict.Pod{}
	}
	return &holding[i], evict.Pod{Name: pod.Name, Node: pod.Node, UID: pod.UID}
}

// runs reports whether a pod is a replica of a target that a Balancer can scale.
func runs(b *v1alpha1.Balancer, pod metav1.Object) bool {
	owner := ptr.Deref(metav1.GetControllerOfNoCopy(pod), metav1.OwnerReference{})
	deployment := pool.DeploymentOf(pod)
	if b.Status.Workload != nil && b.Spec.WorkloadRef != nil && b.Spec.WorkloadRef.Name == deployment {
		return true
	}
	return slices.ContainsFunc(b.Status.Targets, func(t v1alpha1.TargetStatus) bool {
		selector, err := labels.Parse(t.Memory.Selector)
		return t.State != v1alpha1.TargetUnknown && t.State != v1alpha1.TargetMissing && (owner.UID != "" && owner.UID == t.Memory.UID ||
			t.Memory.Object == spec.Identity(spec.Deployment(deployment)) || err == nil && !selector.Empty() && selector.Matches(labels.Set(pod.GetLabels())))
	})
}

// record notes an eviction in the status, unless it has to wait its turn. It returns the Balancer as it then is.
func (h holder) record(ctx context.Context, b *v1alpha1.Balancer, pod evict.Pod) (*v1alpha1.Balancer, error) {
	// Without the right to read nodes, every node is one that stays.
	node, _ := nodes.Get(ctx, h.reader.Client, pod.Node)
	leaving, key, began := node.Notice(b.Spec.Evacuation).Reason != "", client.ObjectKeyFromObject(b), time.Now()
	h.recording.LockKey(key.String())
	defer func() { _ = h.recording.UnlockKey(key.String()) }() // it never fails
	for time.Since(began) < recordingTime {
		current, err := h.live.Get(ctx, key.Namespace, key.Name)
		if err != nil {
			return nil, err
		}
		_, waits := evict.Ahead(current.Status.Evictions, time.Now())
		entries, fits := evict.With(current, pod, leaving, time.Now())
		if evict.Find(current.Status.Evictions, pod) >= 0 || waits && !leaving {
			return current, nil
		} else if !fits {
			return nil, fmt.Errorf("the status of Balancer %s has no room for more evictions", key.Name)
		}
		current.Status.Evictions = entries
		if current, err = h.live.UpdateStatus(ctx, current, kube.FieldManager); !apierrors.IsConflict(err) {
			return current, err
		}
	}
	return nil, apierrors.NewConflict(v1alpha1.GroupVersion.WithResource("balancers").GroupResource(), key.Name, context.DeadlineExceeded)
}

// verdict gives the pass a moment to look at a new eviction, so that one which need not wait is not refused first.
func (h holder) verdict(ctx context.Context, b *v1alpha1.Balancer, pod evict.Pod) *v1alpha1.Balancer {
	judged := func(b *v1alpha1.Balancer) bool {
		i := evict.Find(b.Status.Evictions, pod)
		return i >= 0 && b.Status.Evictions[i].Held != nil
	}
	if judged(b) || evict.Find(b.Status.Evictions, pod) < 0 {
		return b
	}
	later := &v1alpha1.Balancer{}
	if wait.PollUntilContextTimeout(ctx, verdictTime/50, verdictTime, false, func(ctx context.Context) (bool, error) {
		err := h.cache.Get(ctx, client.ObjectKeyFromObject(b), later, client.UnsafeDisableDeepCopy)
		return judged(later), err
	}) != nil {
		return b
	}
	return later
}
