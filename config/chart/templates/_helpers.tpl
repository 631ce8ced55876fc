{{/*
What several templates need of the values, as YAML. The templates do not count on the defaults in values.yaml:
`helm upgrade --reuse-values` brings those of the earlier chart, and `webhook: true` replaces a whole map.
*/}}
{{- define "evenkeel.settings" -}}
{{- $name := .Values.fullnameOverride | default .Release.Name -}}
{{- $webhook := ternary (dict "enabled" .Values.webhook) (.Values.webhook | default dict) (kindIs "bool" .Values.webhook) -}}
{{- $account := .Values.serviceAccount | default dict -}}
{{- if not (or (dig "create" true $account) $account.name) }}{{ fail "serviceAccount.name is required when serviceAccount.create is false" }}{{ end -}}
name: {{ quote $name }}
namespace: {{ .Values.namespaceOverride | default .Release.Namespace | quote }}
account: {{ $account.name | default (print $name "-controller") | quote }}
webhook: {{ dig "enabled" true $webhook }}
{{- $writePods := ternary .Values.writePods .Values.writeDeployments (kindIs "bool" .Values.writePods) }}
writePods: {{ ternary $writePods (dig "enabled" true $webhook) (kindIs "bool" $writePods) }}
webhookPort: {{ $webhook.port | default 9443 }}
webhookTimeout: {{ $webhook.timeoutSeconds | default 10 }}
certManager: {{ (.Values.certManager).enabled | default false }}
selector:
  app.kubernetes.io/name: evenkeel
  app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "evenkeel.podSecurityContext" -}}
{{ mergeOverwrite (dict "runAsNonRoot" true "seccompProfile" (dict "type" "RuntimeDefault")) (.Values.podSecurityContext | default dict) | toYaml }}
{{- end }}

{{- define "evenkeel.securityContext" -}}
{{- $defaults := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) -}}
{{ mergeOverwrite $defaults (.Values.securityContext | default dict) | toYaml }}
{{- end }}

{{/* What the webhooks that fail open have in common. Takes (list $ TIMEOUT PATH). */}}
{{- define "evenkeel.failingOpen" -}}
{{- $ := first . -}}
{{- $e := include "evenkeel.settings" $ | fromYaml -}}
admissionReviewVersions: [v1]
sideEffects: NoneOnDryRun
failurePolicy: Ignore
timeoutSeconds: {{ index . 1 }}
clientConfig:
  service:
    name: {{ $e.name }}-webhook
    namespace: {{ toYaml $e.namespace }}
    path: {{ last . }}
namespaceSelector:
  matchExpressions:
  - key: kubernetes.io/metadata.name
    {{- with $.Values.watchNamespace }}
    operator: In
    values: [{{ quote . }}]
    {{- else }}
    operator: NotIn
    values: [kube-system, {{ quote $e.namespace }}]
    {{- end }}
{{- end }}

{{- define "evenkeel.image" -}}
{{- $image := .Values.image -}}
{{- if kindIs "string" $image -}}
{{ $image }}
{{- else -}}
{{- $tag := $image.tag | default (ternary "" .Chart.AppVersion (not (empty $image.digest))) -}}
{{ required "image.repository is required" $image.repository }}
{{- with $tag }}:{{ ternary . (int64 .) (kindIs "string" .) }}{{ end }}
{{- with $image.digest }}@{{ . }}{{ end }}
{{- end }}
{{- end }}

{{/*
An object's metadata. Takes (list $ NAME-SUFFIX), and perhaps then a dict of its own name, namespace, labels or annotations.
An empty namespace is for an object that has none.
*/}}
{{- define "evenkeel.metadata" -}}
{{- $ := first . -}}
{{- $e := include "evenkeel.settings" $ | fromYaml -}}
{{- $own := append . dict | rest | rest | first -}}
metadata:
  name: {{ $own.name | default (print $e.name "-" (index . 1)) | toYaml }}
  {{- with dig "namespace" $e.namespace $own }}
  namespace: {{ toYaml . }}
  {{- end }}
  labels:
    {{- merge dict $e.selector ($own.labels | default dict) ($.Values.additionalLabels | default dict) | toYaml | nindent 4 }}
  {{- with merge dict ($own.annotations | default dict) ($.Values.additionalAnnotations | default dict) }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* The same for a cluster-scoped object. */}}
{{- define "evenkeel.clusterMetadata" -}}
{{ include "evenkeel.metadata" (list (first .) (index . 1) (set (append . dict | rest | rest | first) "namespace" "")) }}
{{- end }}

{{/*
Binds a role to the controller. Takes (list $ ROLE-KIND NAME-SUFFIX NAMESPACE).
An empty namespace binds it in the whole cluster.
*/}}
{{- define "evenkeel.binding" -}}
{{- $ := first . -}}
{{- $e := include "evenkeel.settings" $ | fromYaml -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if last . }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
{{ include "evenkeel.metadata" (list $ (index . 2) (dict "namespace" (last .))) }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ index . 1 }}
  name: {{ $e.name }}-{{ index . 2 }}
subjects:
- kind: ServiceAccount
  name: {{ toYaml $e.account }}
  namespace: {{ toYaml $e.namespace }}
{{- end }}

{{/* The values of these names that are set, as YAML. Takes (list $ NAME...). */}}
{{- define "evenkeel.given" -}}
{{- $values := (first .).Values -}}
{{- range $key := rest . }}
{{- if or (get $values $key) (eq (toString (get $values $key)) "0") }}
{{ pick $values $key | toYaml }}
{{- end }}
{{- end }}
{{- end }}
