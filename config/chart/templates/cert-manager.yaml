{{- $e := include "evenkeel.settings" . | fromYaml -}}
{{- if and $e.webhook $e.certManager -}}
{{- if not .Values.certManager.issuerRef -}}
# With a CA that lasts, a renewed certificate is trusted by the caBundle that the API server already has.
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "evenkeel.metadata" (list $ "self-signed") }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "evenkeel.metadata" (list $ "ca") }}
spec:
  isCA: true
  commonName: evenkeel-ca
  duration: 87600h
  privateKey: {rotationPolicy: Never}
  secretName: {{ $e.name }}-ca
  issuerRef: {kind: Issuer, name: {{ $e.name }}-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "evenkeel.metadata" (list $ "ca") }}
spec:
  ca: {secretName: {{ $e.name }}-ca}
---
{{ end -}}
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "evenkeel.metadata" (list $ "webhook") }}
spec:
  dnsNames: [{{ $e.name }}-webhook.{{ $e.namespace }}.svc]
  secretName: {{ $e.name }}-webhook-tls
  issuerRef:
    {{- .Values.certManager.issuerRef | default (dict "kind" "Issuer" "name" (print $e.name "-ca")) | toYaml | nindent 4 }}
{{- end }}
