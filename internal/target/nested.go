package target

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/evenkeel/evenkeel/apis/v1alpha1"
	"github.com/evenkeel/evenkeel/balancer"
)

// A Balancer under another settles its own doubts, so its status needs no look.
// Its probes, surge and spare stay above spec.replicas, and its floor holds when it is shrunk.
var nested = adapter{
	needsStatus: true, acknowledges: true,
	trim: func(u *unstructured.Unstructured, o *Object) {
		unavailable := amount(u, "0", "spec", "policy", "easing", "maxUnavailable")
		n, _ := intstr.GetScaledValueFromIntOrPercent(&unavailable, 100, false) // the schema admits none that is malformed
		o.Counted, o.Dips = true, n > 0
		if c := condition(u, v1alpha1.ConditionBalancing); text(c, "status") == "False" && text(c, "reason") != v1alpha1.ReasonNoTarget {
			// It makes no decisions, so its counts may be old.
			o.Available, o.Failure = 0, text(c, "message")
		}
	},
	read: func(o Object, _ []Member) balancer.Reading {
		r := balancer.Reading{Requested: o.Spec, Existing: o.Existing, Available: o.Available}
		if !o.Dips {
			r.Free = max(o.Spec-o.Available, 0)
		} else if o.Stale {
			r.Leaving = max(o.Existing-o.Spec, 0)
		}
		return r
	},
}
