# One game server from the Balancer of from-zero.yaml. Use kubectl create: each claim gets a new name.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: ReplicaClaim
metadata:
  generateName: match-
spec:
  balancerName: duel
  timeoutSeconds: 120
