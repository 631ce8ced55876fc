package pass

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/status"
	"github.com/evenkeel/evenkeel/internal/target"
)

// apply is the last step. It writes the targets, and stops at the first write that fails.
func (r Runner) apply(ctx context.Context, c Cluster, p *plan.Plan, result Result) (_ Result, err error) {
	steps, whole := p.Moves.Steps, false
	shrinks := slices.IndexFunc(steps, func(s target.Step) bool { return !s.Shrinks() })
	if shrinks < 0 {
		shrinks = len(steps)
	}
	if result, whole, err = take(ctx, c, p, result, steps, shrinks); !whole {
		return result, err
	}
	steps = steps[shrinks:]
	if p.Moves.Pods != nil {
		written := p.Moves.Pods(ctx, r.atOnce, c.Now)
		result = result.told(status.Told(written.News)...)
		result.Wake = pace.Earliest(result.Wake, written.Wake)
		if !written.Whole && (written.Raced != nil || len(steps) == 0) {
			return result, written.Raced
		} else if !written.Whole {
			return store(ctx, c, p, result, status.Abandoned(&result.Balancer.Status, steps, false), false)
		}
	}
	for _, step := range p.Moves.Implied {
		result = result.told(status.StepTaken(p, &result.Balancer.Status, step))
	}
	if result, whole, err = take(ctx, c, p, result, steps, len(steps)); !whole {
		return result, err
	}
	for i := range p.Targets {
		if t := &p.Targets[i]; t.Failure.Count > 0 && !t.Failure.Reading {
			failure, wake := retry(ctx, c, t, p.Moves.Targets[i].Rehearsal, p.Seen.Now)
			result = result.failed(t, failure)
			result.Wake = pace.Earliest(result.Wake, wake)
		}
	}
	for i, m := range p.Moves.Targets {
		if t := &p.Targets[i]; m.Spent > 0 {
			removed, err := t.Found.Remove(ctx, m.Spent)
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
	if len(p.Evictions.Due) == 0 {
		result.Notes.Evicting = room.Failure{}
		return result
	} else if p.Seen.Now.Before(last.RetryAt) {
		result.Wake = pace.Earliest(result.Wake, last.RetryAt)
		return result
	}
	var evicted []string
	var failure error
	for _, pod := range p.Evictions.Due {
		switch err := c.Evict(ctx, pod); {
		case err == nil:
			evicted, result.Notes.Evicted = append(evicted, pod.Name), append(result.Notes.Evicted, pod)
		case failure == nil && !kube.Raced(err):
			if failure = err; last.Count == room.ForgivenWrites {
				result = result.told(status.EvictionFailed(pod.Name, err))
			}
		}
	}
	if len(evicted) > 0 {
		result = result.told(status.Evicted(evicted))
	}
	// After a success too, the watch needs a moment. Only tries that get nowhere make that longer.
	if failure == nil || len(evicted) > 0 {
		last, failure = room.Failure{}, nil
	}
	result.Notes.Evicting = last.Again(failure, false, c.Now())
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
			result.Wake = pace.Earliest(result.Wake, c.Now().Add(room.FirstRetry))
			result, err = store(ctx, c, p, result, status.Abandoned(&result.Balancer.Status, left[i:], !kube.Refused(err)), false)
			return result, false, err
		}
		result = result.failed(t, room.Failure{}).told(status.StepTaken(p, &result.Balancer.Status, step))
	}
	return result, true, nil
}

// retry finds out whether a target whose last write failed would take one now. It returns the failure that then stands.
func retry(ctx context.Context, c Cluster, t *plan.Target, rehearsal *target.Step, now time.Time) (f room.Failure, wake time.Time) {
	switch f = t.Failure; {
	case t.Trouble != v1alpha1.ReasonUnwritable:
		// No write to it has failed in this pass, so the one that did is no longer wanted.
		return room.Failure{}, time.Time{}
	case rehearsal == nil:
	case now.Before(f.RetryAt):
		return f, f.RetryAt
	default:
		if err := t.Found.Apply(ctx, *rehearsal); err != nil {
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
	f.Count = room.ForgivenWrites
	return f, now
}

// failed is the result with a target's failure replaced. An empty one ends the run.
func (r Result) failed(t *plan.Target, f room.Failure) Result {
	if f.Count == 0 && len(r.Notes.Failures) == 0 {
		return r
	}
	failures := map[string]room.Failure{}
	maps.Copy(failures, r.Notes.Failures)
	if failures[t.Key] = f; f.Count == 0 {
		delete(failures, t.Key)
	}
	r.Notes.Failures = failures
	return r
}
