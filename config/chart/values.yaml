# No image is published: `make push` builds and pushes one. `image` may also be one string, with its tag or digest.
image:
  repository: evenkeel
  # Empty: the chart's appVersion, unless there is a digest.
  tag: ""
  digest: ""
  pullPolicy: ""
imagePullSecrets: []

# The start of every object's name, and their namespace. Empty: the release's.
fullnameOverride: ""
namespaceOverride: ""
# For every object but the CRDs.
additionalLabels: {}
additionalAnnotations: {}

# Serve only this namespace, with no access to workloads elsewhere. Empty: every namespace.
watchNamespace: ""

# Let the controller list and watch nodes, for spec.evacuation and to see which pods already run in a pool.
# Left unset, it may, unless watchNamespace is set.
readNodes: null

# Let the controller write pods, which overlays need. Left unset, it may, unless the webhook is off:
# only the webhook keeps someone who may not update a Deployment from running pods through an overlay.
writePods: null
# The same, if writePods is unset.
writeDeployments: null

# The longest that an eviction waits for its replacement, whatever a Balancer's holdSeconds. Left unset, it is 600.
maxHoldSeconds: null

# Install and upgrade the CRDs. They stay when the release is uninstalled.
installCRDs: true

serviceAccount:
  create: true
  # Empty: NAME-controller. It is required with create: false.
  name: ""
  annotations: {}
  # The controller's pods always mount the token.
  automountServiceAccountToken: null

# `webhook` may also be just true or false.
webhook:
  # Without the webhook, new pods are not steered, and whoever may create a Balancer may scale any target in its namespace.
  enabled: true
  port: 9443
  timeoutSeconds: 10
metrics:
  port: 8443
health:
  port: 8081

# For a control plane that cannot reach pods, such as EKS with another CNI. Each replica then needs a
# node with the three ports free, and the namespace must not enforce the baseline or restricted profile.
hostNetwork: false

certManager:
  # Have cert-manager issue the webhook's certificate. Otherwise the controller makes its own.
  enabled: false
  # Such as {kind: ClusterIssuer, name: internal}. It must put ca.crt in the Secret. Empty: the chart makes a CA.
  issuerRef: {}

# These two need the Prometheus Operator. Give them the labels that your Prometheus selects by.
serviceMonitor:
  enabled: false
  additionalLabels: {}
  # More fields for the endpoint, such as interval or metricRelabelings.
  endpointConfig: {}
prometheusRule:
  enabled: false
  additionalLabels: {}
  # The names of alerts to leave out.
  disabled: []

# A ConfigMap for Grafana's sidecar.
dashboard:
  enabled: false
  # Empty: the controller's.
  namespace: ""
  # Added to grafana_dashboard: "1".
  additionalLabels: {}
  annotations: {}

# One replica leads. All of them serve the webhook.
replicas: 2
podDisruptionBudget:
  enabled: true
  # Set one of the two. With neither, maxUnavailable is 1.
  maxUnavailable: null
  minAvailable: null

# More flags for the controller, such as --concurrency=8.
extraArgs: []
env: []
envFrom: []
extraVolumes: []
extraVolumeMounts: []

resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    memory: 512Mi

podLabels: {}
podAnnotations: {}
# Merged over defaults that meet the restricted Pod Security profile.
podSecurityContext: {}
securityContext: {}

# Left unset, the replicas spread over nodes and zones where they can. One with no labelSelector gets the pods' own.
topologySpreadConstraints: null

# These go into the Deployment and its pods as they are, if set.
strategy: {}
revisionHistoryLimit: null
affinity: {}
nodeSelector: {}
tolerations: []
# With a system- class, the chart adds the ResourceQuota that GKE needs for it.
priorityClassName: ""
runtimeClassName: ""
schedulerName: ""
terminationGracePeriodSeconds: null
dnsPolicy: ""
dnsConfig: {}
hostAliases: []

# Further manifests, such as a NetworkPolicy or the grant for a custom kind. They are not templates.
extraObjects: []
