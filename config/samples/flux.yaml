# Deploys a folder that holds priority.yaml, and waits for the Balancer to be Ready.
# Set sourceRef and path to your own.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: web
  namespace: flux-system
spec:
  interval: 10m
  timeout: 15m
  sourceRef: {kind: GitRepository, name: apps}
  path: ./web
  targetNamespace: default
  prune: true
  # Not `wait: true`, which also waits for each Deployment, and so for a blocked target's probe.
  healthChecks:
  - {apiVersion: balancer.x-k8s.io/v1alpha1, kind: Balancer, name: web, namespace: default}
