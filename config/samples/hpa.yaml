# Scales the Balancer of priority.yaml on CPU. The HPA points at the Balancer, never at its targets.
# Once it runs, drop spec.replicas from the Balancer's manifest.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
spec:
  scaleTargetRef: {apiVersion: balancer.x-k8s.io/v1alpha1, kind: Balancer, name: web}
  minReplicas: 12
  maxReplicas: 100
  metrics:
  - type: Resource
    resource:
      name: cpu
      target: {type: Utilization, averageUtilization: 70}
