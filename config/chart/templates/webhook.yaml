{{- $e := include "evenkeel.settings" . | fromYaml -}}
{{- if $e.webhook -}}
{{- $annotations := dict -}}
{{- if $e.certManager -}}
{{- $annotations = dict "cert-manager.io/inject-ca-from" (print $e.namespace "/" $e.name "-webhook") -}}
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
{{- end }}
