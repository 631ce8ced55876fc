package pools_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

// scripted has 4 pods that have yet to move under cheapest, with the pools a, b and c at these prices.
func scripted(easing *v1alpha1.Easing, prices ...string) *world {
	w := randomWorld(0)
	w.once, w.tolerant, w.autoscaled, w.troubled, w.size, w.transcript = false, false, false, true, 4, &strings.Builder{}
	w.surge, w.unavailable, w.scalesDown, w.autoscaler = 1, 0, true, absent
	w.generation++
	w.editSpec(func(s *v1alpha1.BalancerSpec) {
		*s = v1alpha1.BalancerSpec{WorkloadRef: s.WorkloadRef, Policy: &v1alpha1.Policy{
			PolicyName: v1alpha1.PolicyCheapest, Easing: easing, Fallback: &v1alpha1.Fallback{StartupTimeoutSeconds: 20, UnschedulableTimeoutSeconds: new(int32(10))},
		}}
		for i, price := range prices {
			w.kinds[names[i]] = &nodeKind{names[i] + "/0", plenty}
			s.Targets = append(s.Targets, v1alpha1.Target{Name: names[i], Price: price, Overlay: &v1alpha1.Overlay{NodeSelector: map[string]string{"kind": names[i]}}})
		}
	})
	return w
}

// await fails unless the placement is this within some seconds, and no guarantee is broken.
func (w *world) await(t *testing.T, seconds int, want string) {
	t.Helper()
	for range 2 * seconds {
		if w.step(); w.violation == nil && w.stored.Status.Placement == want {
			return
		}
	}
	t.Fatalf("want %s, have %s: %v\n%s", want, w.stored.Status.Placement, w.violation, w.transcript)
}

// failedBefore gives a pool that has no pod the record of a loss.
func (w *world) failedBefore(pool int) {
	w.edit(func(b *v1alpha1.Balancer) {
		b.Status.Targets[pool].Memory.Record = &v1alpha1.Record{UsualSeconds: 3600, Losses: 1}
	})
}

func TestPodsOfALostPoolDoNotWaitForOneThatHasFailedBefore(t *testing.T) {
	w := scripted(nil, "1", "8", "64")
	w.await(t, 60, "a=4")
	w.failedBefore(1)
	w.lose(w.kinds["a"].node)
	w.kinds["a"].node, w.kinds["b"].node = "", ""
	// That is one timeout and a start.
	for range 2 * 17 {
		w.step()
	}
	if w.count(w.available) != 4 || w.violation != nil {
		t.Fatalf("want 4 available: %v\n%s", w.violation, w.transcript)
	}
}

func TestPodsOfADeletedNodeStartWhereThereIsRoom(t *testing.T) {
	w := scripted(nil, "1", "8")
	w.editSpec(func(s *v1alpha1.BalancerSpec) { s.Evacuation = &v1alpha1.Evacuation{} })
	w.await(t, 60, "a=4")
	w.kill(w.kinds["a"].node, death{deleted: true})
	w.kinds["a"].node = ""
	for end := w.now.Add(3*time.Second + startTime); w.now.Before(end); {
		w.step()
	}
	if w.count(w.available) != 4 || w.violation != nil {
		t.Fatalf("want 4 available: %v\n%s", w.violation, w.transcript)
	}
}

func TestAStandbyTakesThePlaceOfAPodWhoseNodeIsDeleted(t *testing.T) {
	w := scripted(nil, "1")
	w.editSpec(func(s *v1alpha1.BalancerSpec) { s.Evacuation = &v1alpha1.Evacuation{} })
	w.await(t, 60, "a=4")
	old := w.kinds["a"].node
	w.leaving[old], w.kinds["a"].node, w.delay = false, "a/new", 5*time.Second
	w.await(t, 5, "a=4/8")
	w.step()
	w.kill(old, death{deleted: true})
	before := strings.Count(w.transcript.String(), "hand in")
	if w.await(t, 15, "a=4"); strings.Count(w.transcript.String(), "hand in") != before+4 {
		t.Fatalf("want 4 hand-ins:\n%s", w.transcript)
	}
}

func TestAScaleInTakesALeavingPodBeforeOneThatWasAScout(t *testing.T) {
	w := scripted(nil, "1", "8")
	w.editSpec(func(s *v1alpha1.BalancerSpec) { s.Evacuation = &v1alpha1.Evacuation{} })
	w.await(t, 60, "a=4")
	w.kinds["a"].room, w.kinds["b"].room, w.size = 4, 2, 6
	w.generation++
	for w.count(w.available) < 6 && w.now.Before(epoch.Add(time.Minute)) {
		w.step()
	}
	w.leaving[w.kinds["a"].node], w.kinds["a"].node = false, ""
	w.step()
	w.step()
	if next := w.owned(w.template)[0]; w.stays(next) || w.violation != nil {
		t.Fatalf("%s on %s would go first: %v\n%s", next.Name, next.Node, w.violation, w.transcript)
	}
}

// Its ReplicaSet acts a moment after a hand-in, and by then the pod may serve.
func TestAProtectedPodThatIsStartingStays(t *testing.T) {
	w := scripted(nil, "1")
	w.editSpec(func(s *v1alpha1.BalancerSpec) { s.Evacuation = &v1alpha1.Evacuation{} })
	w.await(t, 60, "a=4")
	old := w.kinds["a"].node
	w.leaving[old], w.kinds["a"].node = false, "a/new"
	w.await(t, 5, "a=4/8")
	w.step()
	// The successors of the drained pods come later than the standbys.
	w.step()
	w.lose(old)
	w.syncReplicaSets()
	successors := w.owned(w.template)
	for _, p := range successors {
		p.guarded = true
	}
	for range 60 {
		w.step()
	}
	if len(w.pods) != 4 || w.count(isGuarded) != 4 || len(successors) != 4 || w.violation != nil {
		t.Fatalf("want the 4 protected pods alone: %v\n%s", w.violation, w.transcript)
	}
}

func TestEachPodIsEvictedOnceForAPoolThatHasFailedBefore(t *testing.T) {
	w := scripted(&v1alpha1.Easing{MaxSurge: new(intstr.FromInt(0)), MaxUnavailable: new(intstr.FromInt(1))}, "1", "8")
	w.editSpec(func(s *v1alpha1.BalancerSpec) { s.Paused = true })
	w.await(t, 60, "deployment/web=4")
	w.failedBefore(0)
	w.editSpec(func(s *v1alpha1.BalancerSpec) { s.Paused = false })
	if w.await(t, 60, "a=4"); strings.Count(w.transcript.String(), "evict") != 4 {
		t.Fatalf("want 4 evictions:\n%s", w.transcript)
	}
}

func TestAStandbyOfAnEarlierOverlayTakesNoPodsPlace(t *testing.T) {
	w := scripted(nil, "1")
	w.kinds[typo] = &nodeKind{}
	w.editSpec(func(s *v1alpha1.BalancerSpec) { s.Targets[0].Overlay.NodeSelector["kind"] = typo })
	w.await(t, 10, "a=0/1,deployment/web=4")
	for _, p := range w.owned(w.template) {
		p.Node = "a/0"
	}
	w.editSpec(func(s *v1alpha1.BalancerSpec) {
		s.Targets[0].Overlay.NodeSelector["kind"], s.Targets[0].MaxReplicas = "a", new(int64(3))
	})
	if w.await(t, 60, "a=3,deployment/web=1"); len(w.pods) != 4 {
		t.Fatalf("a standby is left:\n%s", w.transcript)
	}
}

func TestStandbysThatVanishAreSpacedOutAndBlockTheirPool(t *testing.T) {
	w := scripted(nil, "1", "8")
	var vanished int
	for range 2 * 600 {
		w.step()
		for _, p := range slices.Clone(w.pods) {
			if p.Label == "a" && p.Node != "" {
				w.remove(p)
				vanished++
			}
		}
	}
	if status := w.stored.Status; vanished > 25 || status.Targets[0].Blocked == nil || status.Targets[1].AvailableReplicas != 4 || w.violation != nil {
		t.Fatalf("%d pods have vanished in 10 minutes, and the placement is %s: %v\n%s", vanished, status.Placement, w.violation, w.transcript)
	}
}

// The evicted pod's successor would find room where that came from, and be evicted in turn.
func TestAMoveWithNoSurgeToAFullPoolEnds(t *testing.T) {
	for _, quota := range []int{plenty, 4} {
		w := scripted(&v1alpha1.Easing{MaxSurge: new(intstr.FromInt(1)), MaxUnavailable: new(intstr.FromInt(1))}, "8", "1")
		w.await(t, 120, "b=4")
		w.kinds["a"].node, w.quota = "", quota
		w.editSpec(func(s *v1alpha1.BalancerSpec) { s.Targets[0].Price = "0.1" })
		w.transcript.Reset()
		for range 2 * 120 {
			w.step()
		}
		if strings.Count(w.transcript.String(), "evict") > 2 || w.count(w.available) != 4 || w.violation != nil {
			t.Fatalf("want the move given up, under a quota of %d: %v\n%s", quota, w.violation, w.transcript)
		}
	}
}

func TestAMissingReplicaWaitsForItsPoolUntilAnotherHasRoom(t *testing.T) {
	for _, once := range []bool{false, true} {
		w := scripted(nil, "1", "8")
		w.editSpec(func(s *v1alpha1.BalancerSpec) {
			s.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: 180, UnschedulableTimeoutSeconds: new(int32(30))}
		})
		w.await(t, 60, "a=4")
		w.once, w.kinds["a"].room, w.kinds["b"].room, w.kinds[general].room, w.size = once, 4, 0, 0, 7
		w.generation++
		for range 2 * 15 {
			w.step()
		}
		if w.count(func(p *pod) bool { return p.Standby == "" && p.selects[0] == "a" }) != 7 || len(w.pods) > 9 {
			t.Fatalf("want the new pods to ask for a, with one scout for the pools and one for the other nodes:\n%s", w.transcript)
		}
		w.kinds["b"].room = plenty
		for range 2 * 3 {
			w.step()
		}
		if w.count(func(p *pod) bool { return p.Node != "" }) != 7 || w.violation != nil {
			t.Fatalf("want a node for each pod within 3 s: %v\n%s", w.violation, w.transcript)
		}
	}
}

func TestMoreHandInsThanOnePassCanMakeAllHappen(t *testing.T) {
	w := scripted(&v1alpha1.Easing{MaxSurge: new(intstr.FromInt(300)), MaxUnavailable: new(intstr.FromInt(0))}, "1")
	w.size, w.webhook = 250, false
	w.await(t, 60, "a=250")
}

// No pool may take all the pods, so none of them can look for room by itself.
func TestAScoutThatAQuotaRefusedIsTriedAgain(t *testing.T) {
	w := scripted(nil, "1", "8")
	w.editSpec(func(s *v1alpha1.BalancerSpec) {
		s.Policy.Fallback = &v1alpha1.Fallback{StartupTimeoutSeconds: 180, UnschedulableTimeoutSeconds: new(int32(180))}
		s.Targets[1].MaxReplicas = new(int64(2))
	})
	w.await(t, 60, "a=4")
	w.kinds["a"].room, w.kinds[general].room, w.size, w.quota = 4, 0, 5, 5
	w.generation++
	for range 2 * 60 {
		w.step()
	}
	if tries := strings.Count(w.transcript.String(), "refused"); tries == 0 || tries > 12 || w.violation != nil {
		t.Fatalf("want a few tries in a minute, have %d: %v\n%s", tries, w.violation, w.transcript)
	}
	w.quota = plenty
	w.await(t, 20, "a=4/5,b=1")
}

func TestAStandbyOnACordonedNodeTakesThePlaceOfAPodWithNone(t *testing.T) {
	w := scripted(nil, "1")
	w.editSpec(func(s *v1alpha1.BalancerSpec) { s.Evacuation = &v1alpha1.Evacuation{} })
	for w.count(func(p *pod) bool { return p.Standby != "" && p.Node != "" }) == 0 {
		w.step()
	}
	standby := w.pods[len(w.pods)-1]
	standby.Ready, standby.WasReady, standby.Pending, standby.Running = true, true, false, true
	w.leaving[standby.Node], w.kinds["a"].node, w.kinds[general].room, w.size = false, "", 0, 6
	w.generation++
	for range 2 * 60 {
		w.step()
	}
	if standby.Standby != "" || w.count(w.available) != 5 || w.violation != nil {
		t.Fatalf("want it handed in, and 5 available: %v\n%s", w.violation, w.transcript)
	}
}

func (w *world) steps(n int) {
	for range n {
		w.step()
	}
}

func TestAPoolKeepsItsRecordWhileItsReplacementsAreRefused(t *testing.T) {
	w := scripted(nil, "1", "8")
	w.editSpec(func(s *v1alpha1.BalancerSpec) { s.Evacuation = &v1alpha1.Evacuation{} })
	w.await(t, 60, "a=4")
	w.steps(200)
	w.quota, w.leaving[w.kinds["a"].node], w.kinds["a"].node = 4, false, ""
	w.steps(10)
	w.quota = plenty
	w.steps(80)
	if r := w.stored.Status.Targets[0].Memory.Record; r.Losses != 1 || w.violation != nil {
		t.Errorf("want the loss of the pool to count, have %+v: %v", r, w.violation)
	}
}

func TestAFailedListOfPodsMattersOnlyWhileThereIsWork(t *testing.T) {
	w := scripted(nil, "1", "8")
	w.await(t, 60, "a=4")
	w.steps(20)
	w.unlisted = true
	for _, c := range []struct {
		most *int64
		want string
	}{{new(int64(2)), "TargetError"}, {nil, "Ready"}} {
		w.editSpec(func(s *v1alpha1.BalancerSpec) { s.Targets[0].MaxReplicas = c.most })
		w.steps(20)
		if have := w.stored.Status.State; have != c.want {
			t.Errorf("want %s, have %s", c.want, have)
		}
	}
}
