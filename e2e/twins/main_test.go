// Package twins runs one workload twice on the real control plane, each copy on nodes of its own: once under
// what `kubectl balancer init` writes, and once plain. Both get the same events, and the managed copy must never be worse.
//
//	make test-twins                             the scripted pairs and a few generated ones
//	make twins                                  200 generated pairs
//	make twins PAIRS=1 ARGS='-first-seed=7'     one of them again
//	make twins ARGS=-plain                      both copies plain, so that any failure is a false alarm
//
// The copies soon run on different nodes, so one event can hit them differently. The managed copy is therefore also
// held to what plain Kubernetes would have done with its own pods. excuses_test.go has all that it is forgiven.
package twins

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/metricsapi"
	"github.com/evenkeel/evenkeel/e2e/internal/proxy"
)

var (
	pairs            = flag.Int("pairs", 0, "how many pairs to generate; with 0, a few fixed seeds run")
	firstSeed        = flag.Uint64("first-seed", 1, "the seed of the first generated pair")
	busy             = flag.Int("busy", 3, "how many pairs are set up at once; -parallel says how many run at once")
	bothPlain        = flag.Bool("plain", false, "leave both copies of each generated pair plain, to look for false alarms")
	timelines        = flag.Bool("timelines", false, "print the timelines of the pairs that pass too")
	controllerBinary = flag.String("controller", cluster.Path(".build", "bin", "balancer-controller"), "the controller to test")
	pluginBinary     = flag.String("plugin", cluster.Path(".build", "bin", "kubectl-balancer"), "the plugin whose init writes the Balancers")
)

// usualParallel replaces go test's default of one for each core, since a pair mostly waits.
const usualParallel = 64

var (
	shared *cluster.Cluster
	// metrics starts the metrics API when the first pair needs it.
	metrics = sync.OnceValues(func() (*metricsapi.Server, error) { return metricsapi.Start(context.Background(), shared) })
)

func TestMain(m *testing.M) {
	ctx, cancel := context.WithCancel(context.Background())
	code, err := 1, errors.Join(flag.Set("test.parallel", strconv.Itoa(usualParallel)), flag.CommandLine.Parse(os.Args[1:]))
	if err == nil {
		err = start(ctx)
	}
	if err == nil {
		code = m.Run()
		fmt.Print(&results)
	}
	if cancel(); shared != nil {
		err = errors.Join(err, shared.Stop())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func start(ctx context.Context) (err error) {
	parallel, err := strconv.Atoi(flag.Lookup("test.parallel").Value.String())
	if err != nil || *busy < 1 {
		return errors.Join(err, errors.New("-busy and -parallel must be 1 or more"))
	}
	running, settingUp = make(chan struct{}, parallel), make(chan struct{}, *busy)
	if shared, err = cluster.Start(ctx, cluster.Options{Name: "twins"}); err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{shared.Install, startSharedController, serveWebhooks, watchPods, startCanary} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	for name, value := range map[string]int32{urgent: 1000, important: 500, placeholder: -10} {
		err = errors.Join(err, shared.Client.Create(ctx, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Value: value}))
	}
	return err
}

// startSharedController starts the controller of all pairs but those that have their own. It sees neither their Balancers nor their pods' admission.
func startSharedController(ctx context.Context) error {
	address, err := shared.InstallWebhook(ctx)
	if err != nil {
		return err
	}
	mutators, validators, key := &admissionv1.MutatingWebhookConfiguration{}, &admissionv1.ValidatingWebhookConfiguration{}, client.ObjectKey{Name: cluster.WebhookName}
	if err := errors.Join(shared.Client.Get(ctx, key, mutators), shared.Client.Get(ctx, key, validators)); err != nil {
		return err
	}
	exclude := func(selector *metav1.LabelSelector) {
		selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: apartLabel, Operator: metav1.LabelSelectorOpDoesNotExist})
	}
	for _, hook := range mutators.Webhooks {
		exclude(hook.NamespaceSelector)
	}
	for _, hook := range validators.Webhooks {
		if slices.Contains(hook.Rules[0].Resources, "pods/eviction") {
			exclude(hook.NamespaceSelector)
		}
	}
	if err := errors.Join(shared.Client.Update(ctx, mutators), shared.Client.Update(ctx, validators)); err != nil {
		return err
	}
	front, err := proxy.Start(shared.Config, 0)
	if err != nil {
		return err
	}
	front.Narrow("balancers", "!"+apartLabel)
	_, err = startBehind(ctx, front, "controller", address)
	return err
}

func startBehind(ctx context.Context, front *proxy.Proxy, name string, args ...string) (*cluster.Controller, error) {
	kubeconfig, err := shared.KubeconfigFor(ctx, cluster.ControllerNamespace, cluster.ControllerAccount)
	if err != nil {
		return nil, err
	}
	if err := front.Redirect(kubeconfig); err != nil {
		return nil, err
	}
	return shared.StartController(ctx, cluster.ControllerOptions{Name: name, Binary: *controllerBinary, Kubeconfig: kubeconfig, Args: args})
}
