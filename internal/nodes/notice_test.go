package nodes

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// verdict is a notice as a Balancer acts on it. hold is how long an eviction that is asked for at noon may wait, with 30 s of grace, or -1 for no limit.
type verdict struct {
	reason           string
	reclaim, dormant bool
	hold             int
}

func verdictOf(n Notice) verdict {
	v := verdict{n.Reason, n.Reclaim, n.Dormant, -1}
	if deadline := n.Deadline(noon, Grace{Full: 30, Least: 15}); !deadline.IsZero() {
		v.hold = int(deadline.Sub(noon).Seconds())
	}
	return v
}

func tainted(key string) string { return "spec: {taints: [{key: " + key + "}]}" }

func TestNotices(t *testing.T) {
	const (
		itn, gke = "aws-node-termination-handler/spot-itn", "cloud.google.com/impending-node-termination"
		deleted  = "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'"
	)
	stays := verdict{hold: -1}
	deletedSpot := deleted + ", labels: {karpenter.sh/nodepool: a, karpenter.sh/capacity-type: spot}}"
	for node, want := range map[string]verdict{
		"":                            stays,
		"spec: {unschedulable: true}": {"cordoned", false, false, -1},
		tainted("DeletionCandidateOfClusterAutoscaler"): stays,
		tainted("autoscaling.gke.io/defrag-candidate"):  stays,
		tainted("ToBeDeletedByClusterAutoscaler"):       {"taint ToBeDeletedByClusterAutoscaler", false, false, 100},
		tainted("node.kubernetes.io/unreachable"):       {"taint node.kubernetes.io/unreachable", true, false, -1},
		tainted(gke): {"taint " + gke, true, false, 15},
		"spec: {unschedulable: true, taints: [{key: " + itn + "}]}":            {"taint " + itn, true, false, 90},
		"status: {conditions: [{type: PreemptionScheduled, status: 'True'}]}":  {"condition PreemptionScheduled", true, false, 15},
		"status: {conditions: [{type: PreemptionScheduled, status: 'False'}]}": stays,
		deleted + "}": {"being deleted", false, false, -1},
		// These have no NodeClaim that can be read. Until the taint comes, a replacement could land on the node.
		tainted("karpenter.sh/disrupted"): {"taint karpenter.sh/disrupted", false, false, -1},
		deletedSpot:                       stays,
		deletedSpot + ", " + tainted("karpenter.sh/disrupted"): {"taint karpenter.sh/disrupted", true, false, -1},
	} {
		if have := verdictOf(parse(t, node).Notice(&v1alpha1.Evacuation{})); have != want {
			t.Errorf("%s:\nhave %+v\nwant %+v", node, have, want)
		}
	}
}

func TestEachCloudsMarks(t *testing.T) {
	const (
		cordon, aksSpot = "spec: {unschedulable: true}", "metadata: {labels: {kubernetes.azure.com/scalesetpriority: spot}}, "
		eksSpot         = "metadata: {labels: {eks.amazonaws.com/capacityType: SPOT}}, "
		date            = ": Thu, 01 Jan 2026 12:00:20 GMT. For more information, see the documentation"
	)
	says := func(kind, message string) string {
		return "status: {conditions: [{type: " + kind + ", status: 'True', lastTransitionTime: '2026-01-01T11:59:55Z', message: '" + message + "'}]}"
	}
	for node, want := range map[string]verdict{
		eksSpot:          {hold: -1},
		eksSpot + cordon: {"cordoned", false, false, 85},
		eksSpot + tainted("ToBeDeletedByClusterAutoscaler"):                          {"taint ToBeDeletedByClusterAutoscaler", false, false, 85},
		eksSpot + tainted("aws-node-termination-handler/rebalance-recommendation"):   {"taint aws-node-termination-handler/rebalance-recommendation", true, false, 85},
		"metadata: {labels: {node-lifecycle: spot}}, " + cordon:                      {"cordoned", false, false, 85},
		"metadata: {labels: {eks.amazonaws.com/capacityType: ON_DEMAND}}, " + cordon: {"cordoned", false, false, -1},
		"metadata: {labels: {cloud.google.com/gke-spot: 'true'}}, " + cordon:         {"cordoned", false, false, -1},
		aksSpot + cordon:              {"cordoned", false, false, -1},
		aksSpot + tainted(remediator): {"taint " + remediator, true, false, 15},
		tainted(remediator):           {"taint " + remediator, false, false, -1},
		aksSpot + tainted(remediator+", timeAdded: '2026-01-01T11:59:50Z'"):             {"taint " + remediator, true, false, 5},
		aksSpot + tainted(remediator) + ", " + says(vmEvent, "Redeploy Scheduled"+date): {"taint " + remediator, false, false, -1},
		aksSpot + says(vmEvent, "Freeze Scheduled"+date):                                {hold: -1},
		aksSpot + says(vmEvent, "Preempt Scheduled"+date):                               {"condition " + vmEvent, true, false, 5},
		says(preemption, "Preempt Scheduled"+date):                                      {"condition " + preemption, true, false, 5},
		says(preemption, "Preempt Started"):                                             {"condition " + preemption, true, false, 10},
		says(preemption, "SpotRebalanceRecommendation Advisory"+date):                   {hold: -1},
		// Kubernetes 1.37 lets an administrator set this. Only the eviction that follows counts.
		says("DrainInProgress", ""): {hold: -1},
	} {
		if have := verdictOf(parse(t, node).Notice(&v1alpha1.Evacuation{})); have != want {
			t.Errorf("%s:\nhave %+v\nwant %+v", node, have, want)
		}
	}
}

func TestADriftMayHideAnInterruptionWhereEventsCannotBeRead(t *testing.T) {
	c := nodeClaim{deleted: noon.Unix(), disruption: "Drifted", unheard: true}
	if have := verdictOf(c.explain(Notice{})); have.hold != 90 || have.reclaim {
		t.Errorf("have %+v", have)
	}
}

func TestOnlyAWarningOfAnInterruptionCounts(t *testing.T) {
	for reason, want := range map[string]string{"SpotInterrupted": "n", "CapacityReservationInstanceInterrupted": "n", "SpotRebalanceRecommendation": ""} {
		u := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{kind: Event, involvedObject: {name: 'n'}, reason: "+reason+"}"), u); err != nil {
			t.Fatal(err)
		}
		if _, node := interruptions.Trim(u); node != want {
			t.Errorf("%s is filed under %q", reason, node)
		}
	}
}

func TestNoticesByABalancersOwnSettings(t *testing.T) {
	own := &v1alpha1.Evacuation{Cordon: new(false), Taints: []string{"example.com/preempted", "karpenter.sh/disrupted"}}
	for node, want := range map[string]verdict{
		"spec: {unschedulable: true}":         {"cordoned", false, true, -1},
		tainted("example.com/preempted"):      {"taint example.com/preempted", true, false, -1},
		tainted("example.com/preempted-soon"): {hold: -1},
		tainted("karpenter.sh/disrupted"):     {"taint karpenter.sh/disrupted", false, false, -1},
	} {
		if have := verdictOf(parse(t, node).Notice(own)); have != want {
			t.Errorf("%s:\nhave %+v\nwant %+v", node, have, want)
		}
	}
}

func TestOnlyAnInterruptionIsAReclaim(t *testing.T) {
	const (
		taint   = "taint karpenter.sh/disrupted"
		born    = "creationTimestamp: '2026-01-01T11:00:00Z', labels: {karpenter.sh/capacity-type: spot}"
		deleted = born + ", deletionTimestamp: '2026-01-01T11:59:50Z'"
		drift   = "status: {conditions: [{type: DisruptionReason, status: 'True', reason: Drifted}]}"
	)
	for manifest, want := range map[string]verdict{
		"metadata: {" + born + "}":                                 {taint, false, true, -1},
		"metadata: {" + born + "}, " + drift:                       {taint, false, true, -1},
		"metadata: {" + deleted + "}, " + drift:                    {taint + ", Drifted", false, false, -1},
		"metadata: {" + deleted + "}, spec: {expireAfter: 59m50s}": {taint + ", Expired", false, false, -1},
		"metadata: {" + deleted + "}, spec: {expireAfter: 720h}":   {taint + ", Interrupted", true, false, 80},
		"metadata: {" + deleted + "}, spec: {expireAfter: Never}":  {taint + ", Interrupted", true, false, 80},
		"metadata: {deletionTimestamp: '2026-01-01T11:59:50Z', labels: {karpenter.k8s.aws/capacity-reservation-interruptible: 'true'}}": {taint + ", Interrupted", true, false, 80},
		"metadata: {deletionTimestamp: '2026-01-01T11:59:50Z', labels: {karpenter.sh/capacity-type: on-demand}}":                        {taint, false, false, -1},
		"metadata: {" + deleted + ", annotations: {" + terminationAnnotation + ": '2026-01-01T12:01:00Z'}}, " + drift:                   {taint + ", Drifted", false, false, 30},
	} {
		u := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{kind: NodeClaim, "+manifest+"}"), u); err != nil {
			t.Fatal(err)
		}
		node := parse(t, tainted("karpenter.sh/disrupted"))
		c, _ := trimNodeClaim(u)
		if node.nodeClaim = &c; verdictOf(node.Notice(&v1alpha1.Evacuation{})) != want {
			t.Errorf("%s:\nhave %+v\nwant %+v", manifest, verdictOf(node.Notice(&v1alpha1.Evacuation{})), want)
		}
	}
}
