package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/sim"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Live is a cluster to start from.
type Live struct {
	Client client.Client
	Reader target.Reader
	// answers has what is read once for all plans.
	answers sync.Map
}

// once fetches an answer once, however many plans want it.
func once[T any](l *Live, question string, fetch func() (T, error)) (T, error) {
	answer, _ := l.answers.LoadOrStore(question, sync.OnceValues(fetch))
	return answer.(func() (T, error))()
}

// Unreadable words an error in reaching the cluster.
func Unreadable(err error) error {
	return fmt.Errorf("read the cluster (--current plans without one): %w", err)
}

// inherit gives a Balancer from a file what applying it would keep of the stored one.
func (w *World) inherit(ctx context.Context, l *Live, setsPaused bool) error {
	if l == nil {
		return nil
	}
	b, stored := w.in.Balancer, v1alpha1.Balancer{}
	if err := l.Client.Get(ctx, client.ObjectKeyFromObject(b), &stored); client.IgnoreNotFound(err) != nil {
		return err
	}
	// Evictions that wait are not played.
	b.Status = stored.Status
	b.Status.Evictions = nil
	// kubectl apply removes only the fields that it set. With no record of them it removes none.
	var applied v1alpha1.Balancer
	_ = json.Unmarshal([]byte(stored.Annotations[corev1.LastAppliedConfigAnnotation]), &applied)
	if demand := cmp.Or(stored.Spec.Replicas, stored.Status.ScaleReplicas); demand != nil && spec.Adopts(b) && (!spec.MayFollow(b) || stored.Spec.Replicas != nil && applied.Spec.Replicas == nil) {
		b.Spec.Replicas = demand
		w.note("spec.replicas is absent and stays at %d.", *demand)
	}
	if stored.Spec.Paused && !setsPaused && !applied.Spec.Paused {
		b.Spec.Paused = true
		w.note("spec.paused is absent and stays true.")
	}
	if delay := stored.Status.ScaleInDelay; delay != nil && len(delay.Highs) > 0 && convert.Sizing(b).KeepsLeftovers {
		w.note("Game servers that are left over are taken to go. Unless the spec changes, they stay while matches come and go.")
	}
	return nil
}

// frozen reports whether the controller cannot scale a target, for a reason that the file cannot mend.
func frozen(s v1alpha1.TargetStatus) bool {
	return s.State == v1alpha1.TargetUnknown && !mendable(s)
}

func mendable(s v1alpha1.TargetStatus) bool {
	return s.Reason == v1alpha1.ReasonKeyNotFound || s.Reason == v1alpha1.ReasonNoCapacity || s.Reason == v1alpha1.ReasonOverlayRefused
}

// carryOver takes the trouble that the controller reports to last, and describes it.
func (w *World) carryOver() {
	stalled := meta.IsStatusConditionTrue(w.in.Balancer.Status.Conditions, v1alpha1.ConditionStalled)
	for i, seen := range w.last.Targets {
		t, status := &w.Targets[i], seen.Previous
		if seen.Found == nil || status.Memory.UID != seen.State.UID {
			continue
		}
		if w.Evacuates && status.EvacuatingReplicas > 0 {
			t.Reclaimed = int64(status.Memory.ReclaimedReplicas)
			sim.Warn(t, int64(status.EvacuatingReplicas))
			w.note("%s has %d replicas on leaving nodes, which are taken to go once they are replaced.", t.Name, status.EvacuatingReplicas)
		}
		blocked := status.Blocked != nil && status.Blocked.Phase != v1alpha1.ProbeReturning && status.Blocked.ProbeUpSince == nil
		switch {
		case mendable(status):
		case frozen(status) && t.Access == balancer.Frozen:
			w.note("%s cannot be scaled now, and is taken to stay so: %s.", t.Name, status.Message)
		case blocked, stalled && t.Available < t.Requested:
			w.Failing = append(w.Failing, t.Name)
			w.note("%s cannot start replicas now, and is taken to stay so.", t.Name)
		}
	}
}
