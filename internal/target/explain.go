package target

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

const (
	// pageSize and mostPages bound the search for a pod that has not started.
	pageSize, mostPages = 100, 20
)

// Explain says why the target is short, in the cluster's own words. It asks the API server each time.
func (r Reader) Explain(ctx context.Context, t *Scalable) v1alpha1.Cause {
	if t.refusal.Reason != "" {
		return t.refusal
	}
	if t.Object.Failure != "" {
		return v1alpha1.Cause{Reason: "FailedCreate", Message: t.Object.Failure}
	}
	pods, kind, name := metav1.ListOptions{LabelSelector: t.Object.Selector}, t.kind.Kind, t.name
	if t.adapter.suspect != nil {
		if memberKind, member := t.adapter.suspect(t.Members); member != "" {
			pods.FieldSelector, kind, name = fields.OneTermEqualSelector("metadata.name", member).String(), memberKind, member
		}
	}
	if cause := r.podCause(ctx, t, pods); cause.Reason != "" {
		return cause
	}
	if cause := r.lastWarning(ctx, t, kind, name); cause.Reason != "" {
		return cause
	}
	switch {
	case t.Object.Selector == "" && !t.Object.Counted:
		return v1alpha1.Cause{Reason: "NotReported", Message: t.String() + " has no availableReplicas or readyReplicas in its status, and no selector on /scale"}
	case t.Reading.Existing < t.Reading.Requested:
		return v1alpha1.Cause{Reason: "NotCreated", Message: t.String() + " has not created all its replicas"}
	}
	return v1alpha1.Cause{Reason: "NotReady", Message: fmt.Sprintf("%s %s has not become available", kind, name)}
}

// ExplainPod says why one pod of the target has not become available.
func (r Reader) ExplainPod(ctx context.Context, t *Scalable, name string) v1alpha1.Cause {
	cause := r.podCause(ctx, t, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()})
	return cmp.Or(cause, v1alpha1.Cause{Reason: "NotReady", Message: "pod " + name + " has not become available"})
}

// podCause looks for an unready pod, and prefers one that says what is wrong with it. The cause is empty if there is none.
func (r Reader) podCause(ctx context.Context, t *Scalable, options metav1.ListOptions) (cause v1alpha1.Cause) {
	if options.LabelSelector == "" && options.FieldSelector == "" {
		return cause
	}
	options.Limit = pageSize
	for range mostPages {
		page, err := r.Client.Resource(podResource).Namespace(t.namespace).List(ctx, options)
		if err != nil {
			break
		}
		for i := range page.Items {
			u := &page.Items[i]
			if pod := TrimPod(u); pod.Ready || pod.Gone {
				continue
			}
			if told, found := fault(u); found {
				return told
			}
			cause = v1alpha1.Cause{Reason: "NotReady", Message: cmp.Or(text(condition(u, "Ready"), "message"), "pod "+u.GetName()+" has not started")}
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			break
		}
	}
	return cause
}

// lastWarning finds what only an event tells, such as the quota that stops a StatefulSet or a game server.
func (r Reader) lastWarning(ctx context.Context, t *Scalable, kind, name string) (cause v1alpha1.Cause) {
	selector := fields.SelectorFromSet(fields.Set{"involvedObject.kind": kind, "involvedObject.name": name, "type": corev1.EventTypeWarning})
	events, err := r.Client.Resource(eventResource).Namespace(t.namespace).
		List(ctx, metav1.ListOptions{FieldSelector: selector.String(), Limit: pageSize})
	if err != nil {
		return cause
	}
	var latest string
	for i := range events.Items {
		e := &events.Items[i]
		if at := cmp.Or(text(e, "lastTimestamp"), text(e, "eventTime")); at >= latest {
			cause, latest = v1alpha1.Cause{Reason: cmp.Or(text(e, "reason"), "Warning"), Message: text(e, "message")}, at
		}
	}
	return cause
}
