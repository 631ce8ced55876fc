package pools_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/nodes"
	"github.com/evenkeel/evenkeel/internal/pool"
	"github.com/evenkeel/evenkeel/internal/target"
)

// autoscaler is what a world's node autoscaler says of the pods that have no node. It launches none: the upsets do that.
type autoscaler int

const (
	absent autoscaler = iota
	// The cluster autoscaler says nothing, is at its maximum, is backing off, or is backing off and has promised half of the pods a node.
	mute
	atMaximum
	backingOff
	halfHearted
	// karpenter says nothing, and marks the nodes that are reclaimed.
	karpenter
	autoscalers
)

func (w *world) Supply(context.Context) nodes.Supply {
	return nodes.Supply{ClusterAutoscaler: w.autoscaler != absent && w.autoscaler != karpenter}
}

func (w *world) Words(_ context.Context, workload *pool.Workload) (words []target.Word, _ error) {
	if !slices.Contains([]autoscaler{atMaximum, backingOff, halfHearted}, w.autoscaler) {
		return nil, nil
	}
	for _, p := range workload.Pods {
		if p.Unschedulable == 0 || p.Standby != "" && p.Span != "" {
			continue
		}
		word := target.Word{About: p.UID, By: target.ClusterAutoscaler}
		if (w.promised == "" || p.Label != w.promised) && (w.autoscaler != halfHearted || p.Name[len(p.Name)-1]%2 == 0) {
			word.Refusal, word.BackedOff = v1alpha1.Cause{Reason: "NotTriggerScaleUp"}, w.autoscaler != atMaximum
		}
		words = append(words, word)
	}
	return words, nil
}

func (w *world) pause(d time.Duration) {
	for range d / tick {
		w.step()
	}
}

func TestARolloutEndsWhileSpotIsBackedOff(t *testing.T) {
	w := scripted(nil, "1", "8")
	w.await(t, 60, "a=4")
	w.autoscaler, w.promised, w.kinds["b"].room, w.kinds[general].node = backingOff, "b", 4, ""
	w.lose(w.kinds["a"].node)
	w.kinds["a"].node = ""
	if w.pause(330 * time.Second); w.stored.Status.Targets[0].Blocked.Phase != v1alpha1.ProbeOpen {
		t.Fatalf("want spot open to new replicas, have %+v", w.stored.Status.Targets[0].Blocked)
	}
	w.transcript.Reset()
	w.ship(false)
	// The surge needs a new on-demand node.
	w.pause(15 * time.Second)
	w.kinds["b"].room = plenty
	if w.pause(time.Minute); w.rolling() || strings.Count(w.transcript.String(), "delete") > 1 || w.violation != nil {
		t.Fatalf("want the rollout done, with at most one try of spot: %v\n%s", w.violation, w.transcript)
	}
}

// An unready pod keeps any hand-in from removing the others.
func TestPodsOfASecondReclaimAreStoppedToo(t *testing.T) {
	w := scripted(nil, "1")
	w.editSpec(func(s *v1alpha1.BalancerSpec) {
		s.Evacuation, s.Policy.Fallback.StartupTimeoutSeconds = &v1alpha1.Evacuation{}, 300
	})
	w.await(t, 60, "a=4")
	w.pods[0].Node, w.pods[0].guarded, w.leaving["a/first"] = "a/first", true, true
	w.touch(w.pods[0])
	w.pause(20 * time.Second)
	w.kinds["a"].node, w.size = "a/second", 6
	w.generation++
	w.pause(10 * time.Second)
	w.pods[1].Ready = false
	w.touch(w.pods[1])
	w.pause(3 * time.Second)
	w.leaving["a/second"], w.kinds["a"].node = true, "a/third"
	if w.pause(15 * time.Second); w.count(func(p *pod) bool { return p.Node == "a/second" }) > 0 || w.violation != nil {
		t.Fatalf("want the node empty: %v\n%s", w.violation, w.transcript)
	}
}
