package plugin

import (
	"cmp"
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/manifest"
	"github.com/evenkeel/evenkeel/internal/plugin/preview"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/window"
)

// worlds builds the starting point of each Balancer in the input.
func (a *app) worlds(ctx context.Context, input *manifest.Input, o planOptions) (worlds []*preview.World, err error) {
	namespace := cmp.Or(*a.flags.Namespace, metav1.NamespaceDefault)
	if !o.offline {
		if namespace, _, err = a.flags.ToRawKubeConfigLoader().Namespace(); err != nil {
			return nil, err
		}
	}
	file, err := input.Parse(namespace)
	if err != nil {
		return nil, err
	}
	for _, b := range file.Balancers {
		if given := *a.flags.Namespace; given != "" && b.Namespace != given {
			return nil, fmt.Errorf("balancer %q is in namespace %q, but --namespace is %q", b.Name, b.Namespace, given)
		}
	}
	if o.offline {
		worlds, err = offlineWorlds(file)
	} else {
		worlds, err = a.liveWorlds(ctx, file)
	}
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(setCurrent(worlds, o.current), suppose(worlds, o)); err != nil {
		return nil, err
	}
	nest(file, worlds)
	return worlds, nil
}

func offlineWorlds(file *manifest.File) (worlds []*preview.World, err error) {
	for _, b := range file.Balancers {
		w := newWorld(b.Balancer, nil)
		err = cmp.Or(checkCopies(b.Balancer, fileWorkload(file, b.Balancer)), addDrains(w, b.Balancer, file, knownDrains{}))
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
func newWorld(b *v1alpha1.Balancer, retired []string) *preview.World {
	w := &preview.World{Snapshot: spec.SnapshotOf(b, spec.Targets(b, retired)), Adopt: spec.Adopts(b), Evacuates: b.Spec.Evacuation != nil}
	w.Window, _ = window.At(b, time.Now()) // a file with a bad window has been refused
	return w
}
