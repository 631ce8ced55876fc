package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
	"github.com/evenkeel/evenkeel/internal/cli/manifest"
	"github.com/evenkeel/evenkeel/internal/convert"
	"github.com/evenkeel/evenkeel/internal/sim"
	"github.com/evenkeel/evenkeel/internal/spec"
	"github.com/evenkeel/evenkeel/internal/target"
)

// Live is a cluster to start from.
type Live struct {
	Client client.Client
	Reader target.Reader
}

// Unreadable words an error in reaching the cluster.
func Unreadable(err error) error {
	return fmt.Errorf("read the cluster (--current plans without one): %w", err)
}

// worlds starts each Balancer where the cluster stands now.
func (l *Live) worlds(ctx context.Context, file *manifest.File, balancers []manifest.Balancer) ([]*World, error) {
	worlds := make([]*World, len(balancers))
	supplied := sync.OnceValues(func() (*supply, error) { return readSupply(ctx, l.Reader.Client) })
	var reads errgroup.Group
	reads.SetLimit(16)
	for i, b := range balancers {
		reads.Go(func() (err error) {
			if worlds[i], err = liveWorld(ctx, l.Client, l.Reader, file, b, supplied); err != nil {
				return err
			}
			drains, err := liveDrains(ctx, l.Client, b.Namespace)
			return cmp.Or(err, addDrains(worlds[i], b.Balancer, file, drains))
		})
	}
	err := reads.Wait()
	if _, invalid := errors.AsType[*field.Error](err); err != nil && !invalid {
		return nil, Unreadable(err)
	}
	return worlds, err
}

func liveWorld(ctx context.Context, c client.Client, reader target.Reader, file *manifest.File, b manifest.Balancer, supplied func() (*supply, error)) (*World, error) {
	var stored v1alpha1.Balancer
	if err := c.Get(ctx, client.ObjectKeyFromObject(b), &stored); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	notes := inherit(b, &stored)
	f, err := findWorkload(ctx, reader, file, b.Balancer)
	if err != nil {
		return nil, err
	}
	w := newWorld(b.Balancer, f.retired)
	if w.Notes = notes; f.next() == nil && b.Spec.WorkloadRef != nil {
		w.Obstacle = "spec.workloadRef: Deployment " + b.Spec.WorkloadRef.Name + " does not exist, and nothing is scaled until it does"
		return w, nil
	}

	reader.Key = spec.Key(b.Balancer)
	for i, listed := range spec.Targets(b.Balancer, f.retired) {
		t := &w.Targets[i]
		if spec.IsPool(b.Balancer, listed) {
			if f.census != nil {
				noteTarget(w, t, observe(w, t, f.census.Targets[i].State(), &stored, convert.Remembered(&stored, listed)))
			}
			continue
		}
		found, err := reader.Read(ctx, b.Namespace, listed.ScaleTargetRef, 0)
		replicas, inFile := file.Replicas(b.Namespace, listed.ScaleTargetRef)
		var note string
		switch missing := errors.Is(err, target.ErrMissing); {
		case missing && inFile && spec.IsBalancer(listed.ScaleTargetRef):
			t.Memory, note = balancer.TargetMemory{}, "is a Balancer that the file creates"
		case missing && inFile:
			n := ptr.Deref(replicas, 1)
			t.Reading, t.Memory = balancer.Reading{Requested: n, Free: n}, balancer.TargetMemory{}
			note = fmt.Sprintf("is created by the file, with %d requested", n)
		case missing:
			t.Access, note = balancer.Missing, "does not exist"
		case err != nil:
			return nil, fmt.Errorf("target %s: %w", t.Name, err)
		default:
			note = observe(w, t, found.State(), &stored, convert.Remembered(&stored, listed))
			if replicas != nil && *replicas != t.Requested {
				w.Notes = append(w.Notes, fmt.Sprintf("The file also sets %s to %d replicas, at once and outside this plan. Leave that field out.", found, *replicas))
			}
		}
		noteTarget(w, t, note)
		if err := addCapacity(w, file, b.Balancer, i, found); err != nil {
			return nil, err
		}
	}
	f.start(w, b.Balancer, file)
	return w, f.findMisfits(w, b.Balancer, supplied)
}

func noteTarget(w *World, t *balancer.Target, note string) {
	if note != "" {
		w.Notes = append(w.Notes, t.Name+" "+note+".")
	}
}

// inherit gives a Balancer from a file what applying it would keep of the stored one.
func inherit(b manifest.Balancer, stored *v1alpha1.Balancer) (notes []string) {
	b.Status = stored.Status
	// kubectl apply removes only the fields that it set. With no record of them it removes none.
	var applied v1alpha1.Balancer
	_ = json.Unmarshal([]byte(stored.Annotations[corev1.LastAppliedConfigAnnotation]), &applied)
	if demand := cmp.Or(stored.Spec.Replicas, stored.Status.ScaleReplicas); demand != nil && spec.Adopts(b.Balancer) && (!spec.MayFollow(b.Balancer) || stored.Spec.Replicas != nil && applied.Spec.Replicas == nil) {
		b.Spec.Replicas = demand
		notes = append(notes, fmt.Sprintf("spec.replicas is absent and stays at %d.", *demand))
	}
	if stored.Spec.Paused && !b.SetsPaused && !applied.Spec.Paused {
		b.Spec.Paused = true
		notes = append(notes, "spec.paused is absent and stays true.")
	}
	if delay := stored.Status.ScaleInDelay; delay != nil && len(delay.Highs) > 0 && convert.Sizing(b.Balancer).KeepsLeftovers {
		notes = append(notes, "Game servers that are left over are taken to go. Unless the spec changes, they stay while matches come and go.")
	}
	return notes
}

// observe fills in a target's reading. Trouble that the controller reports is taken to last, and is described.
func observe(w *World, t *balancer.Target, found target.State, stored *v1alpha1.Balancer, status v1alpha1.TargetStatus) (note string) {
	t.Reading = found.Reading
	if w.Evacuates && status.Memory.UID == found.UID && status.EvacuatingReplicas > 0 {
		t.Reclaimed = int64(status.Memory.ReclaimedReplicas)
		sim.Warn(t, int64(status.EvacuatingReplicas))
		w.Notes = append(w.Notes, fmt.Sprintf("%s has %d replicas on leaving nodes, which are taken to go once they are replaced.", t.Name, status.EvacuatingReplicas))
	}
	blocked := status.Blocked != nil && status.Blocked.Phase != v1alpha1.ProbeReturning && status.Blocked.ProbeUpSince == nil
	stalled := meta.IsStatusConditionTrue(stored.Status.Conditions, v1alpha1.ConditionStalled) && t.Available < t.Requested
	switch {
	case status.Memory.UID != found.UID:
		t.Memory = balancer.TargetMemory{}
	case status.Reason == v1alpha1.ReasonKeyNotFound, status.Reason == v1alpha1.ReasonNoCapacity, status.Reason == v1alpha1.ReasonOverlayRefused:
		// The file may mend that.
	case status.State == v1alpha1.TargetUnknown:
		t.Access = balancer.Frozen
		return "cannot be scaled now, and is taken to stay so: " + status.Message
	case blocked, stalled:
		w.Failing = append(w.Failing, t.Name)
		return "cannot start replicas now, and is taken to stay so"
	}
	return ""
}
