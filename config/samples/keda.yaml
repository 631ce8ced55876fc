# Scales the Balancer of sizing.yaml to one replica for every 20 queued jobs; the Balancer adds its spare.
# Once it runs, drop spec.replicas from the Balancer's manifest.
# A Balancer has no pod template, so a trigger cannot use identityOwner: workload, or settings from the pods' environment.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: worker
spec:
  scaleTargetRef: {apiVersion: balancer.x-k8s.io/v1alpha1, kind: Balancer, name: worker}
  minReplicaCount: 0
  maxReplicaCount: 50
  triggers:
  - type: prometheus
    metricType: AverageValue
    metadata:
      serverAddress: http://prometheus-operated.monitoring.svc:9090
      query: sum(jobs_queued)
      threshold: "20"
