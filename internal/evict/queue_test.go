package evict

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/nodes"
)

func podNumber(i int) Pod {
	return Pod{Name: fmt.Sprint("pod-", i), Node: "n", UID: types.UID(fmt.Sprint(i))}
}

func askedFor(pods int) *v1alpha1.Balancer {
	b := &v1alpha1.Balancer{Spec: v1alpha1.BalancerSpec{Evacuation: &v1alpha1.Evacuation{}}}
	for i := range pods {
		b.Status.Evictions, _ = With(b, podNumber(i), false, noon)
	}
	return b
}

// Each replacement takes 4 minutes, so the whole queue takes much longer than one hold.
func TestTheQueueIsWorkedThroughInTurns(t *testing.T) {
	const pods, turns, start = 12, 3, 4 * time.Minute
	b, began, gone := askedFor(pods), map[int]time.Time{}, map[string]bool{}
	for now := noon; now.Before(noon.Add(17 * time.Minute)); now = now.Add(time.Second) {
		s := Situation{Turns: turns, Hold: 5 * time.Minute}
		for i := range pods {
			e, goes := Judge(b, podNumber(i), nodes.Notice{}, nodes.Grace{}, true, now)
			if e.Serves = true; gone[e.Name] {
				continue
			} else if !goes && AnswerOf(b, e.Pod, now).Refusal == "" {
				t.Fatalf("%s may go with no replacement after %s", e.Name, now.Sub(noon))
			} else if !goes {
				continue
			}
			if s.Evacuees = append(s.Evacuees, e); began[i].IsZero() {
				began[i] = now
			}
			if now.Sub(began[i]) < start {
				s.Lacking, s.Coming = s.Lacking+1, s.Coming+1
			}
		}
		if len(s.Evacuees) > turns {
			t.Fatalf("%d pods are replaced at once", len(s.Evacuees))
		}
		settled := Settle(b.Status.Evictions, s, now)
		b.Status.Evictions = settled.Entries
		for _, pod := range settled.Due {
			gone[pod.Name] = true
		}
	}
	if len(gone) != pods || len(b.Status.Evictions) > 0 {
		t.Errorf("%d pods were evicted, and these entries are left: %+v", len(gone), b.Status.Evictions)
	}
}

func TestACordonDoesNotStartTheQueue(t *testing.T) {
	if _, goes := Judge(askedFor(2), podNumber(1), nodes.Notice{Reason: "cordoned", Dormant: true}, nodes.Grace{}, true, noon); goes {
		t.Error("a queued pod is replaced out of turn")
	}
}

func TestAFullQueueLeavesRoomForDrains(t *testing.T) {
	b := askedFor(mostQueued)
	if _, fits := With(b, podNumber(-1), true, noon); !fits || AnswerOf(b, podNumber(-1), noon).Refusal == "" {
		t.Error("want one more pod refused, and room for a node")
	}
}

func TestTimeInTheQueueCountsTowardTheCap(t *testing.T) {
	const longest = 10 * time.Minute
	began := time.Unix(1000, 0)
	b := &v1alpha1.Balancer{Spec: v1alpha1.BalancerSpec{Evacuation: &v1alpha1.Evacuation{HoldSeconds: new(int32(240))}}}
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		b.Status.Evictions, _ = With(b, Pod{Name: name, Node: "stays", UID: types.UID(name)}, false, began)
	}
	// No replacement ever comes, so each turn takes a whole hold.
	for now := began; now.Before(began.Add(longest)); now = now.Add(time.Second) {
		if Cap(b, longest); InQueue(b.Status.Evictions, now) == 0 {
			t.Fatalf("none waits after %s", now.Sub(began))
		}
		advance(b.Status.Evictions, Situation{Turns: 1, Hold: 4 * time.Minute, Longest: longest}, now)
	}
	if n := InQueue(b.Status.Evictions, began.Add(longest)); n > 0 {
		t.Errorf("%d still wait: %+v", n, b.Status.Evictions)
	}
}
