package pass

import (
	"fmt"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/spec"
)

const (
	// forgivenOverwrites are corrected at once and without a word, as a person's kubectl scale should be.
	forgivenOverwrites = 2
	// forgivenRefills is more applies than anyone runs in a row.
	forgivenRefills = 10
	// overwriteMemory is longer than the interval at which GitOps tools commonly sync.
	overwriteMemory = 30 * time.Minute
	// trial is how long a write must stand before its target is relied on again.
	trial = 10 * time.Second
)

// judgeOverwrites notices a field manager that keeps rewriting a target's
// replicas. One that always writes the same value shows itself only after a
// write of ours, so the target is tried again after each, longer, wait.
func (p *pass) judgeOverwrites(o *observed) {
	object, memory := o.found.Object, o.previous.Memory
	if memory.UID != object.UID {
		return
	}
	o.overwrites = o.previous.Overwrites.DeepCopy()
	// A conflict over a workload that has been emptied must not draw the replicas back into it.
	emptied := spec.Implied(p.b, o.Name) && o.previous.RequestedReplicas == 0
	if object.Spec != int64(memory.SpecReplicas) && object.Generation >= memory.Generation && object.Manager != "" && object.Manager != kube.FieldManager {
		if manager := printable.Clip(object.Manager, 128); !emptied || !p.forgiveRefill(o, manager) {
			o.overwrites = overwritten(o.overwrites, manager, p.now)
		}
	}
	w := o.overwrites
	if w == nil || w.ConflictUntil == nil {
		return
	}
	if p.Due(p.now, w.ConflictUntil.Time) {
		w.ConflictUntil = nil
		return
	}
	o.conflict = fmt.Sprintf("field manager %q keeps rewriting its replicas; take replicas out of what it applies, or have it ignore that field", w.Manager)
	switch retry := retryTime(w); {
	case !p.Due(p.now, retry):
		o.access, o.apart = balancer.Frozen, emptied
	case !p.Due(p.now, retry.Add(trial)):
		o.access = balancer.OnTrial
	default:
		return
	}
	o.trouble = v1alpha1.Cause{Reason: v1alpha1.ReasonConflict, Message: o.conflict}
}

// forgiveRefill tells a manifest that sets replicas, which refills the workload at every apply, from a fight.
func (p *pass) forgiveRefill(o *observed, manager string) bool {
	if p.refills == nil {
		p.refills = rate.NewLimiter(rate.Every(trial), forgivenRefills)
	}
	forgiven := p.refills.AllowN(p.now, 1)
	if forgiven {
		p.event(o, corev1.EventTypeWarning, "Refilled", fmt.Sprintf("Field manager %q set %s to %d replicas, so it is emptied again; "+
			"leave replicas out of its manifest, or make it 0", manager, o.found, o.found.Object.Spec))
	}
	return forgiven
}

func overwritten(last *v1alpha1.Overwrites, manager string, now time.Time) *v1alpha1.Overwrites {
	w := &v1alpha1.Overwrites{Manager: manager, Count: 1, LastTime: metav1.NewMicroTime(now)}
	if last == nil || now.Sub(last.LastTime.Time) > overwriteMemory || last.Manager != manager && last.ConflictUntil == nil && now.Sub(last.LastTime.Time) > trial {
		return w
	}
	if w.Count = convert.Int32(int64(last.Count) + 1); w.Count > forgivenOverwrites {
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
	return w.LastTime.Add(pace.BackOff(time.Second, int(w.Count-forgivenOverwrites), 30*time.Second))
}
