# Replaces the FleetAutoscaler of autoscaler-before.yaml. Apply this, then delete that.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  name: lobby
spec:
  targets:
  - name: lobby
    scaleTargetRef: {apiVersion: agones.dev/v1, kind: Fleet, name: lobby}
  sizing:
    demand: Allocations
    reserved: Spare
    spare: 2
    minReplicas: 3
    maxReplicas: 20
