package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/controllers/targets"
	"github.com/evenkeel/evenkeel/internal/spec"
)

const (
	reasonConflict = "Conflict"

	// forgivenOverwrites are corrected at once and without a word, as a person's kubectl scale should be.
	forgivenOverwrites = 2
	// overwriteMemory is longer than the interval at which GitOps tools commonly sync.
	overwriteMemory = 30 * time.Minute
	// trial is how long a write must stand before its target is relied on again.
	trial = 10 * time.Second
)

// rival names an older Balancer or an autoscaler that holds the referenced object. It returns "" if there is none.
func (p *pass) rival(ctx context.Context, ref v1alpha1.TargetReference) (string, error) {
	holders, err := p.holders(ctx, p.b.Namespace, spec.Identity(ref))
	if err != nil {
		return "", err
	}
	holders = slices.DeleteFunc(holders, func(b v1alpha1.Balancer) bool { return b.Name == p.b.Name || b.DeletionTimestamp != nil })
	oldest := slices.MinFunc(append(holders, *p.b), func(a, b v1alpha1.Balancer) int {
		// Creation times are whole seconds. Within one, a Balancer that already manages the object keeps it.
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(manages(&b, ref), manages(&a, ref)), strings.Compare(a.Name, b.Name))
	})
	if oldest.Name != p.b.Name {
		return fmt.Sprintf("the older Balancer %s also lists it and keeps it; remove it from one of the two", oldest.Name), nil
	}
	return p.reader.Autoscaler(ctx, p.b.Namespace, ref), nil
}

// manages is 1 if the Balancer's status shows it in charge of the referenced object, and otherwise 0.
func manages(b *v1alpha1.Balancer, ref v1alpha1.TargetReference) int {
	for _, t := range b.Spec.Targets {
		if status := spec.Previous(b, t.Name); spec.Identity(t.ScaleTargetRef) == spec.Identity(ref) && status.Memory.UID != "" && status.Reason != reasonConflict {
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

// judgeOverwrites notices a field manager that keeps rewriting a target's
// replicas. One that always writes the same value shows itself only after a
// write of ours, so the target is tried again after each, longer, wait.
func (p *pass) judgeOverwrites(o *observed) {
	object, memory := o.found.Object, o.previous.Memory
	if memory.UID != object.UID {
		return
	}
	o.overwrites = o.previous.Overwrites.DeepCopy()
	if object.Spec != int64(memory.SpecReplicas) && object.Generation >= memory.Generation && object.Manager != "" && object.Manager != targets.FieldManager {
		o.overwrites = overwritten(o.overwrites, object.Manager, p.now)
	}
	w := o.overwrites
	if w == nil || w.ConflictUntil == nil {
		return
	}
	if p.due(p.now, w.ConflictUntil.Time) {
		w.ConflictUntil = nil
		return
	}
	o.conflict = fmt.Sprintf("field manager %q keeps rewriting its replicas; take replicas out of what it applies, or have it ignore that field", w.Manager)
	switch retry := retryTime(w); {
	case !p.due(p.now, retry):
		o.access = balancer.Frozen
	case !p.due(p.now, retry.Add(trial)):
		o.access = balancer.OnTrial
	default:
		return
	}
	o.trouble = v1alpha1.Cause{Reason: reasonConflict, Message: o.conflict}
}

func overwritten(last *v1alpha1.Overwrites, manager string, now time.Time) *v1alpha1.Overwrites {
	w := &v1alpha1.Overwrites{Manager: manager, Count: 1, LastTime: metav1.NewMicroTime(now)}
	if last == nil || now.Sub(last.LastTime.Time) > overwriteMemory || last.Manager != manager && last.ConflictUntil == nil && now.Sub(last.LastTime.Time) > trial {
		return w
	}
	if w.Count = spec.Int32(int64(last.Count) + 1); w.Count > forgivenOverwrites {
		// The conflict is over once a write has stood twice as long as the last one did.
		stood := now.Sub(retryTime(last))
		w.ConflictUntil = new(metav1.NewMicroTime(retryTime(w).Add(max(2*stood, trial))))
	}
	return w
}

func retryTime(w *v1alpha1.Overwrites) time.Time {
	if w.Count <= forgivenOverwrites {
		return w.LastTime.Time
	}
	return w.LastTime.Add(backOff(time.Second, int(w.Count-forgivenOverwrites), 30*time.Second))
}
