apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "evenkeel.clusterMetadata" (list $ "controller") }}
rules:
  {{- (.Files.Get "generated/role.yaml" | fromYaml).rules | toYaml | nindent 2 }}
