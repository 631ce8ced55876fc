package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/internal/status/health"
)

// awaitRow waits for kubectl get to show these columns of a Balancer, side by side.
func (s *scenario) awaitRow(name, columns string) {
	s.Helper()
	s.eventually(func() error {
		if row := strings.Join(strings.Fields(s.kubectl("get", "balancer", name, "--no-headers")), " "); !strings.Contains(row, " "+columns) {
			return fmt.Errorf("want a row with %q, have %q", columns, row)
		}
		return nil
	})
}

// logged lists the reasons of the controller's lines about a Balancer, at the default verbosity.
func (s *scenario) logged(name string) (reasons []string) {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(s.cluster.Dir, "controller.log"))
	s.must(err)
	for line := range strings.Lines(string(text)) {
		var entry struct{ Level, Namespace, Balancer, Reason string }
		if strings.Contains(line, s.ns) && json.Unmarshal([]byte(line), &entry) == nil && entry.Level == "info" && entry.Namespace == s.ns && entry.Balancer == name {
			reasons = append(reasons, entry.Reason)
		}
	}
	return reasons
}

func (s *scenario) awaitLoggedOnce(name string, reasons ...string) {
	s.Helper()
	s.eventually(func() error {
		all := s.logged(name)
		if have := slices.DeleteFunc(slices.Clone(all), func(r string) bool { return !slices.Contains(reasons, r) }); !slices.Equal(have, reasons) {
			return fmt.Errorf("%s: want one line each for %v, have %v", name, reasons, all)
		}
		return nil
	})
}

func TestTroubleShowsAtAGlance(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		healthy, dead := s.pool("healthy", fixture.Unlimited), s.pool("dead", 0)
		over := func(name string, targets ...string) *v1alpha1.Balancer {
			b := fixture.Priority(s.ns, 2, targets...)
			b.Name, b.Labels = name, map[string]string{"scenario": s.ns, "name": name}
			return b
		}
		for _, name := range []string{"fine", "substitute", "other", "source"} {
			s.create(s.target(name, healthy, 0).Deployment())
		}
		s.create(s.target("spot", healthy, 4).Deployment(), s.target("lost", dead, 0).Deployment(), s.target("full", dead, 0).Deployment(), pinSpot("leftover"))
		stalled := over("e-stalled", "full", "source")
		stalled.Spec.Policy.Easing = &v1alpha1.Easing{ProgressDeadlineSeconds: new(int32(1))}
		s.create(over("a-ready", "fine"), withFallback(over("b-fallback", "lost", "substitute")), over("c-typo", "typo", "other"), over("d-conflict", "spot"), stalled)

		s.awaitRow("a-ready", "True Ready fine=2")
		s.awaitRow("b-fallback", "True Fallback lost=0/1,substitute=2")
		s.awaitRow("c-typo", "True MissingTarget other=2")
		s.awaitRow("d-conflict", "False Conflict spot=4")
		s.awaitRow("e-stalled", "False Stalled full=0/2")
		s.must(checkCondition(s.balancerNamed("d-conflict"), v1alpha1.ConditionReady, false, "Conflict: ", "leftover"))

		for flags, want := range map[string]string{
			"":                          "e-stalled d-conflict c-typo b-fallback a-ready",
			"--trouble":                 "e-stalled d-conflict c-typo b-fallback",
			"-l name=a-ready --trouble": "",
			"-A -l scenario=" + s.ns + ",name!=c-typo": "e-stalled d-conflict b-fallback a-ready",
		} {
			var list health.List
			s.must(json.Unmarshal([]byte(s.kubectl(strings.Fields("balancer status -o json "+flags)...)), &list))
			var names []string
			for _, item := range list.Items {
				names = append(names, item.Name)
			}
			if have := strings.Join(names, " "); have != want {
				s.Errorf("status %s: want %q, have %q", flags, want, have)
			}
		}
		s.pluginSays("balancer status", true, "NAME STATE AVAILABLE TOTAL PLACEMENT MESSAGE e-stalled Stalled 0 2", "c-typo MissingTarget 2 2 other=2 typo (Deployment typo does not exist)")
		s.pluginSays("balancer status c-typo", true, "Ready, with a target missing")
		s.pluginSays("balancer status c-typo -o json", true, `"state": "MissingTarget", "trouble": true`)

		s.must(dead.Add(s.ctx, fixture.Unlimited))
		s.kubectl("delete", "hpa", "leftover")
		for _, name := range []string{"b-fallback", "d-conflict"} {
			s.awaitRow(name, "True Ready")
		}
		s.awaitLoggedOnce("a-ready", "ScaledUp")
		s.awaitLoggedOnce("b-fallback", "TargetBlocked", "TargetUnblocked")
		s.awaitLoggedOnce("c-typo", "TargetMissing")
		s.awaitLoggedOnce("d-conflict", "ScaledByAnother", "ConflictEnded")
		s.awaitRow("e-stalled", "True Ready full=2")
		if have := s.logged("e-stalled"); !slices.Contains(have, "ProgressDeadlineExceeded") || !slices.Contains(have, "StallEnded") {
			s.Errorf("want the stall and its end logged, have %v", have)
		}
		if have := s.logged("d-conflict"); slices.Contains(have, "TargetUnknown") {
			s.Errorf("a known conflict was logged as unknown: %v", have)
		}
	})
}

func TestFallbackCountsOnlyAvailableSubstitutesAsRunning(t *testing.T) {
	run(t, func(s *scenario) {
		s.starved("spot")
		pool := s.starved("ondemand")
		b := withFallback(fixture.Priority(s.ns, 4, "spot", "ondemand"))
		b.Spec.Targets[1].StartupTimeoutSeconds = new(int32(900))
		s.create(b)
		s.awaitCondition(v1alpha1.ConditionFallbackActive, true, "4 replicas are placed elsewhere, and 0 of them are available")
		s.must(pool.Add(s.ctx, fixture.Unlimited))
		s.awaitCondition(v1alpha1.ConditionFallbackActive, true, "4 replicas run elsewhere")
	})
}
