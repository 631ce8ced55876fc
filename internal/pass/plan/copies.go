package plan

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/copies"
	"github.com/evenkeel/evenkeel/internal/copies/copier"
	"github.com/evenkeel/evenkeel/internal/copies/release"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// A pass never writes a copy. It records what each is to be made of, and another controller sees to that.

// Copies is the plan for a workload's copies. It is empty if the Balancer has no workloadRef.
type Copies struct {
	Status *v1alpha1.WorkloadStatus
	// Paused is set if the workload is.
	Paused bool
	// These name targets. The copies of those Behind are yet to be written, those Waiting are yet to have
	// their turn, and those Withheld get no copy while the workload is paused with a new template.
	Behind, Waiting, Withheld []string
	// Unmade names the copies that are about to be created. To decide without them would place their replicas elsewhere.
	Unmade []string
	// Troubles has, by name, the copies that cannot be written. Stalled is set if waiting will not mend that.
	Troubles map[string]copier.Trouble
	Stalled  bool

	wake time.Time
}

// unchangedCopies leaves the copies as the status has them.
func unchangedCopies(seen *observe.Observation) Copies {
	if seen.Balancer.Spec.WorkloadRef == nil || seen.Obstacle == v1alpha1.ReasonWorkloadHeld {
		return Copies{}
	}
	return Copies{Status: seen.Balancer.Status.Workload, Paused: seen.Family.Workload.Rollout.Paused, Troubles: seen.Family.Troubles}
}

// planCopies decides what each copy is to be made of. It returns the targets, with the rollout of a copy that is on trial.
func planCopies(seen *observe.Observation, targets []Target) (Copies, []Target) {
	c, targets := unchangedCopies(seen), slices.Clone(targets)
	if pools, workload, whole := findPools(seen, targets); whole {
		var trial *Target
		if c, trial = planRelease(seen, pools, workload); trial != nil {
			// It got the version while it was empty, so it has no rollout of its own to be timed.
			trial.Rollout = timeRollout(trial.Target, v1alpha1.Release{StartTime: metav1.NewMicroTime(seen.Now)}, seen.Now)
		}
	}
	for i := range targets {
		t := &targets[i]
		if _, failed := c.Troubles[t.ScaleTargetRef.Name]; !failed && t.Found == nil && slices.Contains(c.Behind, t.Name) {
			c.Unmade = append(c.Unmade, t.ScaleTargetRef.Name)
		}
	}
	for _, t := range c.Troubles {
		stalls := pace.Ahead(t.Since.Add(spec.ProgressDeadline(seen.Balancer)), seen.Now)
		if t.Lasting || stalls.IsZero() {
			c.Stalled = true
		} else {
			c.wake = pace.Earliest(c.wake, stalls)
		}
	}
	return c, targets
}

// findPools picks the workload and its copies. They are not whole if one that cannot be read may hold the working version, or have its turn.
func findPools(seen *observe.Observation, targets []Target) (pools []*Target, workload *target.State, whole bool) {
	workload = &seen.Family.Workload
	for i := range targets {
		switch t := &targets[i]; {
		case t.Overlay == nil && !observe.IsWorkload(seen.Balancer, t.Target.Target), t.Stranger:
		case t.Found == nil && (t.Overlay == nil || t.Access != balancer.Missing):
			return nil, nil, false
		case t.Overlay == nil:
			workload, pools = &t.State, append(pools, t)
		default:
			pools = append(pools, t)
		}
	}
	return pools, workload, true
}

func planRelease(seen *observe.Observation, pools []*Target, workload *target.State) (c Copies, trial *Target) {
	b, own, latest := seen.Balancer, workload.Rollout, workload.Facts.Template
	last := ptr.Deref(b.Status.Workload, v1alpha1.WorkloadStatus{})
	if last.UID != workload.UID {
		last = v1alpha1.WorkloadStatus{}
	}
	state := release.State{
		Latest: latest, Paused: own.Paused, Working: last.WorkingVersion,
		Withdrawn: last.Withdrawn && last.Version == latest, Short: convert.Unplaced(&b.Status) > 0,
	}
	for _, t := range pools {
		state.Pools = append(state.Pools, poolOf(b, t, last.Copies))
	}
	order := release.Decide(state)

	c.Paused = own.Paused
	c.Status = &v1alpha1.WorkloadStatus{UID: workload.UID, Version: latest, WorkingVersion: order.Working, Withdrawn: order.Withdrawn, Retired: seen.Retired}
	for i, t := range pools {
		edition := order.Editions[i]
		if t.Overlay == nil {
			continue
		}
		if t.Found == nil && edition.Version == latest && own.Paused && own.Existing > own.Updated {
			c.Withheld = append(c.Withheld, t.Name)
			continue
		}
		c.Status.Copies = append(c.Status.Copies, v1alpha1.CopyStatus{Target: t.Name, Version: edition.Version, Overlay: edition.Overlay})
		if state.Pools[i].Has != edition {
			c.Behind = append(c.Behind, t.Name)
		} else if i == order.Trial && t.Rollout.Release == nil {
			trial = t
		}
		if slices.Contains(order.Waiting, i) {
			c.Waiting = append(c.Waiting, t.Name)
		}
	}
	// What has been mended since is yet to be tried.
	c.Troubles = maps.Clone(seen.Family.Troubles)
	maps.DeleteFunc(c.Troubles, func(name string, t copier.Trouble) bool {
		return !slices.Contains(seen.Retired, name) && (!slices.Contains(c.Status.Copies, t.Of) || t.Settings != workload.Facts.Settings)
	})
	return c, trial
}

func poolOf(b *v1alpha1.Balancer, t *Target, given []v1alpha1.CopyStatus) release.Pool {
	pool, facts := release.Pool{Weight: spec.Preference(b, t.Name), Blocked: t.Found != nil && t.Previous.Blocked != nil, Rolling: t.Rollout.Awaited}, &t.State.Facts
	if !t.Apart {
		if pool.Requested = t.State.Size; t.Rollout.Release == nil {
			pool.Available = min(t.State.Reading.Available, pool.Requested)
		}
	}
	if t.Overlay == nil {
		pool.Has.Version = facts.Template
		pool.Given = pool.Has
		return pool
	}
	pool.Overlay, pool.Has = copies.Digest(t.Overlay), release.Edition{Version: facts.Version, Overlay: facts.Overlay}
	if i := slices.IndexFunc(given, func(c v1alpha1.CopyStatus) bool { return c.Target == t.Name }); i >= 0 {
		pool.Given = release.Edition{Version: given[i].Version, Overlay: given[i].Overlay}
	}
	return pool
}
