package pass

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/util/workqueue"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/pace"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	"github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/status"
)

// No record says which pods an earlier pass has written. So the watches only tell whether there is
// anything to do, and a plan that writes is made again on the pods as the API server has them.

// refreshed is the input with its workload read past the watches.
func refreshed(ctx context.Context, c Cluster, in observe.Input) observe.Input {
	if in.Workload, in.WorkloadErr = c.Pools().Refresh(ctx, in.Workload); in.WorkloadErr != nil {
		in.Workload = nil
		return in
	}
	in.Notes.PodsAhead = latest(in.Workload)
	return in
}

// behind reports whether the watch has yet to show what an earlier pass has seen.
func behind(in observe.Input) bool {
	order, err := resourceversion.CompareResourceVersion(latest(in.Workload), in.Notes.PodsAhead)
	return in.Notes.PodsAhead != "" && (err != nil || order < 0)
}

// latest is the version of the pod that changed last.
func latest(w *pool.Workload) (version string) {
	for i := range w.Pods {
		if order, err := resourceversion.CompareResourceVersion(w.Pods[i].Version, version); err != nil || order > 0 {
			version = w.Pods[i].Version
		}
	}
	return version
}

// applyPools takes the actions, those of one kind side by side. It reports whether all were taken.
func (r Runner) applyPools(ctx context.Context, c Cluster, p *plan.Plan, result Result) (_ Result, whole bool, err error) {
	failed, whole := func(err error) bool { return err != nil && !kube.Raced(err) }, true
	for left := p.Pools.Actions; len(left) > 0; {
		n := slices.IndexFunc(left, func(a pool.Action) bool { return a.Kind != left[0].Kind })
		if n < 0 {
			n = len(left)
		}
		batch, errs := left[:n], make([]error, n)
		workqueue.ParallelizeUntil(context.WithoutCancel(ctx), r.atOnce, n, func(i int) { errs[i] = c.Pools().Do(ctx, p.Seen.Workload, batch[i]) })
		if left = left[n:]; batch[0].Kind == pool.Consult {
			result, left, whole = heed(result, batch, errs, left, c.Now())
			continue
		}
		result = result.told(status.PodsWritten(p, batch, errs)...)
		for i, a := range batch {
			if errs[i] == nil {
				result.Notes.Pools.Losses = result.Notes.Pools.Losses.After(a)
			}
		}
		kind, failures := batch[0].Kind, map[pool.Kind]observe.Failure{}
		maps.Copy(failures, result.Notes.Pods)
		delete(failures, kind)
		last := result.Notes.Pods[kind]
		if result.Notes.Pods = failures; slices.ContainsFunc(errs, failed) {
			// The first error stands. A later one differs by a pod's name, and would change the status each time.
			failures[kind] = last.Again(cmp.Or(last.Err, errs[slices.IndexFunc(errs, failed)]), false, c.Now())
			result.Wake = pace.Earliest(result.Wake, c.Now().Add(observe.FirstRetry))
			return result, false, nil
		} else if err := errors.Join(errs...); err != nil {
			return result, false, err
		}
	}
	if !whole {
		return result, false, nil
	}
	for _, step := range p.Pools.Steps {
		result = result.told(status.StepTaken(p, &result.Balancer.Status, step))
	}
	return result, true, nil
}

// heed notes the answers to some dry runs. It returns the later actions, without those that would remove a pod that has to stay.
func heed(result Result, asked []pool.Action, errs []error, later []pool.Action, now time.Time) (_ Result, _ []pool.Action, whole bool) {
	whole = true
	for i, a := range asked {
		if errs[i] != nil && a.Victim != "" {
			whole, later = false, pool.Spare(a.Pod, later)
		}
		if errs[i] != nil || a.Victim == "" {
			// The answer changes the plan, and no watch says so.
			result.Wake = now
		}
		result.Notes.Pools.Refusals = result.Notes.Pools.Refusals.After(a.Pod.UID, errs[i], now)
	}
	return result, later, whole
}
