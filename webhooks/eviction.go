package webhooks

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/keymutex"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/stored"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/target"
)

const (
	// answerTime stays within the webhook's timeout of 5 s, after which the eviction would go ahead. The other two are parts of it.
	answerTime, recordingTime, verdictTime = 4500 * time.Millisecond, 2 * time.Second, time.Second
	// longestPause is the most that a drain waits between two tries: 5 s for kubectl, 10 s for either autoscaler.
	longestPause = 10 * time.Second
)

// holder has an eviction wait for the pod's replacement. It is the API server as an evict.Cluster.
type holder struct {
	cache  client.Reader
	live   stored.Client
	reader target.Reader
	// recording has a drain's evictions, which come all at once, take turns at a Balancer's status.
	recording keymutex.KeyMutex
	patience
}

func (h holder) hold(ctx context.Context, request admission.Request) admission.Response {
	var eviction policyv1.Eviction
	if json.Unmarshal(request.Object.Raw, &eviction) != nil {
		return admission.Allowed("")
	}
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	options := ptr.Deref(eviction.DeleteOptions, metav1.DeleteOptions{})
	r := evict.Request{
		Namespace: request.Namespace, Name: request.Name, UID: ptr.Deref(ptr.Deref(options.Preconditions, metav1.Preconditions{}).UID, ""),
		// kubectl drain asks for a dry run only in the options.
		DryRun: ptr.Deref(request.DryRun, false) || len(options.DryRun) > 0, Own: eviction.Annotations[evict.OwnAnnotation] != "",
	}
	answer := evict.Ask(ctx, h, r)
	if answer.Unjudged != nil {
		answer = h.verdict(ctx, answer)
	}
	if r.DryRun || r.Own || !h.lasts(r.Namespace+"/"+r.Name, answer.Refusal != "", time.Now()) {
		return admission.Allowed("")
	}
	return refuse(answer)
}

// refuse answers as a PodDisruptionBudget does. If the caller's next try might come after the hold's end, it says when that is.
func refuse(a evict.Answer) admission.Response {
	status := &metav1.Status{Code: http.StatusTooManyRequests, Reason: metav1.StatusReasonTooManyRequests, Message: a.Refusal}
	if a.Left > 0 && a.Left < longestPause {
		status.Details = &metav1.StatusDetails{RetryAfterSeconds: int32(a.Left/time.Second) + 1}
	}
	return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: status}}
}

// verdict gives the pass a moment to look at a new eviction, so that one which need not wait is not refused first.
func (h holder) verdict(ctx context.Context, first evict.Answer) evict.Answer {
	later := &v1alpha1.Balancer{}
	if wait.PollUntilContextTimeout(ctx, verdictTime/50, verdictTime, false, func(ctx context.Context) (bool, error) {
		err := h.cache.Get(ctx, client.ObjectKeyFromObject(first.Unjudged), later, client.UnsafeDisableDeepCopy)
		evict.Cap(later, h.longest)
		i := evict.Find(later.Status.Evictions, first.Pod)
		return i >= 0 && later.Status.Evictions[i].Held != nil, err
	}) != nil {
		later = first.Unjudged
	}
	return evict.AnswerOf(later, first.Pod, time.Now())
}

func (holder) Now() time.Time { return time.Now() }

// Balancers asks the API server if the cache has no answer.
func (h holder) Balancers(ctx context.Context, namespace string) (_ []v1alpha1.Balancer, err error) {
	var all v1alpha1.BalancerList
	if h.cache.List(ctx, &all, client.InNamespace(namespace), client.UnsafeDisableDeepCopy) != nil {
		all.Items, err = h.live.List(ctx, namespace, labels.Everything())
	}
	for i := range all.Items {
		evict.Cap(&all.Items[i], h.longest)
	}
	return all.Items, err
}

func (h holder) Pod(ctx context.Context, namespace, name string) (evict.Subject, error) {
	u, err := h.reader.Client.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return evict.Subject{}, err
	}
	pod := target.TrimPod(u)
	return evict.Subject{
		Pod: evict.Pod{Name: pod.Name, Node: pod.Node, UID: pod.UID}, Serves: pod.Ready && !pod.Gone, Grace: pod.Grace,
		Labels: u.GetLabels(), Controller: ptr.Deref(metav1.GetControllerOfNoCopy(u), metav1.OwnerReference{}),
	}, nil
}

func (h holder) SetOwner(ctx context.Context, namespace string, set metav1.OwnerReference) (types.UID, error) {
	u, err := h.reader.Client.Resource(appsv1.SchemeGroupVersion.WithResource("replicasets")).Namespace(namespace).Get(ctx, set.Name, metav1.GetOptions{})
	if err != nil || u.GetUID() != set.UID {
		return "", err
	}
	return ptr.Deref(metav1.GetControllerOfNoCopy(u), metav1.OwnerReference{}).UID, nil
}

func (h holder) Node(ctx context.Context, name string) (nodes.Node, error) {
	return nodes.Get(ctx, h.reader.Client, name)
}

func (h holder) Note(ctx context.Context, b *v1alpha1.Balancer, change func(*v1alpha1.Balancer) bool) (*v1alpha1.Balancer, error) {
	key, began := client.ObjectKeyFromObject(b), time.Now()
	h.recording.LockKey(key.String())
	defer func() { _ = h.recording.UnlockKey(key.String()) }() // it never fails
	for time.Since(began) < recordingTime {
		latest, err := h.live.Get(ctx, key.Namespace, key.Name)
		if evict.Cap(latest, h.longest); err != nil || !change(latest) {
			return latest, err
		}
		if latest, err = h.live.UpdateStatus(ctx, latest, kube.FieldManager); !apierrors.IsConflict(err) {
			return latest, err
		}
	}
	return nil, apierrors.NewConflict(v1alpha1.GroupVersion.WithResource("balancers").GroupResource(), key.Name, context.DeadlineExceeded)
}
