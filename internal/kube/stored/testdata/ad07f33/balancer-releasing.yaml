# Stored by ad07f33 on the local cluster, and saved with kubectl get. Never edit it.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"balancer.x-k8s.io/v1alpha1","kind":"Balancer","metadata":{"annotations":{},"name":"shop","namespace":"releasing"},"spec":{"evacuation":{"replaceIn":"OtherTargets"},"policy":{"fallback":{"returnAfterSeconds":60,"startupTimeoutSeconds":180,"unschedulableTimeoutSeconds":30},"policyName":"priority","priorities":{"targetOrder":["spot","on-demand"]}},"replicas":12,"targets":[{"name":"spot","overlay":{"nodeSelector":{"karpenter.sh/capacity-type":"spot"}}},{"name":"on-demand","overlay":{"nodeSelector":{"karpenter.sh/capacity-type":"on-demand"}}}],"workloadRef":{"apiVersion":"apps/v1","kind":"Deployment","name":"shop"}}}
  creationTimestamp: "2026-12-30T02:24:11Z"
  generation: 1
  name: shop
  namespace: releasing
  resourceVersion: "945"
  uid: 9e4dc60d-acbb-419b-90b3-71a8d41950fc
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
  availableReplicas: 9
  conditions:
  - lastTransitionTime: "2026-12-30T02:24:12Z"
    message: 3 of 3 targets can be scaled
    observedGeneration: 1
    reason: Completed
    status: "True"
    type: Balancing
  - lastTransitionTime: "2026-12-30T02:24:15Z"
    message: 'Waiting for spot to roll out version bec2a852 (nginx:1.29-alpine): NotReady:
      containers with unready status: [shop]'
    observedGeneration: 1
    reason: Releasing
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-30T02:24:15Z"
    message: 'Waiting for spot to roll out version bec2a852 (nginx:1.29-alpine): NotReady:
      containers with unready status: [shop]'
    observedGeneration: 1
    reason: Releasing
    status: "True"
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
  placement: spot=9/12
  progress:
    lastAdvanceTime: "2026-12-30T02:24:16.009441Z"
    remaining: 3
    startTime: "2026-12-30T02:24:16.009441Z"
  replicas: 15
  scaleReplicas: 12
  selector: app=shop
  state: Releasing
  targets:
  - availableReplicas: 9
    cause:
      message: 'containers with unready status: [shop]'
      reason: NotReady
    goalReplicas: 12
    image: nginx:1.29-alpine
    memory:
      generation: 3
      idleSince: "2026-12-30T02:24:16.009441Z"
      lostReplica: true
      object: deployment.apps/shop-spot
      outdatedReplicas: 9
      specReplicas: 12
      starting:
      - replicas: 3
        since: "2026-12-30T02:24:16.009441Z"
      template: 5b2df268f682c477
      uid: 7fa0fd3d-9ea4-493a-a6e0-7747aa358351
    message: '9 of 12 requested replicas available, goal 12: containers with unready
      status: [shop]'
    name: spot
    reason: NotReady
    release:
      lastAdvanceTime: "2026-12-30T02:24:15.884090Z"
      startTime: "2026-12-30T02:24:15.884090Z"
    requestedReplicas: 12
    state: Filling
    version: bec2a8525f698a4f
  - availableReplicas: 0
    goalReplicas: 0
    image: nginx:1.28-alpine
    memory:
      generation: 1
      object: deployment.apps/shop-on-demand
      template: 7926d5a99071f45a
      uid: 1c405ceb-9796-4d6c-af03-24612664fd72
    name: on-demand
    requestedReplicas: 0
    state: Steady
    version: edb90d37374fe0ad
  - availableReplicas: 0
    goalReplicas: 0
    image: nginx:1.29-alpine
    memory:
      generation: 3
      object: deployment.apps/shop
      uid: 4d76d90e-8fd4-487c-8448-7b6abab304ac
    name: deployment/shop
    requestedReplicas: 0
    state: Steady
    version: bec2a8525f698a4f
  workload:
    copies:
    - overlay: 79bc35c699858f32
      target: spot
      version: bec2a8525f698a4f
    - overlay: 6315561ea65c9572
      target: on-demand
      version: edb90d37374fe0ad
    uid: 4d76d90e-8fd4-487c-8448-7b6abab304ac
    version: bec2a8525f698a4f
    workingVersion: edb90d37374fe0ad
