# Stored by release 1d0fb98 on the local cluster, and saved with kubectl get. Never edit it.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  creationTimestamp: "2026-12-26T09:59:17Z"
  generation: 1
  name: web
  namespace: recfallback-5hnj
  resourceVersion: "1572"
  uid: 0f4fe58e-26a6-4335-94df-05139b50fa18
spec:
  policy:
    fallback:
      probeReplicas: 1
      startupTimeoutSeconds: 6
    policyName: priority
    priorities:
      targetOrder:
      - spot
      - ondemand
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
  availableReplicas: 0
  conditions:
  - lastTransitionTime: "2026-12-26T09:59:17Z"
    message: 2 of 2 targets can be scaled
    observedGeneration: 1
    reason: Completed
    status: "True"
    type: Balancing
  - lastTransitionTime: "2026-12-26T09:59:19Z"
    message: Waiting for ondemand (0 of 20 requested replicas available, goal 20)
    observedGeneration: 1
    reason: Scaling
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-26T09:59:19Z"
    message: Waiting for ondemand (0 of 20 requested replicas available, goal 20)
    observedGeneration: 1
    reason: Scaling
    status: "True"
    type: Reconciling
  - lastTransitionTime: "2026-12-26T09:59:17Z"
    message: Nothing has waited for the progress deadline of 10m0s
    observedGeneration: 1
    reason: WithinDeadline
    status: "False"
    type: Stalled
  - lastTransitionTime: "2026-12-26T09:59:25Z"
    message: '20 replicas run elsewhere: spot (blocked since 2026-12-26T09:59:25Z
      with 0 available and 20 stuck; next retry at 2026-12-26T09:59:31Z: 0/2 nodes
      are available: 2 node(s) didn''t match Pod''s node affinity/selector. no new
      claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not
      helpful for scheduling.)'
    observedGeneration: 1
    reason: TargetBlocked
    status: "True"
    type: FallbackActive
  - lastTransitionTime: "2026-12-26T09:59:17Z"
    message: 20 asked, total 20
    observedGeneration: 1
    reason: WithinMaximum
    status: "False"
    type: ScalingLimited
  - lastTransitionTime: "2026-12-26T09:59:17Z"
    message: 20 asked, total 20
    observedGeneration: 1
    reason: AboveMinimum
    status: "False"
    type: HeldAtMinimum
  - lastTransitionTime: "2026-12-26T09:59:17Z"
    message: Nothing else scales the targets
    observedGeneration: 1
    reason: NoConflict
    status: "False"
    type: Conflict
  demand: 20
  desiredReplicas: 20
  observedGeneration: 1
  progress:
    lastAdvanceTime: "2026-12-26T09:59:25.333411Z"
    remaining: 20
    startTime: "2026-12-26T09:59:19.332910Z"
  replicas: 40
  scaleReplicas: 20
  selector: app=web
  targets:
  - availableReplicas: 0
    blocked:
      phase: Resting
      room: 0
      since: "2026-12-26T09:59:25.333411Z"
      until: "2026-12-26T09:59:31.333411Z"
      width: 1
    cause:
      message: '0/2 nodes are available: 2 node(s) didn''t match Pod''s node affinity/selector.
        no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption
        is not helpful for scheduling.'
      reason: Unschedulable
    goalReplicas: 0
    memory:
      generation: 1
      specReplicas: 20
      uid: 9635fea9-3d93-4d63-8869-04f0e47e49df
    message: 'blocked since 2026-12-26T09:59:25Z with 0 available and 20 stuck; next
      retry at 2026-12-26T09:59:31Z: 0/2 nodes are available: 2 node(s) didn''t match
      Pod''s node affinity/selector. no new claims to deallocate, preemption: 0/2
      nodes are available: 2 Preemption is not helpful for scheduling.'
    name: spot
    reason: Unschedulable
    requestedReplicas: 20
    state: Blocked
    stuckReplicas: 20
  - availableReplicas: 0
    goalReplicas: 20
    memory:
      generation: 2
      specReplicas: 20
      starting:
      - replicas: 20
        since: "2026-12-26T09:59:25.333411Z"
      uid: d628ea5b-d0a1-4d18-8c15-c318c04a2da6
    message: 0 of 20 requested replicas available, goal 20
    name: ondemand
    reason: BelowGoal
    requestedReplicas: 20
    state: Filling
