# A custom kind of target, and the controller's access to it.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.soak.evenkeel.test}
spec:
  group: soak.evenkeel.test
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: soak-widgets
  labels: {balancer.x-k8s.io/aggregate-to-controller: "true"}
rules:
- {apiGroups: [soak.evenkeel.test], resources: [widgets], verbs: [get, list, watch]}
- {apiGroups: [soak.evenkeel.test], resources: [widgets/scale], verbs: [get, update]}
