# Stored by ad07f33 on the local cluster, and saved with kubectl get. Never edit it.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"balancer.x-k8s.io/v1alpha1","kind":"Balancer","metadata":{"annotations":{},"name":"shop","namespace":"drained"},"spec":{"evacuation":{"replaceIn":"OtherTargets"},"policy":{"fallback":{"returnAfterSeconds":60,"startupTimeoutSeconds":180,"unschedulableTimeoutSeconds":30},"policyName":"priority","priorities":{"targetOrder":["spot","on-demand"]}},"replicas":12,"targets":[{"name":"spot","overlay":{"nodeSelector":{"karpenter.sh/capacity-type":"spot"}}},{"name":"on-demand","overlay":{"nodeSelector":{"karpenter.sh/capacity-type":"on-demand"}}}],"workloadRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"shop"}}}
  creationTimestamp: "2026-12-30T02:24:11Z"
  generation: 1
  name: shop
  namespace: drained
  resourceVersion: "942"
  uid: a225a161-e789-4d84-b023-95b70c70bc01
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
      - spot
      - on-demand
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
    observedGeneration: 1
    reason: Completed
    status: "True"
    type: Balancing
  - lastTransitionTime: "2026-12-30T02:24:24Z"
    message: 'Every target is at its goal, and the total of 12 is available. Drained:
      spot (PoolDrain spot-outage)'
    observedGeneration: 1
    reason: AtGoal
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-30T02:24:24Z"
    message: 'Every target is at its goal, and the total of 12 is available. Drained:
      spot (PoolDrain spot-outage)'
    observedGeneration: 1
    reason: AtGoal
    status: "False"
    type: Reconciling
  - lastTransitionTime: "2026-12-30T02:24:11Z"
    message: Nothing has waited for the progress deadline of 10m0s
    observedGeneration: 1
    reason: WithinDeadline
    status: "False"
    type: Stalled
  - lastTransitionTime: "2026-12-30T02:24:11Z"
    message: No target is blocked
    observedGeneration: 1
    reason: NoTargetBlocked
    status: "False"
    type: FallbackActive
  - lastTransitionTime: "2026-12-30T02:24:11Z"
    message: 12 asked, total 12
    observedGeneration: 1
    reason: WithinMaximum
    status: "False"
    type: ScalingLimited
  - lastTransitionTime: "2026-12-30T02:24:11Z"
    message: 12 asked, total 12
    observedGeneration: 1
    reason: AboveMinimum
    status: "False"
    type: HeldAtMinimum
  - lastTransitionTime: "2026-12-30T02:24:11Z"
    message: Nothing else scales the targets
    observedGeneration: 1
    reason: NoConflict
    status: "False"
    type: Conflict
  - lastTransitionTime: "2026-12-30T02:24:12Z"
    message: No replica is on a leaving node
    observedGeneration: 1
    reason: NoNodeLeaving
    status: "False"
    type: Evacuating
  demand: 12
  desiredReplicas: 12
  observedGeneration: 1
  placement: on-demand=12
  replicas: 12
  scaleReplicas: 12
  selector: app=shop
  state: Ready
  targets:
  - availableReplicas: 0
    drainedBy: spot-outage
    goalReplicas: 0
    image: nginx:1.28-alpine
    memory:
      generation: 6
      object: deployment.apps/shop-spot
      template: cb42775c2ef08c68
      uid: 91c3821b-b3ed-4fb1-9257-1f605c88d199
    name: spot
    requestedReplicas: 0
    state: Steady
    version: edb90d37374fe0ad
  - availableReplicas: 12
    goalReplicas: 12
    image: nginx:1.28-alpine
    memory:
      generation: 5
      object: deployment.apps/shop-on-demand
      specReplicas: 12
      template: 7926d5a99071f45a
      uid: ddd2dac8-ff94-41ef-b69d-95f1845f008a
    name: on-demand
    requestedReplicas: 12
    state: Steady
    version: edb90d37374fe0ad
  - availableReplicas: 0
    goalReplicas: 0
    image: nginx:1.28-alpine
    memory:
      generation: 2
      object: deployment.apps/shop
      uid: a29fcf96-b7a1-4b17-b7db-3aae5237a10a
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
    uid: a29fcf96-b7a1-4b17-b7db-3aae5237a10a
    version: edb90d37374fe0ad
    workingVersion: edb90d37374fe0ad
