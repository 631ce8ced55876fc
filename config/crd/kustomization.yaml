apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- balancer.x-k8s.io_balancerpolicies.yaml
- balancer.x-k8s.io_balancers.yaml
- balancer.x-k8s.io_pooldrains.yaml
- balancer.x-k8s.io_replicaclaims.yaml
