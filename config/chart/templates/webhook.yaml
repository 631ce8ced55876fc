{{- $e := include "evenkeel.settings" . | fromYaml -}}
{{- if $e.webhook -}}
{{- /* AKS would rewrite each namespaceSelector, and the next server-side apply would conflict with that. */ -}}
{{- $annotations := dict "admissions.enforcer/disabled" "true" -}}
{{- if $e.certManager -}}
{{- $annotations = set $annotations "cert-manager.io/inject-ca-from" (print $e.namespace "/" $e.name "-webhook") -}}
{{- else -}}
# The controller fills in this Secret and the caBundle below. Naming neither field here keeps both through an upgrade.
apiVersion: v1
kind: Secret
{{ include "evenkeel.metadata" (list $ "webhook") }}
---
{{ end -}}
apiVersion: v1
kind: Service
{{ include "evenkeel.metadata" (list $ "webhook") }}
spec:
  selector:
    {{- toYaml $e.selector | nindent 4 }}
  ports:
  - name: webhook
    port: 443
    targetPort: webhook
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
{{ include "evenkeel.clusterMetadata" (list $ "webhook" (dict "annotations" $annotations)) }}
webhooks:
- name: balancers.balancer.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  timeoutSeconds: {{ $e.webhookTimeout }}
  clientConfig:
    service:
      name: {{ $e.name }}-webhook
      namespace: {{ toYaml $e.namespace }}
      path: /validate-balancer
  {{- with .Values.watchNamespace }}
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: {{ quote . }}
  {{- end }}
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
  {{- include "evenkeel.failingOpen" (list $ 5 "/hold-eviction") | nindent 2 }}
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods/eviction]
    operations: [CREATE]
    scope: Namespaced
{{- if not .Values.watchNamespace }}
- name: policies.balancer.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  timeoutSeconds: {{ $e.webhookTimeout }}
  clientConfig:
    service:
      name: {{ $e.name }}-webhook
      namespace: {{ toYaml $e.namespace }}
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
  {{- include "evenkeel.failingOpen" (list $ 2 "/guard-balancer") | nindent 2 }}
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
  {{- include "evenkeel.failingOpen" (list $ 2 "/check-overrides") | nindent 2 }}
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
{{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "evenkeel.clusterMetadata" (list $ "webhook" (dict "annotations" $annotations)) }}
webhooks:
# Gives a new pod the overlay of its pool.
- name: pods.balancer.x-k8s.io
  {{- include "evenkeel.failingOpen" (list $ 2 "/steer-pod") | nindent 2 }}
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
  {{- include "evenkeel.failingOpen" (list $ 2 "/keep-size") | nindent 2 }}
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
{{- end }}
