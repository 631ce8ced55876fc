# Keep 5 replicas beyond the demand, and between 10 and 50 in all. A demand of 2 runs 10.
# A single target needs no policy.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
      - name: worker
        image: nginx:1.28-alpine
        resources:
          requests: {cpu: 10m, memory: 16Mi}
---
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  name: worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: worker}
  targets:
  - name: worker
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  sizing:
    spare: 5
    minReplicas: 10
    maxReplicas: 50
