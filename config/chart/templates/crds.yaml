{{- /* Templates and not crds/, which Helm never upgrades. Deleting a CRD would delete its objects, so they are kept. */}}
{{- if .Values.installCRDs }}
{{- range $path, $_ := .Files.Glob "generated/balancer.x-k8s.io_*.yaml" }}
{{- if not (and $.Values.watchNamespace (hasSuffix "_balancerpolicies.yaml" $path)) }}
---
{{ $.Files.Get $path | fromYaml | merge (dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep"))) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
