{{- $e := include "evenkeel.settings" . | fromYaml -}}
{{- if (.Values.serviceMonitor).enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "evenkeel.metadata" (list $ "" (dict "name" $e.name "labels" .Values.serviceMonitor.additionalLabels)) }}
spec:
  selector:
    matchLabels:
      {{- toYaml $e.selector | nindent 6 }}
  # honorLabels keeps each Balancer's namespace label, which the controller's own would replace.
  # The certificate is self-signed, so the token sent is one that can only read metrics.
  endpoints:
  {{- $endpoint := dict "port" "metrics" "scheme" "https" "honorLabels" true "tlsConfig" (dict "insecureSkipVerify" true)
    "authorization" (dict "credentials" (dict "name" (print $e.name "-scraper") "key" "token")) }}
  {{- list (mergeOverwrite $endpoint (.Values.serviceMonitor.endpointConfig | default dict)) | toYaml | nindent 2 }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "evenkeel.metadata" (list $ "scraper") }}
---
apiVersion: v1
kind: Secret
{{ include "evenkeel.metadata" (list $ "scraper" (dict "annotations" (dict "kubernetes.io/service-account.name" (print $e.name "-scraper")))) }}
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "evenkeel.clusterMetadata" (list $ "scraper") }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $e.name }}-metrics-reader
subjects:
- kind: ServiceAccount
  name: {{ $e.name }}-scraper
  namespace: {{ toYaml $e.namespace }}
{{- end }}
