# Prefer spot capacity. Go to on-demand when spot nodes get a notice, or spot cannot start pods.
# It runs on any cluster as it is. Set each nodeSelector to pin a Deployment to its pool.
# The Deployments have no replicas field: the Balancer owns it.
# The readiness probe and the preStop sleep keep a move from losing requests.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-spot
spec:
  selector:
    matchLabels: {app: web, pool: spot}
  template:
    metadata:
      labels: {app: web, pool: spot}
    spec:
      # nodeSelector: {pool: spot}
      containers:
      - name: web
        image: nginx:1.28-alpine
        readinessProbe: {httpGet: {port: 80}, periodSeconds: 2}
        lifecycle: {preStop: {sleep: {seconds: 5}}}
        resources:
          requests: {cpu: 10m, memory: 16Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web-on-demand
spec:
  selector:
    matchLabels: {app: web, pool: on-demand}
  template:
    metadata:
      labels: {app: web, pool: on-demand}
    spec:
      # nodeSelector: {pool: on-demand}
      containers:
      - name: web
        image: nginx:1.28-alpine
        readinessProbe: {httpGet: {port: 80}, periodSeconds: 2}
        lifecycle: {preStop: {sleep: {seconds: 5}}}
        resources:
          requests: {cpu: 10m, memory: 16Mi}
---
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  name: web
spec:
  replicas: 10
  selector:
    matchLabels: {app: web}
  targets:
  - name: spot
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-spot}
  - name: on-demand
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-on-demand}
  evacuation:
    replaceIn: OtherTargets             # for a notice that is too short to wait for another spot node
  policy:
    policyName: priority
    priorities:
      targetOrder: [spot, on-demand]
    fallback:
      startupTimeoutSeconds: 180        # a new node, the image pull and readiness
      unschedulableTimeoutSeconds: 30   # time for a node autoscaler to promise a node
      returnAfterSeconds: 30
    easing:
      maxSurge: 25%
      maxUnavailable: 0
