package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

func (b *bench) zone() fixture.Pool {
	return fixture.Pool{Client: b.Client, Name: "zone", Reserved: true}
}

// createZone has each Balancer's first target on the nodes that are to leave.
func (b *bench) createZone(ctx context.Context) error {
	room := (*balancers + *leaving - 1) / *leaving
	return errors.Join(b.createNamespaces(ctx), inParallel(ctx, *leaving, func(int) error { return b.zone().Add(ctx, room) }), inParallel(ctx, *balancers, func(i int) error {
		balancer := balancerOf(i)
		balancer.Spec.Evacuation = &v1alpha1.Evacuation{Taints: []string{"example.com/preempted"}}
		return errors.Join(
			b.Client.Create(ctx, fixture.Target{Namespace: balancer.Namespace, Name: balancer.Spec.Targets[0].Name, Replicas: 1, Pool: b.zone().Name}.Deployment()),
			b.Client.Create(ctx, fixture.Target{Namespace: balancer.Namespace, Name: balancer.Spec.Targets[1].Name, Replicas: 1}.Deployment()),
			b.Client.Create(ctx, balancer),
		)
	}))
}

// loseZone gives all those nodes a notice at once, and waits until every Balancer has its replacement on one that stays.
func (b *bench) loseZone(ctx context.Context) error {
	p, kubeconfig, err := b.proxied(ctx)
	if err != nil {
		return err
	}
	defer p.Close()
	names, err := b.zone().Nodes(ctx)
	if err := errors.Join(err, b.zone().Add(ctx, fixture.Unlimited), b.startController(ctx, kubeconfig), b.awaitAll(ctx, usualDemand, func() {}), b.pause(ctx, 10*time.Second)); err != nil {
		return err
	}
	status := fmt.Sprintf("/proc/%d/status", b.controller.PID())
	before, resident := len(p.Watches()), mebibytes(status, "VmRSS")

	notice := client.RawPatch(types.JSONPatchType, []byte(`[{"op": "add", "path": "/spec/taints/0", "value": {"key": "`+fixture.Notice+`", "effect": "NoSchedule"}}]`))
	done, start, most := b.countCPU("Outage"), time.Now(), before
	if err := errors.Join(
		inParallel(ctx, len(names), func(i int) error {
			return b.Client.Patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: names[i]}}, notice)
		}),
		b.awaitAll(ctx, usualDemand+1, func() { most = max(most, len(p.Watches())) }),
	); err != nil {
		return err
	}
	done()
	replaced := time.Since(start)
	last, err := b.awaitWrites(ctx, start, "scale", *balancers, anyName)
	requests, unread := b.audit.since(start)
	b.add(fmt.Sprintf("Watches at rest, and the most while %d nodes leave", len(names)), fmt.Sprintf("%d and %d", before, most), "no more with more targets or nodes")
	b.add("Resident memory at rest, and the peak", fmt.Sprintf("%.1f and %.1f MiB", resident, mebibytes(status, "VmHWM")), "under the limit of 512 MiB")
	b.add("From the first notice until every replacement is requested, and until all count as available", seconds(last.Sub(start))+" and "+seconds(replaced), "")
	b.add("Requests in that time", tally(requests), "")
	return errors.Join(err, unread)
}

// awaitAll waits until every Balancer is Ready with at least that many replicas available. It calls sample meanwhile.
func (b *bench) awaitAll(ctx context.Context, available int32, sample func()) error {
	for i := 0; i < *balancers; i += perNamespace {
		err := b.await(ctx, time.Second, func() (bool, error) {
			sample()
			var list v1alpha1.BalancerList
			err := b.Client.List(ctx, &list, client.InNamespace(namespaceOf(i)))
			return !slices.ContainsFunc(list.Items, func(one v1alpha1.Balancer) bool {
				return one.Status.AvailableReplicas < available || one.Status.Progress != nil
			}), err
		})
		if err != nil {
			return fmt.Errorf("wait for the Balancers in %s: %w", namespaceOf(i), err)
		}
	}
	return nil
}
