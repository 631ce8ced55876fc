package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/internal/pool/overlay"
)

// tenant is a further namespace, with a Deployment of one pod that the fleet's policy picks. It is the first to try a template.
func (f *fleet) tenant(change func(*corev1.PodSpec)) *scenario {
	f.Helper()
	t := newScenario(f.T, f.cluster)
	d := fixture.Service(f.ns, t.ns, "tenant", 1)
	change(&d.Spec.Template.Spec)
	t.create(d)
	t.settle(sizes{"tenant": 1})
	// Overrides, even ones that change nothing, have the others try later.
	f.kubectl("annotate", "deployments", "--all", v1alpha1.OverridesAnnotation+"=evacuation: {}")
	return t
}

func TestATenantCannotPassATrial(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*v1alpha1.Overlay){
		"selector":   func(o *v1alpha1.Overlay) { o.NodeSelector = fixture.NodeSelector("tpyo") },
		"toleration": func(o *v1alpha1.Overlay) { o.Tolerations[0].Key = "tpyo" },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(s *scenario) {
				s.needsSimulatedNodes()
				f := s.fleetOf(2, 1, 10)
				tenant := f.tenant(func(pod *corev1.PodSpec) {
					pod.Tolerations = []corev1.Toleration{{Key: f.spot.Overlay().Tolerations[0].Key, Operator: corev1.TolerationOpExists}}
				})
				pools := f.policy.Spec.Template.Spec.Targets
				for _, pool := range pools {
					spoil(pool.Overlay)
				}
				f.applyPolicy()
				// The tenant gives its pod the marks of each pool in turn.
				for range 3 {
					for _, pool := range pools {
						marks := fmt.Sprintf(`{"metadata": {"labels": {%q: %q}, "annotations": {%q: %q}}}`, overlay.TargetLabel, pool.Name, overlay.DigestAnnotation, overlay.Digest(overlay.Encode(pool.Overlay)))
						s.must(client.IgnoreNotFound(s.cluster.Client.Patch(s.ctx, &tenant.pods("tenant")[0], client.RawPatch("application/merge-patch+json", []byte(marks)))))
						time.Sleep(*podStart)
					}
				}
				f.awaitState("TrialStalled", "no pod starts in the pool")
				if trial := f.status().Trial; len(trial.UntriedPools) != 2 || !strings.Contains(fmt.Sprint(trial.PassedOver), tenant.ns) {
					s.Fatalf("want both pools untried, and the tenant passed over, have %+v", trial)
				}
			})
		})
	}
}

func TestATenantWithNoQuotaStallsNobody(t *testing.T) {
	run(t, func(s *scenario) {
		f := s.fleetOf(2, 1, 1)
		tenant := f.tenant(func(*corev1.PodSpec) {})
		tenant.quota(1, 1)
		f.applyPolicy()
		f.restWith(sizes{"spot": 2, "none": 1}, "2 of 3 Deployments are ready, 1 troubled")
		tenant.eventually(func() error {
			if out := tenant.kubectl("get", "events"); !mentions(out, "exceeded quota") || mentions(out, "bind the role") {
				return fmt.Errorf("want the quota blamed, have %s", out)
			}
			return nil
		})
		f.expectEased(1)
	})
}

func TestARestoredPolicyGetsItsBalancersBack(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"create", "apply", "apply --server-side"} {
		t.Run(how, func(t *testing.T) {
			run(t, func(s *scenario) {
				s.useWebhook()
				f := s.fleetOf(3, 1, 10)
				s.kubectl("annotate", "deployment/s1", v1alpha1.OverridesAnnotation+"=evacuation: {holdSeconds: 7}")
				f.applyPolicy()
				f.restWith(sizes{"spot": 3})
				var backup []string
				for _, name := range []string{"s0", "s1", "s2"} {
					b := s.balancerNamed(name)
					b.TypeMeta, b.ObjectMeta, b.Status = fixture.Priority("", 0).TypeMeta, metav1.ObjectMeta{Name: name, Labels: b.Labels, Annotations: b.Annotations}, v1alpha1.BalancerStatus{}
					backup = append(backup, s.yamlOf(b))
				}
				s.kubectl("delete", "balancerpolicy", s.ns)
				f.awaitBalancers("")
				_, err := s.tryKubectl(strings.Join(backup, "\n---\n"), append(strings.Fields(how), "-f", "-")...)
				s.must(err)
				uids := s.kubectl("get", "balancers", "-o", "jsonpath={.items[*].metadata.uid}")
				f.applyPolicy()
				f.restWith(sizes{"spot": 3}, "3 of 3 Deployments are ready")

				f.policy.Spec.Template.Spec.Evacuation.HoldSeconds = new(int32(60))
				f.applyPolicy()
				s.awaitOutput("60 7 60 "+uids, "get", "balancers", "-o", "jsonpath={.items[*].spec.evacuation.holdSeconds} {.items[*].metadata.uid}")
				f.expectEased(3)
			})
		})
	}
}

func TestATeamOverridesItsPolicy(t *testing.T) {
	run(t, func(s *scenario) {
		f := s.fleetOf(2, 2, 10)
		f.applyPolicy()
		f.restWith(sizes{"spot": 4})
		annotate := func(text string) (string, error) {
			return s.tryKubectl("", "annotate", "--overwrite", "deployment/s0", v1alpha1.OverridesAnnotation+"="+text)
		}
		settings := func(want string) {
			s.awaitOutput(want, "get", "balancers", "-o", "jsonpath={range .items[*]}{.spec.evacuation.holdSeconds} {.spec.policy.easing.maxSurge} {.spec.policy.fallback.returnAfterSeconds},{end}")
		}
		if out, err := annotate("evacuation: {holdSeconds: 86400}\npolicy: {easing: {maxSurge: 1}}"); err != nil || !mentions(out, "Warning", "longer than 600 s") {
			s.Fatal(out)
		}
		settings("86400 1 2,300  2,")
		f.policy.Spec.Template.Spec.Policy.Fallback.ReturnAfterSeconds = 3
		f.applyPolicy()
		settings("86400 1 3,300  3,")
		f.restWith(sizes{"spot": 4}, "2 of 2")
		s.expectNoWrites(func() {})
		s.pluginSays("balancer status deployment/s0", true, "by BalancerPolicy "+s.ns, "picks the Deployments with "+fixture.FleetLabel, `"holdSeconds":86400`, "Balancer "+s.ns+"/s0")

		if out, err := annotate("evacuation: {holdSecond: 1}"); err == nil || !mentions(out, `unknown field "evacuation.holdSecond"`) {
			s.Fatal(out)
		}
		// Only the template shows this one to be wrong.
		_, err := annotate("policy: {easing: {maxSurge: 0}}")
		s.must(err)
		settings("300  3,300  3,")
		f.awaitState("SomeInTrouble")
		s.pluginSays("balancer status s0", true, "Overrides are ignored: policy.easing.maxSurge")
		s.pluginSays("balancer status --trouble", true, "s0", "Overrides are ignored")
		s.pluginSays("balancer status policy/"+s.ns, true, "OVERRIDES IGNORED", "/s0 InvalidOverrides")
		s.kubectl("annotate", "deployment/s0", v1alpha1.OverridesAnnotation+"-")
		f.awaitState("AtGoal")
		f.expectEased(2)
	})
}

func TestWhatHappenedLastNight(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		f := s.fleetOf(2, 3, 10)
		s.create(fixture.Target{Name: "unpicked", Replicas: 1}.Deployment())
		f.applyPolicy()
		f.restWith(sizes{"spot": 6})
		s.pluginSays("balancer status pod/"+s.pods("s0")[0].Name, true, "in the pool spot", "fills spot, and then ondemand", "by BalancerPolicy "+s.ns)
		s.pluginSays("balancer status unpicked", true, "by no Balancer. No BalancerPolicy picks it")
		s.pluginSays("balancer status deploy/absent", false, "not found")
		s.kubectl("scale", "deployment/s0", "--replicas=4")
		f.restWith(sizes{"spot": 7})
		s.kubectl("rollout", "restart", "deployment/s0")
		s.kubectl("rollout", "status", "deployment/s0")
		f.restWith(sizes{"spot": 7})
		if all := slices.Concat(f.status().Incidents, s.balancerNamed("s0").Status.Incidents); len(all) > 0 {
			s.Fatalf("a move, growth and a rollout have left %+v", all)
		}

		began := time.Now()
		s.must(f.spot.Delete(s.ctx))
		s.eventually(func() error {
			if all := f.status().Incidents; len(all) != 1 || all[0].Ongoing || all[0].Deployments != 2 {
				return fmt.Errorf("want one incident that has ended, have %+v", all)
			}
			return nil
		})
		sum, one := f.status().Incidents[0], s.balancerNamed("s1").Status.Incidents[0]
		if most := int64(time.Since(began).Seconds() + 1); one.ReplicaSecondsShort < 3 || one.ReplicaSecondsShort > 3*most || sum.ReplicaSecondsShort < one.ReplicaSecondsShort+4 {
			s.Fatalf("within %d s, one has %+v and the policy %+v", most, one, sum)
		}
		s.pluginSays("balancer status s1", true, "INCIDENTS", "NodeLost: spot had 3 evacuating", "[deleted]", "As few as 0 of 3 were available")
		s.pluginSays("balancer status policy/"+s.ns, true, "NodeLost", "hit 2 Deployments", "As few as 0 of 7")
	})
}

func TestWaitSeesAMoveThatThePolicyHasYetToCount(t *testing.T) {
	run(t, func(s *scenario) {
		f := s.fleetOf(1, 2, 10)
		f.applyPolicy()
		f.restWith(sizes{"spot": 2})
		s.pluginSays("balancer pause s0", true)
		s.pluginSays("balancer prefer policy/"+s.ns+" ondemand", true)
		s.create(fixture.Service(s.ns, s.ns, "volunteer", 1))
		f.restWith(sizes{"spot": 2, "ondemand": 1}, "1 paused")
		s.pluginSays("balancer resume s0", true)
		s.pluginSays("balancer status policy/"+s.ns+" --wait --timeout "+patience.String(), true, "2 of 2 Deployments are ready", "ondemand=3")
	})
}

func TestOnlyWhatARolloutDoesNotPlanIsAnIncident(t *testing.T) {
	asPoolAndAsObject(t, func(s *scenario, pooled bool) {
		s.onOneNode(4)
		s.protect(pooled, 4, v1alpha1.Evacuation{})
		for _, strategy := range []string{`{"rollingUpdate": {"maxUnavailable": "100%"}}`, `{"type": "Recreate", "rollingUpdate": null}`, `{"type": "RollingUpdate"}`} {
			s.kubectl("patch", "deployment/web", "-p", `{"spec": {"strategy": `+strategy+`}}`)
			s.kubectl("rollout", "restart", "deployment/web")
			s.kubectl("rollout", "status", "deployment/web")
			s.awaitCondition(v1alpha1.ConditionReady, true)
			if all := s.balancerNamed("web").Status.Incidents; len(all) > 0 {
				s.Fatalf("a rollout with %s has left %+v", strategy, all)
			}
		}
		s.ship("web", "broken", fixture.CrashLoop)
		s.awaitOutput("3", "get", "balancer/web", "-o", "jsonpath={.status.availableReplicas}")
		s.kubectl("delete", "pods", "--all", "--wait=false")
		s.awaitOutput("ReplicasLost 0 of 4", "get", "balancer/web", "-o", "jsonpath={range .status.incidents[*]}{.cause.reason} {.fewestAvailable} of {.wantedReplicas}{end}")
	})
}

func TestPlanPromisesNoPoolThatCannotRunThePods(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		f := s.fleetOf(1, 2, 10)
		gpu := fixture.Service(s.ns, s.ns, "gpu", 1)
		gpu.Spec.Template.Spec.Containers[0].Resources.Limits = corev1.ResourceList{"nvidia.com/gpu": resource.MustParse("1")}
		s.create(gpu)
		plan := func(words ...string) {
			s.Helper()
			if out, err := s.tryKubectl(s.yamlOf(f.policy), "balancer", "plan", "-f", "-"); err != nil || !mentions(strings.Join(strings.Fields(out), " "), words...) {
				s.Fatalf("want %q, have: %s", words, out)
			}
		}
		plan("could run the pods of "+s.ns+"/gpu in the pool spot: none has the 1 of nvidia.com/gpu", "/s0 2 2 spot=2", "2 of their 3 pods would restart")
		f.policy.Spec.Template.Spec.Targets[0].Overlay.NodeSelector = map[string]string{"tpyo": "spot"}
		plan("/s0 in the pool spot: none has the labels tpyo=spot", "/s0 2 2 ondemand=2")
	})
}
