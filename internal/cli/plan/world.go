package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/pass/observe"
	passplan "github.com/evenkeel/evenkeel/internal/pass/plan"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/sim"
	"github.com/evenkeel/evenkeel/internal/spec"
)

// World is where a plan starts. Its leaving nodes go once all else is settled.
type World struct {
	sim.Cluster
	// Adopt takes the demand from what the targets run. Follows is set if that is the workload's own size.
	Adopt, Follows bool
	// Evacuates is set if the Balancer looks at nodes.
	Evacuates bool
	// Window is taken to stay open once it is.
	Window spec.Window
	// Obstacle, if set, is why the controller would make no decision.
	Obstacle string
	Notes    []string
	Nested   []Nested
	Misfits  []Misfit
	// Unread has a note for each thing that the user may not read.
	Unread []string

	// in is what the next pass is given, and last what the latest has planned.
	in   observe.Input
	last *passplan.Plan
	// objects has the targets with /scale that exist, by their identity.
	objects map[string]*object
	// pods is nil unless the Balancer has a workload.
	pods   *sim.Deployment
	layout pool.Layout
}

func (w *World) note(format string, args ...any) {
	w.Notes = append(w.Notes, fmt.Sprintf(format, args...))
}

// obstacle also sees a demand that cannot be adopted.
func (w *World) obstacle() string {
	if i := slices.IndexFunc(w.Targets, func(t balancer.Target) bool { return t.Access == balancer.Missing }); i >= 0 && w.Adopt {
		return fmt.Sprintf("spec.replicas is absent, and cannot be adopted while %s does not exist", w.Targets[i].Name)
	}
	return w.Obstacle
}

// Make plans each Balancer of a file. It starts from the live cluster, or from empty targets if that is nil.
func Make(ctx context.Context, file *manifest.File, live *Live, s Suppositions) ([]Plan, error) {
	worlds, err := newWorlds(ctx, live, file, file.Balancers)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(setCurrent(worlds, s.Current), suppose(worlds, s)); err != nil {
		return nil, err
	}
	nest(file, worlds)
	return runAll(ctx, worlds, time.Now().Truncate(time.Second)), nil
}

// newWorlds starts each Balancer where the cluster stands now, or with empty targets if that is nil.
func newWorlds(ctx context.Context, l *Live, file *manifest.File, balancers []manifest.Balancer) ([]*World, error) {
	worlds, errs := make([]*World, len(balancers)), make([]error, len(balancers))
	var reads errgroup.Group
	reads.SetLimit(16)
	for i, b := range balancers {
		reads.Go(func() error {
			worlds[i], errs[i] = newWorld(ctx, l, file, b)
			return errs[i]
		})
	}
	if reads.Wait() == nil {
		return worlds, nil
	}
	// The first in the file is the same each time.
	err := cmp.Or(errs...)
	if _, invalid := errors.AsType[*field.Error](err); l != nil && !invalid {
		return nil, Unreadable(err)
	}
	return nil, err
}

// newWorld gathers what a pass is given, and takes the snapshot that the pass makes of that.
func newWorld(ctx context.Context, l *Live, file *manifest.File, applied manifest.Balancer) (*World, error) {
	b := applied.DeepCopy()
	// The file's spec has been validated.
	w := &World{in: observe.Input{Now: time.Now().Truncate(time.Second), Balancer: b, Notes: observe.Notes{Valid: b.Generation}}, objects: map[string]*object{}}
	if err := w.inherit(ctx, l, applied.SetsPaused); err != nil {
		return nil, err
	}
	w.Adopt, w.Evacuates = spec.Adopts(b), b.Spec.Evacuation != nil
	f, err := w.addWorkload(ctx, l, file)
	if err = cmp.Or(err, w.addDrains(ctx, l, file)); err != nil {
		return nil, err
	}
	for i, t := range spec.Targets(b, f.retired) {
		if !spec.IsPool(b, t) {
			if err := w.addObject(ctx, l, file, i, t); err != nil {
				return nil, err
			}
		}
	}
	w.last = (&visit{World: w, store: f.store}).look(ctx)
	if w.last.Seen.Obstacle != "" {
		// The workload is missing, or the Balancer scales itself.
		w.Snapshot, w.pods = convert.Snapshot(b), nil
		if w.Obstacle != "" {
			return w, nil
		}
		return w, w.last.Seen.WorkloadErr
	}
	w.Snapshot, w.Window = w.last.Snapshot, w.last.Window
	w.carryOver()
	w.startWorkload(f, file)
	for _, t := range w.last.Targets {
		if t.DrainedBy != "" {
			w.note("PoolDrain %s empties %s.", t.DrainedBy, t.Name)
		}
	}
	return w, nil
}

// withoutPods is the world with its pools as counts.
func (w World) withoutPods() World {
	w.pods, w.Targets, w.Notes = nil, slices.Clone(w.Targets), append(slices.Clip(w.Notes), tooManyPods)
	w.Unassigned, w.Expecting, w.Releasing = 0, false, false
	for i := range w.Targets {
		w.Targets[i].Exact = false
	}
	return w
}

// Each of these changes the counts of a target, or the pods of a pool.

// run gives a target healthy replicas.
func (w *World) run(i int, n int64) {
	w.Targets[i].Reading = balancer.Reading{Requested: n, Existing: n, Available: n}
	if w.isPool(i) && w.pods.Spec+n <= mostPods {
		w.pods.Add(i, n)
		w.pods.Spec += n
		w.pods.Start(func(int) bool { return true })
	}
}

func (w *World) empty(i int) {
	if sim.Empty(&w.Targets[i]); w.isPool(i) {
		w.pods.Empty(i)
	}
}

func (w *World) reclaim(i int) {
	sim.Reclaim(&w.Targets[i], balancer.Unlimited)
	if w.isPool(i) {
		w.pods.Reclaim(i)
	}
}

func (w *World) scale(step balancer.Step) {
	if t := &w.Targets[step.Target]; w.isPool(step.Target) {
		t.Reading = w.pods.Reading(step.Target)
	} else {
		sim.Scale(t, step.To)
	}
}

// start makes the requested replicas available where they can be, and reports whether anything has changed.
func (w *World) start() bool {
	if w.pods == nil {
		return w.StartReplicas()
	}
	before, _ := w.Sums()
	w.StartReplicas()
	changed := w.pods.Start(w.poolStarts)
	w.recount()
	after, _ := w.Sums()
	return changed || after != before
}
