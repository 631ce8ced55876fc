package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// The loads "one-namespace" and "many-namespaces" put the same Deployments under a policy. Each has one pod, which is on spot
// already and only joins its pool. So no move sets the pace, and what grows with the size of a namespace shows.
var namespacesOf = map[string]int{"one-namespace": 1, "many-namespaces": 20}

func (b *bench) createTenants(ctx context.Context) error {
	spot := fixture.Pool{Client: b.Client, Name: "spot"}
	err := errors.Join(fixture.Pool{Client: b.Client, Name: "bench"}.Delete(ctx), spot.Add(ctx, fixture.Unlimited), fixture.Pool{Client: b.Client, Name: "ondemand", Reserved: true}.Add(ctx, fixture.Unlimited))
	for i := range b.namespaces {
		err = errors.Join(err, b.EnsureNamespace(ctx, fmt.Sprint("team-", i)))
	}
	return errors.Join(err, inParallel(ctx, *tenants, func(i int) error {
		d := fixture.Service(fleetName, fmt.Sprint("team-", i*b.namespaces / *tenants), fmt.Sprint("s", i), 1)
		if *equipped {
			return b.createService(ctx, d, i)
		}
		return b.Client.Create(ctx, d)
	}))
}

func (b *bench) takeTenants(ctx context.Context) (err error) {
	f := &fleet{bench: b, taken: *tenants}
	f.policy = spotFirst(fixture.Pool{Name: "spot"}, fixture.Pool{Name: "ondemand"})
	if f.Fleet, err = observe.StartFleet(ctx, b.Clientset, fixture.FleetLabel); err != nil {
		return err
	}
	if err := errors.Join(f.awaitPods(ctx, map[string]int{"none": f.taken}), b.pause(ctx, 20*time.Second), b.startController(ctx, ""), f.awaitWebhook(ctx)); err != nil {
		return err
	}
	done, start := b.countCPU("One apply"), time.Now()
	if err := errors.Join(b.Client.Create(ctx, f.policy), b.await(ctx, 250*time.Millisecond, func() (bool, error) {
		var p v1alpha1.BalancerPolicy
		err := b.Client.Get(ctx, client.ObjectKeyFromObject(f.policy), &p)
		return meta.IsStatusConditionTrue(p.Status.Conditions, v1alpha1.ConditionReady) && int(p.Status.ReadyDeployments) == f.taken, err
	})); err != nil {
		return err
	}
	done()
	b.add("One apply, until all are ready", seconds(time.Since(start)), "no slower in one namespace")
	requests, err := b.audit.since(start)
	b.add("Requests in that time", tally(requests), "")
	b.add("Those that the API server failed to answer", fmt.Sprint(len(slices.DeleteFunc(requests, func(r request) bool { return r.ResponseStatus.Code < 500 }))), "0")
	return errors.Join(err, b.memory(ctx))
}
