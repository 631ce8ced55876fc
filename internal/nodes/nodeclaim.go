package nodes

import (
	"cmp"
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/evenkeel/evenkeel/internal/kube"
	"github.com/evenkeel/evenkeel/internal/kube/watch"
	"github.com/evenkeel/evenkeel/internal/provider"
)

// Karpenter's words.
const (
	nodePoolLabel         = "karpenter.sh/nodepool"
	terminationAnnotation = "karpenter.sh/nodeclaim-termination-timestamp"
)

// nodeClaim is a trimmed NodeClaim, which is Karpenter's record of a node. Times are in Unix seconds, or 0.
type nodeClaim struct {
	labels kube.Labels
	// disruption is why Karpenter has chosen to remove the node.
	disruption                         string
	drifted, young                     bool
	initialized, expires, deleted, end int64
	// interrupted is when an event said so, and unheard is set if no such event can be read. Both are set by a lookup.
	interrupted int64
	unheard     bool
}

var nodeClaims = watch.Source[nodeClaim]{
	Query: watch.Query{Purpose: "nodes", Resource: schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodeclaims"}, Global: true},
	Trim:  trimNodeClaim,
	Also: func(c nodeClaim) []string {
		if c.deleted == 0 && (c.young || c.initialized == 0) {
			return []string{everything, arriving}
		}
		return []string{everything}
	},
}

// trimNodeClaim files a NodeClaim under its node's name.
func trimNodeClaim(u *unstructured.Unstructured) (nodeClaim, string) {
	var fields struct {
		Spec   struct{ ExpireAfter string }
		Status struct {
			NodeName   string
			Conditions []metav1.Condition
		}
	}
	// What the API server stores fits the type.
	text, _ := u.MarshalJSON()
	_ = json.Unmarshal(text, &fields)
	conditions, created := fields.Status.Conditions, u.GetCreationTimestamp()
	c := nodeClaim{labels: kube.Packed(u.GetLabels()), drifted: meta.IsStatusConditionTrue(conditions, "Drifted"), young: time.Since(created.Time) < youth}
	if meta.IsStatusConditionTrue(conditions, "DisruptionReason") {
		c.disruption = meta.FindStatusCondition(conditions, "DisruptionReason").Reason
	}
	if meta.IsStatusConditionTrue(conditions, "Initialized") {
		c.initialized = meta.FindStatusCondition(conditions, "Initialized").LastTransitionTime.Unix()
	}
	if life, err := time.ParseDuration(fields.Spec.ExpireAfter); err == nil { // or it is Never
		c.expires = created.Add(life).Unix()
	}
	if at := u.GetDeletionTimestamp(); at != nil {
		c.deleted = at.Unix()
	}
	if at, err := time.Parse(time.RFC3339, u.GetAnnotations()[terminationAnnotation]); err == nil {
		c.end = at.Unix()
	}
	return c, fields.Status.NodeName
}

func (c *nodeClaim) reclaimable() bool { return provider.Karpenter.Reclaims(c.labels) }

// chosen is why Karpenter has deleted the NodeClaim of its own accord, or "".
func (c *nodeClaim) chosen() string {
	if c.disruption == "" && c.expires > 0 && c.deleted >= c.expires-1 { // the two times are from different clocks, and are cut to the second
		return "Expired"
	}
	return c.disruption
}

// explain says why Karpenter removes a node that it has marked.
func (c *nodeClaim) explain(marked Notice) Notice {
	n := Notice{Reason: marked.Reason, Karpenter: true, ends: c.end}
	switch why := c.chosen(); {
	case c.deleted == 0:
		// It starts a new node first. A replacement that is pending beside that would make it launch a second one.
		n.Dormant = true
	case c.interrupted > 0, why == "" && c.reclaimable():
		n.Reason, n.Reclaim = n.Reason+", Interrupted", true
		if end := cmp.Or(c.interrupted, c.deleted) + int64(provider.Karpenter.Notice.Seconds()); n.ends == 0 || end < n.ends {
			n.ends = end
		}
	case why != "":
		if n.Reason += ", " + why; c.unheard {
			n.drains = provider.Karpenter.Notice
		}
	}
	return n
}

// Drifted reports whether Karpenter wants to replace the node.
func (n Node) Drifted() bool { return n.nodeClaim != nil && n.nodeClaim.drifted }
