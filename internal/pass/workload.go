package pass

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/copies"
	"github.com/evenkeel/evenkeel/internal/copies/release"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// A pass never writes a copy. It records what each is to be made of, and another controller sees to that.

// Family is what surrounds a Balancer's workload.
type Family struct {
	// Holder names an older Balancer that has the workload too.
	Holder string
	// Copies names the workload's copies, but for those that another Balancer lists.
	Copies []string
	// Troubles has, by name, the copies that could not be written.
	Troubles map[string]Trouble
}

// Trouble is why a copy could not be written.
type Trouble struct {
	// Of is what it was to be made of, or is empty if it was to be deleted. Settings is a digest of the workload's.
	Of       v1alpha1.CopyStatus
	Settings string
	Err      error
	Since    time.Time
	// Lasting is set if trying again will not help.
	Lasting bool
}

// copying is a pass's view of the workload.
type copying struct {
	Family
	workload *target.Target
	retired  []string
	// planned is what goes into the status.
	planned *v1alpha1.WorkloadStatus
	// behind names the targets whose copies are yet to be written, and waiting those that are yet to have their turn.
	behind, waiting []string
}

// findWorkload reads the workload. If there is none to act on, it reports why, and nothing is scaled.
func (p *pass) findWorkload(ctx context.Context) (found bool, err error) {
	ref := spec.Deployment(p.b.Spec.WorkloadRef.Name)
	workload, err := p.cluster.Read(ctx, ref, 0)
	if errors.Is(err, target.ErrMissing) {
		// It may come later in the same apply.
		return false, p.suspend(ctx, v1alpha1.ReasonWorkloadNotFound, "spec.workloadRef: "+err.Error(), p.waitingSince(p.b.CreationTimestamp.Time))
	} else if err != nil {
		return false, errors.Join(err, p.suspend(ctx, v1alpha1.ReasonWorkloadUnreadable, "spec.workloadRef: "+err.Error(), v1alpha1.ConditionReconciling))
	}
	if p.Family, err = p.cluster.Family(ctx, p.b, workload); err != nil {
		return false, err
	}
	if p.Holder != "" {
		p.planned = nil
		message := fmt.Sprintf("spec.workloadRef: the older Balancer %s also has %s, and keeps it; remove it from one of the two", p.Holder, workload)
		return false, p.suspend(ctx, "WorkloadHeld", message, v1alpha1.ConditionStalled, v1alpha1.ConditionConflict)
	}
	p.workload, p.retired = workload, spec.Unlisted(p.b, p.Copies)
	return true, nil
}

// waitingSince is the condition to raise for a wait that began at a time.
func (p *pass) waitingSince(start time.Time) string {
	if p.Due(p.now, start.Add(spec.ProgressDeadline(p.b))) {
		return v1alpha1.ConditionStalled
	}
	return v1alpha1.ConditionReconciling
}

// isWorkload reports whether a target is the workload itself, listed or not.
func (p *pass) isWorkload(o *observed) bool {
	return p.workload != nil && o.key == spec.Identity(spec.Deployment(p.b.Spec.WorkloadRef.Name))
}

// isCopy reports whether a target should be a copy, retired or not.
func (p *pass) isCopy(o *observed) bool {
	return o.Overlay != nil || spec.Implied(p.b, o.Name) && !p.isWorkload(o)
}

// disown sets aside a Deployment that only has the name of a copy, and reports whether it did.
func (p *pass) disown(o *observed) bool {
	if !p.isCopy(o) || o.found.Facts.Of(p.b.Spec.WorkloadRef.Name, p.workload.Object.UID) {
		return false
	}
	o.conflict = fmt.Sprintf("it is not a copy of %s, and is left alone; delete it, rename the target, or list it with a scaleTargetRef", p.workload)
	o.found, o.survey, o.previous, o.apart = nil, nil, v1alpha1.TargetStatus{}, true
	return true
}

// planRelease decides what each copy is to be made of.
func (p *pass) planRelease() {
	last := ptr.Deref(p.planned, v1alpha1.WorkloadStatus{})
	var pools []*observed
	for _, o := range p.observed {
		switch {
		case o.Overlay == nil && !p.isWorkload(o), o.found == nil && o.apart:
		case o.found == nil && (o.Overlay == nil || o.access != balancer.Missing):
			// It may hold the working version, or be the pool whose turn it is.
			return
		case o.Overlay == nil:
			p.workload, pools = o.found, append(pools, o)
		default:
			pools = append(pools, o)
		}
	}
	object, latest := p.workload.Object, p.workload.Facts.Template
	if last.UID != object.UID {
		last = v1alpha1.WorkloadStatus{}
	}
	state := release.State{
		Latest: latest, Paused: object.Paused, Working: last.WorkingVersion,
		Withdrawn: last.Withdrawn && last.Version == latest, Short: convert.Unplaced(&p.b.Status) > 0,
	}
	for _, o := range pools {
		state.Pools = append(state.Pools, p.pool(o, last.Copies))
	}
	plan := release.Decide(state)

	p.planned = &v1alpha1.WorkloadStatus{UID: object.UID, Version: latest, WorkingVersion: plan.Working, Withdrawn: plan.Withdrawn, Retired: p.retired}
	for i, o := range pools {
		pool, recipe := state.Pools[i], plan.Editions[i]
		if o.Overlay == nil {
			continue
		}
		if o.found == nil && recipe.Version == latest && object.Paused && object.Existing > object.Updated {
			o.trouble.Message += fmt.Sprintf(", and is not made while %s is paused with a template that its pods do not have", p.workload)
			continue
		}
		p.planned.Copies = append(p.planned.Copies, v1alpha1.CopyStatus{Target: o.Name, Version: recipe.Version, Overlay: recipe.Overlay})
		switch {
		case pool.Has != recipe:
			p.behind = append(p.behind, o.Name)
		case i == plan.Trial && o.release == nil:
			// It got the version while it was empty, so it has no rollout of its own to be timed.
			p.timeRollout(o, &v1alpha1.Release{StartTime: metav1.NewMicroTime(p.now)}, true)
		}
		if slices.Contains(plan.Waiting, i) {
			p.waiting = append(p.waiting, o.Name)
		}
	}
	// What has been mended since is yet to be tried.
	maps.DeleteFunc(p.Troubles, func(name string, t Trouble) bool {
		return !slices.Contains(p.retired, name) && (!slices.Contains(p.planned.Copies, t.Of) || t.Settings != p.workload.Facts.Settings)
	})
}

func (p *pass) pool(o *observed, given []v1alpha1.CopyStatus) release.Pool {
	pool := release.Pool{Weight: spec.Preference(p.b, o.Name), Blocked: o.found != nil && o.previous.Blocked != nil, Rolling: o.awaited}
	if o.found != nil && !o.apart {
		if pool.Requested = o.found.Object.Spec; o.release == nil {
			pool.Available = min(o.found.Reading.Available, pool.Requested)
		}
	}
	if o.Overlay == nil {
		pool.Has.Version = o.found.Facts.Template
		pool.Given = pool.Has
		return pool
	}
	if pool.Overlay = copies.Digest(o.Overlay); o.found != nil {
		pool.Has = release.Edition{Version: o.found.Facts.Version, Overlay: o.found.Facts.Overlay}
	}
	if i := slices.IndexFunc(given, func(c v1alpha1.CopyStatus) bool { return c.Target == o.Name }); i >= 0 {
		pool.Given = release.Edition{Version: given[i].Version, Overlay: given[i].Overlay}
	}
	return pool
}

// unmade names the copies that are about to be created. To decide without them would place their replicas elsewhere.
func (p *pass) unmade() (names []string) {
	for _, o := range p.observed {
		if _, failed := p.Troubles[o.ScaleTargetRef.Name]; !failed && o.found == nil && slices.Contains(p.behind, o.Name) {
			names = append(names, o.ScaleTargetRef.Name)
		}
	}
	return names
}
