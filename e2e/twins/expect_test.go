package twins

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// expectation is what a script asks of the managed copy at its end.
type expectation = func(context.Context, *pair) error

func all(expectations ...expectation) expectation {
	return func(ctx context.Context, p *pair) (err error) {
		for _, e := range expectations {
			err = errors.Join(err, e(ctx, p))
		}
		return err
	}
}

func unless(holds bool, complaint string) error {
	if holds {
		return nil
	}
	return errors.New(complaint)
}

func runOn(nodes selection, want int) expectation {
	return func(_ context.Context, p *pair) error {
		f := p.managed.now()
		f.pods = filter(f.pods, func(p pod) bool { return p.replica })
		return unless(f.on(nodes) == want, fmt.Sprintf("%d replicas run on %s, want %d", f.on(nodes), nodes.name, want))
	}
}

func zonesHold(each int) expectation {
	return all(runOn(zone("a"), each), runOn(zone("b"), each), runOn(zone("c"), each))
}

func noNodeHasOver(most int) expectation {
	return func(_ context.Context, p *pair) error {
		f := p.managed.now()
		n := f.pick(busiest)[0]
		return unless(f.on(named(n.name)) <= most, fmt.Sprintf("%d pods run on %s, want at most %d", f.on(named(n.name)), n.name, most))
	}
}

func neverBelow(want int) expectation {
	return func(_ context.Context, p *pair) error {
		fewest := slices.MinFunc(p.compare().managed, func(a, b frame) int { return a.available() - b.available() }).available()
		return unless(fewest >= want, fmt.Sprintf("only %d were available, want %d", fewest, want))
	}
}

// reachesFirst wants a pod on the first nodes no later than one on the second.
func reachesFirst(first, second selection) expectation {
	return func(_ context.Context, p *pair) error {
		frames := p.compare().managed
		i := slices.IndexFunc(frames, func(f frame) bool { return f.on(first)+f.on(second) > 0 })
		return unless(i >= 0 && frames[i].on(first) > 0, fmt.Sprintf("no pod was on %s by the time that one was on %s", first.name, second.name))
	}
}

func extraPodsAtMost(most int) expectation {
	return func(_ context.Context, p *pair) error {
		c := p.compare()
		managed, _ := c.starts(c.managed)
		plain, _ := c.starts(c.plain)
		return unless(managed <= plain+most, fmt.Sprintf("%d pods were created, and %d in the plain copy", managed, plain))
	}
}

func released(_ context.Context, p *pair) error {
	return unless(!p.managed.now().rolling(), "the release has not finished")
}

func busyPodsStay(_ context.Context, p *pair) error {
	f := p.managed.now()
	left := f.count(func(p pod) bool { return p.alive() && slices.ContainsFunc(f.busy, p.same) })
	return unless(left == len(f.busy), fmt.Sprintf("%d of %d busy pods are left", left, len(f.busy)))
}

// sizeIs also requires that the HPA was at work. It does not scale in for five minutes, so the size at the end is the greatest.
func sizeIs(want int32) expectation {
	return func(ctx context.Context, p *pair) error {
		var d appsv1.Deployment
		var hpa autoscalingv2.HorizontalPodAutoscaler
		key := client.ObjectKey{Namespace: p.managed.name, Name: app}
		if err := errors.Join(shared.Client.Get(ctx, key, &d), shared.Client.Get(ctx, key, &hpa)); err != nil {
			return err
		}
		return errors.Join(
			unless(slices.ContainsFunc(hpa.Status.CurrentMetrics, func(m autoscalingv2.MetricStatus) bool { return m.Resource != nil }), "the HPA has read no metric"),
			unless(*d.Spec.Replicas == want, fmt.Sprintf("the Deployment's size is %d, want %d", *d.Spec.Replicas, want)),
		)
	}
}

// eachPod requires that a workload has so many pods, and that there is no complaint about any.
func eachPod(name string, want int, complain func(corev1.Pod) error) expectation {
	return func(ctx context.Context, p *pair) error {
		var pods corev1.PodList
		err := shared.Client.List(ctx, &pods, client.InNamespace(p.managed.name), client.MatchingLabels{"app": name})
		for _, one := range pods.Items {
			err = errors.Join(err, complain(one))
		}
		return errors.Join(err, unless(len(pods.Items) == want, fmt.Sprintf("%s has %d pods, want %d", name, len(pods.Items), want)))
	}
}

func hasNoCost(p corev1.Pod) error {
	cost, found := p.Annotations[corev1.PodDeletionCost]
	return unless(!found, fmt.Sprintf("%s has the deletion cost %s", p.Name, cost))
}

func noCostLeft(ctx context.Context, p *pair) error {
	return eachPod(app, p.replicas, hasNoCost)(ctx, p)
}

func lookalikeUntouched(ctx context.Context, p *pair) error {
	removed := slices.ContainsFunc(p.managed.history(), func(f frame) bool { return slices.ContainsFunc(f.others, func(p pod) bool { return p.exiting }) })
	return errors.Join(unless(!removed, "a pod of the other ReplicaSet was removed"), eachPod(lookalike, 2, func(one corev1.Pod) error {
		return errors.Join(hasNoCost(one), unless(one.Labels[poolLabel] == "", one.Name+" was put in the pool "+one.Labels[poolLabel]))
	})(ctx, p))
}
