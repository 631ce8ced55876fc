// Package pass is one pass over one Balancer: observe, plan, record, apply. Each step takes values and
// returns values. The world is reached through a Cluster, so the simulation runs the same code as the controller.
package pass

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/evict"
	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/status"
)

// Cluster is what a pass reads and writes, beside its input.
type Cluster interface {
	observe.Finder
	// SetReplicas and WriteStatus fail if the Balancer has changed, and return it as it is then stored.
	SetReplicas(ctx context.Context, b *v1alpha1.Balancer, replicas int32) (*v1alpha1.Balancer, error)
	WriteStatus(ctx context.Context, b *v1alpha1.Balancer) (*v1alpha1.Balancer, error)
	Evict(context.Context, evict.Pod) error
	// Now only times the wait after a failure, which may itself have taken long. All else goes by the input's time.
	Now() time.Time
}

// Runner holds what the passes over all Balancers have in common.
type Runner struct {
	pollPeriod time.Duration
	atOnce     int
	// inquiries limits how often all Balancers together ask about targets that are only slow.
	// Behind a busy control plane every target is, and asking about each would slow it further.
	inquiries *rate.Limiter
}

// NewRunner takes how often to look at what cannot be watched, and how many requests one pass makes at once.
func NewRunner(pollPeriod time.Duration, atOnce int) Runner {
	return Runner{pollPeriod, atOnce, rate.NewLimiter(2, 20)}
}

// Result is what has come of a pass, also of one that failed.
type Result struct {
	// Plan is what the pass set out to do.
	Plan *plan.Plan
	// Balancer is as it was last read or stored.
	Balancer *v1alpha1.Balancer
	Events   []status.Event
	// Moved is how long a move took, if this pass has seen one end.
	Moved *time.Duration
	// RanOut is how many evictions were still held when their time ended.
	RanOut int
	// Notes are for the next pass. Wake is when that is due even if nothing changes, or zero for never.
	Notes observe.Notes
	Wake  time.Time
}

// Run makes one pass. The plan is recorded before any step is taken. So whoever decides next, in this process or
// another, knows which targets may have changed; and a pass that read an old Balancer fails before it scales anything.
func (r Runner) Run(ctx context.Context, c Cluster, in observe.Input) (Result, error) {
	// The status holds microseconds, and must compare equal when nothing has changed.
	in.Now = in.Now.Truncate(time.Microsecond)

	planned := r.plan(ctx, c, in)
	if again := planned.Seen.Confirmation; again != nil && planned.Acts() {
		in.Confirm, in.Notes.Pools = true, again
		planned = r.plan(ctx, c, in)
	}
	if errors.Is(planned.Seen.WorkloadErr, watch.ErrNotSynced) {
		// The watch brings the next pass.
		return Result{Plan: planned, Balancer: in.Balancer, Notes: in.Notes}, nil
	}
	result, err := r.record(ctx, c, planned)
	if err == nil && planned.Halt == "" {
		result, err = r.apply(ctx, c, planned, result)
	}

	if kube.Raced(err) {
		result.Wake = pace.Earliest(result.Wake, c.Now().Add(pace.BackOff(10*time.Millisecond, in.Notes.Races, 5*time.Second)))
		result.Notes.Races++
		return result, nil
	}
	result.Notes.Races, result.Notes.LastPass = 0, in.Now
	if planned.Halt == v1alpha1.ReasonWorkloadUnreadable {
		// Only an error brings another try.
		err = errors.Join(planned.Seen.WorkloadErr, err)
	}
	return result, err
}

func (r Runner) plan(ctx context.Context, c Cluster, in observe.Input) *plan.Plan {
	seen := observe.Balancer(ctx, c, in, r.atOnce)
	return plan.Make(seen, plan.Options{Observed: c.Now(), PollPeriod: r.pollPeriod})
}

// told is the result with more events.
func (r Result) told(events ...status.Event) Result {
	r.Events = append(slices.Clip(r.Events), events...)
	return r
}
