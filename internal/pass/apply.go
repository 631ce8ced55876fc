package pass

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/status"
	"github.com/evenkeel/evenkeel/internal/target"
)

// apply is the last step. It writes the targets, and stops at the first write that fails.
func (r Runner) apply(ctx context.Context, c Cluster, p *plan.Plan, result Result) (_ Result, err error) {
	// The workload's pods come between the shrinks and the raises, since they may be either.
	shrinks, whole := plan.Shrinks(p.Steps), false
	if result, whole, err = take(ctx, c, p, result, p.Steps, shrinks); !whole {
		return result, err
	}
	if result, whole, err = r.applyPools(ctx, c, p, result); !whole && err == nil && shrinks < len(p.Steps) {
		return store(ctx, c, p, result, status.Abandoned(&result.Balancer.Status, p.Steps[shrinks:], false), false)
	} else if !whole {
		return result, err
	}
	if result, whole, err = take(ctx, c, p, result, p.Steps[shrinks:], len(p.Steps)-shrinks); !whole {
		return result, err
	}
	for i := range p.Targets {
		if t := &p.Targets[i]; t.Failure.Count > 0 && !t.Failure.Reading {
			failure, wake := retry(ctx, c, t, p.Seen.Now)
			result = result.failed(t, failure)
			result.Wake = pace.Earliest(result.Wake, wake)
		}
	}
	for i := range p.Targets {
		if t := &p.Targets[i]; t.Spent > 0 {
			removed, err := t.Found.Remove(ctx, t.Spent)
			if result = result.told(status.Removed(t, removed, err)...); err != nil {
				return result, err
			}
		}
	}
	return finishEvictions(ctx, c, p, result), nil
}

// finishEvictions evicts the pods that are due, now that their replacements are available.
func finishEvictions(ctx context.Context, c Cluster, p *plan.Plan, result Result) Result {
	last := result.Notes.Evicting
	if result.Notes.Evicting = (observe.Failure{}); len(p.Evictions.Due) > 0 && p.Seen.Now.Before(last.RetryAt) {
		result.Notes.Evicting, result.Wake = last, pace.Earliest(result.Wake, last.RetryAt)
		return result
	}
	if len(p.Evictions.Due) == 0 {
		return result
	}
	var evicted []string
	var failure error
	for _, pod := range p.Evictions.Due {
		switch err := c.Evict(ctx, pod); {
		case err == nil:
			evicted, result.Notes.Evicted = append(evicted, pod.Name), append(result.Notes.Evicted, pod)
		case failure == nil && !kube.Raced(err):
			if failure = err; last.Count == plan.ForgivenWrites {
				result = result.told(status.EvictionFailed(pod.Name, err))
			}
		}
	}
	if len(evicted) > 0 {
		result = result.told(status.Evicted(evicted))
	}
	// After a success too, the watch needs a moment. Only tries that get nowhere make that longer.
	if result.Notes.Evicting = last.Again(failure, false, c.Now()); failure == nil || len(evicted) > 0 {
		result.Notes.Evicting = observe.Failure{}.Again(nil, false, c.Now())
	}
	result.Wake = pace.Earliest(result.Wake, result.Notes.Evicting.RetryAt)
	return result
}

// take takes the first n of the steps that are left. It reports whether all of those were taken.
func take(ctx context.Context, c Cluster, p *plan.Plan, result Result, left []target.Step, n int) (_ Result, whole bool, _ error) {
	for i, step := range left[:n] {
		t := &p.Targets[step.Target]
		if err := t.Found.Apply(ctx, step); kube.Raced(err) {
			return result, false, err
		} else if err != nil {
			result = result.failed(t, t.Failure.Again(err, false, c.Now())).told(status.StepFailed(p, step, err))
			result.Wake = pace.Earliest(result.Wake, c.Now().Add(observe.FirstRetry))
			result, err = store(ctx, c, p, result, status.Abandoned(&result.Balancer.Status, left[i:], !kube.Refused(err)), false)
			return result, false, err
		}
		result = result.failed(t, observe.Failure{}).told(status.StepTaken(p, &result.Balancer.Status, step))
	}
	return result, true, nil
}

// retry finds out whether a target whose last write failed would take one now. It returns the failure that then stands.
func retry(ctx context.Context, c Cluster, t *plan.Target, now time.Time) (f observe.Failure, wake time.Time) {
	switch f = t.Failure; {
	case t.Trouble != v1alpha1.ReasonUnwritable:
		// No write to it has failed in this pass, so the one that did is no longer wanted.
		return observe.Failure{}, time.Time{}
	case t.Rehearsal == nil:
	case now.Before(f.RetryAt):
		return f, f.RetryAt
	default:
		if err := t.Found.Apply(ctx, *t.Rehearsal); err != nil {
			if kube.Raced(err) {
				err = f.Err
			}
			if f = f.Again(err, false, c.Now()); fmt.Sprint(err) != fmt.Sprint(t.Failure.Err) {
				// The status has yet to give the new cause.
				return f, now
			}
			return f, f.RetryAt
		}
	}
	// One more refusal freezes it again.
	f.Count = plan.ForgivenWrites
	return f, now
}

// failed is the result with a target's failure replaced. An empty one ends the run.
func (r Result) failed(t *plan.Target, f observe.Failure) Result {
	if f.Count == 0 && len(r.Notes.Failures) == 0 {
		return r
	}
	failures := map[string]observe.Failure{}
	maps.Copy(failures, r.Notes.Failures)
	if failures[t.Key] = f; f.Count == 0 {
		delete(failures, t.Key)
	}
	r.Notes.Failures = failures
	return r
}
