package e2e

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
)

var drainedBalancers = flag.Int("drained-balancers", 12, "how many Balancers TestPoolDrainEmptiesAZone runs, in four namespaces")

// awaitDrain waits until the PoolDrain that names a pool has a condition with all these words.
func (s *scenario) awaitDrain(pool string, words ...string) (found v1alpha1.PoolDrain) {
	s.Helper()
	s.eventually(func() error {
		var list v1alpha1.PoolDrainList
		s.must(s.cluster.Client.List(s.ctx, &list))
		for _, d := range list.Items {
			c := meta.FindStatusCondition(d.Status.Conditions, v1alpha1.ConditionDrained)
			if found = d; d.Spec.Names[0] == pool && c != nil && c.ObservedGeneration == d.Generation && mentions(c.Reason+": "+c.Message, words...) {
				return nil
			}
		}
		return fmt.Errorf("want a drain of %s with %q, have %+v", pool, words, list.Items)
	})
	return found
}

// everywhere runs the plugin with no namespace.
func (s *scenario) everywhere(line string, words ...string) {
	s.Helper()
	if out := s.admin(strings.Fields(line)...); !mentions(strings.Join(strings.Fields(out), " "), words...) {
		s.Fatalf("%s: want %q, have:\n%s", line, words, out)
	}
}

// services is a namespace with some Balancers, each of which has two replicas in zone a and two in zone b.
type services struct {
	*scenario
	names []string
}

// add makes the Balancer's first target the only member of a group with the zone's name.
func (n *services) add(name, zone string, pool fixture.Pool, change func(*v1alpha1.Balancer)) {
	b := fixture.Proportional(n.ns, 4, map[string]int64{name + "-a": 1, name + "-b": 1})
	b.Name, b.Labels = name, map[string]string{"tier": "web"}
	b.Spec.Policy.Proportions.TargetProportions = map[string]int64{zone: 1, name + "-b": 1}
	b.Spec.Policy.Groups = []v1alpha1.Group{inOrder(zone, name+"-a")}
	change(b)
	n.create(n.target(name+"-a", pool, 2).Deployment(), n.target(name+"-b", pool, 2).Deployment(), b)
	n.names = append(n.names, name)
}

// settleAt requires those that are not named web to stay as they began.
func (n *services) settleAt(a, b int) {
	n.Helper()
	want := sizes{}
	for _, name := range n.names {
		if want[name+"-a"], want[name+"-b"] = 2, 2; strings.HasPrefix(name, "web") {
			want[name+"-a"], want[name+"-b"] = a, b
		}
	}
	n.settle(want)
}

func (n *services) expectEachWithin(floor, ceiling int) {
	n.Helper()
	for _, now := range n.record() {
		for _, name := range n.names {
			own := observe.Sample{Targets: map[string]observe.Count{"a": now.Targets[name+"-a"], "b": now.Targets[name+"-b"]}}
			if own.Available() < floor || own.Requested() > ceiling {
				n.Fatalf("%s/%s had %s", n.ns, name, own)
			}
		}
	}
}

func TestPoolDrainEmptiesAZone(t *testing.T) {
	runAlone(t, func(s *scenario) {
		zone, pool, count := s.ns, s.pool("all", fixture.Unlimited), *drainedBalancers
		all := []*services{{scenario: s}, {scenario: newScenario(t, s.cluster)}, {scenario: newScenario(t, s.cluster)}, {scenario: newScenario(t, s.cluster)}}
		each := func(do func(*services)) {
			for _, n := range all {
				do(n)
			}
		}
		for i := range count - 1 {
			all[i%len(all)].add(fmt.Sprint("web-", i), zone, pool, func(*v1alpha1.Balancer) {})
		}
		all[1].add("cramped", zone, pool, func(b *v1alpha1.Balancer) { b.Spec.Targets[1].MaxReplicas = new(int64(2)) })
		all[2].add("exempt", zone, pool, func(b *v1alpha1.Balancer) { b.Labels["tier"] = "db" })
		each(func(n *services) {
			n.settleAt(2, 2)
			n.kubectl("wait", "balancers", "--all", "--for=condition=Ready", "--timeout="+patience.String())
			n.mark()
		})

		command := "balancer drain-pool " + zone + " -l tier!=db"
		touches := []string{fmt.Sprintf("Balancers: %d. Replicas to move: %d.", count, 2*count-2), "cramped cramped-a 2 2 (NoRoom)"}
		s.everywhere(command+" --dry-run", append(touches, "would be created")...)
		if drains := s.admin("get", "pooldrains", "-o", "name"); strings.Contains(drains, zone) {
			s.Fatalf("a dry run made %s", drains)
		}
		began := time.Now()
		s.everywhere(command+" --for 2h", append(touches, "is created, and ends after 2h")...)
		s.Cleanup(func() { s.everywhere("balancer undrain-pool "+zone, "is deleted") })
		s.await("a first step", func(now observe.Sample) bool { return now.Targets["web-0-b"].Requested > 2 })
		s.must(s.controller.Kill())
		s.must(s.controller.Start())

		each(func(n *services) { n.settleAt(0, 4) })
		d := s.awaitDrain(zone, "Stalled", fmt.Sprintf("%d of %d Balancers are done, and 2 replicas are left", count-1, count))
		s.Logf("%d Balancers were drained in %.1f s, with a restart", count, time.Since(began).Seconds())
		if stalls := d.Status.Stalls; len(stalls) != 1 || stalls[0].Namespace != all[1].ns || stalls[0].Name != "cramped" || stalls[0].Reason != "NoRoom" {
			s.Errorf("the stalls are %+v", stalls)
		}
		if b := s.balancerNamed("web-0"); b.Generation != 1 || b.Status.Targets[0].DrainedBy != d.Name {
			s.Errorf("web-0 has generation %d and the targets %+v", b.Generation, b.Status.Targets)
		}

		s.everywhere(command+" --for 3s", "is renewed")
		s.awaitDrain(zone, "Expired")
		began = time.Now()
		each(func(n *services) { n.settleAt(2, 2) })
		s.Logf("and came back in %.1f s", time.Since(began).Seconds())
		each(func(n *services) { n.expectEachWithin(4, 5) })
		all[1].expectUntouched("cramped-a", 2)
		all[2].expectUntouched("exempt-a", 2)
	})
}

func TestPoolDrainFollowsANamespaceAndDoesNotWaitForAWindow(t *testing.T) {
	run(t, func(s *scenario) {
		b, spot := s.spotFirst(4), s.ns
		b.Spec.Targets[0].Name, b.Spec.Policy.Priorities.TargetOrder[0] = spot, spot
		b.Spec.Policy.Easing = &v1alpha1.Easing{Windows: []v1alpha1.Window{{Start: time.Now().UTC().Add(12 * time.Hour).Format("4 15 * * *"), DurationSeconds: 60}}}
		s.start(b.DeepCopy(), sizes{"spot": 4, "ondemand": 0})
		d := &v1alpha1.PoolDrain{ObjectMeta: metav1.ObjectMeta{Name: s.ns}, Spec: v1alpha1.PoolDrainSpec{
			Names: []string{spot}, NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"outage": "yes"}},
		}}
		s.must(s.cluster.Client.Create(s.ctx, d))
		s.Cleanup(func() { s.must(client.IgnoreNotFound(s.cluster.Client.Delete(s.ctx, d))) })
		s.awaitDrain(spot, "NoMatch")

		s.kubectl("label", "namespace", s.ns, "outage=yes")
		s.kubectl("wait", "pooldrain/"+d.Name, "--for=condition=Drained", "--timeout="+patience.String())
		s.settle(sizes{"spot": 0, "ondemand": 4})
		s.awaitEvent("DrainStarted", d.Name)
		s.pluginSays("balancer status web --wait", true, "Ready, drained", "PoolDrain "+d.Name)
		if plan := s.plan(s.documents(b)); plan.Steps != 0 || !mentions(strings.Join(plan.Notes, " "), "PoolDrain "+d.Name) {
			s.Errorf("the plan ignores the drain: %+v", plan)
		}

		// The way back is a return like any other.
		s.everywhere("balancer undrain-pool "+spot, "is deleted")
		s.awaitCondition(v1alpha1.ConditionReady, true, "WaitingForWindow")
		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Policy.Easing = nil })
		s.settle(sizes{"spot": 4, "ondemand": 0})

		s.pluginSays("balancer drain-pool typo", false, `has a target or a group "typo"`)
		s.pluginSays("balancer drain-pool "+spot, true, "Balancers: 1.", "lasts until undrain-pool")
		s.settle(sizes{"spot": 0, "ondemand": 4})
		s.everywhere("balancer undrain-pool "+spot, "is deleted")
		s.settle(sizes{"spot": 4, "ondemand": 0})
		s.expectBounds(4, 5)
	})
}

func TestPoolDrainNeedsAGrantForTheCluster(t *testing.T) {
	run(t, func(s *scenario) {
		sample, err := os.ReadFile(samplePath("placement/drain.yaml"))
		s.must(err)
		create := func(user string) (string, error) {
			return s.tryKubectl(string(sample), "create", "--dry-run=server", "--as", user, "-f", "-")
		}
		owner, operator := s.ns+"-owner", s.ns+"-operator"
		for _, role := range []string{"admin", "cluster-admin", "evenkeel-pool-drainer"} {
			s.kubectl("create", "rolebinding", role, "--clusterrole="+role, "--user="+owner)
		}
		for user, role := range map[string]string{owner: "admin", operator: "evenkeel-pool-drainer"} {
			s.admin("create", "clusterrolebinding", user, "--clusterrole="+role, "--user="+user)
			s.Cleanup(func() { s.admin("delete", "clusterrolebinding", user) })
		}
		s.eventually(func() error {
			_, err := create(operator)
			return err
		})
		s.expectAccess(owner, "create balancers", "yes")
		if out, err := create(owner); err == nil || !strings.Contains(out, "forbidden") {
			s.Errorf("an administrator of namespaces may drain the cluster: %s", out)
		}
	})
}
