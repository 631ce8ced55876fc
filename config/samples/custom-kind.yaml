# Lets Balancers scale a custom kind, here Argo Rollouts. The label adds these rules to the controller's.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: evenkeel-target-rollouts
  labels:
    balancer.x-k8s.io/aggregate-to-controller: "true"
rules:
- apiGroups: [argoproj.io]
  resources: [rollouts]
  verbs: [get, list, watch]
- apiGroups: [argoproj.io]
  resources: [rollouts/scale]
  verbs: [get, update]
