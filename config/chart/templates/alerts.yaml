{{- $e := include "evenkeel.settings" . | fromYaml -}}
{{- if (.Values.prometheusRule).enabled -}}
{{- $group := (.Files.Get "generated/alerts.yaml" | fromYaml).spec.groups | first -}}
{{- $unknown := .Values.prometheusRule.disabled | default list -}}
{{- $rules := list -}}
{{- range $group.rules -}}
{{- if has .alert $unknown }}{{ $unknown = without $unknown .alert }}{{ else }}{{ $rules = append $rules . }}{{ end -}}
{{- end -}}
{{- with $unknown }}{{ fail (print "prometheusRule.disabled: there is no alert " (first .)) }}{{ end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "evenkeel.metadata" (list $ "" (dict "name" $e.name "labels" .Values.prometheusRule.additionalLabels)) }}
spec:
  groups:
  {{- list (set $group "rules" $rules) | toYaml | nindent 2 }}
{{- end }}
