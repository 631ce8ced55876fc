package soak

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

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
	mu      sync.Mutex
	ledgers map[string]*ledger // by Balancer
	ready   map[string]bool    // by pod
	events  int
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
	resource, name, _ := strings.Cut(strings.TrimPrefix(string(event.Kv.Key), "/registry/"), "/"+namespace+"/")
	into := map[string]runtime.Object{
		"pods": &corev1.Pod{}, "deployments": &appsv1.Deployment{},
		v1alpha1.GroupVersion.Group + "/balancers": &v1alpha1.Balancer{}, widgetKind.Group + "/widgets": &unstructured.Unstructured{},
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
	// Every object's name begins with its Balancer's.
	balancer, _, _ := strings.Cut(name, "-")
	l, t := o.ledgers[balancer], target{name: name}
	switch object := into.(type) {
	case *v1alpha1.Balancer:
		l.balancerStored(object)
		return nil
	case *corev1.Pod:
		if ready := !gone && observe.Available(object); ready && !o.ready[name] {
			o.ready[name] = true
			l.readyChanged(object.Labels[podsLabel], 1)
		} else if !ready && o.ready[name] {
			delete(o.ready, name)
			l.readyChanged(object.Labels[podsLabel], -1)
		}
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

// placed returns an error unless each of a Balancer's targets has exactly its goal, requested and ready.
func (o *observer) placed(b *v1alpha1.Balancer) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	l := o.ledgers[b.Name]
	for name, goal := range goals(b.Spec) {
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

// goals places a spec's replicas one at a time.
func goals(spec v1alpha1.BalancerSpec) map[string]int {
	placed := map[string]int{}
	for _, t := range spec.Targets {
		placed[t.Name] = 0
	}
	if spec.Policy.PolicyName == v1alpha1.PolicyPriority {
		placed[spec.Policy.Priorities.TargetOrder[0]] = int(*spec.Replicas)
		return placed
	}
	weights := spec.Policy.Proportions.TargetProportions
	for range *spec.Replicas {
		best := spec.Targets[0].Name
		for _, t := range spec.Targets {
			if int(weights[t.Name])*(placed[best]+1) > int(weights[best])*(placed[t.Name]+1) {
				best = t.Name
			}
		}
		placed[best]++
	}
	return placed
}

func number(u *unstructured.Unstructured, path ...string) int {
	n, _, _ := unstructured.NestedInt64(u.Object, path...)
	return int(n)
}
