{{- $e := include "evenkeel.settings" . | fromYaml -}}
{{- if $e.writePods -}}
{{- $hook := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" -}}
{{- $kind := ternary "Role" "ClusterRole" (not (empty .Values.watchNamespace)) -}}
# Once the controller is gone, nothing else would remove its standbys.
apiVersion: v1
kind: ServiceAccount
{{ include "evenkeel.metadata" (list $ "uninstall" (dict "annotations" $hook)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "evenkeel.metadata" (list $ "uninstall" (dict "annotations" $hook "namespace" .Values.watchNamespace)) }}
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [list, patch, delete]
- apiGroups: [apps]
  resources: [deployments, replicasets]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "evenkeel.metadata" (list $ "uninstall" (dict "annotations" $hook "namespace" .Values.watchNamespace)) }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $e.name }}-uninstall}
subjects:
- {kind: ServiceAccount, name: {{ $e.name }}-uninstall, namespace: {{ toYaml $e.namespace }}}
---
apiVersion: batch/v1
kind: Job
{{ include "evenkeel.metadata" (list $ "uninstall" (dict "annotations" (merge (dict "helm.sh/hook-weight" "1") $hook))) }}
spec:
  activeDeadlineSeconds: 120
  template:
    spec:
      serviceAccountName: {{ $e.name }}-uninstall
      restartPolicy: OnFailure
      securityContext:
        {{- include "evenkeel.podSecurityContext" . | nindent 8 }}
      containers:
      - name: uninstall
        image: {{ include "evenkeel.image" . | quote }}
        args:
        - --remove-standbys
        {{- with .Values.watchNamespace }}
        - --namespace={{ . }}
        {{- end }}
        resources:
          {{- toYaml .Values.resources | nindent 10 }}
        securityContext:
          {{- include "evenkeel.securityContext" . | nindent 10 }}
      {{- with include "evenkeel.given" (list $ "imagePullSecrets" "nodeSelector" "tolerations") }}{{ trim . | nindent 6 }}{{ end }}
{{- end }}
