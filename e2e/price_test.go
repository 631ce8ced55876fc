package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
	"github.com/evenkeel/evenkeel/internal/cli/replay"
)

// cheapest gives a Balancer that policy, and its targets these prices.
func cheapest(b *v1alpha1.Balancer, prices ...string) *v1alpha1.Balancer {
	b.Spec.Policy = &v1alpha1.Policy{PolicyName: v1alpha1.PolicyCheapest}
	for i, price := range prices {
		b.Spec.Targets[i].Price = price
	}
	return b
}

func TestReplayPlacesAsTheControlPlaneDoes(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		s.ownDeployment(6)
		b, pools := s.overlaid(fixture.Priority(s.ns, 0, "a", "b", "ondemand"))
		cheapest(b, "1", "1", "3").Spec.Policy.Fallback = &v1alpha1.Fallback{
			StartupTimeoutSeconds: int64(seconds(3 * fallbackTimeout)), UnschedulableTimeoutSeconds: new(int32(2)), ReturnAfterSeconds: 1,
		}
		// b has two nodes that go one by one.
		s.must(pools["b"].Lose(s.ctx))
		large, small := s.pool("b-large", 0), s.pool("b-small", 0)
		large.Labels, small.Labels = fixture.NodeSelector(pools["b"].Name), fixture.NodeSelector(pools["b"].Name)
		s.must(errors.Join(large.Add(s.ctx, 97), small.Add(s.ctx, 2)))

		const phase = 300
		trace, rows := filepath.Join(s.TempDir(), "history.csv"), ""
		for n, step := range []struct {
			a, b   int
			change func() error
		}{
			{99, 99, func() error { return s.cluster.Client.Create(s.ctx, b.DeepCopy()) }},
			{0, 99, func() error { return pools["a"].Lose(s.ctx) }},
			{0, 2, func() error { return large.Lose(s.ctx) }},
			{99, 2, func() error { return pools["a"].Add(s.ctx, 99) }},
			{99, 0, func() error { return small.Lose(s.ctx) }},
			{0, 0, func() error { return pools["a"].Lose(s.ctx) }},
			{0, 99, func() error { return pools["b"].Add(s.ctx, 99) }},
		} {
			rows += fmt.Sprintf("%[1]d,a,%[3]d\n%[1]d,b,%[4]d\n%[2]d,a,%[3]d\n%[2]d,b,%[4]d\n", n*phase, n*phase+phase/2, step.a, step.b)
			s.must(os.WriteFile(trace, []byte(rows), 0o600))
			out, err := s.tryKubectl(s.yamlOf(b), "balancer", "replay", "-f", "-", "--trace", trace, "--replicas=6", "--tick=1s", "--start="+podStart.String(), "-o", "json")
			s.must(err)
			var replayed replay.Result
			s.must(json.Unmarshal([]byte(out), &replayed))
			want := sizes{}
			for _, target := range replayed.Targets {
				if target.FinalReplicas > 0 {
					want[target.Name] = int(target.FinalReplicas)
				}
			}
			s.Logf("with room for %d and %d, the replay ends at %v", step.a, step.b, want)
			s.must(step.change())
			s.eventually(func() error {
				have := s.poolsNow()
				maps.DeleteFunc(have, func(name string, _ int) bool { return strings.HasPrefix(name, "waiting standby") })
				if state := s.balancer().Status; !maps.Equal(have, want) || state.Progress != nil {
					return fmt.Errorf("want the pods %v at rest, have %v", want, have)
				}
				return nil
			})
		}
		s.pluginSays("balancer status web", true, "Cost 6 an hour, against 18 at the highest price: a saving of 67%", "ondemand: at 3 it is not needed", "Losses so far")
	})
}

func TestAPriceMovesReplicasOnlyIfThatPays(t *testing.T) {
	run(t, func(s *scenario) {
		s.start(cheapest(s.spotFirst(4), "0.012", "0.036"), sizes{"spot": 4, "ondemand": 0})
		s.pluginSays("get balancer web -o wide", true, "HOURLY SAVING", "0.048 67%")
		s.pluginSays("balancer status", true, "0.048 67%", "Total 0.048 an hour, against 0.144")

		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Targets[0].Price = "0.037" })
		s.awaitTarget("spot", v1alpha1.TargetSteady, "a move to ondemand would cost more")
		time.Sleep(*podStart)
		s.expectUntouched("spot", 4)
		s.expectUntouched("ondemand", 0)

		s.edit(func(spec *v1alpha1.BalancerSpec) { spec.Targets[0].Price = "0.05" })
		s.settle(sizes{"spot": 0, "ondemand": 4})
		s.expectBounds(4, 5)
	})
}

func TestPolicyOnTheCheapestZones(t *testing.T) {
	run(t, func(s *scenario) {
		s.needsSimulatedNodes()
		f := s.fleetOf(2, 2, 10)
		// The zones and the kinds of node are the whole cluster's. No other scenario has such labels.
		for name, labels := range map[string][2]string{"east": {"East_1", "SPOT"}, "west": {"west", "SPOT"}, "dear": {"west", "ON_DEMAND"}} {
			pool := s.pool(name, 0)
			pool.Labels = map[string]string{corev1.LabelTopologyZone: labels[0], "eks.amazonaws.com/capacityType": labels[1]}
			s.must(pool.Add(s.ctx, fixture.Unlimited))
		}
		initPolicy := func() string {
			written, err := s.cluster.KubectlCommand(s.ctx, "balancer", "init", "--policy", s.ns, "--zones", "--preset=eks").Output()
			s.must(err)
			return strings.NewReplacer(
				v1alpha1.PolicyLabel, fixture.FleetLabel, "    nodeSelector:", "    tolerations: [{operator: Exists}]\n          nodeSelector:",
				"unschedulableTimeoutSeconds: 30", "unschedulableTimeoutSeconds: 2",
			).Replace(string(written))
		}
		s.apply(initPolicy())
		f.restWith(sizes{"spot-east-1": 2, "spot-west": 2})
		f.awaitOutput("4 12 67%", "get", "balancerpolicy", s.ns, "-o", "jsonpath={.status.cost.hourly} {.status.cost.dearestHourly} {.status.cost.saving}")
		f.expectEased(2)

		// A zone with no spot holds no template up, and one that does not exist does.
		north := s.pool("north", 0)
		north.Labels = map[string]string{corev1.LabelTopologyZone: "north"}
		s.must(north.Add(s.ctx, fixture.Unlimited))
		s.apply(strings.Replace(initPolicy(), "zone: north", "zone: nroth", 1))
		f.awaitState("TrialStalled", "no pod starts in the pool spot-north")
		s.apply(initPolicy())
		f.awaitOutput("spot-east-1 spot-north spot-west on-demand", "get", "balancerpolicy", s.ns, "-o", "jsonpath={.status.memory.proven.targets[*].name}")
		s.pluginSays("balancer status policy/"+s.ns+" --wait --timeout "+patience.String(), true)
		f.expectEased(2)
	})
}
