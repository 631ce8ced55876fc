# Stored by ad07f33 on the local cluster, and saved with kubectl get. Never edit it.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: PoolDrain
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"balancer.x-k8s.io/v1alpha1","kind":"PoolDrain","metadata":{"annotations":{},"name":"spot-outage"},"spec":{"durationSeconds":7200,"names":["spot"],"namespaceSelector":{"matchLabels":{"kubernetes.io/metadata.name":"drained"}}}}
  creationTimestamp: "2026-12-30T02:24:15Z"
  generation: 1
  name: spot-outage
  resourceVersion: "944"
  uid: f04f4241-0285-447c-8bb2-fd4bc29edbba
spec:
  durationSeconds: 7200
  names:
  - spot
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: drained
status:
  conditions:
  - lastTransitionTime: "2026-12-30T02:24:24Z"
    message: 1 of 1 Balancers are done, and 0 replicas are left
    observedGeneration: 1
    reason: Drained
    status: "True"
    type: Drained
  doneBalancers: 1
  expireTime: "2026-12-30T04:24:15Z"
  matchedBalancers: 1
  observedGeneration: 1
  remainingReplicas: 0
  stalledBalancers: 0
