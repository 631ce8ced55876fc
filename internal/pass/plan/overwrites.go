package plan

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/room"
)

const (
	// forgivenOverwrites are corrected at once and without a word, as a person's kubectl scale should be.
	forgivenOverwrites = 2
	// overwriteMemory is longer than the interval at which GitOps tools commonly sync.
	overwriteMemory = 30 * time.Minute
	// probation is how long a write must stand before its target is relied on again.
	probation = 10 * time.Second
)

// judgeOverwrites notices a field manager that keeps rewriting a target's
// replicas. One that always writes the same value shows itself only after a
// write of ours, so the target is tried again after each, longer, wait.
func judgeOverwrites(seen *observe.Observation, t *room.Target) (s Standing) {
	state, memory, now := &t.State, &t.Previous.Memory, seen.Now
	if memory.UID != state.UID {
		return s
	}
	s.Overwrites = t.Previous.Overwrites.DeepCopy()
	if state.Size != int64(memory.SpecReplicas) && state.Generation >= memory.Generation && state.Manager != "" && state.Manager != kube.FieldManager {
		s.Overwrites = overwritten(s.Overwrites, manager(t), now)
	}
	w := s.Overwrites
	if w == nil || w.ConflictUntil == nil {
		return s
	}
	if !now.Before(w.ConflictUntil.Time) {
		w.ConflictUntil = nil
		return s
	}
	s.Rewritten, s.wake = true, w.ConflictUntil.Time
	switch retry := retryTime(w); {
	case now.Before(retry):
		s.Access, s.Trouble, s.wake = balancer.Frozen, v1alpha1.ReasonConflict, pace.Earliest(s.wake, retry)
	case now.Before(retry.Add(probation)):
		s.Access, s.Trouble, s.wake = balancer.OnProbation, v1alpha1.ReasonConflict, pace.Earliest(s.wake, retry.Add(probation))
	}
	return s
}

// manager is the field manager that set a target's size, as the status's schema can hold it.
func manager(t *room.Target) string { return printable.Clip(t.State.Manager, 128) }

func overwritten(last *v1alpha1.Overwrites, manager string, now time.Time) *v1alpha1.Overwrites {
	w := &v1alpha1.Overwrites{Manager: manager, Count: 1, LastTime: metav1.NewMicroTime(now)}
	if last == nil || now.Sub(last.LastTime.Time) > overwriteMemory || last.Manager != manager && last.ConflictUntil == nil && now.Sub(last.LastTime.Time) > probation {
		return w
	}
	if w.Count = convert.Int32(int64(last.Count) + 1); w.Count > forgivenOverwrites {
		// The conflict is over once a write has stood twice as long as the last one did.
		stood := now.Sub(retryTime(last))
		w.ConflictUntil = new(metav1.NewMicroTime(retryTime(w).Add(max(2*stood, probation))))
	}
	return w
}

func retryTime(w *v1alpha1.Overwrites) time.Time {
	if w.Count <= forgivenOverwrites {
		return w.LastTime.Time
	}
	return w.LastTime.Add(pace.BackOff(time.Second, int(w.Count-forgivenOverwrites), 30*time.Second))
}
