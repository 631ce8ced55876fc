apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- role.yaml
- rbac.yaml
# role.yaml is generated with no labels.
patches:
- target: {kind: ClusterRole, name: evenkeel-controller}
  patch: |
    - {op: add, path: /metadata/labels, value: {app.kubernetes.io/name: evenkeel, app.kubernetes.io/instance: evenkeel}}
