package target

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/evenkeel/evenkeel/balancer"
)

// A Cluster API MachineDeployment's selector finds Machines, not pods. Machines
// that are being deleted stay in status.replicas for the minutes that a drain
// takes, but are not ready. One MachineSet removes those and the unhealthy first.
var machineDeployment = adapter{
	needsStatus: true, acknowledges: true,
	trim: func(u *unstructured.Unstructured, o *Object) {
		o.Counted, o.Surge = true, amount(u, "1", "spec", "strategy", "rollingUpdate", "maxSurge")
		if !has(u, "status", "updatedReplicas") {
			// v1beta2 has both under other names.
			o.Updated, o.Surge = number(u, "status", "upToDateReplicas"), amount(u, "1", "spec", "rollout", "strategy", "rollingUpdate", "maxSurge")
		}
	},
	read: func(o Object, _ []Member) balancer.Reading {
		r := reported(o)
		if r.Leaving = max(o.Ready-o.Spec, 0); r.Outdated > 0 {
			// Several MachineSets shrink in proportion, whatever their health.
			r.Leaving = max(o.Existing-RolloutSize(o), 0)
		}
		return r
	},
}
