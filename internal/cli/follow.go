package cli

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// mostRefusals lets an API server that has just started load its RBAC rules and CRDs.
const mostRefusals = 5

// follower visits each version of one Balancer, across dropped watches.
// An informer would hide both a lost server and a missing permission.
type follower struct {
	client client.WithWatch
	key    client.ObjectKey
	visit  func(*v1alpha1.Balancer) (done bool, err error)
	// lost is told of the first failure after each success.
	lost func(error)

	uid     types.UID
	failing bool
}

func (f *follower) run(ctx context.Context) error {
	for refusals := 0; ; {
		done, err := f.listAndWatch(ctx)
		if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err) {
			refusals++
		} else {
			refusals = 0
		}
		switch {
		case done:
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case f.uid == "", refusals == mostRefusals:
			return err
		case err != nil && !f.failing:
			f.failing = true
			f.lost(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

func (f *follower) listAndWatch(ctx context.Context) (done bool, err error) {
	only := &client.ListOptions{Namespace: f.key.Namespace, FieldSelector: fields.OneTermEqualSelector("metadata.name", f.key.Name)}
	var list v1alpha1.BalancerList
	if err := f.client.List(ctx, &list, only); err != nil {
		return false, err
	}
	switch {
	case len(list.Items) == 0 && f.uid == "":
		return true, apierrors.NewNotFound(v1alpha1.GroupVersion.WithResource("balancers").GroupResource(), f.key.Name)
	case len(list.Items) == 0:
		return true, f.deleted()
	}
	if done, err := f.see(&list.Items[0]); done {
		return true, err
	}

	only.Raw = &metav1.ListOptions{ResourceVersion: list.ResourceVersion}
	watcher, err := f.client.Watch(ctx, &list, only)
	if err != nil {
		return apierrors.IsForbidden(err), err
	}
	defer watcher.Stop()
	f.failing = false
	for event := range watcher.ResultChan() {
		b, ok := event.Object.(*v1alpha1.Balancer)
		if !ok {
			break // the watch has expired
		}
		if event.Type == watch.Deleted {
			return true, f.deleted()
		}
		if done, err := f.see(b); done {
			return true, err
		}
	}
	return false, nil
}

func (f *follower) see(b *v1alpha1.Balancer) (done bool, err error) {
	if b.DeletionTimestamp != nil || f.uid != "" && f.uid != b.UID {
		return true, f.deleted()
	}
	f.uid = b.UID
	return f.visit(b)
}

func (f *follower) deleted() error { return fmt.Errorf("balancer %q was deleted", f.key.Name) }
