package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/agones"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

func testMetrics(s *scenario) {
	s.standInFor("monitoring.coreos.com/v1", "ServiceMonitor", "PrometheusRule")
	s.admin("apply", "-k", cluster.Path("config", "install"))
	s.admin("apply", "-k", cluster.Path("config", "monitoring"))
	agones.Start(s.T, s.cluster.Config, s.Output())
	r := s.launch(cluster.ControllerNamespace, "evenkeel", 1)
	r.routeWebhook()

	url := fmt.Sprintf("https://127.0.0.1:%d/metrics", r.ports["metrics"])
	// The probes do not wait for the metrics' listener.
	s.eventually(func() error {
		_, err := s.fetch(url, "", http.StatusUnauthorized)
		return err
	})
	_, err := s.fetch(url, "made-up", http.StatusUnauthorized)
	s.must(err)
	_, err = s.fetch(url, strings.TrimSpace(s.kubectl("create", "token", "default")), http.StatusForbidden)
	s.must(err)

	// Scrape with the token that the ServiceMonitor names.
	var secret corev1.Secret
	name := s.admin("-n", r.namespace, "get", "servicemonitor/evenkeel", "-o", "jsonpath={.spec.endpoints[0].authorization.credentials.name}")
	s.eventually(func() error {
		s.must(s.cluster.Client.Get(s.ctx, client.ObjectKey{Namespace: r.namespace, Name: name}, &secret))
		_, err := s.fetch(url, string(secret.Data["token"]), http.StatusOK)
		return err
	})
	scrape := func() []string {
		text, err := s.fetch(url, string(secret.Data["token"]), http.StatusOK)
		s.must(err)
		return strings.Split(text, "\n")
	}

	// A move and a claim give the histograms something to count, a counter has free capacity, and a pod joins a pool.
	r.expectToServe()
	seats := agones.NewFleet("seats")
	seating(10)(seats)
	agones.Play(s.T, s.cluster.Config, s.ns).Create(seats)
	typo := fixture.Priority(s.ns, 0, "typo")
	typo.Name = "typo"
	pooled := &v1alpha1.Balancer{ObjectMeta: metav1.ObjectMeta{Namespace: s.ns, Name: "pooled"}, Spec: v1alpha1.BalancerSpec{
		WorkloadRef: &v1alpha1.WorkloadReference{Name: "pooled"}, Targets: []v1alpha1.Target{{Name: "any", Overlay: &v1alpha1.Overlay{}}},
	}}
	s.create(fixture.Target{Namespace: s.ns, Name: "pooled", Replicas: 1}.Deployment())
	s.await("a pod", func(at observe.Sample) bool { return at.Targets["pooled"].Available == 1 })
	s.create(counterBalancer("15", "seats"), typo, pooled)
	s.kubectl("create", "-f", samplePath("agones/from-zero.yaml"), "-f", samplePath("agones/claim.yaml"))
	for series, value := range map[string]int{
		`demand_replicas{balancer="web",namespace=%q}`:                              10,
		`total_replicas{balancer="web",namespace=%q}`:                               10,
		`condition{balancer="web",namespace=%q,type="Ready"}`:                       1,
		`target_goal_replicas{balancer="web",namespace=%q,target="spot"}`:           0,
		`target_requested_replicas{balancer="web",namespace=%q,target="on-demand"}`: 10,
		`target_available_replicas{balancer="web",namespace=%q,target="on-demand"}`: 10,
		`state{balancer="web",namespace=%q,state="Ready"}`:                          1,
		`target_missing{balancer="typo",namespace=%q,target="typo"}`:                1,
		`target_missing{balancer="web",namespace=%q,target="spot"}`:                 0,
		`replica_seconds_short_total{balancer="pooled",namespace=%q}`:               0,
		`free_capacity{balancer="arena",namespace=%q}`:                              20,
		`claim_wait_seconds_count{balancer="duel",namespace=%q}`:                    1,
	} {
		want := fmt.Sprintf("evenkeel_"+series+" %d\n", s.ns, value)
		s.eventually(func() error { return findSeries(scrape(), want) })
	}

	s.eventually(func() error {
		return findSeries(scrape(), "evenkeel_pod_writes_total", `balancer="pooled"`, `result="success"`)
	})

	policy := fixture.SpotFirst(s.ns, 1, &v1alpha1.Overlay{}, &v1alpha1.Overlay{}, v1alpha1.Fallback{StartupTimeoutSeconds: 180})
	policy.Spec.Template.Spec.Targets[0].Price, policy.Spec.Template.Spec.Targets[1].Price = "1", "3"
	s.create(fixture.Service(s.ns, s.ns, "policed", 0))
	s.apply(s.yamlOf(policy))
	defer s.admin("delete", "balancerpolicy", s.ns, "--ignore-not-found")
	s.eventually(func() error {
		series := scrape()
		return errors.Join(findSeries(series, "evenkeel_made_by_policy", `balancer="policed"`), findSeries(series, "evenkeel_policy_deployments", `state="Waiting"} 1`),
			findSeries(series, "evenkeel_policy_hourly_cost", `at="dearest"`))
	})

	// A target that cannot be written gives the counter its errors.
	allow := s.refuseWrites("apps", "deployments/scale", "web-on-demand")
	s.demand(11)
	s.eventually(func() error { return findSeries(scrape(), "evenkeel_scale_writes_total", `result="error"`) })
	var inError []string
	s.eventually(func() error {
		inError = scrape()
		return findSeries(inError, "evenkeel_state", `state="TargetError"} 1`)
	})
	allow()

	allow = s.refuseWrites("balancer.x-k8s.io", "balancers/status", "web")
	s.demand(3)
	s.eventually(func() error { return findSeries(scrape(), "evenkeel_status_write_failures_total", `balancer="web"`) })
	allow()

	s.settle(sizes{"web-on-demand": 3})
	s.admin("taint", "node", "--selector=pool.evenkeel.test/any", scaleDown)
	defer s.admin("taint", "node", "--selector=pool.evenkeel.test/any", scaleDown+"-")
	s.eventually(func() error {
		series := scrape()
		return errors.Join(
			findSeries(series, "evenkeel_target_evacuating_replicas", `target="on-demand"} 3`),
			findSeries(series, "evenkeel_target_leaving_node_replicas", `node="any-`, `reason="taint ToBeDeletedByClusterAutoscaler"`, `target="on-demand"} 3`))
	})

	// No replacement has a node, and the hold ends before that is certain.
	s.kubectl("patch", "balancer/web", "--type=merge", "-p", `{"spec": {"evacuation": {"holdSeconds": 3}}}`)
	s.awaitCondition(v1alpha1.ConditionEvacuating, true)
	s.expectHeld(strings.Fields(s.kubectl("get", "pods", "--selector=app=web,target!=pooled", "--field-selector=status.phase=Running", "-o", "jsonpath={.items[*].metadata.name}"))[0])
	s.eventually(func() error {
		return findSeries(scrape(), "evenkeel_eviction_holds_run_out_total", `balancer="web"`, "} 3")
	})

	s.kubectl("delete", "pods", "--selector=target=pooled", "--wait=false")
	s.eventually(func() error {
		if findSeries(scrape(), fmt.Sprintf(`evenkeel_replica_seconds_short_total{balancer="pooled",namespace=%q} 0`+"\n", s.ns)) == nil {
			return errors.New("no replica has been short")
		}
		return findSeries(scrape(), "# TYPE evenkeel_replica_seconds_short_total counter")
	})

	exported := append(scrape(), inError...)
	for _, file := range []string{"config/monitoring/alerts.yaml", "config/monitoring/dashboard.json", "docs/reference/metrics.md"} {
		text, err := os.ReadFile(cluster.Path(file))
		s.must(err)
		if err := checkQueries(strings.ReplaceAll(string(text), `\"`, `"`), exported); err != nil {
			s.Errorf("%s: %v", file, err)
		}
	}

	// Series go with their policy, their target and their Balancer.
	expectGone := func(label string) {
		s.eventually(func() error {
			if findSeries(scrape(), "evenkeel_", label) == nil {
				return fmt.Errorf("series with %s remain", label)
			}
			return nil
		})
	}
	s.admin("delete", "balancerpolicy", s.ns)
	expectGone(`policy="`)
	s.kubectl("patch", "balancer/web", "--type=json", "-p", `[{"op": "remove", "path": "/spec/targets/0"}, {"op": "remove", "path": "/spec/policy"}]`)
	expectGone(`target="spot"`)
	s.must(findSeries(scrape(), "evenkeel_", `target="on-demand"`))
	s.kubectl("delete", "balancers", "--all")
	expectGone(`balancer="`)
}

var (
	// metricUse matches a metric with its selector, and the labels that it is grouped by.
	metricUse    = regexp.MustCompile(`(?:by \(([^)]*)\) \((?:rate\(|increase\()?)?((?:evenkeel|leader_election)_\w+)(?:\{([^}]*)\})?`)
	labelMatcher = regexp.MustCompile(`\w+="(?:[^$"]+")?`) // without the value, if that is a dashboard variable
)

// checkQueries finds a series for each use of a metric, with the labels that the use names.
func checkQueries(text string, exported []string) error {
	uses := metricUse.FindAllStringSubmatch(text, -1)
	if len(uses) == 0 {
		return errors.New("it names no metric")
	}
	var problems []error
	for _, use := range uses {
		grouping, metric, selector := use[1], use[2], use[3]
		labels := labelMatcher.FindAllString(selector, -1)
		for label := range strings.FieldsSeq(strings.ReplaceAll(grouping, ",", " ")) {
			labels = append(labels, label+`="`)
		}
		if len(labels) == 0 && findSeries(exported, "# TYPE "+metric+" ") == nil {
			continue // The manual names a histogram without its suffix.
		}
		problems = append(problems, findSeries(exported, metric+"{", labels...))
	}
	return errors.Join(problems...)
}

func findSeries(exported []string, prefix string, labels ...string) error {
	for _, line := range exported {
		if strings.HasPrefix(line+"\n", prefix) && !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(line, label) }) {
			return nil
		}
	}
	return fmt.Errorf("no series %s %s", prefix, strings.Join(labels, " "))
}
