# The controller's image, with a tag or digest. None is published: `make push` builds and pushes one.
image: evenkeel:dev
imagePullSecrets: []

# One replica leads. All of them serve the webhook.
replicas: 2

# Serve only this namespace, with no access to workloads elsewhere. Empty: every namespace.
watchNamespace: ""

# Let the controller list and watch nodes, which spec.evacuation needs. Left unset, it may, unless watchNamespace is set.
readNodes: null

# Let the controller write Deployments, which overlays need. Left unset, it may, unless the webhook is off:
# only the webhook keeps someone who may not create Deployments from running pods through an overlay.
writeDeployments: null

# Install and upgrade the CRDs. They stay when the release is uninstalled.
installCRDs: true

# Without the webhook, whoever may create a Balancer may scale any target in its namespace.
webhook: true

# More flags for the controller, such as --concurrency=8.
extraArgs: []

resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    memory: 512Mi

priorityClassName: ""
nodeSelector: {}
tolerations: []
