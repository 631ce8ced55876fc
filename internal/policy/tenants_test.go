package policy

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/spec"
)

func node(text string, taints ...corev1.Taint) nodes.Node {
	set, _ := labels.ConvertSelectorToLabelsMap(text)
	return nodes.Trim(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: set}, Spec: corev1.NodeSpec{Taints: taints}})
}

// tenants plays a policy with one pool, over Deployments that are given as NAMESPACE/NAME.
type tenants struct {
	Input
	policy *v1alpha1.BalancerPolicy
}

func newTenants(turns int32, keys ...string) *tenants {
	c := &tenants{Input: settled("", turns)}
	c.policy = c.Policies[0].Policy
	c.policy.Spec.Template.Spec.Targets[0].Overlay.NodeSelector = map[string]string{"type": "spot"}
	c.policy.Status.Memory.Proven = c.policy.Spec.Template.Spec.DeepCopy()
	c.Policies[0].SeesNodes, c.Policies[0].Nodes = true, []nodes.Node{node("type=spot")}
	for _, key := range keys {
		namespace, name, _ := strings.Cut(key, "/")
		c.Policies[0].Workloads = append(c.Policies[0].Workloads, Workload{Namespace: namespace, Name: name, Steady: true, Sound: true})
	}
	return c
}

func numbered(namespace string, n int) (keys []string) {
	for i := range n {
		keys = append(keys, fmt.Sprintf("%s/s%03d", namespace, i))
	}
	return keys
}

// pass stores the status, makes the writes, and gives every Balancer the status that report fills in.
func (c *tenants) pass(after time.Duration, report func(*v1alpha1.Balancer)) Outcome {
	c.Now = c.Now.Add(after)
	o := Make(c.Input)
	c.policy.Status = o.Policies[0].Status
	for _, w := range append(o.Writes, o.Policies[0].Writes...) {
		if c.Balancers = slices.DeleteFunc(slices.Clone(c.Balancers), func(b v1alpha1.Balancer) bool { return keyOf(&b) == keyOf(w.Balancer()) }); w.After != nil {
			c.Balancers = append(c.Balancers, *w.After)
		}
	}
	for i := range c.Balancers {
		b := &c.Balancers[i]
		b.Status = v1alpha1.BalancerStatus{BalancerPolicy: b.Status.BalancerPolicy, Workload: &v1alpha1.WorkloadStatus{}, Targets: []v1alpha1.TargetStatus{{Name: "spot"}}}
		ready(b, false, v1alpha1.ReasonMoving)
		report(b)
		ask(b)
	}
	return o.Policies[0]
}

func ready(b *v1alpha1.Balancer, is bool, reason string) {
	b.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: reason}}
	if is {
		b.Status.Conditions[0].Status = metav1.ConditionTrue
	}
}

func running(b *v1alpha1.Balancer) {
	b.Status.Targets[0].AvailableReplicas, b.Status.Targets[0].Memory.Overlay = 1, spec.Pool(b, 0).Digest
	ready(b, true, v1alpha1.ReasonAtGoal)
}

func blocked(b *v1alpha1.Balancer) { b.Status.Targets[0].Blocked = &v1alpha1.Blocked{Needed: true} }

// try has the first namespace to get the template behave as first, and the others as rest. It returns how long the trial took, or 0 if it did not pass.
func (c *tenants) try(first, rest func(*v1alpha1.Balancer)) (took time.Duration) {
	c.policy.Status.Memory.Proven = nil
	var tenant string
	for took < 20*time.Minute {
		took += time.Second
		if c.pass(time.Second, func(b *v1alpha1.Balancer) {
			if tenant == "" || tenant == b.Namespace {
				tenant = b.Namespace
				first(b)
			} else {
				rest(b)
			}
		}).Status.Trial == nil {
			return took
		}
	}
	return 0
}

func TestOneTenantCannotPassATrial(t *testing.T) {
	tainted := func(c *tenants) {
		c.Policies[0].Nodes = []nodes.Node{node("type=spot", corev1.Taint{Key: "spot", Value: "true", Effect: corev1.TaintEffectNoSchedule})}
	}
	patched := func(patch string) func(*tenants) {
		return func(c *tenants) {
			c.policy.Spec.Template.Spec.Targets[0].Overlay.Patch = &runtime.RawExtension{Raw: []byte(patch)}
		}
	}
	for name, c := range map[string]struct {
		change func(*tenants)
		// alone is whether one namespace's pod passes it, and together whether those of two do.
		alone, together bool
	}{
		"a node bears it out":          {func(*tenants) {}, true, true},
		"a typo in the selector":       {func(c *tenants) { c.Policies[0].Nodes = []nodes.Node{node("type=other")} }, false, false},
		"a typo in a patch's selector": {patched(`{"spec": {"nodeSelector": {"arch": "amr64"}}}`), false, false},
		"a patch":                      {patched(`{"spec": {"runtimeClassName": "gvisor"}}`), false, true},
		"no toleration":                {tainted, false, true},
		"a typo in a toleration's value": {func(c *tenants) {
			tainted(c)
			c.policy.Spec.Template.Spec.Targets[0].Overlay.Tolerations = []v1alpha1.Toleration{{Key: "spot", Value: "ture"}}
		}, false, true},
		"no right to read nodes": {func(c *tenants) { c.Policies[0].SeesNodes, c.Policies[0].Nodes = false, nil }, false, true},
	} {
		passes := func(rest func(*v1alpha1.Balancer)) bool {
			world := newTenants(1, "a/web", "b/web")
			c.change(world)
			return world.try(running, rest) > 0
		}
		if alone, together := passes(blocked), passes(running); alone != c.alone || together != c.together {
			t.Errorf("%s: want it passed by one %t and by two %t, have %t and %t", name, c.alone, c.together, alone, together)
		}
	}
}

func TestOneTenantCannotStallATrial(t *testing.T) {
	for name, c := range map[string]struct {
		trouble func(*v1alpha1.Balancer)
		within  time.Duration
	}{
		"its quota is used up":    {func(b *v1alpha1.Balancer) { ready(b, false, v1alpha1.ReasonOutOfQuota) }, 10 * time.Second},
		"its pods are refused":    {func(b *v1alpha1.Balancer) { ready(b, false, v1alpha1.ReasonPodWriteFailed) }, 10 * time.Second},
		"its pods fit no node":    {blocked, 10 * time.Second},
		"it never says anything":  {func(*v1alpha1.Balancer) {}, leastRound + 10*time.Second},
		"it never ends its move":  {func(b *v1alpha1.Balancer) { running(b); ready(b, false, v1alpha1.ReasonMoving) }, leastRound + 10*time.Second},
		"it stays at its one pod": {func(b *v1alpha1.Balancer) { running(b); b.Status.Workload.OnTrial = true }, leastRound + 10*time.Second},
	} {
		for _, turns := range []int32{1, 10} {
			world := newTenants(turns, slices.Concat(numbered("a", 20), numbered("b", 20))...)
			if took := world.try(c.trouble, running); took == 0 || took > c.within {
				t.Errorf("%s, with %d turns: want the trial passed within %s, have %s", name, turns, c.within, took)
			}
		}
	}
}

func TestAStalledTrialStaysSmall(t *testing.T) {
	c := newTenants(10, slices.Concat(numbered("a", 20), numbered("b", 20))...)
	c.policy.Status.Memory.Proven = nil
	tried := map[string]bool{}
	for minute := range 12 * 60 {
		c.pass(time.Minute, blocked)
		for _, key := range c.policy.Status.Trial.Deployments {
			tried[key] = true
		}
		if reason := c.policy.Status.Conditions[0].Reason; len(c.Balancers) > mostTrying || minute > 0 && reason != "TrialStalled" {
			t.Fatalf("after %d minutes it is %s, with %d Balancers", minute, reason, len(c.Balancers))
		}
	}
	if rounds := c.policy.Status.Trial.Rounds; rounds > 16 || len(tried) < 30 {
		t.Errorf("%d Deployments have tried in %d rounds", len(tried), rounds)
	}
}

func TestAFirstTemplateWhoseMovesStallReachesFew(t *testing.T) {
	c := newTenants(10, slices.Concat(numbered("a", 20), numbered("b", 20))...)
	c.policy.Status.Memory.Proven = nil
	for minute := range 12 * 60 {
		if c.pass(time.Minute, func(b *v1alpha1.Balancer) { running(b); ready(b, false, v1alpha1.ReasonNoRoom) }); len(c.Balancers) > mostTrying {
			t.Fatalf("after %d minutes, %d Deployments have it", minute, len(c.Balancers))
		}
	}
}

func TestNoPoolWaitsForASecondNamespaceThatHasNoQuota(t *testing.T) {
	c := newTenants(10, append(numbered("a", 20), "b/web")...)
	c.policy.Spec.Template.Spec.Targets[0].Overlay.Patch = &runtime.RawExtension{Raw: []byte(`{"spec": {"runtimeClassName": "gvisor"}}`)}
	report := func(b *v1alpha1.Balancer) {
		if ready(b, false, v1alpha1.ReasonOutOfQuota); b.Namespace == "a" {
			running(b)
		}
	}
	if took := c.try(report, report); took == 0 || took > 10*time.Second {
		t.Errorf("it took %s, and is %+v", took, c.policy.Status.Trial)
	}
}

func TestAFirstTrialCopiesNothingFromABalancer(t *testing.T) {
	c := newTenants(1, "a/mine", "a/theirs")
	c.pass(0, running)
	c.policy.Status.Memory.Proven = nil
	c.policy.Status.Trial = &v1alpha1.Trial{Template: digest(c.policy.Spec.Template.Spec), Deployments: []string{"a/mine"}, UntriedPools: []string{"spot"}}
	theirs := &c.Balancers[1].Spec
	theirs.WorkloadRef.Name, theirs.Targets = "mine", []v1alpha1.Target{{Name: "spot", Overlay: &v1alpha1.Overlay{Patch: &runtime.RawExtension{Raw: []byte(`{"spec": {"hostPID": true}}`)}}}}
	c.Balancers[0].Status.Targets, c.Balancers[1].Status.Targets = nil, nil
	c.pass(time.Second, blocked)
	if len(c.Balancers) != 1 || c.Balancers[0].Name != "mine" {
		t.Errorf("want the edited Balancer deleted, have %+v", c.Balancers)
	}
}

func TestWritesAreSharedBetweenNamespaces(t *testing.T) {
	c := newTenants(1, slices.Concat(numbered("aaa", 100), numbered("b", 3), numbered("c", 100))...)
	count := func(writes []Write) string {
		n := map[string]int{}
		for _, w := range writes {
			n[w.Balancer().Namespace]++
		}
		return fmt.Sprint(n)
	}
	const fair = "map[aaa:19 b:3 c:18]"
	if have := count(Make(c.Input).Policies[0].Writes); have != fair {
		t.Errorf("want the creates %s, have %s", fair, have)
	}
	for range 6 {
		c.pass(0, running)
	}
	slices.SortFunc(c.Balancers, func(a, b v1alpha1.Balancer) int { return strings.Compare(keyOf(&a), keyOf(&b)) })
	if c.Policies[0].Workloads = nil; count(Make(c.Input).Writes) != fair {
		t.Errorf("want the deletions %s, have %s", fair, count(Make(c.Input).Writes))
	}
}

func TestAWriteThatFailsWaits(t *testing.T) {
	for name, c := range map[string]struct {
		failing []string
		count   int
		want    string
	}{
		"once":                  {[]string{"a/web"}, 1, "Moving"},
		"again and again":       {[]string{"a/web"}, 4, "AtGoal"},
		"in several namespaces": {[]string{"a/web", "b/web"}, 4, "Moving"},
	} {
		world := newTenants(1, "a/web", "b/web")
		retry := epoch.Add(time.Minute)
		world.Failures = map[string]Failure{}
		for _, w := range Make(world.Input).Policies[0].Writes {
			if slices.Contains(c.failing, keyOf(w.After)) {
				world.Failures[keyOf(w.After)] = Failure{Version: w.Version, Message: "504", Count: c.count, RetryAt: retry}
			}
		}
		world.pass(0, running)
		if reason := world.pass(time.Second, running).Status.Conditions[0].Reason; reason != c.want || len(world.Balancers) != 2-len(c.failing) || !Make(world.Input).Wake.Equal(retry) {
			t.Errorf("%s: want %s and a wait, have %s with %d Balancers", name, c.want, reason, len(world.Balancers))
		}
		if world.pass(time.Minute, running); len(world.Balancers) != 2 {
			t.Errorf("%s: it was not tried again", name)
		}
	}
}

func TestTurnsAreSharedBetweenNamespaces(t *testing.T) {
	endless := func(b *v1alpha1.Balancer) {
		b.Status.DeferredReplicas, b.Status.Progress = 1, &v1alpha1.Progress{Moving: true}
	}
	probing := func(b *v1alpha1.Balancer) { blocked(b); b.Status.Targets[0].Blocked.ProbeUpSince = &metav1.MicroTime{} }
	for name, c := range map[string]struct {
		turns  int32
		need   func(*v1alpha1.Balancer)
		late   bool
		within time.Duration
	}{
		"both ask at once":               {2, endless, false, 0},
		"one has all the turns":          {10, endless, true, leastRound},
		"one has the only turn":          {1, endless, true, 10 * time.Minute},
		"both ask to probe at once":      {10, blocked, false, 0},
		"one's probes never start":       {10, blocked, true, leastRound},
		"one's probes never have stayed": {10, probing, true, leastRound},
	} {
		world := newTenants(c.turns, append(numbered("aaa", 30), "b/web")...)
		if c.late {
			for range 2 {
				world.pass(0, func(b *v1alpha1.Balancer) {
					if running(b); b.Namespace == "aaa" {
						b.Status.Targets[0].AvailableReplicas = 0
						c.need(b)
					}
				})
			}
		}
		world.pass(0, c.need)
		if turns := world.pass(c.within, c.need).Status.Turns; turnOf(turns, "b/web") == nil {
			t.Errorf("%s: want a turn for b within %s, have %v", name, c.within, turns)
		}
	}
}

func TestOneTenantKeepsNoTurnForEver(t *testing.T) {
	moving := func(b *v1alpha1.Balancer) { b.Status.DeferredReplicas = 1 }
	for name, c := range map[string]struct{ even, odd, other func(*v1alpha1.Balancer) }{
		"its moves against a probe": {moving, moving, blocked},
		"it changes its reason":     {moving, func(b *v1alpha1.Balancer) { blocked(b); b.Status.Targets[0].Blocked.ProbeUpSince = &metav1.MicroTime{} }, moving},
	} {
		world, served := newTenants(1, "aaa/web", "b/web"), false
		for n := range 40 {
			turns := world.pass(20*time.Second, func(b *v1alpha1.Balancer) {
				if b.Namespace == "aaa" {
					[]func(*v1alpha1.Balancer){c.even, c.odd}[n%2](b)
				} else if n > 0 {
					c.other(b)
				}
			}).Status.Turns
			served = served || turnOf(turns, "b/web") != nil
		}
		if !served {
			t.Errorf("%s: the other namespace has had no turn", name)
		}
	}
}

func TestMoreMovesWithNoQuotaThanTurnsKeepNoPolicyWaiting(t *testing.T) {
	c := newTenants(2, "a/one", "a/two", "a/three", "b/web", "c/web")
	for second := range 3600 {
		status := c.pass(time.Second, func(b *v1alpha1.Balancer) {
			if b.Status.DeferredReplicas = 1; turnOf(c.policy.Status.Turns, keyOf(b)) != nil {
				since := turnOf(c.policy.Status.Turns, keyOf(b)).Since
				b.Status.Progress = &v1alpha1.Progress{Moving: true, StartTime: since, LastAdvanceTime: since}
				ready(b, false, v1alpha1.ReasonOutOfQuota)
			}
		}).Status
		if second > 120 && status.Conditions[0].Reason != "SomeInTrouble" {
			t.Fatalf("after %d s it has %+v", second, status)
		}
	}
}

func TestASlowMoveUnderATightQuotaIsNotDone(t *testing.T) {
	c := newTenants(1, "a/web")
	for range 10 {
		if status := c.pass(20*time.Second, func(b *v1alpha1.Balancer) {
			b.Status.DeferredReplicas, b.Status.Targets[0].RequestedReplicas, b.Status.Progress = 1, 1, &v1alpha1.Progress{Moving: true}
			ready(b, false, v1alpha1.ReasonOutOfQuota)
		}).Status; status.Conditions[0].Reason != "Moving" {
			t.Fatalf("it has %+v", status)
		}
	}
}

func TestAMoveThatGetsNowhereKeepsNoPolicyWaiting(t *testing.T) {
	for name, c := range map[string]struct {
		reason, overrides string
		after             time.Duration
	}{
		"no quota":          {v1alpha1.ReasonOutOfQuota, "", leastTurn},
		"a raised deadline": {v1alpha1.ReasonMoving, "policy: {easing: {progressDeadlineSeconds: 999999}}", 10 * time.Minute},
	} {
		world := newTenants(1, "a/web")
		world.Policies[0].Workloads[0].Own, _ = Override(world.policy.Spec.Template.Spec, c.overrides)
		stuck := func(b *v1alpha1.Balancer) {
			b.Status.DeferredReplicas, b.Status.Progress = 1, &v1alpha1.Progress{Moving: true, StartTime: metav1.NewMicroTime(epoch), LastAdvanceTime: metav1.NewMicroTime(epoch)}
			ready(b, false, c.reason)
		}
		world.pass(0, stuck)
		before, wake := world.pass(time.Second, stuck).Status.Conditions[0].Reason, Make(world.Input).Wake
		if after := world.pass(c.after, stuck).Status.Conditions[0].Reason; before != "Moving" || after != "SomeInTrouble" || !wake.Equal(epoch.Add(c.after)) {
			t.Errorf("%s: it was %s, and then %s, with a pass due at %s", name, before, after, wake)
		}
	}
}
