# One Deployment over two node pools. The demo scales it to 100 once its Balancer is there.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 0
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - {name: web, image: "nginx:1.28-alpine"}
---
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: web}
spec:
  workloadRef: {name: web}
  targets:
  - name: on-demand
    overlay: {nodeSelector: {pool: on-demand}}
  - name: spot
    overlay: {nodeSelector: {pool: spot}}
  evacuation:
    replaceIn: OtherTargets
  policy:
    policyName: priority
    priorities:
      targetOrder: [on-demand, spot]
    easing:
      maxSurge: 25%
      maxUnavailable: 0
    fallback:
      startupTimeoutSeconds: 180
      unschedulableTimeoutSeconds: 30
