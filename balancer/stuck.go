package balancer

import (
	"slices"
	"time"
)

// Stuck replicas are found by counting, not by looking at pods, which may never
// be created or may be replaced. The replicas that a target is short of form a
// queue: a new request joins the back, and each replica that becomes available
// takes one off the front. The target is blocked when the front has waited for
// the timeout. Growing demand keeps the queue long, but its front young.

// maxBatches is the most that the status's schema lets a queue hold.
const maxBatches = 8

// queue is batches, the oldest first. Its methods leave it unchanged.
type queue []Batch

// waiting is the target's remembered queue, brought up to date with its reading.
func waiting(t *Target, now time.Time) queue {
	q, short := queue(t.Memory.Starting), t.Requested-t.up()
	// Each replica that a rollout has replaced came and went without changing the count.
	replaced := t.Memory.Outdated - t.Outdated
	if t.Exact {
		q, replaced = t.Waits, 0
	}
	if t.Serial && q.length() > short {
		// The next replica could not begin to start until now.
		q = nil
	}
	return q.withoutOldest(max(q.length()-short, replaced)).resized(short, now)
}

// deadline is when the front will be stuck, and why. It is zero if nothing waits.
func (q queue) deadline(t *Target, f *Fallback) (time.Time, Verdict) {
	if len(q) == 0 {
		return time.Time{}, ""
	}
	since := t.waitsSince(q[0].Since)
	late := since.Add(t.timeout(f))
	switch overfilled := t.overfilledAt(); {
	case !overfilled.IsZero():
		return earliest(overfilled, late), UnschedulableTimeout
	case f.Unschedulable == nil:
	case t.Refused:
		return since, Refused
	case !t.Unschedulable.IsZero():
		// A pod's times are cut to the second, so its own may lie before its request.
		if nodeless := earliest(t.Unschedulable, t.fullSince()); nodeless.After(since) {
			since = nodeless
		}
		if early := since.Add(*f.Unschedulable); early.Before(late) {
			return early, UnschedulableTimeout
		}
	}
	return late, StartupTimeout
}

// verdict says why the front is stuck. It is empty if that is not so yet.
func (q queue) verdict(t *Target, f *Fallback, now time.Time) Verdict {
	if deadline, verdict := q.deadline(t, f); !now.Before(deadline) {
		return verdict
	}
	return ""
}

func (t *Target) timeout(f *Fallback) time.Duration {
	if t.Timeout != nil {
		return *t.Timeout
	}
	return f.Timeout
}

func (q queue) length() (replicas int64) {
	for _, b := range q {
		replicas += b.Replicas
	}
	return replicas
}

// overdue is how many replicas have waited for a timeout.
func (q queue) overdue(timeout time.Duration, now time.Time) (replicas int64) {
	for _, b := range q {
		if !now.Before(b.Since.Add(timeout)) {
			replicas += b.Replicas
		}
	}
	return replicas
}

func (q queue) withoutOldest(replicas int64) (rest queue) {
	for _, b := range q {
		n := clamp(replicas, 0, b.Replicas)
		replicas -= n
		if b.Replicas -= n; b.Replicas > 0 {
			rest = append(rest, b)
		}
	}
	return rest
}

// resized adds replicas at the back, or takes them from there, as a shrink removes the newest first.
func (q queue) resized(replicas int64, now time.Time) (kept queue) {
	for _, b := range q {
		if b.Replicas = min(b.Replicas, replicas); b.Replicas > 0 {
			kept, replicas = append(kept, b), replicas-b.Replicas
		}
	}
	if replicas > 0 {
		kept = append(kept, Batch{Replicas: replicas, Since: now})
	}
	if len(kept) <= maxBatches {
		return kept
	}
	// Merge the closest two into the later, which can only delay a verdict. The front stays exact.
	closest := 1
	for i := 2; i < len(kept)-1; i++ {
		if kept[i+1].Since.Sub(kept[i].Since) < kept[closest+1].Since.Sub(kept[closest].Since) {
			closest = i
		}
	}
	kept[closest+1].Replicas += kept[closest].Replicas
	return slices.Delete(kept, closest, closest+1)
}
