package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/e2e/internal/agones"
	"github.com/evenkeel/evenkeel/e2e/internal/fixture"
)

var fullPlay = flag.Bool("full-play", false, "play TestAgones/Play... with the sample's own waits, and a match of 20 to 35 s every second")

// In these scenarios matches start and end all the time.
var playScenarios = map[string]func(*arena){
	"PlayFallbackAndReturn": playFallbackAndReturn,
	"PlayFullPool":          playFullPool,
	"PlayNotice":            playNotice,
	"PlayDrain":             playDrain,
	"PlayCounter":           playCounter,
	"PlayClaims":            playClaims,
	"PlayLeftovers":         playLeftovers,
}

const (
	spotFleet, demandFleet = "arena-spot", "arena-on-demand"
	sampleSpare            = 4
)

var fullPace = agones.Pace{Every: time.Second, Shortest: 20 * time.Second, Longest: 35 * time.Second}

// playPace has short matches by default, so that they turn over several times in a scenario.
func playPace() agones.Pace {
	if *fullPlay {
		return fullPace
	}
	return agones.Pace{Every: 1500 * time.Millisecond, Shortest: 6 * time.Second, Longest: 12 * time.Second}
}

// playWait stands for the sample's unschedulableTimeoutSeconds and its returnAfterSeconds.
func playWait() time.Duration {
	if *fullPlay {
		return 30 * time.Second
	}
	return 8 * time.Second
}

// spotBuffer applies spot-buffer.yaml on pools of the scenario's own, and returns the one for spot.
func (a *arena) spotBuffer(room int) fixture.Pool {
	a.Helper()
	sample, err := os.ReadFile(agonesSample("spot-buffer.yaml"))
	a.must(err)
	on := func(pool fixture.Pool) string {
		return fmt.Sprintf("{%s: \"true\"}\n          tolerations: [{key: %s, operator: Exists}]",
			slices.Collect(maps.Keys(pool.Overlay().NodeSelector))[0], pool.Overlay().Tolerations[0].Key)
	}
	spot := a.pool("spot", room)
	a.apply(strings.NewReplacer(
		"{pool: spot}", on(spot), "{pool: on-demand}", on(a.pool("on-demand", fixture.Unlimited)), "Seconds: 30", fmt.Sprint("Seconds: ", seconds(playWait())),
	).Replace(string(sample)))
	a.awaitServers(spotFleet + ": 4 Ready")
	return spot
}

// play opens traffic, and waits until the first matches have ended.
func (a *arena) play(matchmaker agones.Matchmaker) *agones.Traffic {
	a.Helper()
	a.LoadFor(*podStart)
	traffic := a.Open(playPace(), matchmaker)
	time.Sleep(playPace().Longest)
	a.Cleanup(func() { a.Logf("%d of %d allocations failed", traffic.Failed.Load(), traffic.Asked.Load()) })
	return traffic
}

// hasFree checks how many servers of a Fleet are Ready or on their way to that.
func (a *arena) hasFree(fleet string, least, most int) func() error {
	return func() error {
		servers := slices.DeleteFunc(a.History().Servers(), func(s *agones.GameServer) bool { return s.Fleet() != fleet || s.Status.State == agones.Allocated })
		if len(servers) < least || len(servers) > most {
			return fmt.Errorf("want %d to %d servers of %s without a match, have %s", least, most, fleet, a.History().Census())
		}
		return nil
	}
}

func (a *arena) isBlocked(want bool) func() error {
	return func() error {
		if first := a.readBalancer().Status.Targets[0]; (first.Blocked != nil) != want {
			return fmt.Errorf("want %s blocked: %t, have %s: %s", first.Name, want, first.State, first.Message)
		}
		return nil
	}
}

// awaitReturn waits until the buffer is back on spot, which has had nodes since the given history.
func (a *arena) awaitReturn(recovered agones.History, since time.Time) {
	a.Helper()
	a.eventually(a.isBlocked(false))
	a.Logf("spot was unblocked after %.1f s", time.Since(since).Seconds())
	a.eventually(a.hasFree(demandFleet, 0, 0))
	back := a.History().Since(recovered).Delivered(spotFleet, sampleSpare)
	a.Logf("the buffer was back after %.1f s, and on demand had no free server after %.1f s; a start takes %.1f s from its request",
		back.Sub(since).Seconds(), time.Since(since).Seconds(), a.History().Since(recovered).UsualStart(spotFleet).Seconds())
	if back.Sub(since) < playWait() {
		a.Errorf("want the buffer to wait for returnAfterSeconds")
	}
	a.stays(playPace().Longest, func() error { return errors.Join(a.isBlocked(false)(), a.hasFree(demandFleet, 0, 0)()) })
	a.eventually(a.hasCondition(v1alpha1.ConditionReady, true))
}

// Spot goes with no notice, and comes back.
func playFallbackAndReturn(a *arena) {
	spot := a.spotBuffer(fixture.Unlimited)
	a.play(a.As(agonesSample("allocation.yaml")))
	a.must(spot.Lose(a.ctx))
	a.eventually(a.isBlocked(true))
	a.eventually(a.hasCondition(v1alpha1.ConditionReady, true))
	time.Sleep(playPace().Longest)

	recovered := a.History()
	a.must(spot.Add(a.ctx, fixture.Unlimited))
	a.awaitReturn(recovered, time.Now())
}

// Each match that ends makes room for one more server, so none waits for long. The buffer must fall back all the same.
func playFullPool(a *arena) {
	spot := a.spotBuffer(int(playPace().Shortest / playPace().Every))
	a.play(a.As(agonesSample("allocation.yaml")))
	a.eventually(a.isBlocked(true))
	a.eventually(a.hasFree(demandFleet, sampleSpare, fixture.Unlimited))
	a.stays(playWait()+playPace().Longest, a.isBlocked(true))

	a.must(spot.Add(a.ctx, fixture.Unlimited))
	a.eventually(a.isBlocked(false))
	a.eventually(a.hasFree(demandFleet, 0, 0))
}

// The only spot node gets its notice. Its free servers are a last resort until they have been replaced.
func playNotice(a *arena) {
	spot := a.spotBuffer(fixture.Unlimited)
	a.editSpec(`{"sizing":{"spare":10}}`)
	a.kubectl("patch", "balancer", "arena", "--type=json", `--patch=[{"op":"add","path":"/spec/targets/1/minPercent","value":40}]`)
	a.play(a.As(agonesSample("allocation.yaml")))
	nodes, err := spot.Nodes(a.ctx)
	a.must(errors.Join(err, spot.Warn(a.ctx)))
	notice, noticed := a.History(), time.Now()
	a.eventually(func() error {
		for _, server := range a.History().Servers() {
			if (server.Labels[agones.LeavingLabel] == "reclaim") != (server.Status.NodeName == nodes[0]) {
				return fmt.Errorf("%s on %s has the labels %v", server.Name, server.Status.NodeName, server.Labels)
			}
		}
		return nil
	})
	labelled := a.History()
	a.Logf("every server on the node had its label after %.2f s; %d matches began there before that",
		time.Since(noticed).Seconds(), len(labelled.Since(notice).StartedOn(nodes[0])))
	a.eventually(a.isBlocked(true))
	a.eventually(a.hasCondition(v1alpha1.ConditionEvacuating, false))
	a.expectCount(0, "matches that began on the node while another had a Ready server", a.History().Since(labelled).StartedOn(nodes[0]))

	a.must(errors.Join(spot.Lose(a.ctx), spot.Add(a.ctx, fixture.Unlimited)))
	a.eventually(a.isBlocked(false))
}

// The matchmaker prefers the Fleet that takes over, and that always has servers starting. So only the Balancer can empty the other.
func playDrain(a *arena) {
	const spare = 12
	a.fleet("old", fixture.Unlimited)
	a.fleet("new", fixture.Unlimited, scheduled(agones.Distributed))
	a.create(fleetBalancer(fmt.Sprint(spare), "old", "new"))
	a.awaitServers("old: 12 Ready")
	a.play(a.From("new", "old"))
	before := a.History()
	a.pluginSays("balancer drain arena old", true)
	a.eventually(a.hasFree("old", 0, 0))
	a.eventually(a.hasCondition(v1alpha1.ConditionReady, true))
	a.Logf("%d servers were Ready at the least", a.History().Since(before).Fewest(agones.Ready))
	a.expectFree(1, before)
	a.eventually(a.hasSize("old", 0))
}

// Each match fills a server, and the buffer is in seats.
func playCounter(a *arena) {
	spot := a.fleet(spotFleet, 0, seating(10))
	a.fleet(demandFleet, fixture.Unlimited, seating(5))
	b := impatient(counterBalancer("40", spotFleet, demandFleet), playWait())
	b.Spec.Policy.Fallback.ReturnAfterSeconds, b.Spec.Sizing.ScaleInDelaySeconds = seconds(playWait()), nil
	a.create(b)
	a.awaitServers(demandFleet + ": 8 Ready; " + spotFleet + ": 1 Starting")
	from := a.From(spotFleet, demandFleet)
	a.play(func(ctx context.Context) (string, error) {
		server, err := from(ctx)
		if server == "" {
			return "", err
		}
		if strings.HasPrefix(server, spotFleet) {
			return server, a.Count(server, "players", 10)
		}
		return server, a.Count(server, "players", 5)
	})
	recovered := a.History()
	a.must(spot.Add(a.ctx, fixture.Unlimited))
	a.awaitReturn(recovered, time.Now())
}

// With no spare, every claim is served through a fallback and a return, and the last match leaves no server behind.
func playClaims(a *arena) {
	spot := a.fleet(spotFleet, 0)
	a.fleet(demandFleet, fixture.Unlimited)
	b := impatient(fleetBalancer("0", spotFleet, demandFleet), playWait())
	b.Spec.Policy.Fallback.ReturnAfterSeconds = seconds(playWait())
	a.create(b)
	traffic := a.play(func(ctx context.Context) (string, error) {
		claim := &v1alpha1.ReplicaClaim{ObjectMeta: metav1.ObjectMeta{Namespace: a.ns, GenerateName: "match-"}, Spec: v1alpha1.ReplicaClaimSpec{BalancerName: b.Name}}
		if err := a.cluster.Client.Create(ctx, claim); err != nil {
			return "", err
		}
		err := wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, patience, false, func(ctx context.Context) (bool, error) {
			err := a.cluster.Client.Get(ctx, client.ObjectKeyFromObject(claim), claim)
			return claim.Status.GameServerName != "", err
		})
		return claim.Status.GameServerName, err
	})
	a.eventually(a.isBlocked(true))
	a.must(spot.Add(a.ctx, fixture.Unlimited))
	a.eventually(a.isBlocked(false))
	a.eventually(a.hasFree(demandFleet, 0, 0))
	traffic.Close()
	a.stays(calm, a.hasServers(""))
	if failed := traffic.Failed.Load(); failed > 0 {
		a.Errorf("%d claims got no server", failed)
	}
}

// Each server that Agones starts for an ended match stays, and gets a later one. They go once the play has ended.
func playLeftovers(a *arena) {
	a.fleet("spot", fixture.Unlimited)
	a.create(fleetBalancer("4", "spot"))
	traffic := a.play(a.From("spot"))
	time.Sleep(playPace().Longest)
	a.expectCount(0, "servers that went unused", a.History().Unused("spot"))
	traffic.Close()
	a.awaitServers("spot: 4 Ready")
}
