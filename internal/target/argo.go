package target

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// An Argo Rollout omits every count of 0. Under blue-green its availableReplicas,
// its selector and the size on /scale cover only the active ReplicaSet, while
// status.replicas and updatedReplicas take in the preview too.
var argoRollout = adapter{
	trim: func(u *unstructured.Unstructured, o *Object) {
		o.Counted, o.Existing = true, number(u, "status", "HPAReplicas")
		if text(u, "status", "blueGreen", "activeSelector") != "" {
			o.Updated = o.Existing
		}
	},
	members:  podsOfCustom,
	read:     readCustom,
	look:     lookAtCustom,
	replicas: allPods,
}
