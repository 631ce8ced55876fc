package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/sim"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/validate"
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
	// Unchecked is set if the user may not read what it takes to find those.
	Unchecked bool
}

// obstacle also sees a demand that cannot be adopted.
func (w *World) obstacle() string {
	if i := slices.IndexFunc(w.Targets, func(t balancer.Target) bool { return t.Access == balancer.Missing }); i >= 0 && w.Adopt {
		return fmt.Sprintf("spec.replicas is absent, and cannot be adopted while %s does not exist", w.Targets[i].Name)
	}
	return w.Obstacle
}

// Make plans each Balancer of a file. It starts from the live cluster, or from empty targets if that is nil.
func Make(ctx context.Context, file *manifest.File, live *Live, s Suppositions) (plans []Plan, err error) {
	var worlds []*World
	if live == nil {
		worlds, err = offlineWorlds(file)
	} else {
		worlds, err = live.worlds(ctx, file, file.Balancers)
	}
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(setCurrent(worlds, s.Current), suppose(worlds, s)); err != nil {
		return nil, err
	}
	nest(file, worlds)
	return runAll(worlds, time.Now()), nil
}

func offlineWorlds(file *manifest.File) (worlds []*World, err error) {
	for _, b := range file.Balancers {
		w := newWorld(b.Balancer, nil)
		err = cmp.Or(validate.Overlays(b.Balancer, fileWorkload(file, b.Balancer)), addDrains(w, b.Balancer, file, knownDrains{}))
		for i := range w.Targets {
			err = cmp.Or(err, addCapacity(w, file, b.Balancer, i, nil))
		}
		if err != nil {
			return nil, err
		}
		worlds = append(worlds, w)
	}
	return worlds, nil
}

// newWorld starts a Balancer with empty targets.
func newWorld(b *v1alpha1.Balancer, retired []string) *World {
	w := &World{Cluster: sim.Cluster{Snapshot: convert.SnapshotOf(b, spec.Targets(b, retired))}, Adopt: spec.Adopts(b), Follows: spec.MayFollow(b), Evacuates: b.Spec.Evacuation != nil}
	w.Window, _ = spec.WindowAt(b, time.Now()) // a file with a bad window has been refused
	// A plan ends where the Balancer comes to rest, and game servers are left over only until then.
	w.Sizing.KeepsLeftovers = false
	return w
}
