--- # karpenter
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: web, namespace: shop}
spec:
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  targets:
  - name: spot
    overlay:
      nodeSelector: {karpenter.sh/capacity-type: spot}
  - name: on-demand
    overlay:
      nodeRequirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand, reserved]}]
  evacuation: {}
  policy:
    policyName: priority
    priorities: {targetOrder: [spot, on-demand]}
    fallback: {startupTimeoutSeconds: 180, unschedulableTimeoutSeconds: 30, returnAfterSeconds: 30}
    easing: {maxSurge: 50%}  # Karpenter sizes a node for each step of a move
--- # eks
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: web, namespace: shop}
spec:
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  targets:
  - name: spot
    overlay:
      nodeSelector: {eks.amazonaws.com/capacityType: SPOT}
  - name: on-demand
    overlay:
      nodeSelector: {eks.amazonaws.com/capacityType: ON_DEMAND}
  evacuation: {}
  policy:
    policyName: priority
    priorities: {targetOrder: [spot, on-demand]}
    fallback: {startupTimeoutSeconds: 300, unschedulableTimeoutSeconds: 30, returnAfterSeconds: 30}
    easing: {maxSurge: 50%}  # each step of a move may wait for a new node
--- # gke
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: web, namespace: shop}
spec:
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  targets:
  - name: spot
    overlay:
      nodeSelector: {cloud.google.com/gke-spot: "true"}
      tolerations: [{key: cloud.google.com/gke-spot, value: "true", effect: NoSchedule}]
  - name: on-demand
    overlay:
      nodeSelector: {cloud.google.com/gke-provisioning: standard}
  evacuation: {}
  policy:
    policyName: priority
    priorities: {targetOrder: [spot, on-demand]}
    fallback: {startupTimeoutSeconds: 300, unschedulableTimeoutSeconds: 30, returnAfterSeconds: 30}
    easing: {maxSurge: 50%}  # each step of a move may wait for a new node
--- # gke-autopilot
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: web, namespace: shop}
spec:
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  targets:
  - name: spot
    overlay:
      nodeSelector: {cloud.google.com/gke-spot: "true"}
      tolerations: [{key: cloud.google.com/gke-spot, value: "true", effect: NoSchedule}]
  - name: on-demand
    overlay: {}  # the spot nodes' taint keeps these pods off them
  evacuation: {}
  policy:
    policyName: priority
    priorities: {targetOrder: [spot, on-demand]}
    fallback: {startupTimeoutSeconds: 300, unschedulableTimeoutSeconds: 30, returnAfterSeconds: 30}
    easing: {maxSurge: 50%}  # each step of a move may wait for a new node
--- # aks
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: web, namespace: shop}
spec:
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  targets:
  - name: spot
    overlay:
      nodeSelector: {kubernetes.azure.com/scalesetpriority: spot}
      tolerations: [{key: kubernetes.azure.com/scalesetpriority, value: spot, effect: NoSchedule}]
  - name: on-demand
    overlay: {}  # the spot nodes' taint keeps these pods off them
  evacuation: {}
  policy:
    policyName: priority
    priorities: {targetOrder: [spot, on-demand]}
    fallback: {startupTimeoutSeconds: 300, unschedulableTimeoutSeconds: 30, returnAfterSeconds: 30}
    easing: {maxSurge: 50%}  # each step of a move may wait for a new node
--- #
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: web, namespace: shop}
spec:
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  targets:
  - {name: all, overlay: {}}
  evacuation: {}
--- # karpenter
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: web, namespace: shop}
spec:
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  targets:
  - name: spot-eu-1a
    price: "1"
    overlay:
      nodeSelector: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: eu-1a}
  - name: spot-1
    price: "1"
    overlay:
      nodeSelector: {karpenter.sh/capacity-type: spot, topology.kubernetes.io/zone: "1"}
  - name: on-demand
    price: "3"  # only a usual ratio; give each pool what one pod costs there an hour
    overlay:
      nodeRequirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand, reserved]}]
  evacuation: {}
  policy:
    policyName: cheapest
    fallback: {startupTimeoutSeconds: 180, unschedulableTimeoutSeconds: 30, returnAfterSeconds: 30}
    easing: {maxSurge: 50%}  # Karpenter sizes a node for each step of a move
