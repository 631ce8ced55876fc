# Every Deployment with the label balancer.x-k8s.io/policy=spot-first runs on spot nodes, and on demand when there are none.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: BalancerPolicy
metadata: {name: spot-first}
spec:
  workloadSelector:
    matchLabels: {balancer.x-k8s.io/policy: spot-first}
  template:
    spec:
      targets:
      - name: spot
        overlay: {nodeSelector: {karpenter.sh/capacity-type: spot}}
      - name: on-demand
        overlay: {nodeRequirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand, reserved]}]}
      evacuation: {}
      policy:
        policyName: priority
        priorities: {targetOrder: [spot, on-demand]}
        fallback: {startupTimeoutSeconds: 180, unschedulableTimeoutSeconds: 30, returnAfterSeconds: 30}
