package target

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/internal/nodes"
)

// What the autoscalers write, as an event's reason, source and message.
const (
	nominated   = `reason: Nominated, source: {component: karpenter}`
	atLimit     = `reason: FailedScheduling, source: {component: karpenter}, message: "Failed to schedule pod, all available instance types exceed limits for nodepool; incompatible requirements"`
	notMine     = `reason: FailedScheduling, reportingComponent: eks-auto-mode/compute, message: "Failed to schedule pod, incompatible requirements, label \"pool\" does not have known values"`
	nodeIsNear  = `reason: FailedScheduling, source: {component: karpenter}, message: "Failed to schedule pod, would schedule against uninitialized nodeclaim/spot-x"`
	triggered   = `reason: TriggeredScaleUp`
	noScaleUp   = `reason: NotTriggerScaleUp`
	backedOff   = `reason: NotTriggerScaleUp, message: "pod didn't trigger scale-up: 1 node(s) didn't match Pod's node affinity/selector, 1 in backoff after failed scale-up"`
	byScheduler = `reason: FailedScheduling, reportingComponent: default-scheduler`
)

func TestTheAPIServerSendsEveryWordAndNothingRoutine(t *testing.T) {
	for event, want := range map[string]bool{
		nominated: true, atLimit: true, notMine: true, triggered: true, noScaleUp: true,
		`reason: FailedCreate, source: {component: replicaset-controller}`:     true,
		`reason: SuccessfulCreate, source: {component: replicaset-controller}`: false,
		`reason: Pulled, source: {component: kubelet}`:                         false,
		`reason: ScaledUp, reportingComponent: evenkeel`:                       false,
		byScheduler: false,
	} {
		u := parse(t, event)
		source := cmp.Or(text(u, "source", "component"), text(u, "reportingComponent"))
		sent := fields.ParseSelectorOrDie(unlessRoutine).Matches(fields.Set{"reason": text(u, "reason"), "source": source})
		if _, topic := trimWord(u); sent != want || (topic == "") != want {
			t.Errorf("%s: sent: %t, filed under %q", event, sent, topic)
		}
	}
}

func TestProspects(t *testing.T) {
	began := time.Unix(1000, 0)
	spot, gpu := labels.Set{"pool": "spot"}, labels.Set{"pool": "gpu"}
	arriving := func(a nodes.Arrival) nodes.Supply {
		return nodes.Supply{Arrivals: []nodes.Arrival{a}, Karpenter: a.Karpenter}
	}
	// Pods a and b have had no node since the beginning. Each word is a pod's name and then its event, the earliest first.
	for name, c := range map[string]struct {
		words  []string
		supply nodes.Supply
		after  time.Duration
		gpu    bool
		want   string
	}{
		"silence":                                   {words: []string{"a " + byScheduler}, want: "2 silent since 0s"},
		"a promise to a sibling":                    {words: []string{"a " + nominated}},
		"one from the cluster autoscaler":           {words: []string{"a " + triggered}},
		"a promise to another workload":             {words: []string{"x " + nominated}, want: "2 silent since 0s"},
		"a NodeClaim on its way":                    {supply: arriving(nodes.Arrival{Labels: spot, Karpenter: true})},
		"a node that boots":                         {supply: arriving(nodes.Arrival{Labels: spot})},
		"one for another pool":                      {supply: arriving(nodes.Arrival{Labels: gpu}), want: "2 silent since 0s"},
		"one that has just come":                    {supply: arriving(nodes.Arrival{Labels: spot, Ready: began.Add(time.Minute)}), want: "2 silent since 1m0s"},
		"another NodePool's disruption":             {words: []string{"a " + nominated, "a " + nodeIsNear, "b " + nodeIsNear}},
		"a shortage":                                {words: []string{"a " + atLimit}, want: "2 refused"},
		"a shortage beside promises":                {words: []string{"a " + nominated, "b " + atLimit}, supply: arriving(nodes.Arrival{Labels: spot, Karpenter: true}), want: "1 refused"},
		"a promise that is taken back":              {words: []string{"a " + triggered, "b " + triggered, "a " + noScaleUp}, want: "1 refused"},
		"a refusal that is taken back":              {words: []string{"a " + atLimit, "a " + nominated}},
		"the only autoscaler refuses":               {words: []string{"a " + noScaleUp}, want: "1 refused"},
		"one declines the other's pod":              {words: []string{"a " + nominated, "a " + noScaleUp}, after: time.Minute},
		"and its sibling, whose promise is dropped": {words: []string{"a " + nominated, "a " + noScaleUp, "b " + noScaleUp}, after: time.Minute},
		"Karpenter has yet to have its turn":        {words: []string{"a " + noScaleUp}, supply: nodes.Supply{Karpenter: true}, want: "1 silent since 0s, until 20s"},
		"it has had it":                             {words: []string{"a " + noScaleUp}, supply: nodes.Supply{Karpenter: true}, after: turn, want: "1 refused"},
		"the other may have yet to speak":           {words: []string{"a " + notMine}, want: "2 silent since 0s, until 20s"},
		"it has been heard before":                  {words: []string{"x " + triggered, "a " + atLimit}, want: "1 silent since 0s, until 20s"},
		"a node that another workload has brought":  {words: []string{"x " + triggered}},
		"one of another namespace":                  {supply: nodes.Supply{ClusterAutoscaler: true}},
		"a refusal by Karpenter beside it":          {words: []string{"a " + atLimit, "b " + atLimit}, supply: nodes.Supply{ClusterAutoscaler: true}, after: turn, want: "2 refused"},
		"a node group that has failed":              {words: []string{"a " + triggered, "b " + triggered, "b " + backedOff}, want: "1 refused, backed off"},
		"pods that want a GPU":                      {gpu: true, want: "2 silent since 30s"},
		"both refuse":                               {words: []string{"a " + notMine, "a " + noScaleUp}, want: "1 refused"},
	} {
		var words []Word
		for i, line := range c.words {
			pod, event, _ := strings.Cut(line, " ")
			// All are of the same second, so that only their versions order them.
			if w, topic := trimWord(parse(t, `metadata: {resourceVersion: "`+strconv.Itoa(9+i)+`"}, lastTimestamp: "2026-01-01T00:00:00Z", involvedObject: {uid: `+pod+`}, `+event)); topic == "" {
				words = append([]Word{w}, words...)
			}
		}
		pods := slices.Repeat([]Member{{UID: "a", Created: began.Unix(), Unschedulable: began.Unix(), Selects: "pool=spot", WantsGPU: c.gpu}}, 2)
		pods[1].UID = "b"
		var have string
		switch p := NewOutlook(words, func() nodes.Supply { return c.supply }).Prospects(pods, began.Add(c.after)); {
		case p.BackedOff:
			have = fmt.Sprint(p.Nodeless, " refused, backed off")
		case p.Refusal.Reason != "":
			have = fmt.Sprint(p.Nodeless, " refused")
		case !p.Wake.IsZero():
			have = fmt.Sprint(p.Nodeless, " silent since ", p.Unpromised.Sub(began), ", until ", p.Wake.Sub(began))
		case p.Nodeless > 0:
			have = fmt.Sprint(p.Nodeless, " silent since ", p.Unpromised.Sub(began))
		}
		if have != c.want {
			t.Errorf("%s: have %q, want %q", name, have, c.want)
		}
	}
}

func TestRefusalsThatFillTheAutoscalersBurstStandForTheOtherPods(t *testing.T) {
	for refused, want := range map[int]int64{eventBurst - 1: eventBurst - 1, eventBurst: 100} {
		var pods []Member
		var words []Word
		for i := range 100 {
			if pods = append(pods, Member{UID: types.UID(strconv.Itoa(i)), Unschedulable: 1}); i < refused {
				words = append(words, Word{About: pods[i].UID, By: ClusterAutoscaler, Refusal: v1alpha1.Cause{Reason: "NotTriggerScaleUp"}})
			}
		}
		if have := NewOutlook(words, func() nodes.Supply { return nodes.Supply{} }).Prospects(pods, time.Unix(2, 0)).Nodeless; have != want {
			t.Errorf("with %d refused, %d have no prospect, want %d", refused, have, want)
		}
	}
}
