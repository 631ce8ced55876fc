package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/cluster"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/e2e/internal/observe"
	"github.com/evenkeel/evenkeel/e2e/internal/proxy"
	"github.com/evenkeel/evenkeel/internal/cli/plan"
)

func pluginWait() string { return "balancer status web --wait --timeout " + patience.String() }

// pluginSays runs kubectl with the words of a line, and checks whether it succeeds and what it prints.
func (s *scenario) pluginSays(line string, succeeds bool, words ...string) {
	s.Helper()
	out, err := s.tryKubectl("", strings.Fields(line)...)
	if (err == nil) != succeeds || !mentions(strings.Join(strings.Fields(out), " "), words...) || strings.Contains(out, "\x1b") {
		s.Fatalf("%s: want success=%t and plain text with %q, have %v:\n%s", line, succeeds, words, err, out)
	}
}

// initialize applies the Balancer that init writes for "web".
func (s *scenario) initialize(flag string) {
	s.Helper()
	manifest, err := s.cluster.KubectlCommand(s.ctx, "balancer", "init", "web", flag, "--namespace", s.ns).Output()
	s.must(err)
	s.apply(string(manifest))
}

// pluginStarts runs kubectl in the background, and returns once it has printed a line.
func (s *scenario) pluginStarts(line string) (*exec.Cmd, *bufio.Reader) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.ctx, 2*patience)
	s.Cleanup(cancel)
	cmd := s.cluster.KubectlCommand(ctx, append(strings.Fields(line), "--namespace", s.ns)...)
	pipe, err := cmd.StdoutPipe()
	s.must(err)
	cmd.Stderr = cmd.Stdout
	s.must(cmd.Start())
	out := bufio.NewReader(pipe)
	_, err = out.ReadString('\n')
	s.must(err)
	return cmd, out
}

func (s *scenario) documents(objects ...client.Object) string {
	s.Helper()
	var text strings.Builder
	for _, object := range objects {
		s.must(json.NewEncoder(&text).Encode(object))
	}
	return text.String()
}

func (s *scenario) plan(manifest string, flags ...string) (planned plan.Plan) {
	s.Helper()
	out, err := s.tryKubectl(manifest, append([]string{"balancer", "plan", "-f", "-", "-o", "json"}, flags...)...)
	s.must(err)
	s.must(json.Unmarshal([]byte(out), &planned))
	return planned
}

// expectPlanned waits for the end of a plan, and checks that the extremes since mark are the plan's.
func (s *scenario) expectPlanned(planned plan.Plan, want plan.Outcome) {
	s.Helper()
	s.await(fmt.Sprintf("the end of %+v", planned), func(now observe.Sample) bool {
		return !slices.ContainsFunc(planned.Targets, func(t plan.Target) bool {
			return now.Targets[t.Name].Requested != int(t.Requested) || now.Targets[t.Name].Available != int(t.Available)
		})
	})
	if r := s.record(); planned.Outcome != want || r.Fewest() != int(planned.FewestAvailable) || r.Most() != int(planned.MostRequested) {
		s.Fatalf("want a plan that %s, with the %d available and %d requested that were seen, have %+v", want, r.Fewest(), r.Most(), planned)
	}
}

func TestPluginPlanPredictsAMove(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("a", 6)
		s.deployment("b", 0)
		s.start(fixture.Priority(s.ns, 6, "a", "b"), sizes{"a": 6})

		// With a surge of 1 the order in which pods start cannot change the steps.
		b := fixture.Proportional(s.ns, 0, map[string]int64{"a": 1, "b": 2})
		b.Spec.Replicas, b.Spec.Policy.Easing = nil, fixture.Easing("1", "0")
		planned := s.plan(s.documents(b))
		s.expectUntouched("a", 6)
		s.apply(s.documents(b))
		s.pluginSays(pluginWait(), true, "Ready", "proportional: a 1, b 2", "a Steady 2 2 2", "b Steady 4 4 4")
		s.expectPlanned(planned, plan.Settles)
		for _, target := range planned.Targets {
			want := []int{int(target.From)}
			for _, write := range planned.Writes {
				if write.Target == target.Name {
					want = append(want, int(write.To))
				}
			}
			if have := s.record().Of(target.Name).Requests(); len(want) != 5 || !slices.Equal(have, want) {
				s.Errorf("%s: planned %v, saw %v", target.Name, want, have)
			}
		}
	})
}

func TestPluginPlanPredictsAFallback(t *testing.T) {
	run(t, func(s *scenario) {
		pool := s.deployment("a", 8)
		s.deployment("b", 0)
		s.settle(sizes{"a": 8})
		b := fixture.Priority(s.ns, 8, "a", "b")
		b.Spec.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: int64(seconds(5 * *podStart))}
		s.start(b.DeepCopy(), sizes{"a": 8})
		planned := s.plan(s.documents(b), "--blocked", "a")
		s.must(pool.Lose(s.ctx))
		s.expectPlanned(planned, plan.Settles)
		s.pluginSays(pluginWait(), true, "Ready, on fallback", "a Blocked 0", "│×", "FallbackActive: 8 replicas run elsewhere")

		b.Spec.Targets[1].MaxReplicas = new(int64(0))
		if planned := s.plan(s.documents(b)); planned.Outcome != plan.Stalls || planned.FewestAvailable != 8 {
			s.Errorf("a drain into the blocked target should stall with 8 available, have %+v", planned)
		}
	})
}

func TestPluginStallAndDeletion(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("a", 8)
		s.create(s.target("b", s.pool("b", 0), 0).Deployment())
		s.start(fixture.Priority(s.ns, 8, "a", "b"), sizes{"a": 8})
		b := fixture.Priority(s.ns, 8, "b", "a")
		planned := s.plan(s.documents(b), "--blocked", "b")
		s.pluginSays("balancer prefer web b", true, "the order is b, a")
		s.expectPlanned(planned, plan.Stalls)
		s.pluginSays("balancer status web", true, "Moving", "surge 2 of 2 (ceiling 10), unavailable 0 of 0 (floor 8)", "b Filling 0 2 8", "Waiting for b")
		s.pluginSays("balancer status web --wait --timeout 2s", false, "not Ready within 2s")

		watch, lines := s.pluginStarts("balancer status web --watch")
		s.edit(func(spec *v1alpha1.BalancerSpec) {
			spec.Policy.Easing = &v1alpha1.Easing{ProgressDeadlineSeconds: new(int32(1))}
		})
		s.pluginSays(pluginWait(), false, `balancer "web" is stalled: Nothing has advanced for 1s`)
		s.kubectl("delete", "balancer", "web")
		rest, err := io.ReadAll(lines)
		s.must(err)
		if err := watch.Wait(); err == nil || !mentions(string(rest), "Stalled", `balancer "web" was deleted`) {
			s.Errorf("want the stall drawn, then a failure that tells of the deletion, have %v:\n%s", err, rest)
		}
		s.pluginSays(pluginWait(), false, `"web" not found`)
	})
}

func TestPluginWaitSurvivesADroppedWatch(t *testing.T) {
	run(t, func(s *scenario) {
		pool := s.pool("a", 0)
		s.create(s.target("a", pool, 0).Deployment(), fixture.Priority(s.ns, 2, "a"))
		between, err := proxy.Start(s.cluster.Config, 1)
		s.must(err)
		defer between.Close()
		kubeconfig, err := s.cluster.KubeconfigFor(s.ctx, cluster.ControllerNamespace, cluster.ControllerAccount)
		s.must(err)
		s.must(between.Redirect(kubeconfig))

		wait, out := s.pluginStarts(pluginWait() + " --kubeconfig " + kubeconfig)
		between.Set(proxy.Fault{Kind: proxy.Drop, Share: 1})
		// The proxy closes every connection at the next request.
		s.pluginSays("balancer status web --request-timeout 2s --kubeconfig "+kubeconfig, false, "error:")
		for line := ""; !mentions(line, "lost the API server"); {
			line, err = out.ReadString('\n')
			s.must(err)
		}
		between.Set(proxy.Fault{})
		s.must(pool.Add(s.ctx, fixture.Unlimited))
		rest, err := io.ReadAll(out)
		if err := errors.Join(err, wait.Wait()); err != nil || !mentions(string(rest), "the total of 2 is available") {
			s.Errorf("want the wait to end at Ready, have %v:\n%s", err, rest)
		}
	})
}

func TestPluginSteers(t *testing.T) {
	run(t, func(s *scenario) {
		s.deployment("a", 4)
		s.deployment("b", 0)
		b := fixture.Priority(s.ns, 4, "a", "b")
		b.Spec.Targets[0].MinReplicas, b.Spec.Targets[0].MaxReplicas = new(int64(1)), new(int64(9))
		b.Spec.Policy.Easing = fixture.Easing("2", "0")
		s.start(b.DeepCopy(), sizes{"a": 4})

		s.pluginSays("balancer pause web", true, "paused")
		s.pluginSays("balancer drain web a", true, "minReplicas 1 and maxReplicas 9", "until the Balancer is resumed")
		s.pluginSays("balancer drain web a", true, "already")
		s.pluginSays("balancer drain web b", false, "would cut the total from 4 to 0")
		s.pluginSays("balancer drain web c", false, `no target "c"`)
		s.awaitCondition(v1alpha1.ConditionReady, false, "Paused")
		if planned := s.plan(s.documents(fixture.Priority(s.ns, 4, "b", "a"))); planned.Outcome != plan.Paused || planned.Steps > 0 {
			s.Errorf("a file that does not mention the pause should stay paused, have %+v", planned)
		}
		s.expectUntouched("a", 4)

		s.pluginSays("balancer resume web", true, "resumed")
		s.pluginSays(pluginWait(), true, "a Steady 0 0 0", "b Steady 4 4 4")
		s.pluginSays("balancer undrain web a", true, "minReplicas 1 and maxReplicas 9 again")
		s.pluginSays(pluginWait(), true, "a Steady 4 4 4", "b Steady 0 0 0")
		s.expectBounds(4, 6)
		if have := s.balancer(); *have.Spec.Targets[0].MinReplicas != 1 || *have.Spec.Targets[0].MaxReplicas != 9 || len(have.Annotations) > 0 {
			s.Errorf("want the bounds back and no annotation, have %+v, %v", have.Spec.Targets[0], have.Annotations)
		}
	})
}

func TestPluginEditsAndAnApply(t *testing.T) {
	run(t, func(s *scenario) {
		b := s.spotFirst(0)
		manifest := s.documents(b)
		s.apply(manifest, "--server-side")
		s.pluginSays("balancer pause web", true, "paused")
		s.pluginSays("balancer drain web spot", true, "draining spot")
		s.awaitCondition(v1alpha1.ConditionReady, true)
		if b = s.balancer(); len(b.Annotations) != 1 {
			s.Fatalf("want the bounds saved while the drain lasts, have %v", b.Annotations)
		}
		for _, entry := range b.ManagedFields {
			// Flux would take such a manager's fields over, and remove them.
			if strings.HasPrefix(entry.Manager, "kubectl") && entry.Operation != metav1.ManagedFieldsOperationApply {
				s.Errorf("the plugin wrote as %s", entry.Manager)
			}
		}

		s.apply(manifest, "--server-side", "--force-conflicts")
		s.eventually(func() error {
			if b = s.balancer(); len(b.Annotations) > 0 || b.Spec.Targets[0].MaxReplicas != nil || !b.Spec.Paused {
				return fmt.Errorf("want the pause kept, and the drain gone with its annotation, have %+v, %v", b.Spec, b.Annotations)
			}
			return nil
		})
	})
}

func TestPluginPlansNestedBalancersThatTheFileCreates(t *testing.T) {
	run(t, func(s *scenario) {
		inner, outer := s.spotFirst(0), fixture.Priority(s.ns, 3, "inner")
		inner.Name, inner.Spec.Replicas = "inner", nil
		outer.Spec.Targets[0].ScaleTargetRef = v1alpha1.TargetReference{APIVersion: outer.APIVersion, Kind: outer.Kind, Name: inner.Name}
		manifest := s.documents(inner, outer)
		out, err := s.tryKubectl(manifest, "balancer", "plan", "-f", "-")
		if err != nil || strings.Count(out, "Settles with 3 available.") != 2 {
			s.Errorf("want both to settle at 3, have %v:\n%s", err, out)
		}
		s.apply(manifest)
		s.settle(sizes{"spot": 3})
	})
}

func TestPluginPlansAFirstApply(t *testing.T) {
	run(t, func(s *scenario) {
		b := fixture.Priority(s.ns, 0, "a", "b")
		b.Spec.Replicas = nil
		if planned := s.plan(s.documents(b)); planned.Outcome != plan.Stalls || !mentions(planned.Message, "a does not exist") {
			s.Errorf("adoption should wait for the missing target, have %+v", planned)
		}
		pool := s.pool("ab", fixture.Unlimited)
		manifest := s.documents(s.target("a", pool, 3).Deployment(), s.target("b", pool, 0).Deployment(), b)
		planned := s.plan(manifest)
		s.apply(manifest)
		s.expectPlanned(planned, plan.Settles)
		s.pluginSays(pluginWait(), true, fmt.Sprintf("demand %d,", planned.Demand), "a Steady 3 3 3")
	})
}

func TestPluginRefusesInTheServersWords(t *testing.T) {
	// For a CEL rule, Kubernetes 1.34 prints the value's type where the plugin's newer library prints the value.
	value := regexp.MustCompile(`Invalid value: ("[^"]*": |-?[0-9]+: )?`)
	plain := func(text string) string { return value.ReplaceAllString(text, "Invalid value: ") }
	run(t, func(s *scenario) {
		for _, bad := range badSpecs {
			b := s.patchedBalancer(bad.name, bad.patch)
			out, planErr := s.tryKubectl(s.documents(b), "balancer", "plan", "-f", "-", "--current=")
			var refusal *apierrors.StatusError
			if err := s.cluster.Client.Create(s.ctx, b, client.DryRunAll); !errors.As(err, &refusal) || planErr == nil || !mentions(out, bad.field, bad.cause) {
				s.Fatalf("%s: want two refusals, have %v from the server and this from plan: %s", bad.name, err, out)
			}
			for _, cause := range refusal.Status().Details.Causes {
				if cause.Field != "<nil>" && !mentions(plain(out), plain(cause.Field+": "+cause.Message)) {
					s.Errorf("%s: the server says %q of %s, and plan says: %s", bad.name, cause.Message, cause.Field, out)
				}
			}
		}
	})
}

func TestPluginCompletesThroughKubectl(t *testing.T) {
	run(t, func(s *scenario) {
		s.create(fixture.Priority(s.ns, 0, "spot", "on-demand"))
		links := s.TempDir()
		s.must(os.Symlink(cluster.Path(".build", "bin", "kubectl-balancer"), filepath.Join(links, "kubectl_complete-balancer")))
		for typed, want := range map[string]string{"dr": "drain\t", "status ": "web\n:4", "drain web ": "spot\non-demand\n:4", "prefer web o": "on-demand\n:4"} {
			words := slices.Concat([]string{"__complete", "balancer", "--namespace=" + s.ns}, strings.Split(typed, " "))
			cmd := exec.CommandContext(s.ctx, s.cluster.KubectlPath(), words...)
			cmd.Env = append(s.cluster.Env(), "PATH="+links+string(os.PathListSeparator)+cluster.Path(".build", "bin"))
			if out, err := cmd.Output(); err != nil || !strings.HasPrefix(string(out), want) {
				s.Errorf("%q: want %q, have %q, %v", typed, want, out, err)
			}
		}
	})
}
