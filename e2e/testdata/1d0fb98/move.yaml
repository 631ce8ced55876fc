# Stored by release 1d0fb98 on the local cluster, and saved with kubectl get. Never edit it.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  creationTimestamp: "2026-12-26T09:58:56Z"
  generation: 2
  name: web
  namespace: recmove-dpxc
  resourceVersion: "589"
  uid: b7e76880-2911-4bd4-ae56-93885d73c604
spec:
  policy:
    fallback:
      probeReplicas: 1
      startupTimeoutSeconds: 6
    policyName: priority
    priorities:
      targetOrder:
      - ondemand
      - spot
  replicas: 20
  selector:
    matchLabels:
      app: web
  targets:
  - name: spot
    scaleTargetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: spot
  - name: ondemand
    scaleTargetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: ondemand
status:
  availableReplicas: 20
  conditions:
  - lastTransitionTime: "2026-12-26T09:58:56Z"
    message: 2 of 2 targets can be scaled
    observedGeneration: 2
    reason: Completed
    status: "True"
    type: Balancing
  - lastTransitionTime: "2026-12-26T09:58:56Z"
    message: Waiting for ondemand (10 of 15 requested replicas available, goal 20)
    observedGeneration: 2
    reason: Moving
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-26T09:58:56Z"
    message: Waiting for ondemand (10 of 15 requested replicas available, goal 20)
    observedGeneration: 2
    reason: Moving
    status: "True"
    type: Reconciling
  - lastTransitionTime: "2026-12-26T09:58:56Z"
    message: Nothing has waited for the progress deadline of 10m0s
    observedGeneration: 2
    reason: WithinDeadline
    status: "False"
    type: Stalled
  - lastTransitionTime: "2026-12-26T09:58:56Z"
    message: No target is blocked
    observedGeneration: 2
    reason: NoTargetBlocked
    status: "False"
    type: FallbackActive
  - lastTransitionTime: "2026-12-26T09:58:56Z"
    message: 20 asked, total 20
    observedGeneration: 2
    reason: WithinMaximum
    status: "False"
    type: ScalingLimited
  - lastTransitionTime: "2026-12-26T09:58:56Z"
    message: 20 asked, total 20
    observedGeneration: 2
    reason: AboveMinimum
    status: "False"
    type: HeldAtMinimum
  - lastTransitionTime: "2026-12-26T09:58:56Z"
    message: Nothing else scales the targets
    observedGeneration: 2
    reason: NoConflict
    status: "False"
    type: Conflict
  demand: 20
  desiredReplicas: 20
  observedGeneration: 2
  progress:
    lastAdvanceTime: "2026-12-26T09:59:01.445205Z"
    moving: true
    remaining: 20
    startTime: "2026-12-26T09:58:56.677209Z"
  replicas: 25
  scaleReplicas: 20
  selector: app=web
  targets:
  - availableReplicas: 10
    goalReplicas: 0
    memory:
      generation: 3
      specReplicas: 10
      uid: 5e019bbc-8c25-43e2-8fd6-ffa09dfecae7
    message: 10 requested, goal 0
    name: spot
    reason: AboveGoal
    requestedReplicas: 10
    state: Draining
  - availableReplicas: 10
    goalReplicas: 20
    memory:
      generation: 4
      specReplicas: 15
      starting:
      - replicas: 5
        since: "2026-12-26T09:59:01.031048Z"
      uid: d70fae5a-abde-4ab2-b9d2-3a47240fa257
    message: 10 of 15 requested replicas available, goal 20
    name: ondemand
    reason: BelowGoal
    requestedReplicas: 15
    state: Filling
