package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/pass"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Rival names an older Balancer or an autoscaler that holds the referenced object. It returns "" if there is none.
func (v *visit) Rival(ctx context.Context, self *v1alpha1.Balancer, ref v1alpha1.TargetReference) (string, error) {
	switch older, err := v.olderHolder(ctx, self, ref); {
	case err != nil:
		return "", err
	case older != "":
		return fmt.Sprintf("the older Balancer %s also lists it and keeps it; remove it from one of the two", older), nil
	}
	return v.reader.Autoscaler(v.reading, self.Namespace, ref), nil
}

// Family finds who else has a workload, and what copies it has.
func (v *visit) Family(ctx context.Context, self *v1alpha1.Balancer, workload *target.Target) (f pass.Family, err error) {
	if f.Holder, err = v.olderHolder(ctx, self, spec.Deployment(self.Spec.WorkloadRef.Name)); err != nil {
		return f, err
	}
	names, err := workload.Copies(v.reading)
	f.Copies = slices.DeleteFunc(names, func(name string) bool {
		others, _ := v.otherHolders(ctx, self, spec.Deployment(name)) // a started cache does not fail
		return len(others) > 0
	})
	f.Troubles = v.copier.troubles(v.key)
	return f, err
}

func (v *visit) otherHolders(ctx context.Context, self *v1alpha1.Balancer, ref v1alpha1.TargetReference) ([]v1alpha1.Balancer, error) {
	holders, err := v.holders(ctx, self.Namespace, spec.Identity(ref))
	return slices.DeleteFunc(holders, func(b v1alpha1.Balancer) bool { return b.Name == self.Name || b.DeletionTimestamp != nil }), err
}

// olderHolder names the Balancer that keeps the referenced object, or returns "" if that is self.
func (v *visit) olderHolder(ctx context.Context, self *v1alpha1.Balancer, ref v1alpha1.TargetReference) (string, error) {
	holders, err := v.otherHolders(ctx, self, ref)
	oldest := slices.MinFunc(append(holders, *self), func(a, b v1alpha1.Balancer) int {
		// Creation times are whole seconds. Within one, a Balancer that already manages the object keeps it.
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(manages(&b, ref), manages(&a, ref)), strings.Compare(a.Name, b.Name))
	})
	if oldest.Name == self.Name {
		return "", err
	}
	return oldest.Name, err
}

// manages is 1 if the Balancer's status shows it in charge of the referenced object, and otherwise 0.
func manages(b *v1alpha1.Balancer, ref v1alpha1.TargetReference) int {
	for _, t := range spec.Targets(b, nil) {
		if status := convert.Remembered(b, t); spec.Identity(t.ScaleTargetRef) == spec.Identity(ref) && status.Memory.UID != "" && status.Reason != v1alpha1.ReasonConflict {
			return 1
		}
	}
	return 0
}

func (r *reconciler) holders(ctx context.Context, namespace, identity string) ([]v1alpha1.Balancer, error) {
	var list v1alpha1.BalancerList
	err := r.client.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{targetIndex: identity}, client.UnsafeDisableDeepCopy)
	return list.Items, err
}

// rivals are the other Balancers that share a target with one that has changed.
func (r *reconciler) rivals(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
	for _, identity := range listedTargets(changed) {
		holders, _ := r.holders(ctx, changed.GetNamespace(), identity) // a started cache does not fail
		for i := range holders {
			if holders[i].Name != changed.GetName() {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&holders[i])})
			}
		}
	}
	return requests
}
