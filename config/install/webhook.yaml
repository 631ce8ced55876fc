# Generated from config/chart by make generate. Do not edit.
---
# The controller fills in this Secret and the caBundle below. Naming neither field here keeps both through an upgrade.
apiVersion: v1
kind: Secret
metadata:
  name: evenkeel-webhook
  namespace: evenkeel-system
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
---
apiVersion: v1
kind: Service
metadata:
  name: evenkeel-webhook
  namespace: evenkeel-system
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
spec:
  selector:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
  ports:
  - name: webhook
    port: 443
    targetPort: webhook
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: evenkeel-webhook
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
  annotations:
    admissions.enforcer/disabled: "true"
webhooks:
# Gives a new pod the overlay of its pool.
- name: pods.balancer.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  failurePolicy: Ignore
  timeoutSeconds: 2
  clientConfig:
    service:
      name: evenkeel-webhook
      namespace: evenkeel-system
      path: /steer-pod
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, "evenkeel-system"]
  reinvocationPolicy: Never
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods]
    operations: [CREATE]
    scope: Namespaced
  objectSelector:
    matchExpressions:
    - {key: pod-template-hash, operator: Exists}
    - {key: balancer.x-k8s.io/standby, operator: DoesNotExist}
# Keeps an apply from changing the size of a Deployment or a StatefulSet whose Balancer sets it.
- name: deployments.balancer.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  failurePolicy: Ignore
  timeoutSeconds: 2
  clientConfig:
    service:
      name: evenkeel-webhook
      namespace: evenkeel-system
      path: /keep-size
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, "evenkeel-system"]
  reinvocationPolicy: Never
  rules:
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments, statefulsets]
    operations: [UPDATE]
    scope: Namespaced
  matchConditions:
  - name: replicas-has-changed
    expression: object.?spec.?replicas != oldObject.?spec.?replicas
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: evenkeel-webhook
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
  annotations:
    admissions.enforcer/disabled: "true"
webhooks:
- name: balancers.balancer.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  timeoutSeconds: 10
  clientConfig:
    service:
      name: evenkeel-webhook
      namespace: evenkeel-system
      path: /validate-balancer
  # No subresources: an autoscaler keeps working while the webhook is down.
  rules:
  - apiGroups: [balancer.x-k8s.io]
    apiVersions: [v1alpha1]
    resources: [balancers]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  # So do pausing, resizing and adoption.
  matchConditions:
  - name: what-it-checks-has-changed
    expression: >-
      request.operation == 'CREATE' ||
      object.?spec.?targets != oldObject.?spec.?targets ||
      object.?spec.?workloadRef != oldObject.?spec.?workloadRef ||
      object.?spec.?policy != oldObject.?spec.?policy ||
      object.?spec.?selector != oldObject.?spec.?selector ||
      object.?spec.?evacuation != oldObject.?spec.?evacuation
# Has an eviction wait for the pod's replacement.
- name: evictions.balancer.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  failurePolicy: Ignore
  timeoutSeconds: 5
  clientConfig:
    service:
      name: evenkeel-webhook
      namespace: evenkeel-system
      path: /hold-eviction
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, "evenkeel-system"]
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods/eviction]
    operations: [CREATE]
    scope: Namespaced
- name: policies.balancer.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  timeoutSeconds: 10
  clientConfig:
    service:
      name: evenkeel-webhook
      namespace: evenkeel-system
      path: /validate-policy
  rules:
  - apiGroups: [balancer.x-k8s.io]
    apiVersions: [v1alpha1]
    resources: [balancerpolicies]
    operations: [CREATE, UPDATE]
    scope: Cluster
  matchConditions:
  - name: the-spec-has-changed
    expression: request.operation == 'CREATE' || object.spec != oldObject.spec
# Refuses an edit of a policy's Balancer that would be put back.
- name: edits.balancer.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  failurePolicy: Ignore
  timeoutSeconds: 2
  clientConfig:
    service:
      name: evenkeel-webhook
      namespace: evenkeel-system
      path: /guard-balancer
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, "evenkeel-system"]
  rules:
  - apiGroups: [balancer.x-k8s.io]
    apiVersions: [v1alpha1]
    resources: [balancers, balancers/scale]
    operations: [UPDATE]
    scope: Namespaced
  # A policy's Balancer has no replicas, and one that an autoscaler scales has some.
  matchConditions:
  - name: it-may-be-a-policys
    expression: "oldObject.kind == 'Scale' ? !oldObject.?spec.?replicas.hasValue() : oldObject.?status.?balancerPolicy.hasValue()"
# Refuses a Deployment's overrides that are malformed.
- name: overrides.balancer.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  failurePolicy: Ignore
  timeoutSeconds: 2
  clientConfig:
    service:
      name: evenkeel-webhook
      namespace: evenkeel-system
      path: /check-overrides
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: [kube-system, "evenkeel-system"]
  rules:
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  matchConditions:
  - name: they-have-changed
    expression: >-
      object.metadata.?annotations[?'balancer.x-k8s.io/overrides'].hasValue() && (request.operation == 'CREATE' ||
      object.metadata.?annotations[?'balancer.x-k8s.io/overrides'] != oldObject.metadata.?annotations[?'balancer.x-k8s.io/overrides'])
