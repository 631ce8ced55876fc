{{- define "evenkeel.labels" -}}
app.kubernetes.io/name: evenkeel
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The metadata of a cluster-scoped object. Takes (list $ NAME-SUFFIX). */}}
{{- define "evenkeel.clusterMetadata" -}}
{{- $ := first . -}}
metadata:
  name: {{ $.Release.Name }}-{{ last . }}
  labels:
    {{- include "evenkeel.labels" $ | nindent 4 }}
{{- end }}

{{/* The metadata of an object in the release's namespace. Takes (list $ NAME-SUFFIX). */}}
{{- define "evenkeel.metadata" -}}
{{ include "evenkeel.clusterMetadata" . }}
  namespace: {{ (first .).Release.Namespace | quote }}
{{- end }}

{{/*
Binds a role to the controller. Takes (list $ ROLE-KIND NAME-SUFFIX NAMESPACE).
An empty namespace binds it in the whole cluster.
*/}}
{{- define "evenkeel.binding" -}}
{{- $ := first . -}}
{{- $namespace := last . -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if $namespace }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
{{ include "evenkeel.clusterMetadata" (list $ (index . 2)) }}
{{- with $namespace }}
  namespace: {{ quote . }}
{{- end }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ index . 1 }}
  name: {{ $.Release.Name }}-{{ index . 2 }}
subjects:
- kind: ServiceAccount
  name: {{ $.Release.Name }}-controller
  namespace: {{ $.Release.Namespace | quote }}
{{- end }}
