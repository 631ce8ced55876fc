# A service as it runs before there is a Balancer. docs/tasks/spot.md starts from here.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: store
spec:
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  selector:
    matchLabels: {app: store}
  template:
    metadata:
      labels: {app: store}
    spec:
      containers:
      - name: store
        image: nginx:1.28-alpine
        resources: {requests: {cpu: 100m}}
        readinessProbe: {httpGet: {port: 80}, periodSeconds: 2}
        lifecycle: {preStop: {sleep: {seconds: 5}}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: store
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: store}
  minReplicas: 6
  maxReplicas: 30
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: store
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: store}
