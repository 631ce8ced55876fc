package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

const (
	reclaimed  = 20
	noticeTime = 15 * time.Second
)

// setEvacuation gives every Balancer of the load this spec.evacuation, in JSON.
func (b *bench) setEvacuation(ctx context.Context, value string) error {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"evacuation": `+value+`}}`))
	return errors.Join(inParallel(ctx, *balancers, func(i int) error { return b.Client.Patch(ctx, balancerOf(i), patch) }), b.awaitQuiet(ctx))
}

// onSpot runs a Balancer with all its replicas on a node of their own, and calls measure once it rests.
func (b *bench) onSpot(ctx context.Context, balancer *v1alpha1.Balancer, measure func(fixture.Pool, *observe.Observer) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	namespace, size := balancer.Namespace, *balancer.Spec.Replicas
	pool := fixture.Pool{Client: b.Client, Name: namespace, Reserved: true}
	if err := errors.Join(b.EnsureNamespace(ctx, namespace), pool.Add(ctx, fixture.Unlimited),
		b.Client.Create(ctx, fixture.Target{Namespace: namespace, Name: "spot", Pool: pool.Name, Replicas: size}.Deployment()),
		b.Client.Create(ctx, fixture.Target{Namespace: namespace, Name: "on-demand"}.Deployment()),
	); err != nil {
		return err
	}
	observer, err := observe.Start(ctx, b.Client, namespace)
	if err != nil {
		return err
	}
	if err := errors.Join(b.awaitAvailable(ctx, observer, "spot", int(size)), b.Client.Create(ctx, balancer), b.awaitQuiet(ctx), observer.Reset(ctx)); err != nil {
		return err
	}
	return errors.Join(measure(pool, observer), b.Client.Delete(ctx, balancer), pool.Lose(ctx))
}

func (b *bench) awaitAvailable(ctx context.Context, observer *observe.Observer, target string, n int) error {
	return b.await(ctx, 5*time.Millisecond, func() (bool, error) { return observer.Now().Targets[target].Available == n, nil })
}

// notice times one Balancer's answer to a taint, while all the others ask for evacuation too.
func (b *bench) notice(ctx context.Context) error {
	if err := b.setEvacuation(ctx, "{}"); err != nil {
		return err
	}
	balancer := fixture.Priority("notice", 2, "spot", "on-demand")
	balancer.Spec.Evacuation = &v1alpha1.Evacuation{}
	err := b.onSpot(ctx, balancer, func(pool fixture.Pool, _ *observe.Observer) error {
		names, err := pool.Nodes(ctx)
		if err != nil {
			return err
		}
		react := func(patch string) (time.Duration, error) {
			return b.timeWrite(ctx, "spot", func() error {
				return b.Client.Patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: names[0]}}, client.RawPatch(types.JSONPatchType, []byte(patch)))
			})
		}
		var times []time.Duration
		for range *samples {
			took, err := react(`[{"op": "add", "path": "/spec/taints/0", "value": {"key": "` + fixture.Notice + `", "effect": "NoSchedule"}}]`)
			if err == nil {
				_, err = react(`[{"op": "remove", "path": "/spec/taints/0"}]`)
			}
			if err := errors.Join(err, b.awaitQuiet(ctx)); err != nil {
				return err
			}
			times = append(times, took)
		}
		b.add(fmt.Sprintf("From a node's notice to the first write (%d notices)", *samples), percentiles(times), "median under 100 ms")
		return nil
	})
	return errors.Join(err, b.setEvacuation(ctx, "null"))
}

// reclaim takes a whole pool away, with the README's settings.
func (b *bench) reclaim(ctx context.Context) error {
	for _, c := range []struct {
		notice time.Duration
		aim    string
	}{{noticeTime, "0"}, {0, ""}} {
		balancer := fixture.OnSpot(fixture.Priority(fmt.Sprint("reclaim-", c.notice), reclaimed, "spot", "on-demand"))
		err := b.onSpot(ctx, balancer, func(pool fixture.Pool, observer *observe.Observer) error {
			if c.notice > 0 {
				if err := errors.Join(pool.Warn(ctx), b.pause(ctx, c.notice)); err != nil {
					return err
				}
			}
			if err := errors.Join(pool.Lose(ctx), b.awaitAvailable(ctx, observer, "on-demand", reclaimed)); err != nil {
				return err
			}
			record, err := observer.Record(ctx)
			if err != nil {
				return err
			}
			b.add(fmt.Sprintf("Replica-seconds lost when the nodes of %d replicas go, with %v of notice", reclaimed, c.notice),
				fmt.Sprintf("%.0f (at least %d available)", record.Shortfall(reclaimed).Seconds(), record.Fewest()), c.aim)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// manyNodes compares a fresh process that watches no node with one that watches them all. Two cores
// cannot carry that many heartbeats, so kwok, and the controller that would miss them, stand still meanwhile.
// No measure can follow: on waking, that controller may take every node for lost and mark its pods unready for good.
func (b *bench) manyNodes(ctx context.Context) error {
	signal := func(s syscall.Signal) error {
		return errors.Join(b.Signal("kwok-controller", s), b.Signal("kube-controller-manager", s))
	}
	if err := signal(syscall.SIGSTOP); err != nil {
		return err
	}
	return errors.Join(b.createNodes(ctx), b.compareWatchingNodes(ctx), signal(syscall.SIGCONT))
}

func (b *bench) compareWatchingNodes(ctx context.Context) error {
	var resident, peak [2]float64
	for i, value := range []string{"null", "{}"} {
		if err := errors.Join(b.setEvacuation(ctx, value), b.startController(ctx, ""), b.pause(ctx, 30*time.Second)); err != nil {
			return err
		}
		status := fmt.Sprintf("/proc/%d/status", b.controller.PID())
		resident[i], peak[i] = mebibytes(status, "VmRSS"), mebibytes(status, "VmHWM")
	}
	if reason, err := b.Kubectl(ctx, "get", "balancer/b0", "-n", namespaceOf(0), "-o", `jsonpath={.status.conditions[?(@.type=="Evacuating")].reason}`); reason != "NoNodeLeaving" {
		return errors.Join(err, fmt.Errorf("the controller does not see the nodes: %q", reason))
	}
	b.add(fmt.Sprintf("Resident memory after a restart beside %d nodes, without and with evacuation", *nodes),
		fmt.Sprintf("%.1f and %.1f MiB (%+.1f MiB; peaks %.1f and %.1f MiB)", resident[0], resident[1], resident[1]-resident[0], peak[0], peak[1]), "under 25 MiB more")
	return b.countAtRest(ctx, "At rest with evacuation")
}
