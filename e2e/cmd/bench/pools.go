package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

// In the load "pools", each Balancer follows a Deployment of two pods, with one in each of two pools.
var poolMeasures = []measure{
	{"rest", (*bench).rest},
	{"memory", (*bench).memory},
	{"webhook", (*bench).webhookLatency},
	{"scale-up", (*bench).scaleUp},
	{"move", (*bench).poolMove},
	{"templates", (*bench).largeTemplates},
}

func (b *bench) nodePool(name string) fixture.Pool { return fixture.Pool{Client: b.Client, Name: name} }

func (b *bench) poolBalancer(namespace, name string, weightOfA int64) *v1alpha1.Balancer {
	balancer := fixture.OnSpot(fixture.Proportional(namespace, 0, map[string]int64{"a": weightOfA, "b": 1}))
	balancer.Name, balancer.Spec.Replicas, balancer.Spec.Selector, balancer.Spec.WorkloadRef = name, nil, nil, &v1alpha1.WorkloadReference{Name: name}
	for i, t := range balancer.Spec.Targets {
		balancer.Spec.Targets[i] = v1alpha1.Target{Name: t.Name, Overlay: b.nodePool(t.Name).Overlay()}
	}
	return balancer
}

// createWorkloads starts the pods before the controller, which then has them join their pools or moves them.
func (b *bench) createWorkloads(ctx context.Context) error {
	if err := errors.Join(b.nodePool("a").Add(ctx, fixture.Unlimited), b.nodePool("b").Add(ctx, fixture.Unlimited), b.createNamespaces(ctx)); err != nil {
		return err
	}
	return inParallel(ctx, *balancers, func(i int) error {
		name := fmt.Sprint("b", i)
		return errors.Join(
			b.Client.Create(ctx, fixture.Target{Namespace: namespaceOf(i), Name: name, Replicas: usualDemand}.Deployment()),
			b.Client.Create(ctx, b.poolBalancer(namespaceOf(i), name, 1)))
	})
}

// awaitReady waits until every Balancer is.
func (b *bench) awaitReady(ctx context.Context) error {
	err := b.await(ctx, time.Second, func() (bool, error) {
		var list v1alpha1.BalancerList
		err := b.Client.List(ctx, &list)
		return !slices.ContainsFunc(list.Items, func(b v1alpha1.Balancer) bool { return b.Status.State != "Ready" }), err
	})
	return errors.Join(err, b.awaitQuiet(ctx))
}

// webhookLatency calls the webhook as the API server does, over one open connection, for a pod of each Balancer in turn.
func (b *bench) webhookLatency(ctx context.Context) error {
	var pods corev1.PodList
	if err := b.Client.List(ctx, &pods, client.MatchingLabels{"balancer.x-k8s.io/target": "a"}); err != nil {
		return err
	}
	caller := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	defer caller.CloseIdleConnections()
	var times []time.Duration
	for n := range 10 * *samples {
		pod := pods.Items[n%len(pods.Items)]
		pod.APIVersion, pod.Kind, pod.Annotations, pod.Status, pod.ManagedFields = "v1", "Pod", nil, corev1.PodStatus{}, nil
		review, err := json.Marshal(admissionv1.AdmissionReview{
			TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
			Request:  &admissionv1.AdmissionRequest{UID: "bench", Namespace: pod.Namespace, DryRun: new(true), Object: runtime.RawExtension{Object: &pod}},
		})
		if err != nil {
			return err
		}
		start := time.Now()
		response, err := caller.Post(b.webhookURL+"/steer-pod", "application/json", bytes.NewReader(review))
		if err != nil {
			return err
		}
		answer, err := io.ReadAll(response.Body)
		if times = append(times, time.Since(start)); errors.Join(err, response.Body.Close()) != nil || !bytes.Contains(answer, []byte("JSONPatch")) {
			return fmt.Errorf("the pod was not steered: %s", answer)
		}
	}
	b.add(fmt.Sprintf("The webhook's answer for one pod (%d calls)", len(times)), percentiles(times), "p99 under 10 ms")
	return nil
}

// workload creates an empty Deployment "web", with a Balancer unless that is nil, and observes it.
func (b *bench) workload(ctx context.Context, namespace string, balancer *v1alpha1.Balancer) (*observe.Observer, error) {
	err := errors.Join(b.EnsureNamespace(ctx, namespace), b.Client.Create(ctx, fixture.Target{Namespace: namespace, Name: fixture.App}.Deployment()))
	if err == nil && balancer != nil {
		err = errors.Join(b.Client.Create(ctx, balancer), b.awaitReady(ctx))
	}
	if err != nil {
		return nil, err
	}
	return observe.StartByPool(ctx, b.Client, namespace)
}

// resizeWorkload returns how long it takes until just that many pods are available.
func (b *bench) resizeWorkload(ctx context.Context, namespace string, observer *observe.Observer, size int) (time.Duration, error) {
	start := time.Now()
	if err := b.Client.Patch(ctx, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fixture.App}}, replicasPatch(size)); err != nil {
		return 0, err
	}
	err := b.await(ctx, 5*time.Millisecond, func() (bool, error) { return observer.Now().Available() == size, nil })
	took := time.Since(start)
	return took, errors.Join(err, b.pause(ctx, 3*time.Second), b.awaitReady(ctx))
}

var webhookBucket = regexp.MustCompile(`apiserver_admission_webhook_admission_duration_seconds_bucket\{name="pods.balancer[^}]*le="([^"]*)"\} (\S+)`)

// webhookCalls is how many calls the API server has seen answered within each number of seconds.
func (b *bench) webhookCalls(ctx context.Context) (map[string]float64, error) {
	page, err := b.Clientset.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(ctx)
	calls := map[string]float64{}
	for _, match := range webhookBucket.FindAllStringSubmatch(string(page), -1) {
		calls[match[1]] += number(match[2])
	}
	return calls, err
}

// scaleUp compares with a Deployment in kube-system, whose pods do not pass through the webhook.
func (b *bench) scaleUp(ctx context.Context) error {
	const size, rounds = 100, 7
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	namespaces := []string{metav1.NamespaceSystem, "scale-up"}
	plain, plainErr := b.workload(ctx, namespaces[0], nil)
	steered, steeredErr := b.workload(ctx, namespaces[1], b.poolBalancer(namespaces[1], fixture.App, 2))
	before, err := b.webhookCalls(ctx)
	if err := errors.Join(plainErr, steeredErr, err); err != nil {
		return err
	}
	var times [2][]time.Duration
	for range rounds {
		for i, observer := range []*observe.Observer{plain, steered} {
			took, up := b.resizeWorkload(ctx, namespaces[i], observer, size)
			_, down := b.resizeWorkload(ctx, namespaces[i], observer, 0)
			if times[i] = append(times[i], took); errors.Join(up, down) != nil {
				return errors.Join(up, down)
			}
		}
	}
	slices.Sort(times[0])
	slices.Sort(times[1])
	without, with := times[0][rounds/2], times[1][rounds/2]
	b.add(fmt.Sprintf("A scale-up from 0 to %d until all are available, median of %d", size, rounds), fmt.Sprintf("%s (%s to %s), and %s (%s to %s) for a plain Deployment: %.2f times",
		seconds(with), seconds(times[1][0]), seconds(times[1][rounds-1]), seconds(without), seconds(times[0][0]), seconds(times[0][rounds-1]), with.Seconds()/without.Seconds()), "within 1.1 times")
	after, err := b.webhookCalls(ctx)
	share := func(le string) float64 { return 100 * (after[le] - before[le]) / (after["+Inf"] - before["+Inf"]) }
	b.add("The webhook in those bursts, as the API server times it", fmt.Sprintf("%.0f%% within 5 ms, %.0f%% within 25 ms, %.0f%% within 100 ms", share("0.005"), share("0.025"), share("0.1")), "")
	return err
}

func (b *bench) poolMove(ctx context.Context) error {
	const namespace, size = "move", 100
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	balancer := b.poolBalancer(namespace, fixture.App, 1)
	balancer.Spec.Policy.Proportions.TargetProportions["b"] = 0
	observer, err := b.workload(ctx, namespace, balancer)
	if err != nil {
		return err
	}
	if _, err := b.resizeWorkload(ctx, namespace, observer, size); errors.Join(err, observer.Reset(ctx)) != nil {
		return errors.Join(err, ctx.Err())
	}
	var m moved
	done, start := b.countCPU("Move"), time.Now()
	swap := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"policy": {"proportions": {"targetProportions": {"a": 0, "b": 1}}}}}`))
	if err := errors.Join(b.Client.Patch(ctx, balancer, swap), b.await(ctx, 5*time.Millisecond, func() (bool, error) {
		now := observer.Now()
		return now.Targets["b"].Available == size && now.Requested() == size, nil
	})); err != nil {
		return err
	}
	m.took = time.Since(start)
	done()
	var errs [3]error
	errs[0] = b.awaitReady(ctx)
	m.record, errs[1] = observer.Record(ctx)
	m.requests, errs[2] = b.audit.since(start)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	writes := len(slices.DeleteFunc(slices.Clone(m.requests), func(r request) bool { return !r.writes() || r.ObjectRef.Resource != "pods" }))
	b.add(fmt.Sprintf("A move of %d pods at 25%% surge, 2 s start", size), m.String(), "")
	b.add("Writes to pods for each pod moved", fmt.Sprintf("%.2f: %s", float64(writes)/size, tally(m.requests)), "at most 4")
	return nil
}

// largeTemplates restarts the controller beside Deployments whose templates, and so whose ReplicaSets and pods, are 195 KB each.
func (b *bench) largeTemplates(ctx context.Context) error {
	const namespace, count = "large", 100
	if err := b.EnsureNamespace(ctx, namespace); err != nil {
		return err
	}
	for i := range count {
		d := fixture.Target{Namespace: namespace, Name: fmt.Sprint("large-", i), Replicas: 1}.Deployment()
		for n := range 1500 {
			d.Spec.Template.Spec.Containers[0].Env = append(d.Spec.Template.Spec.Containers[0].Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", n), Value: strings.Repeat("x", 96)})
		}
		if err := errors.Join(b.Client.Create(ctx, d), b.Client.Create(ctx, b.poolBalancer(namespace, d.Name, 1))); err != nil {
			return err
		}
	}
	if err := errors.Join(b.awaitReady(ctx), b.startController(ctx, ""), b.pause(ctx, time.Minute)); err != nil {
		return err
	}
	b.addMemory(fmt.Sprintf("Resident memory a minute after a restart, with %d more whose templates are 195 KB", count))
	return nil
}
