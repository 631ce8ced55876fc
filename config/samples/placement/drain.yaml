# Empty zone-a in every Balancer of the cluster, for two hours.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: PoolDrain
metadata: {name: zone-a-outage}
spec:
  names: [zone-a]
  durationSeconds: 7200
