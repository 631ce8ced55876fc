package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

func TestPolicyMovesAFleetInTurns(t *testing.T) {
	run(t, func(s *scenario) {
		s.useWebhook()
		f := s.fleetOf(8, 2, 4)
		// On a busy machine, all eight take a few seconds to find room.
		f.policy.Spec.Template.Spec.Policy.Fallback.UnschedulableTimeoutSeconds = new(int32(10))
		s.kubectl("autoscale", "deployment/s1", "--min=2", "--max=4")
		s.kubectl("create", "poddisruptionbudget", "s2", "--selector=target=s2", "--min-available=2")
		once := fixture.Service(s.ns, s.ns, "once", 1)
		once.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
		s.create(once)
		f.awaitPods(sizes{"none": 17})
		generations := s.kubectl("get", "deployments", "-o", "jsonpath={.items[*].metadata.generation}")

		out, err := s.tryKubectl(s.yamlOf(f.policy), "balancer", "plan", "-f", "-")
		if s.must(err); !mentions(out, "Takes 8 Deployments and skips 1. 16 of their 16 pods would restart", "/once", "RunsOnce", "spot=2") {
			s.Fatal(out)
		}
		f.applyPolicy()
		f.restWith(sizes{"spot": 16, "none": 1}, "8 of 9 Deployments are ready, 1 skipped", "strategy is Recreate")
		if w := f.expectEased(4); w.Moving < 2 {
			s.Fatal("they moved one by one")
		}
		s.pluginSays("balancer status "+s.ns, true, "BalancerPolicy", "s7 Ready 2 2 spot=2")
		s.expectNoWrites(func() {})

		s.must(f.spot.Lose(s.ctx))
		// All find room on demand before any timeout, so only those that get a turn block spot.
		f.awaitState("SomeInTrouble", "8 troubled", "spot is blocked for ")
		s.eventually(func() error {
			if have := f.Pools(); have["ondemand"] != 16 || have["other"] == 0 || have["other"] > 3 {
				return fmt.Errorf("want all on demand, and a few probes, have %v", have)
			}
			return nil
		})
		f.Reset()
		time.Sleep(2 * *podStart)
		f.expectEased(3)
		if spot := f.status().Pools[0]; spot.BlockedDeployments < 3 || spot.BlockedDeployments > 4 {
			s.Fatalf("want spot blocked for the 4 Deployments that may have a turn, or the 3 that probe, have %+v", spot)
		}

		s.must(f.spot.Add(s.ctx, fixture.Unlimited))
		f.restWith(sizes{"spot": 16, "none": 1}, "8 of 9 Deployments are ready")
		f.expectEased(4)

		s.kubectl("delete", "balancerpolicy", s.ns)
		f.awaitBalancers("")
		f.awaitPods(sizes{"spot": 16, "none": 1})
		if w, now := f.expectEased(0), s.kubectl("get", "deployments", "-o", "jsonpath={.items[*].metadata.generation}"); len(w.Started) > 0 || now != generations {
			s.Fatalf("pods were started (%v), or the generations went from %s to %s", w.Started, generations, now)
		}
	})
}

func TestPolicyKeepsATypoFromTheFleet(t *testing.T) {
	run(t, func(s *scenario) {
		f := s.fleetOf(5, 1, 10)
		pools := f.policy.Spec.Template.Spec.Targets
		mistyped := func(i int) (mend func()) {
			right := pools[i].Overlay
			pools[i].Overlay = fixture.Pool{Name: "tpyo"}.Overlay()
			f.applyPolicy()
			s.pluginSays("balancer status policy/"+s.ns+" --wait --timeout "+patience.String(), false, "trial has stalled", "no pod starts in the pool "+pools[i].Name)
			if n := strings.Count(s.kubectl("get", "balancers", "-o", "jsonpath={.items[*].spec}"), "tpyo"); n != 2 {
				s.Fatalf("%d Balancers have the typo", n)
			}
			return func() { pools[i].Overlay = right }
		}
		mend := mistyped(0)
		if w := f.expectEased(2); len(w.Started) > 2 {
			s.Fatalf("pods were started for %v", w.Started)
		}
		mend()
		f.applyPolicy()
		f.restWith(sizes{"spot": 5})
		f.expectEased(5)

		// No move would find this one. A Deployment that comes meanwhile gets the last template that worked.
		mend = mistyped(1)
		s.create(fixture.Service(s.ns, s.ns, "late", 0))
		f.awaitOutput(fmt.Sprintf(`{"pool.evenkeel.test/%s":"true"}`, f.onDemand.Name), "get", "balancer/late", "-o", "jsonpath={.spec.targets[1].overlay.nodeSelector}")
		mend()
		f.applyPolicy()
		f.restWith(sizes{"spot": 5}, "6 of 6")
		f.expectEased(2)
	})
}

func TestPolicyFollowsAndSkips(t *testing.T) {
	run(t, func(s *scenario) {
		s.useWebhook()
		f := s.fleetOf(1, 1, 10)
		spec := &f.policy.Spec.Template.Spec
		spec.Targets, spec.Policy = spec.Targets[:1], nil
		spec.Targets[0].Overlay.Patch = &runtime.RawExtension{Raw: fmt.Appendf(nil, `{"spec": {"containers": [{"name": %q, "workingDir": "/"}]}}`, fixture.Target{}.Template().Spec.Containers[0].Name)}
		f.policy.Spec.Template.Metadata.Labels = map[string]string{"tier": "cheap"}
		service := func(name string, change func(*appsv1.Deployment)) {
			d := fixture.Service(s.ns, s.ns, name, 0)
			change(d)
			s.create(d)
		}
		for _, name := range []string{"held", "named", "refused"} {
			service(name, func(*appsv1.Deployment) {})
		}
		service("ignored", func(d *appsv1.Deployment) { d.Labels[v1alpha1.IgnoreLabel] = "true" })
		service("pinned", func(d *appsv1.Deployment) { d.Spec.Template.Spec.NodeSelector = fixture.NodeSelector(f.spot.Name) })
		service("unfit", func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Name = "other" })
		named := fixture.Priority(s.ns, 0, "held")
		named.Name = "named"
		passing := fixture.Priority(s.ns, 0, "refused")
		passing.Name = "refused"
		s.create(named, passing)
		allow := s.refuseWrites(v1alpha1.GroupVersion.Group, "balancers", "refused")
		s.kubectl("delete", "balancer/refused")
		f.applyPolicy()
		f.awaitState("AtGoal", "1 of 7", "/held {HasBalancer", "/named {NameTaken", "/ignored {OptedOut", "/pinned {PicksNodes", "/unfit {OverlayUnfit", "/refused {Refused")
		f.awaitBalancers("named s0")
		s.pluginSays("balancer status deployment/pinned", true, "It skips this one as PicksNodes")
		s.awaitOutput("Skipped", "get", "events", "--field-selector=involvedObject.name=pinned,reason=Skipped", "-o", "jsonpath={.items[0].reason}")
		f.awaitPods(sizes{"spot": 1})

		allow()
		s.kubectl("label", "deployment/ignored", v1alpha1.IgnoreLabel+"-")
		s.kubectl("delete", "balancer/named")
		f.awaitBalancers("held ignored named refused s0")
		s.kubectl("label", "deployment/ignored", fixture.FleetLabel+"-")
		s.kubectl("delete", "deployment/refused")
		s.editDeployment("named", func(d *appsv1.DeploymentSpec) { d.Template.Spec.NodeSelector = fixture.NodeSelector(f.spot.Name) })
		f.awaitBalancers("held s0")

		// A policy that wins takes the Balancers over as they are.
		uid := s.kubectl("get", "balancer/s0", "-o", "jsonpath={.metadata.uid}")
		rival := f.policy.DeepCopy()
		rival.Name, rival.Spec.Priority, rival.Spec.Template.Metadata.Labels = s.ns+"-z", 1, nil
		s.apply(s.yamlOf(rival))
		s.Cleanup(func() { s.must(client.IgnoreNotFound(s.cluster.Client.Delete(s.ctx, rival))) })
		f.awaitState("AtGoal", "/s0 {Outranked")
		f.awaitOutput(fmt.Sprintf(`%s %s {"balancer.x-k8s.io/policy":"%[2]s"}`, uid, rival.Name), "get", "balancer/s0", "-o", "jsonpath={.metadata.uid} {.status.balancerPolicy} {.metadata.labels}")
		s.kubectl("label", "namespace", s.ns, v1alpha1.IgnoreLabel+"=true")
		f.awaitBalancers("")
		f.expectEased(1)
	})
}

func TestPolicyAndItsTenants(t *testing.T) {
	run(t, func(s *scenario) {
		f := s.fleetOf(3, 1, 10)
		f.applyPolicy()
		f.restWith(sizes{"spot": 3})
		f.expectEased(3)
		paused := func(want string) {
			f.awaitOutput(want, "get", "balancers", "-o", "jsonpath={range .items[*]}{.spec.paused},{end}")
		}

		// An owner's pause is kept. Other edits are refused. One that gets past the webhook is put back, and takes no effect meanwhile.
		s.pluginSays("balancer pause s0", true)
		s.pluginSays("balancer prefer s1 ondemand", false, "would put that back", v1alpha1.OverridesAnnotation)
		s.pluginSays(`patch balancer/s1 --type=merge -p {"spec":{"evacuation":null}}`, false, "would put that back", v1alpha1.OverridesAnnotation)
		s.pluginSays("scale balancer/s1 --replicas=3", false, "would put that back", "scale the Deployment")
		s.pluginSays("label balancer/s1 "+v1alpha1.PolicyLabel+"-", false, v1alpha1.IgnoreLabel)
		s.kubectl("label", "balancer/s1", "team=shop")
		s.kubectl("patch", "balancer/s1", "--as", cluster.ControllerUser, "--type=merge", "-p", `{"metadata": {"ownerReferences": null, "labels": null}, "spec": {"replicas": 0, "evacuation": null}}`)
		f.awaitOutput("300 "+s.ns, "get", "balancer/s1", "-o", "jsonpath={.spec.replicas}{.spec.evacuation.holdSeconds} {.metadata.ownerReferences[0].name}")
		s.pluginSays("balancer pause "+s.ns, false, "policy/"+s.ns)
		s.pluginSays("balancer pause policy/"+s.ns, true)
		paused("true,true,true,")
		s.pluginSays("balancer resume s1", false, "whole policy")
		s.pluginSays("balancer prefer policy/"+s.ns+" ondemand", true)
		f.awaitState("Paused")
		time.Sleep(*podStart)
		f.awaitPods(sizes{"spot": 3})
		s.pluginSays("balancer resume policy/"+s.ns, true)
		paused("true,,,")
		f.restWith(sizes{"spot": 1, "ondemand": 2}, "1 paused")

		// The marks of a generated Balancer do not make one with another spec the policy's.
		forged := s.balancerNamed("s1")
		forged.ObjectMeta = metav1.ObjectMeta{Name: "forged", Labels: forged.Labels, Annotations: forged.Annotations, OwnerReferences: forged.OwnerReferences}
		forged.Spec.WorkloadRef.Name, forged.Spec.Evacuation = "forged", nil
		s.create(forged, fixture.Service(s.ns, s.ns, "forged", 0))
		f.awaitState("AtGoal", "/forged {HasBalancer")
		s.kubectl("label", "deployment/forged", fixture.FleetLabel+"-")
		f.awaitState("AtGoal", "2 of 3")
		s.useWebhook()
		copied := forged.DeepCopy()
		copied.TypeMeta, copied.ObjectMeta = fixture.Priority("", 0).TypeMeta, metav1.ObjectMeta{Name: "copied", OwnerReferences: forged.OwnerReferences}
		s.awaitRefusal(copied, nil, "metadata.ownerReferences", "only the controller")

		// A Balancer that someone writes wins, under any name.
		own := func(name, workload string) string {
			return fmt.Sprintf(`{apiVersion: balancer.x-k8s.io/v1alpha1, kind: Balancer, metadata: {name: %s}, spec: {workloadRef: {name: %s}, targets: %s}}`,
				name, workload, s.kubectl("get", "balancer/s0", "-o", "jsonpath={.spec.targets}")+", policy: {policyName: priority, priorities: {targetOrder: [ondemand]}}")
		}
		s.apply(own("s1", "s1"), "--server-side", "--force-conflicts")
		s.apply(own("mine", "s2"))
		f.awaitState("AtGoal", "/s1 {HasBalancer", "/s2 {HasBalancer")
		s.kubectl("delete", "balancerpolicy", s.ns, "--cascade=orphan")
		f.awaitOutput(`forged ["ondemand","spot"],mine ["ondemand"],s0 ["ondemand","spot"],s1 ["ondemand"],`,
			"get", "balancers", "-o", "jsonpath={range .items[*]}{.metadata.name} {.spec.policy.priorities.targetOrder}{.status.balancerPolicy}{.metadata.ownerReferences},{end}")
		f.awaitOutput("1", "get", "balancer/forged", "-o", "jsonpath={.metadata.generation}")
		f.expectEased(2)
	})
}

func TestPolicyAdmission(t *testing.T) {
	run(t, func(s *scenario) {
		s.useWebhook()
		p := fixture.SpotFirst(s.ns, 1, &v1alpha1.Overlay{}, &v1alpha1.Overlay{}, v1alpha1.Fallback{})
		try := func(p *v1alpha1.BalancerPolicy, flags ...string) string {
			out, _ := s.tryKubectl(s.yamlOf(p), append([]string{"create", "--dry-run=server", "-f", "-"}, flags...)...)
			return out
		}
		for want, spoil := range map[string]func(*v1alpha1.BalancerPolicy){
			"spec.template.spec.policy.priorities.targetOrder: Invalid value: \"object\": names an unknown target": func(p *v1alpha1.BalancerPolicy) { p.Spec.Template.Spec.Targets[0].Name = "sopt" },
			"has only pools": func(p *v1alpha1.BalancerPolicy) { p.Spec.Template.Spec.Targets[0] = fixture.Entry("spot") },
			"spec.template.spec.targets[0].overlay.nodeSelector": func(p *v1alpha1.BalancerPolicy) {
				p.Spec.Template.Spec.Targets[0].Overlay.NodeSelector = map[string]string{"a b": ""}
			},
			"spec.workloadSelector.matchLabels": func(p *v1alpha1.BalancerPolicy) { p.Spec.WorkloadSelector.MatchLabels["a"] = "b,c=d" },
			"spec.maxConcurrentMoves":           func(p *v1alpha1.BalancerPolicy) { *p.Spec.MaxConcurrentMoves = 0 },
			"at most 63 characters":             func(p *v1alpha1.BalancerPolicy) { p.Name = strings.Repeat("a", 64) },
		} {
			spoilt := p.DeepCopy()
			if spoil(spoilt); !mentions(try(spoilt), "is invalid", want) {
				s.Errorf("want a refusal with %q, have: %s", want, try(spoilt))
			}
		}

		// The user may write policies, and is an admin of one namespace.
		user := "platform-" + s.ns
		s.Cleanup(func() { s.admin("delete", "clusterrole,clusterrolebinding", "-l", corev1.LabelMetadataName+"="+s.ns) })
		grant := func(name, verb, resource string) {
			s.admin("create", "clusterrole", name, "--verb="+verb, "--resource="+resource)
			s.admin("create", "clusterrolebinding", name, "--clusterrole="+name, "--user="+user)
			s.admin("label", "clusterrole/"+name, "clusterrolebinding/"+name, corev1.LabelMetadataName+"="+s.ns)
		}
		await := func(want string) {
			s.eventually(func() error {
				if out := try(p, "--as", user); !strings.Contains(out, want) {
					return fmt.Errorf("want %q, have: %s", want, out)
				}
				return nil
			})
		}
		s.kubectl("create", "rolebinding", "admin", "--clusterrole=admin", "--user="+user)
		grant(user, "create", "balancerpolicies")
		await("may not update Deployments in every namespace")
		grant(user+"-all", "update", "deployments")
		await("created (server dry run)")
	})
}

func TestPolicyKeepsItsTurnsThroughRestarts(t *testing.T) {
	runAlone(t, func(s *scenario) {
		f := s.fleetOf(4, 1, 2)
		f.applyPolicy()
		s.eventually(func() error {
			time.Sleep(3 * *podStart / 4)
			if s.must(s.controller.Kill()); f.Pools()["spot"] < 4 {
				s.must(s.controller.Start())
				return fmt.Errorf("the pods are %v", f.Pools())
			}
			return s.controller.Start()
		})
		f.restWith(sizes{"spot": 4}, "4 of 4")
		f.expectEased(2)
	})
}
