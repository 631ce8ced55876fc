{{- $e := include "evenkeel.settings" . | fromYaml -}}
{{- if (.Values.dashboard).enabled -}}
{{- $values := .Values.dashboard -}}
{{- $labels := merge dict ($values.additionalLabels | default dict) (dict "grafana_dashboard" "1") -}}
apiVersion: v1
kind: ConfigMap
{{ include "evenkeel.metadata" (list $ "dashboard" (dict "namespace" ($values.namespace | default $e.namespace) "labels" $labels "annotations" $values.annotations)) }}
data:
  evenkeel.json: |
    {{- .Files.Get "generated/dashboard.json" | trim | nindent 4 }}
{{- end }}
