# Two ways to run 12 replicas and a spare. Compare them on a made-up week:
#   kubectl balancer replay -f balancers.yaml --trace week.csv
apiVersion: v1
kind: List
items:
- apiVersion: balancer.x-k8s.io/v1alpha1
  kind: Balancer
  metadata: {name: cheapest}
  spec:
    <<: &service
      workloadRef: {name: shop}
      replicas: 12
      sizing: {spare: 1}
      evacuation: {}
      targets:
      - {name: spot-a, price: "0.012", overlay: {nodeSelector: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: a}}}
      - {name: spot-b, price: "0.012", overlay: {nodeSelector: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: b}}}
      - {name: spot-c, price: "0.012", overlay: {nodeSelector: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: c}}}
      - {name: on-demand, price: "0.036", overlay: {nodeSelector: {karpenter.sh/capacity-type: on-demand}}}
    policy: {policyName: cheapest}
- apiVersion: balancer.x-k8s.io/v1alpha1
  kind: Balancer
  metadata: {name: even}
  spec:
    <<: *service
    policy:
      policyName: priority
      priorities: {targetOrder: [spot, on-demand]}
      groups:
      - {name: spot, policyName: proportional, proportions: {targetProportions: {spot-a: 1, spot-b: 1, spot-c: 1}}}
      fallback: {startupTimeoutSeconds: 180, unschedulableTimeoutSeconds: 30, returnAfterSeconds: 30}
