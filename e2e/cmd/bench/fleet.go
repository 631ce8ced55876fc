package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// In the load "fleet", one BalancerPolicy picks Deployments of three pods. Some have an HPA or a budget, and a few must not run twice.
const (
	fleetName                              = "spot-first"
	fleetNamespaces, fleetSize, fleetTurns = 10, 3, 10
	everyHPA, everyBudget, everyRecreate   = 5, 4, 40
)

type fleet struct {
	*bench
	*observe.Fleet
	spot   fixture.Pool
	policy *v1alpha1.BalancerPolicy
	// skipped is how many pods belong to the Deployments that must not run twice, and taken how many to the others.
	skipped, taken int
}

func (b *bench) createFleet(ctx context.Context) error {
	for i := range fleetNamespaces {
		if err := b.EnsureNamespace(ctx, fmt.Sprint("team-", i)); err != nil {
			return err
		}
	}
	return inParallel(ctx, *balancers, func(i int) error {
		d := fixture.Service(fleetName, fmt.Sprint("team-", i*fleetNamespaces / *balancers), fmt.Sprint("s", i), fleetSize)
		if i%everyRecreate == everyRecreate-1 {
			d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
		}
		return b.createService(ctx, d, i)
	})
}

// createService gives some of the Deployments an HPA or a budget, by their number.
func (b *bench) createService(ctx context.Context, d *appsv1.Deployment, i int) error {
	name, err := metav1.ObjectMeta{Namespace: d.Namespace, Name: d.Name}, b.Client.Create(ctx, d)
	if i%everyHPA == 0 {
		err = errors.Join(err, b.Client.Create(ctx, &autoscalingv1.HorizontalPodAutoscaler{ObjectMeta: name, Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv1.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: d.Name}, MinReplicas: d.Spec.Replicas, MaxReplicas: 10,
		}}))
	}
	if i%everyBudget == 0 {
		err = errors.Join(err, b.Client.Create(ctx, &policyv1.PodDisruptionBudget{ObjectMeta: name, Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: d.Spec.Selector, MaxUnavailable: new(intstr.FromInt32(1)),
		}}))
	}
	return err
}

func spotFirst(spot, onDemand fixture.Pool) *v1alpha1.BalancerPolicy {
	return fixture.SpotFirst(fleetName, fleetTurns, spot.Overlay(), onDemand.Overlay(), v1alpha1.Fallback{
		StartupTimeoutSeconds: 180, UnschedulableTimeoutSeconds: new(int32(30)), ReturnAfterSeconds: 60,
	})
}

// putOnSpot takes the fleet through a policy's whole life.
func (b *bench) putOnSpot(ctx context.Context, chosen []string) (err error) {
	onDemand := fixture.Pool{Client: b.Client, Name: "ondemand", Reserved: true}
	f := &fleet{bench: b, spot: fixture.Pool{Client: b.Client, Name: "spot", Reserved: true}, skipped: *balancers / everyRecreate * fleetSize}
	f.taken = *balancers*fleetSize - f.skipped
	f.policy = spotFirst(f.spot, onDemand)
	if f.Fleet, err = observe.StartFleet(ctx, b.Clientset, fixture.FleetLabel); err != nil {
		return err
	}
	if err := errors.Join(f.spot.Add(ctx, fixture.Unlimited), onDemand.Add(ctx, fixture.Unlimited), f.awaitPods(ctx, map[string]int{"none": f.taken + f.skipped}), b.startController(ctx, "")); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{f.apply, b.rest, b.memory, f.loseSpot, f.regainSpot, b.memory} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	if slices.Contains(chosen, "unselected") {
		err = b.unselected(ctx)
	}
	return errors.Join(err, f.delete(ctx))
}

func (f *fleet) awaitPods(ctx context.Context, want map[string]int) error {
	maps.DeleteFunc(want, func(_ string, n int) bool { return n == 0 })
	return f.await(ctx, 100*time.Millisecond, func() (bool, error) { return maps.Equal(f.Pools(), want), nil })
}

// moveToSpot reports what follows from a change, until the policy is Ready.
func (f *fleet) moveToSpot(ctx context.Context, what string, change func() error) error {
	f.Reset()
	done, start := f.countCPU(what), time.Now()
	if err := errors.Join(change(), f.awaitPods(ctx, map[string]int{"spot": f.taken, "none": f.skipped}), f.await(ctx, 250*time.Millisecond, func() (bool, error) {
		var p v1alpha1.BalancerPolicy
		err := f.Client.Get(ctx, client.ObjectKeyFromObject(f.policy), &p)
		return meta.IsStatusConditionTrue(p.Status.Conditions, v1alpha1.ConditionReady) && p.Status.TroubledDeployments == 0, err
	})); err != nil {
		return err
	}
	done()
	f.add(what+", until all are on spot", seconds(time.Since(start))+"; "+summary(f.Reset()), fmt.Sprintf("at most %d at once, and %d available", fleetTurns, fleetSize))
	requests, err := f.audit.since(start)
	f.add("Requests in that time", tally(requests), "")
	return errors.Join(err, f.awaitQuiet(ctx), f.pause(ctx, 11*time.Second))
}

func summary(w observe.Worst) string {
	started := 0
	for _, n := range w.Started {
		started += n
	}
	return fmt.Sprintf("at most %d Deployments with a standby at once; at least %d available in each; %d pods started", w.Moving, w.Floor(fleetSize), started)
}

// awaitWebhook waits for its certificate, without which it refuses.
func (f *fleet) awaitWebhook(ctx context.Context) error {
	return f.await(ctx, 250*time.Millisecond, func() (bool, error) { return f.Client.Create(ctx, f.policy.DeepCopy(), client.DryRunAll) == nil, nil })
}

func (f *fleet) apply(ctx context.Context) error {
	if err := f.awaitWebhook(ctx); err != nil {
		return err
	}
	return f.moveToSpot(ctx, "One apply", func() error { return f.Client.Create(ctx, f.policy) })
}

func (f *fleet) loseSpot(ctx context.Context) error {
	done, start := f.countCPU("Spot is lost"), time.Now()
	if err := errors.Join(f.spot.Lose(ctx), f.await(ctx, 100*time.Millisecond, func() (bool, error) { return f.Pools()["ondemand"] == f.taken, nil })); err != nil {
		return err
	}
	done()
	f.add("Spot is lost with no notice, until all are on demand", seconds(time.Since(start)), "")
	requests, err := f.audit.since(start)
	f.add("Requests in that time", tally(requests), "")
	err = errors.Join(err, f.awaitQuiet(ctx))
	f.Reset()
	err = errors.Join(err, f.countAtRest(ctx, "While spot is out"))
	f.add("In that time", summary(f.Reset()), "a few probe")
	return err
}

func (f *fleet) regainSpot(ctx context.Context) error {
	return f.moveToSpot(ctx, "Spot is back", func() error { return f.spot.Add(ctx, fixture.Unlimited) })
}

func (f *fleet) delete(ctx context.Context) error {
	f.Reset()
	start := time.Now()
	if err := errors.Join(f.Client.Delete(ctx, f.policy), f.await(ctx, 250*time.Millisecond, func() (bool, error) {
		var list v1alpha1.BalancerList
		err := f.Client.List(ctx, &list, client.Limit(1))
		return len(list.Items) == 0, err
	})); err != nil {
		return err
	}
	took := time.Since(start)
	var list appsv1.DeploymentList
	err := errors.Join(f.pause(ctx, 15*time.Second), f.Client.List(ctx, &list, client.HasLabels{fixture.FleetLabel}))
	f.add("The policy is deleted, until its Balancers have gone", seconds(took)+"; "+summary(f.Reset()), "no pod restarts")
	changed := slices.DeleteFunc(list.Items, func(d appsv1.Deployment) bool { return d.Generation == 1 })
	f.add("Deployments whose generation has changed in all that", fmt.Sprint(len(changed)), "0")
	return err
}

var webhookTotal = regexp.MustCompile(`apiserver_admission_webhook_admission_duration_seconds_(sum|count)\{name="pods.balancer[^}]*\} (\S+)`)

// unselected adds Deployments of one pod that no policy picks.
func (b *bench) unselected(ctx context.Context) error {
	const namespace = "unselected"
	totals := func() map[string]float64 {
		page, _ := b.Clientset.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx) // with no page the result is NaN
		found := map[string]float64{}
		for _, match := range webhookTotal.FindAllStringSubmatch(string(page), -1) {
			found[match[1]] += number(match[2])
		}
		return found
	}
	before, done, start := totals(), b.countCPU("Unselected Deployments are created"), time.Now()
	if err := errors.Join(b.EnsureNamespace(ctx, namespace), inParallel(ctx, *unselected, func(i int) error {
		return b.Client.Create(ctx, fixture.Target{Namespace: namespace, Name: fmt.Sprint("u", i), Replicas: 1}.Deployment())
	}), b.await(ctx, 5*time.Second, func() (bool, error) {
		var waiting appsv1.DeploymentList
		err := b.Client.List(ctx, &waiting, client.InNamespace(namespace))
		return !slices.ContainsFunc(waiting.Items, func(d appsv1.Deployment) bool { return d.Status.AvailableReplicas == 0 }), err
	})); err != nil {
		return err
	}
	done()
	after := totals()
	calls := after["count"] - before["count"]
	b.add(fmt.Sprintf("%d Deployments that no policy picks, until their pods are available", *unselected),
		fmt.Sprintf("%s; the webhook took %.1f ms on average for %.0f pods, as the API server times it", seconds(time.Since(start)), 1000*(after["sum"]-before["sum"])/calls, calls), "")

	// Pods in kube-system do not pass through the webhook.
	times := map[string][]time.Duration{}
	for range 10 * *samples {
		for _, in := range []string{namespace, metav1.NamespaceSystem} {
			template := fixture.Target{Name: "u0"}.Template()
			template.Namespace, template.Name, template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = in, "timed", "x"
			template.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "u0-x", UID: "x", Controller: new(true)}}
			sent := time.Now()
			if err := b.Client.Create(ctx, &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, client.DryRunAll); err != nil {
				return err
			}
			times[in] = append(times[in], time.Since(sent))
		}
	}
	b.add("A dry run of one of their pods, with the webhook and without", percentiles(times[namespace])+", and "+percentiles(times[metav1.NamespaceSystem]), "")
	err := b.countAtRest(ctx, "At rest beside them")
	b.addMemory("Resident memory beside them")
	return err
}
