# Sets nearly every value of the chart.
image: {repository: registry.example.com/evenkeel, tag: v1, digest: "sha256:abababababababababababababababababababababababababababababababab", pullPolicy: Always}
imagePullSecrets: [{name: registry}]
fullnameOverride: keel
namespaceOverride: default
additionalLabels: {team: platform, app.kubernetes.io/name: other}
additionalAnnotations: {example.com/owner: "platform: on call"}
serviceAccount: {name: keeper, annotations: {example.com/role: keel}, automountServiceAccountToken: false}
webhook: {port: 10260, timeoutSeconds: 5}
metrics: {port: 10261}
health: {port: 10262}
hostNetwork: true
certManager: {enabled: true}
serviceMonitor: {enabled: true, additionalLabels: {release: prometheus}, endpointConfig: {interval: 1m}}
prometheusRule: {enabled: true, additionalLabels: {release: prometheus}, disabled: [EvenkeelNoLeader]}
dashboard: {enabled: true, namespace: kube-public, annotations: {grafana_folder: Platform}}
podDisruptionBudget: {minAvailable: 50%}
env: [{name: GOMEMLIMIT, value: 400MiB}]
envFrom: [{configMapRef: {name: proxy}}]
extraVolumes: [{name: trust, configMap: {name: trust}}]
extraVolumeMounts: [{name: trust, mountPath: /etc/trust}]
podLabels: {tier: control, app.kubernetes.io/instance: other}
podAnnotations: {karpenter.sh/do-not-disrupt: "true"}
podSecurityContext: {fsGroup: 65532}
securityContext: {readOnlyRootFilesystem: false}
topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]
revisionHistoryLimit: 0
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: karpenter.sh/capacity-type, operator: NotIn, values: [spot]}]}]
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: CriticalAddonsOnly, operator: Exists}]
priorityClassName: system-cluster-critical
terminationGracePeriodSeconds: 20
dnsConfig: {options: [{name: ndots, value: "1"}]}
hostAliases: [{ip: 127.0.0.1, hostnames: [example]}]
extraObjects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: proxy}, data: {NOTE: "{{ stays }}"}}]
