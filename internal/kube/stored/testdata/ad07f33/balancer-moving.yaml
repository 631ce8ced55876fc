# Stored by ad07f33 on the local cluster, and saved with kubectl get. Never edit it.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"balancer.x-k8s.io/v1alpha1","kind":"Balancer","metadata":{"annotations":{},"name":"shop","namespace":"moving"},"spec":{"evacuation":{"replaceIn":"OtherTargets"},"policy":{"fallback":{"returnAfterSeconds":60,"startupTimeoutSeconds":180,"unschedulableTimeoutSeconds":30},"policyName":"priority","priorities":{"targetOrder":["spot","on-demand"]}},"replicas":12,"targets":[{"name":"spot","overlay":{"nodeSelector":{"karpenter.sh/capacity-type":"spot"}}},{"name":"on-demand","overlay":{"nodeSelector":{"karpenter.sh/capacity-type":"on-demand"}}}],"workloadRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"shop"}}}
  creationTimestamp: "2026-12-30T02:24:12Z"
  generation: 2
  name: shop
  namespace: moving
  resourceVersion: "1022"
  uid: 5921ead3-a31e-4cea-9e96-c9b8ec3d2b60
spec:
  evacuation:
    cordon: true
    replaceIn: OtherTargets
  policy:
    fallback:
      probeReplicas: 1
      returnAfterSeconds: 60
      startupTimeoutSeconds: 180
      unschedulableTimeoutSeconds: 30
    policyName: priority
    priorities:
      targetOrder:
      - on-demand
      - spot
  replicas: 12
  targets:
  - name: spot
    overlay:
      nodeSelector:
        karpenter.sh/capacity-type: spot
  - name: on-demand
    overlay:
      nodeSelector:
        karpenter.sh/capacity-type: on-demand
  workloadRef:
    apiVersion: apps/v1
    kind: Deployment
    name: shop
status:
  availableReplicas: 12
  conditions:
  - lastTransitionTime: "2026-12-30T02:24:12Z"
    message: 3 of 3 targets can be scaled
    observedGeneration: 2
    reason: Completed
    status: "True"
    type: Balancing
  - lastTransitionTime: "2026-12-30T02:24:37Z"
    message: Waiting for on-demand (3 of 6 requested replicas available, goal 12)
    observedGeneration: 2
    reason: Moving
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-30T02:24:37Z"
    message: Waiting for on-demand (3 of 6 requested replicas available, goal 12)
    observedGeneration: 2
    reason: Moving
    status: "True"
    type: Reconciling
  - lastTransitionTime: "2026-12-30T02:24:12Z"
    message: Nothing has waited for the progress deadline of 10m0s
    observedGeneration: 2
    reason: WithinDeadline
    status: "False"
    type: Stalled
  - lastTransitionTime: "2026-12-30T02:24:12Z"
    message: No target is blocked
    observedGeneration: 2
    reason: NoTargetBlocked
    status: "False"
    type: FallbackActive
  - lastTransitionTime: "2026-12-30T02:24:12Z"
    message: 12 asked, total 12
    observedGeneration: 2
    reason: WithinMaximum
    status: "False"
    type: ScalingLimited
  - lastTransitionTime: "2026-12-30T02:24:12Z"
    message: 12 asked, total 12
    observedGeneration: 2
    reason: AboveMinimum
    status: "False"
    type: HeldAtMinimum
  - lastTransitionTime: "2026-12-30T02:24:12Z"
    message: Nothing else scales the targets
    observedGeneration: 2
    reason: NoConflict
    status: "False"
    type: Conflict
  - lastTransitionTime: "2026-12-30T02:24:12Z"
    message: No replica is on a leaving node
    observedGeneration: 2
    reason: NoNodeLeaving
    status: "False"
    type: Evacuating
  demand: 12
  desiredReplicas: 12
  observedGeneration: 2
  placement: spot=9,on-demand=3/6
  progress:
    lastAdvanceTime: "2026-12-30T02:24:39.731459Z"
    moving: true
    remaining: 18
    startTime: "2026-12-30T02:24:37.636087Z"
  replicas: 15
  scaleReplicas: 12
  selector: app=shop
  state: Moving
  surplusReplicas: 3
  targets:
  - availableReplicas: 9
    goalReplicas: 0
    image: nginx:1.28-alpine
    memory:
      generation: 3
      object: deployment.apps/shop-spot
      specReplicas: 9
      template: cb42775c2ef08c68
      uid: baecccc6-850b-4957-a304-4157b8851710
    message: 9 requested, goal 0
    name: spot
    reason: AboveGoal
    requestedReplicas: 9
    state: Draining
    version: edb90d37374fe0ad
  - availableReplicas: 3
    goalReplicas: 12
    image: nginx:1.28-alpine
    memory:
      generation: 3
      idleSince: "2026-12-30T02:24:39.731459Z"
      object: deployment.apps/shop-on-demand
      specReplicas: 6
      starting:
      - replicas: 3
        since: "2026-12-30T02:24:39.731459Z"
      template: 7926d5a99071f45a
      uid: 3cd0aa80-1c85-4de0-bbd0-97a075c04e6f
    message: 3 of 6 requested replicas available, goal 12
    name: on-demand
    reason: BelowGoal
    requestedReplicas: 6
    state: Filling
    version: edb90d37374fe0ad
  - availableReplicas: 0
    goalReplicas: 0
    image: nginx:1.28-alpine
    memory:
      generation: 2
      object: deployment.apps/shop
      uid: 8d31ccf1-17f0-4638-9c6a-262ed88f8beb
    name: deployment/shop
    requestedReplicas: 0
    state: Steady
    version: edb90d37374fe0ad
  workload:
    copies:
    - overlay: 79bc35c699858f32
      target: spot
      version: edb90d37374fe0ad
    - overlay: 6315561ea65c9572
      target: on-demand
      version: edb90d37374fe0ad
    uid: 8d31ccf1-17f0-4638-9c6a-262ed88f8beb
    version: edb90d37374fe0ad
    workingVersion: edb90d37374fe0ad
