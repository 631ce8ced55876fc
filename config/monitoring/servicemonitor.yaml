# Generated from config/chart by make generate. Do not edit.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: evenkeel-scraper
  namespace: evenkeel-system
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
---
apiVersion: v1
kind: Secret
metadata:
  name: evenkeel-scraper
  namespace: evenkeel-system
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
  annotations:
    kubernetes.io/service-account.name: evenkeel-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-scraper
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-metrics-reader
subjects:
- kind: ServiceAccount
  name: evenkeel-scraper
  namespace: evenkeel-system
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: evenkeel
  namespace: evenkeel-system
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: evenkeel
      app.kubernetes.io/name: evenkeel
  # honorLabels keeps each Balancer's namespace label, which the controller's own would replace.
  # The certificate is self-signed, so the token sent is one that can only read metrics.
  endpoints:
  - authorization:
      credentials:
        key: token
        name: evenkeel-scraper
    honorLabels: true
    port: metrics
    scheme: https
    tlsConfig:
      insecureSkipVerify: true
