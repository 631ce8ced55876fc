---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-controller
rules:
- apiGroups:
  - ""
  resources:
  - events
  - namespaces
  - persistentvolumeclaims
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - agones.dev
  resources:
  - fleets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - agones.dev
  resources:
  - fleets/scale
  verbs:
  - update
- apiGroups:
  - agones.dev
  resources:
  - gameservers
  verbs:
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - allocation.agones.dev
  resources:
  - gameserverallocations
  verbs:
  - create
- apiGroups:
  - apps
  resources:
  - deployments
  - replicasets
  - statefulsets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - deployments/scale
  - replicasets/scale
  - statefulsets/scale
  verbs:
  - get
  - update
- apiGroups:
  - authorization.k8s.io
  resources:
  - localsubjectaccessreviews
  verbs:
  - create
- apiGroups:
  - autoscaling
  resources:
  - horizontalpodautoscalers
  verbs:
  - list
  - watch
- apiGroups:
  - autoscaling.agones.dev
  resources:
  - fleetautoscalers
  verbs:
  - list
  - watch
- apiGroups:
  - balancer.x-k8s.io
  resources:
  - balancers
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - balancer.x-k8s.io
  resources:
  - balancers/scale
  verbs:
  - get
  - update
- apiGroups:
  - balancer.x-k8s.io
  resources:
  - balancers/status
  - pooldrains/status
  - replicaclaims/status
  verbs:
  - update
- apiGroups:
  - balancer.x-k8s.io
  resources:
  - pooldrains
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - balancer.x-k8s.io
  resources:
  - replicaclaims
  verbs:
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
  - watch
