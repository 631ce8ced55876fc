# The Deployment shop, evenly over three zones, each preferring spot. Replicas go back to spot only at night.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: shop}
spec:
  replicas: 12
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  targets:
  - {name: a-spot, overlay: {nodeSelector: {topology.kubernetes.io/zone: a, karpenter.sh/capacity-type: spot}}}
  - {name: a-on-demand, overlay: {nodeSelector: {topology.kubernetes.io/zone: a, karpenter.sh/capacity-type: on-demand}}}
  - {name: b-spot, overlay: {nodeSelector: {topology.kubernetes.io/zone: b, karpenter.sh/capacity-type: spot}}}
  - {name: b-on-demand, overlay: {nodeSelector: {topology.kubernetes.io/zone: b, karpenter.sh/capacity-type: on-demand}}}
  - {name: c-spot, overlay: {nodeSelector: {topology.kubernetes.io/zone: c, karpenter.sh/capacity-type: spot}}}
  - {name: c-on-demand, overlay: {nodeSelector: {topology.kubernetes.io/zone: c, karpenter.sh/capacity-type: on-demand}}}
  policy:
    policyName: proportional
    proportions: {targetProportions: {zone-a: 1, zone-b: 1, zone-c: 1}}
    groups:
    - {name: zone-a, policyName: priority, priorities: {targetOrder: [a-spot, a-on-demand]}}
    - {name: zone-b, policyName: priority, priorities: {targetOrder: [b-spot, b-on-demand]}}
    - {name: zone-c, policyName: priority, priorities: {targetOrder: [c-spot, c-on-demand]}}
    fallback: {startupTimeoutSeconds: 180, unschedulableTimeoutSeconds: 30, returnAfterSeconds: 30}
    easing:
      windows:
      - {start: "0 22 * * *", durationSeconds: 28800, timeZone: Europe/Berlin}
