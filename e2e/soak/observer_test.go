package soak

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// observer feeds the ledgers from the cluster's etcd. Unlike the API server's
// watches, that gives every kind in one order, with no gap at a restart.
type observer struct {
	mu        sync.Mutex
	ledgers   map[string]*ledger // by Balancer
	ready     map[string]bool    // by pod, until its deletion begins
	lost      map[string]bool    // the nodes that have been deleted
	sessions  sessions
	workloads map[string]*workloadLedger
	// shaken is when the API server was last killed or came back, in Unix seconds.
	shaken atomic.Int64
	// events counts the changes, and deleted the Balancers that were.
	events, deleted int
	// These count the statuses that show each.
	blocked, evacuating, drained atomic.Int64
}

func newObserver() *observer {
	return &observer{ledgers: map[string]*ledger{}, workloads: map[string]*workloadLedger{}, ready: map[string]bool{}, lost: map[string]bool{}, sessions: sessions{servers: map[string]string{}, last: map[string]string{}}}
}

var decoder = serializer.NewCodecFactory(cluster.Scheme).UniversalDeserializer()

// follow returns nil when ctx ends, and an error as soon as it may have missed a change.
func (o *observer) follow(ctx context.Context, etcd *clientv3.Client) error {
	for response := range etcd.Watch(ctx, "/registry/", clientv3.WithPrefix(), clientv3.WithRev(1), clientv3.WithPrevKV()) {
		err := response.Err()
		for _, event := range response.Events {
			err = errors.Join(err, o.apply(event))
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
	}
	if ctx.Err() == nil {
		return errors.New("etcd ended the watch")
	}
	return nil
}

func (o *observer) apply(event *clientv3.Event) error {
	if node, is := strings.CutPrefix(string(event.Kv.Key), "/registry/minions/"); is {
		o.lost[node] = event.Type == clientv3.EventTypeDelete
	}
	resource, name, _ := strings.Cut(strings.TrimPrefix(string(event.Kv.Key), "/registry/"), "/"+namespace+"/")
	if strings.HasPrefix(resource, "pods/"+poolsNamespace+"/") {
		resource, name = "pods", ""
	}
	into := map[string]runtime.Object{
		"pods": &corev1.Pod{}, "deployments": &appsv1.Deployment{},
		v1alpha1.GroupVersion.Group + "/balancers": &v1alpha1.Balancer{}, widgetKind.Group + "/widgets": &unstructured.Unstructured{},
		"agones.dev/gameservers": &unstructured.Unstructured{},
	}[resource]
	if into == nil {
		return nil
	}
	stored, gone := event.Kv, event.Type == clientv3.EventTypeDelete
	if gone {
		stored = event.PrevKv
	}
	if _, _, err := decoder.Decode(stored.Value, nil, into); err != nil {
		return fmt.Errorf("decode %s: %w", stored.Key, err)
	}

	o.mu.Lock()
	defer o.mu.Unlock()
	o.events++
	if pod, is := into.(*corev1.Pod); is && name == "" {
		o.workloads[pod.Labels[podsLabel]].podStored(pod, gone, time.Since(time.Unix(o.shaken.Load(), 0)) < 30*time.Second)
		return nil
	}
	// Every object's name begins with its Balancer's.
	balancer, _, _ := strings.Cut(name, "-")
	if server, is := into.(*unstructured.Unstructured); is && balancer == arena {
		o.sessions.serverStored(server, gone)
	}
	if balancer == arena {
		return nil
	}
	l, t := o.ledgers[balancer], target{name: name}
	switch object := into.(type) {
	case *v1alpha1.Balancer:
		o.balancerStored(l, object, gone)
		return nil
	case *corev1.Pod:
		o.podStored(l, object, gone)
		return nil
	case *appsv1.Deployment:
		t.uid, t.pods = object.UID, object.Labels[podsLabel]
		t.requested, t.reported = int(*object.Spec.Replicas), int(object.Status.ReadyReplicas)
	case *unstructured.Unstructured:
		t.uid, t.pods, t.custom = object.GetUID(), object.GetLabels()[podsLabel], true
		t.requested, t.reported = number(object, "spec", "replicas"), number(object, "status", "readyReplicas")
	}
	if gone {
		l.targetDeleted(t.pods)
	} else {
		l.targetStored(t)
	}
	return nil
}

func (o *observer) podStored(l *ledger, pod *corev1.Pod, gone bool) {
	pods := pod.Labels[podsLabel]
	was, lived := o.ready[pod.Name]
	ready, lives := !gone && observe.Available(pod), !gone && pod.DeletionTimestamp == nil
	if o.ready[pod.Name] = ready; !lives {
		delete(o.ready, pod.Name)
	}
	switch {
	case ready && !was:
		l.readyChanged(pods, 1)
	case o.lost[pod.Spec.NodeName]:
		if was && !ready {
			l.podLost(pods)
		}
	case lived && !lives:
		l.podRemoved(pods, was)
	case was && !ready:
		l.readyChanged(pods, -1)
	}
}

func (o *observer) balancerStored(l *ledger, b *v1alpha1.Balancer, gone bool) {
	if gone {
		o.deleted++
		l.balancerDeleted()
		return
	}
	l.balancerStored(b)
	count := func(statuses *atomic.Int64, shows func(v1alpha1.TargetStatus) bool) {
		if slices.ContainsFunc(b.Status.Targets, shows) {
			statuses.Add(1)
		}
	}
	count(&o.blocked, func(t v1alpha1.TargetStatus) bool { return t.Blocked != nil })
	count(&o.evacuating, func(t v1alpha1.TargetStatus) bool { return t.EvacuatingReplicas > 0 })
	count(&o.drained, func(t v1alpha1.TargetStatus) bool { return t.DrainedBy != "" })
}

// placed returns an error unless each of a Balancer's targets has exactly its goal, requested and ready.
func (o *observer) placed(b *v1alpha1.Balancer) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	l := o.ledgers[b.Name]
	for i, n := range limits(b).Goals {
		name, goal := b.Spec.Targets[i].Name, int(n)
		matches := l.sum(func(a *account) int {
			if a.name == name && !a.deleted && a.requested == goal && a.ready == goal {
				return 1
			}
			return 0
		})
		if matches != 1 {
			return fmt.Errorf("%s is not at its goal of %d, after\n%s", name, goal, strings.Join(l.history, "\n"))
		}
	}
	return nil
}

func number(u *unstructured.Unstructured, path ...string) int {
	n, _, _ := unstructured.NestedInt64(u.Object, path...)
	return int(n)
}
