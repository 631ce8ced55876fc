# Generated from config/chart by make generate. Do not edit.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: evenkeel-controller
  namespace: evenkeel-system
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
---
# Collects the grants for custom target kinds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-custom-targets
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
aggregationRule:
  clusterRoleSelectors:
  - matchLabels:
      balancer.x-k8s.io/aggregate-to-controller: "true"
---
# For spec.evacuation, and for the pods that join a pool where they run.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-nodes
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
rules:
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list, watch]
- apiGroups: [karpenter.sh]
  resources: [nodeclaims]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [cluster-autoscaler-status]
  verbs: [list, watch]
---
# For spec.workloadRef, and to finish an eviction that was held.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-pods
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [create, patch, delete]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
---
# For standbys that have their Deployment's priority, and preempt nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-priorities
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
rules:
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [create]
---
# For BalancerPolicies.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-policies
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
rules:
- apiGroups: [balancer.x-k8s.io]
  resources: [balancerpolicies]
  verbs: [list, watch]
- apiGroups: [balancer.x-k8s.io]
  resources: [balancerpolicies/status]
  verbs: [update]
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers]
  verbs: [create, update, delete]
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers/status]
  verbs: [patch]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
---
# Checks who scrapes the metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-metrics-auth
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
rules:
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-webhook-ca
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
rules:
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  verbs: [list, watch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  resourceNames: [evenkeel-webhook]
  verbs: [update]
---
# Bind this to whatever scrapes the metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-metrics-reader
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-view
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers, balancers/scale, balancers/status, replicaclaims, replicaclaims/status, pooldrains, pooldrains/status, balancerpolicies, balancerpolicies/status]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-edit
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers, replicaclaims]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers/scale]
  verbs: [get, update, patch]
---
# Bind this, for the whole cluster, to those who may drain a pool. No built-in role but cluster-admin includes it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-pool-drainer
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
rules:
- apiGroups: [balancer.x-k8s.io]
  resources: [pooldrains]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers]
  verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-controller
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-controller
subjects:
- kind: ServiceAccount
  name: evenkeel-controller
  namespace: evenkeel-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-custom-targets
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-custom-targets
subjects:
- kind: ServiceAccount
  name: evenkeel-controller
  namespace: evenkeel-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-nodes
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-nodes
subjects:
- kind: ServiceAccount
  name: evenkeel-controller
  namespace: evenkeel-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-pods
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-pods
subjects:
- kind: ServiceAccount
  name: evenkeel-controller
  namespace: evenkeel-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-priorities
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-priorities
subjects:
- kind: ServiceAccount
  name: evenkeel-controller
  namespace: evenkeel-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-policies
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-policies
subjects:
- kind: ServiceAccount
  name: evenkeel-controller
  namespace: evenkeel-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-metrics-auth
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-metrics-auth
subjects:
- kind: ServiceAccount
  name: evenkeel-controller
  namespace: evenkeel-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-webhook-ca
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-webhook-ca
subjects:
- kind: ServiceAccount
  name: evenkeel-controller
  namespace: evenkeel-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evenkeel-leader-election
  namespace: evenkeel-system
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
rules:
# RBAC cannot limit create by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [evenkeel]
  verbs: [get, update]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
# The certificate rotator lists without a field selector, so only its writes can be limited by name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: evenkeel-webhook-certificate
  namespace: evenkeel-system
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
rules:
- apiGroups: [""]
  resources: [secrets]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [evenkeel-webhook]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: evenkeel-leader-election
  namespace: evenkeel-system
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: evenkeel-leader-election
subjects:
- kind: ServiceAccount
  name: evenkeel-controller
  namespace: evenkeel-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: evenkeel-webhook-certificate
  namespace: evenkeel-system
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: evenkeel-webhook-certificate
subjects:
- kind: ServiceAccount
  name: evenkeel-controller
  namespace: evenkeel-system
