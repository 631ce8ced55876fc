package pass

import (
	"context"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/printable"
	"github.com/evenkeel/evenkeel/internal/status"
)

// record is the third step. It writes the Balancer: an absent spec.replicas, and then the status.
func (r Runner) record(ctx context.Context, c Cluster, p *plan.Plan) (Result, error) {
	result := Result{Plan: p, Balancer: p.Seen.Balancer, Events: status.Noticed(p), Notes: p.Notes, Wake: p.Wake}
	if p.Adopts {
		// This is the only write to a spec. Its version check keeps it from overwriting a value set meanwhile.
		adopter, err := c.SetReplicas(ctx, result.Balancer, convert.Int32(p.Snapshot.Demand))
		if err != nil {
			return result, err
		}
		result = result.told(status.Adopted(p))
		result.Balancer = adopter
	}
	causes, retry := r.explain(ctx, p)
	result.Wake = pace.Earliest(result.Wake, retry)
	result, err := store(ctx, c, p, result, status.Build(result.Balancer, p, causes), p.Acts())
	if err == nil {
		for _, e := range p.Evictions.RanOut {
			result = result.told(status.HoldRanOut(e))
			result.RanOut += int(*e.Held)
		}
	}
	return result, err
}

// explain has the cause of each target's being short. It also returns when to try again for one whose turn has not come.
func (r Runner) explain(ctx context.Context, p *plan.Plan) (causes []*v1alpha1.Cause, retry time.Time) {
	causes = make([]*v1alpha1.Cause, len(p.Targets))
	for i := range p.Targets {
		switch t := &p.Targets[i]; {
		case t.Inquiry == plan.NoCause:
		case t.Inquiry == plan.AskNow, t.Inquiry == plan.AskInTurn && r.inquiries.AllowN(p.Seen.Now, 1):
			cause := t.Explain(ctx)
			causes[i] = &v1alpha1.Cause{Reason: printable.Clip(cause.Reason, 64), Message: printable.Clip(cause.Message, 300)}
		case t.Inquiry == plan.AskInTurn && t.Previous.Cause == nil:
			retry = pace.Earliest(retry, p.Seen.Now.Add(wait.Jitter(plan.Patience, 1)))
		default:
			causes[i] = t.Previous.Cause
		}
	}
	return causes, retry
}

// store writes a status that has changed. With fence set it writes an unchanged one too, for the version check.
func store(ctx context.Context, c Cluster, p *plan.Plan, result Result, next v1alpha1.BalancerStatus, fence bool) (Result, error) {
	b, now := result.Balancer, p.Seen.Now
	if !fence && same(&b.Status, &next) {
		return result, nil
	}
	if due := result.Notes.LastWrite.Add(recountPeriod); !fence && now.Before(due) && onlyRecounted(next, &b.Status) {
		result.Wake = pace.Earliest(result.Wake, due)
		return result, nil
	}
	updated, err := c.WriteStatus(ctx, &v1alpha1.Balancer{ObjectMeta: b.ObjectMeta, Spec: b.Spec, Status: next})
	if kube.Raced(err) {
		return result, err
	} else if err != nil {
		return result.told(status.NotWritten(&next, err)), err
	}
	if took, ended := status.MoveEnded(p, b); ended {
		result.Moved = &took
	}
	result.Balancer, result.Notes.LastWrite = updated, now
	return result.told(status.Changes(p, b, updated)...), nil
}

// recountPeriod is how old the counts in a status may get. It is how often a FleetAutoscaler looks at them.
const recountPeriod = 30 * time.Second

// onlyRecounted reports whether a status differs from the stored one only by counts that can wait. Those of a counter may
// change hundreds of times a second. And replicas that have been created soon become available, which takes a write anyway.
func onlyRecounted(status v1alpha1.BalancerStatus, stored *v1alpha1.BalancerStatus) bool {
	if status.FreeCapacity != nil {
		status.Demand, status.FreeCapacity = stored.Demand, stored.FreeCapacity
	}
	if status.Progress != nil {
		status.Replicas = min(status.Replicas, stored.Replicas)
	}
	return same(&status, stored)
}

// same tries the plain comparison first: most passes change nothing, and it sees that sooner.
func same(a, b *v1alpha1.BalancerStatus) bool {
	return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b)
}
