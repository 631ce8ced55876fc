package nodes

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/evenkeel/evenkeel/internal/provider"
)

// AKS has up to three marks for a preemption, and uses each for other things too. The kind of event and its time are
// only in a condition's message, as in "Preempt Scheduled: Mon, 03 Aug 2026 08:18:16 GMT. ...". That is read here, into a Notice.
const (
	remediator                 = "remediator.kubernetes.azure.com/unschedulable"
	vmEvent, preemption        = "VMEventScheduled", "PreemptionScheduled"
	preemptEvent, onlyAdvisory = "Preempt", "SpotRebalanceRecommendation"
)

// preempted reports whether Azure is taking a node away.
func preempted(node *corev1.Node) (Notice, bool) {
	event := trueCondition(node, vmEvent)
	if c := trueCondition(node, preemption); c != nil && !strings.HasPrefix(c.Message, onlyAdvisory) {
		return announced(c), true
	} else if event != nil && strings.HasPrefix(event.Message, preemptEvent) {
		return announced(event), true
	}
	n := Notice{taint: remediator, Reclaim: true, lasts: provider.AKS.Notice}
	return n.on(node), event == nil && taintOf(node, remediator) != nil && provider.AKS.Reclaims(labels.Set(node.Labels))
}

// announced is the notice of a condition. The time in its message is often sooner than the usual notice would be.
func announced(c *corev1.NodeCondition) Notice {
	n := Notice{Reason: "condition " + string(c.Type), Reclaim: true, lasts: provider.AKS.Notice}
	if at := c.LastTransitionTime; !at.IsZero() {
		n.Began, n.ends = at.Unix(), at.Add(n.lasts).Unix()
	}
	sentence, _, _ := strings.Cut(c.Message, ".")
	_, date, _ := strings.Cut(sentence, ": ")
	if at, err := time.Parse("Mon, 2 Jan 2006 15:04:05 MST", date); err == nil {
		n.ends = at.Unix()
	}
	return n
}
