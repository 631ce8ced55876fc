package karpenter_test

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

const (
	// A node has 1.9 CPUs for pods, and so holds four.
	podCPU, perNode = "450m", 4
	// notice is how long an interrupted node lasts.
	notice = 120 * time.Second
	// firstDrifts is how long Karpenter takes to begin all the other cases' drifts. As it begins one, it launches nodes for the pods
	// of any NodePool. If it is providing for an interruption or for growth just then, those get their nodes twice, with or without Evenkeel.
	firstDrifts = 45 * time.Second
	// firstInterruptions is when the other cases' interruptions have had their nodes launched. Each new pod in the cluster
	// prolongs Karpenter's batch, up to 10 s.
	firstInterruptions = firstDrifts + 30*time.Second
	// calm is longer than a node and a pod take to start together, so that what has stood still for so long is at rest.
	calm     = 90 * time.Second
	patience = 20 * time.Minute
)

// service is the Deployment "web" in a namespace of its own, with a NodePool for spot and one for on-demand nodes.
type service struct {
	*testing.T
	ns       string
	replicas int
	evenkeel bool

	// The rest is since mark.
	began, sampled, changed time.Time
	old, known              map[string]bool
	tally
}

// tally is what a disruption has cost.
type tally struct {
	// lost is in replica-seconds.
	lost                          float64
	fewest, nodes, onDemand, pods int
	// replaced is how long it took until all the replicas were available on other nodes.
	took, replaced time.Duration
}

var notInNames = regexp.MustCompile(`^Test[A-Za-z]*/|[^A-Za-z0-9]+`)

// newService makes the NodePools. expireAfter is that of their first nodes.
func newService(t *testing.T, replicas int, evenkeel bool, expireAfter string) *service {
	t.Helper()
	s := &service{T: t, ns: strings.Trim(strings.ToLower(notInNames.ReplaceAllString(t.Name(), "-")), "-"), replicas: replicas, evenkeel: evenkeel}
	s.must(shared.EnsureNamespace(t.Context(), s.ns))
	for capacity, weight := range map[string]int{"spot": 2, "on-demand": 1} {
		s.apply(`
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: %[1]s-%[2]s}
spec:
  weight: %[3]d
  disruption: {consolidateAfter: Never}
  template:
    metadata: {labels: {service: %[1]s}}
    spec:
      expireAfter: %[4]s
      nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: slow}
      requirements:
      - {key: karpenter.sh/capacity-type, operator: In, values: [%[2]s]}
      - {key: node.kubernetes.io/instance-type, operator: In, values: [c-2x-amd64-linux]}
`, s.ns, capacity, weight, cmp.Or(expireAfter, "Never"))
	}
	return s
}

func (s *service) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *service) kubectl(args ...string) string {
	s.Helper()
	out, err := shared.Kubectl(s.Context(), append(args, "--namespace", s.ns)...)
	s.must(err)
	return out
}

func (s *service) apply(format string, args ...any) {
	s.Helper()
	_, err := shared.KubectlWithInput(s.Context(), fmt.Sprintf(format, args...), "apply", "--namespace", s.ns, "-f", "-")
	s.must(err)
}

// editPool patches the spec of the spot or the on-demand NodePool.
func (s *service) editPool(capacity, spec string) {
	s.Helper()
	s.kubectl("patch", "nodepool", s.ns+"-"+capacity, "--type=merge", "-p", "spec: "+spec)
}

// deployment has pods that take 20 s to start. annotations and spec are further lines of its template.
func (s *service) deployment(name string, replicas int, cpu, annotations, spec string) {
	s.Helper()
	s.apply(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata:
      labels: {app: %[1]s}
      annotations: {e2e.evenkeel.test/start: 20s, %[5]s}
    spec:
      nodeSelector: {service: %[3]s}
      containers: [{name: main, image: web, resources: {requests: {cpu: %[4]s}}}]
      %[6]s
`, name, replicas, s.ns, cpu, annotations, spec)
}

// start runs the Deployment, under a budget if that flag is given, and with the Balancer that init writes. From then on Karpenter consolidates at once.
func (s *service) start(budget string) {
	s.Helper()
	s.deployment("web", s.replicas, podCPU, "", "")
	s.await("its replicas", func() bool { return s.available("web") == s.replicas })
	if budget != "" {
		s.kubectl("create", "poddisruptionbudget", "web", "--selector=app=web", budget)
	}
	if s.evenkeel {
		manifest, err := shared.KubectlCommand(s.Context(), "balancer", "init", "web", "--namespace", s.ns).Output()
		s.must(err)
		s.apply("%s", manifest)
		s.kubectl("balancer", "status", "web", "--wait")
	}
	s.mark()
	for _, capacity := range []string{"spot", "on-demand"} {
		s.editPool(capacity, "{disruption: {consolidateAfter: 0s}}")
	}
}

func (s *service) podsOf(app string) []corev1.Pod {
	var list corev1.PodList
	s.must(seen.List(s.Context(), &list, client.InNamespace(s.ns), client.MatchingLabels{"app": app}))
	return list.Items
}

func (s *service) available(app string) (n int) {
	for _, pod := range s.podsOf(app) {
		if observe.Available(&pod) {
			n++
		}
	}
	return n
}

func (s *service) claims() []unstructured.Unstructured {
	var list unstructured.UnstructuredList
	list.SetAPIVersion("karpenter.sh/v1")
	list.SetKind("NodeClaimList")
	s.must(seen.List(s.Context(), &list, client.MatchingLabels{"service": s.ns}))
	return list.Items
}

func isSpot(claim unstructured.Unstructured) bool {
	return strings.HasSuffix(claim.GetLabels()["karpenter.sh/nodepool"], "-spot")
}

// usedNodes names those that have a pod of the Deployment.
func (s *service) usedNodes() []string {
	used := map[string]bool{}
	for _, pod := range s.podsOf("web") {
		used[pod.Spec.NodeName] = true
	}
	return slices.Sorted(maps.Keys(used))
}

// mark begins a new tally.
func (s *service) mark() {
	s.known, s.old = map[string]bool{}, map[string]bool{}
	s.sample()
	for _, node := range s.usedNodes() {
		s.old[node] = true
	}
	s.began, s.tally = time.Now(), tally{fewest: s.available("web")}
}

func (s *service) sample() {
	now, available := time.Now(), s.available("web")
	s.lost += float64(max(s.replicas-available, 0)) * now.Sub(cmp.Or(s.sampled, now)).Seconds()
	s.sampled, s.fewest = now, min(s.fewest, available)
	isNew := func(name string) bool {
		defer func() { s.known[name] = true }()
		return !s.known[name]
	}
	busy := available != s.replicas
	moved := 0
	for _, pod := range s.podsOf("web") {
		if isNew(pod.Name) {
			s.pods, busy = s.pods+1, true
		}
		if observe.Available(&pod) && !s.old[pod.Spec.NodeName] {
			moved++
		}
	}
	if moved >= s.replicas && s.replaced == 0 {
		s.replaced = now.Sub(s.began)
	}
	for _, claim := range s.claims() {
		if busy = busy || claim.GetDeletionTimestamp() != nil; isNew(claim.GetName()) {
			if s.nodes, busy = s.nodes+1, true; !isSpot(claim) {
				s.onDemand++
			}
		}
	}
	if busy {
		s.changed = now
	}
}

func (s *service) await(what string, reached func() bool) {
	s.Helper()
	for deadline := time.Now().Add(patience); !reached(); time.Sleep(100 * time.Millisecond) {
		if s.known != nil {
			s.sample()
		}
		if time.Now().After(deadline) {
			s.Fatalf("no %s after %s:\n%s", what, patience, s.kubectl("get", "pods,balancers", "-o", "wide"))
		}
	}
}

// rest waits until something has happened, and all has then stood still.
func (s *service) rest(what string, happened func() bool) tally {
	s.Helper()
	s.await(what, happened)
	// It may have happened since the last sample, and after a long calm.
	s.sample()
	s.await("rest", func() bool { return time.Since(s.changed) > calm })
	s.took = s.changed.Sub(s.began).Round(time.Second)
	s.Logf("%+v", s.tally)
	return s.tally
}

// movedOff is true once no pod is on a node that had one at the mark.
func (s *service) movedOff() bool {
	return !slices.ContainsFunc(s.usedNodes(), func(node string) bool { return s.old[node] })
}

// beginAfter lets the other cases go first, and then starts the clock again.
func (s *service) beginAfter(d time.Duration) {
	s.Helper()
	s.await("a quiet moment", func() bool { return time.Since(s.began) > d })
	s.began = time.Now()
}

// interrupt does what Karpenter's AWS provider does on a notice, and then what the cloud does.
func (s *service) interrupt(after time.Duration, nodes ...string) {
	s.Helper()
	s.beginAfter(after)
	ends := s.began.Add(notice)
	for _, claim := range s.claims() {
		if node, _, _ := unstructured.NestedString(claim.Object, "status", "nodeName"); slices.Contains(nodes, node) {
			s.must(shared.Client.Delete(s.Context(), claim.DeepCopy()))
		}
	}
	s.await("end of the notice", func() bool { return time.Now().After(ends) })
	for _, pod := range s.podsOf("web") {
		if slices.Contains(nodes, pod.Spec.NodeName) {
			s.must(client.IgnoreNotFound(shared.Client.Delete(s.Context(), &pod, client.GracePeriodSeconds(0))))
		}
	}
}

// expectNeverBlocked goes by the events, which outlast a block.
func (s *service) expectNeverBlocked() {
	s.Helper()
	if events := s.kubectl("get", "events", "--field-selector=reason=TargetBlocked", "-o", "jsonpath={.items[*].message}"); events != "" {
		s.Errorf("a pool was blocked: %s", events)
	}
}
