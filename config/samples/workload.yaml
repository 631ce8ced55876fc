# A Deployment as any chart would ship it, and a Balancer that runs it on two pools.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 12
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
      - name: shop
        image: nginx:1.28-alpine
        readinessProbe: {httpGet: {port: 80}, periodSeconds: 2}
        lifecycle: {preStop: {sleep: {seconds: 5}}}
---
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: shop}
spec:
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  targets:
  - name: spot
    overlay: {nodeSelector: {karpenter.sh/capacity-type: spot}}
  - name: on-demand
    overlay: {nodeRequirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand, reserved]}]}
  evacuation: {}
  policy:
    policyName: priority
    priorities: {targetOrder: [spot, on-demand]}
    fallback: {startupTimeoutSeconds: 180, unschedulableTimeoutSeconds: 30, returnAfterSeconds: 30}
