package plan

import (
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/room"
	"github.com/evenkeel/evenkeel/internal/target"
)

// kindPoll is how often to ask whether a missing kind's CRD has arrived.
const kindPoll = 5 * time.Second

// Standing is how far a target can be relied on.
type Standing struct {
	Access balancer.Access
	// Trouble is the reason for which Access is less than Managed.
	Trouble string
	// Failure is empty unless its last read or write failed.
	Failure room.Failure
	// Borrowed is set if the Trouble is its host's.
	Borrowed bool
	// Holder names an older Balancer that lists it too.
	Holder string

	Overwrites *v1alpha1.Overwrites
	// Rewritten is set while those are a conflict.
	Rewritten bool

	wake time.Time
}

// InConflict reports whether something else scales the target.
func (t *Target) InConflict() bool { return t.Holder != "" || t.State.Autoscaler != "" || t.Rewritten }

// judgeAll also returns the notes brought up to date, and when a judgement next changes by itself.
func judgeAll(seen *observe.Observation, notes observe.Notes, options Options) (_ []Target, _ observe.Notes, wake time.Time) {
	targets := make([]Target, len(seen.Targets))
	notes.Failures, notes.Ahead = nil, nil
	for i := range seen.Targets {
		t, by := &targets[i], seen.Drains[seen.Targets[i].Name]
		t.Target = &seen.Targets[i]
		t.Standing = judge(seen, t.Target, options)
		// While the drains cannot be read, those in the status go on.
		if t.DrainedBy = by.Name; by.Name == "" && seen.DrainsUnsure {
			t.DrainedBy = t.Previous.DrainedBy
		}
		if t.Failure.Count > 0 {
			notes.Failures = with(notes.Failures, t.Key, t.Failure)
		}
		if t.State.Ahead != "" {
			notes.Ahead = with(notes.Ahead, t.Key, t.State.Ahead)
		}
		wake = pace.Earliest(wake, t.State.Wake, t.Rollout.Wake, t.wake, by.Expires)
	}
	for i := range targets {
		if t, host := &targets[i], &targets[targets[i].Host]; t.Access < host.Access {
			t.Access, t.Trouble, t.Borrowed = host.Access, host.Trouble, true
		}
	}
	return targets, notes, wake
}

// with makes a map only once it has an entry. Most Balancers never need one.
func with[V room.Failure | string](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}

func judge(seen *observe.Observation, t *room.Target, options Options) Standing {
	last := seen.Notes.Failures[t.Key]
	switch holder := seen.HolderOf(t); {
	case errors.Is(t.Err, target.ErrMissing):
		s := Standing{Access: balancer.Missing, Trouble: v1alpha1.ReasonNotFound}
		if meta.IsNoMatchError(t.Err) {
			s.wake = seen.Now.Add(min(kindPoll, options.PollPeriod))
		}
		return s
	case t.Err != nil:
		// The retries are spaced, so that it cannot occupy the workers.
		if !last.Reading || !seen.Now.Before(last.RetryAt) {
			last = last.Again(t.Err, true, options.Observed)
		}
		return Standing{Access: balancer.Frozen, Trouble: v1alpha1.ReasonUnreadable, Failure: last, Overwrites: t.Previous.Overwrites, wake: last.RetryAt}
	case holder != "", t.State.Autoscaler != "":
		return Standing{Access: balancer.Frozen, Trouble: v1alpha1.ReasonConflict, Holder: holder}
	case t.State.Unfit.Reason != "":
		return Standing{Access: balancer.Frozen, Trouble: t.State.Unfit.Reason}
	}

	s := judgeOverwrites(seen, t)
	if t.Host == t.Index && seen.Notes.LastPass.IsZero() && t.Previous.Reason == v1alpha1.ReasonUnwritable {
		// A restart has lost the notes. It stays frozen until it has taken a dry run.
		last = room.Failure{Count: room.ForgivenWrites + 1}
	}
	if !last.Reading && s.Access != balancer.Frozen {
		if s.Failure = last; last.Count > room.ForgivenWrites {
			s.Access, s.Trouble = balancer.Frozen, v1alpha1.ReasonUnwritable
		}
	}
	return s
}
