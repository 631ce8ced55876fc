# The install, limited to one namespace: replace "default" in all its places below.
# The controller itself stays in evenkeel-system.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../install
patches:
- target: {kind: Deployment, name: evenkeel-controller}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --namespace=default}
- target: {kind: ClusterRoleBinding, name: evenkeel-(controller|custom-targets|pods)}
  patch: |
    - {op: replace, path: /kind, value: RoleBinding}
    - {op: add, path: /metadata/namespace, value: default}
- target: {kind: ValidatingWebhookConfiguration, name: evenkeel-webhook}
  patch: |
    - {op: add, path: /webhooks/0/namespaceSelector, value: {matchLabels: {kubernetes.io/metadata.name: default}}}
    - {op: replace, path: /webhooks/1/namespaceSelector, value: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [default]}]}}
    - {op: remove, path: /webhooks/4}
    - {op: remove, path: /webhooks/3}
    - {op: remove, path: /webhooks/2}
- target: {kind: MutatingWebhookConfiguration, name: evenkeel-webhook}
  patch: |
    - {op: replace, path: /webhooks/0/namespaceSelector, value: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [default]}]}}
    - {op: replace, path: /webhooks/1/namespaceSelector, value: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [default]}]}}
# A BalancerPolicy is for a whole cluster, and so is a PriorityClass.
- target: {name: evenkeel-policies|evenkeel-priorities|balancerpolicies.balancer.x-k8s.io}
  patch: |
    $patch: delete
    apiVersion: v1
    kind: Any
    metadata: {name: any}
# For spec.evacuation, remove this patch: the controller may then read all nodes and NodeClaims.
- patch: |
    $patch: delete
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: evenkeel-nodes}
