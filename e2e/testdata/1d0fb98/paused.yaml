# Stored by release 1d0fb98 on the local cluster, and saved with kubectl get. Never edit it.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  creationTimestamp: "2026-12-26T09:59:04Z"
  generation: 4
  name: web
  namespace: recpaused-9qhb
  resourceVersion: "1091"
  uid: d1014f51-5160-495d-bb8b-901508f8b25c
spec:
  paused: true
  policy:
    policyName: priority
    priorities:
      targetOrder:
      - ondemand
      - spot
  replicas: 40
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
  availableReplicas: 45
  conditions:
  - lastTransitionTime: "2026-12-26T09:59:04Z"
    message: 2 of 2 targets can be scaled
    observedGeneration: 4
    reason: Completed
    status: "True"
    type: Balancing
  - lastTransitionTime: "2026-12-26T09:59:04Z"
    message: 'Moves are paused: ondemand (18 of 18 requested replicas available, goal
      40), spot (27 requested, goal 0)'
    observedGeneration: 4
    reason: Paused
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-26T09:59:14Z"
    message: 'Moves are paused: ondemand (18 of 18 requested replicas available, goal
      40), spot (27 requested, goal 0)'
    observedGeneration: 4
    reason: Paused
    status: "False"
    type: Reconciling
  - lastTransitionTime: "2026-12-26T09:59:04Z"
    message: Nothing has waited for the progress deadline of 10m0s
    observedGeneration: 4
    reason: WithinDeadline
    status: "False"
    type: Stalled
  - lastTransitionTime: "2026-12-26T09:59:04Z"
    message: spec.policy.fallback is not set
    observedGeneration: 4
    reason: NoFallbackPolicy
    status: "False"
    type: FallbackActive
  - lastTransitionTime: "2026-12-26T09:59:04Z"
    message: 40 asked, total 40
    observedGeneration: 4
    reason: WithinMaximum
    status: "False"
    type: ScalingLimited
  - lastTransitionTime: "2026-12-26T09:59:04Z"
    message: 40 asked, total 40
    observedGeneration: 4
    reason: AboveMinimum
    status: "False"
    type: HeldAtMinimum
  - lastTransitionTime: "2026-12-26T09:59:04Z"
    message: Nothing else scales the targets
    observedGeneration: 4
    reason: NoConflict
    status: "False"
    type: Conflict
  demand: 40
  desiredReplicas: 40
  observedGeneration: 4
  pausedTotal: 20
  replicas: 45
  scaleReplicas: 40
  selector: app=web
  targets:
  - availableReplicas: 27
    goalReplicas: 0
    memory:
      generation: 3
      pausedReplicas: 15
      specReplicas: 27
      uid: 98c8828a-9b5d-4462-9b42-e57b51e5f1b3
    message: 27 requested, goal 0
    name: spot
    reason: AboveGoal
    requestedReplicas: 27
    state: Draining
  - availableReplicas: 18
    goalReplicas: 40
    memory:
      generation: 4
      pausedReplicas: 10
      specReplicas: 18
      uid: 3c5a5856-29a1-4050-a3da-74dff48e6c83
    message: 18 of 18 requested replicas available, goal 40
    name: ondemand
    reason: BelowGoal
    requestedReplicas: 18
    state: Filling
