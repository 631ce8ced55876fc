{{- $e := include "evenkeel.settings" . | fromYaml -}}
{{- $account := .Values.serviceAccount | default dict -}}
{{- if dig "create" true $account -}}
apiVersion: v1
kind: ServiceAccount
{{ include "evenkeel.metadata" (list $ "" (dict "name" $e.account "annotations" $account.annotations)) }}
{{- if kindIs "bool" $account.automountServiceAccountToken }}
automountServiceAccountToken: {{ $account.automountServiceAccountToken }}
{{- end }}
---
{{ end -}}
{{ include "evenkeel.binding" (list $ "ClusterRole" "controller" .Values.watchNamespace) }}
---
# Collects the grants for custom target kinds.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "evenkeel.clusterMetadata" (list $ "custom-targets") }}
aggregationRule:
  clusterRoleSelectors:
  - matchLabels:
      balancer.x-k8s.io/aggregate-to-controller: "true"
---
{{ include "evenkeel.binding" (list $ "ClusterRole" "custom-targets" .Values.watchNamespace) }}
---
# For spec.evacuation, and for the pods that join a pool where they run.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "evenkeel.clusterMetadata" (list $ "nodes") }}
rules:
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list, watch]
- apiGroups: [karpenter.sh]
  resources: [nodeclaims]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [cluster-autoscaler-status]
  verbs: [list, watch]
{{- if ternary .Values.readNodes (not .Values.watchNamespace) (kindIs "bool" .Values.readNodes) }}
---
{{ include "evenkeel.binding" (list $ "ClusterRole" "nodes" "") }}
{{- end }}
---
# For spec.workloadRef, and to finish an eviction that was held.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "evenkeel.clusterMetadata" (list $ "pods") }}
rules:
- apiGroups: [""]
  resources: [pods]
  verbs: [create, patch, delete]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
{{- if $e.writePods }}
---
{{ include "evenkeel.binding" (list $ "ClusterRole" "pods" .Values.watchNamespace) }}
{{- end }}
{{- if and $e.writePods (not .Values.watchNamespace) }}
---
# For standbys that have their Deployment's priority, and preempt nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "evenkeel.clusterMetadata" (list $ "priorities") }}
rules:
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [create]
---
{{ include "evenkeel.binding" (list $ "ClusterRole" "priorities" "") }}
{{- end }}
{{- if not .Values.watchNamespace }}
---
# For BalancerPolicies.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "evenkeel.clusterMetadata" (list $ "policies") }}
rules:
- apiGroups: [balancer.x-k8s.io]
  resources: [balancerpolicies]
  verbs: [list, watch]
- apiGroups: [balancer.x-k8s.io]
  resources: [balancerpolicies/status]
  verbs: [update]
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers]
  verbs: [create, update, delete]
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers/status]
  verbs: [patch]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
---
{{ include "evenkeel.binding" (list $ "ClusterRole" "policies" "") }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "evenkeel.metadata" (list $ "leader-election") }}
rules:
# RBAC cannot limit create by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [evenkeel]
  verbs: [get, update]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
{{ include "evenkeel.binding" (list $ "Role" "leader-election" $e.namespace) }}
---
# Checks who scrapes the metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "evenkeel.clusterMetadata" (list $ "metrics-auth") }}
rules:
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
---
{{ include "evenkeel.binding" (list $ "ClusterRole" "metrics-auth" "") }}
{{- if and $e.webhook $e.certManager }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "evenkeel.metadata" (list $ "webhook-certificate") }}
rules:
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ $e.name }}-webhook-tls]
  verbs: [list, watch]
---
{{ include "evenkeel.binding" (list $ "Role" "webhook-certificate" $e.namespace) }}
{{- else if $e.webhook }}
---
# The certificate rotator lists without a field selector, so only its writes can be limited by name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "evenkeel.metadata" (list $ "webhook-certificate") }}
rules:
- apiGroups: [""]
  resources: [secrets]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ $e.name }}-webhook]
  verbs: [get, update]
---
{{ include "evenkeel.binding" (list $ "Role" "webhook-certificate" $e.namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "evenkeel.clusterMetadata" (list $ "webhook-ca") }}
rules:
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  verbs: [list, watch]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingwebhookconfigurations, mutatingwebhookconfigurations]
  resourceNames: [{{ $e.name }}-webhook]
  verbs: [update]
---
{{ include "evenkeel.binding" (list $ "ClusterRole" "webhook-ca" "") }}
{{- end }}
---
# Bind this to whatever scrapes the metrics.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "evenkeel.clusterMetadata" (list $ "metrics-reader") }}
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "evenkeel.clusterMetadata" (list $ "view" (dict "labels" (dict "rbac.authorization.k8s.io/aggregate-to-view" "true"))) }}
rules:
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers, balancers/scale, balancers/status, replicaclaims, replicaclaims/status, pooldrains, pooldrains/status, balancerpolicies, balancerpolicies/status]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "evenkeel.clusterMetadata" (list $ "edit" (dict "labels" (dict "rbac.authorization.k8s.io/aggregate-to-edit" "true"))) }}
rules:
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers, replicaclaims]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers/scale]
  verbs: [get, update, patch]
---
# Bind this, for the whole cluster, to those who may drain a pool. No built-in role but cluster-admin includes it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "evenkeel.clusterMetadata" (list $ "pool-drainer") }}
rules:
- apiGroups: [balancer.x-k8s.io]
  resources: [pooldrains]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: [balancer.x-k8s.io]
  resources: [balancers]
  verbs: [list]
