apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: evenkeel
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: evenkeel
  endpoints:
  - port: metrics
    scheme: https
    # Keeps each Balancer's namespace label, which the controller's own would replace.
    honorLabels: true
    authorization:
      credentials: {name: evenkeel-scraper, key: token}
    # The certificate is self-signed, so the token sent is one that can only read metrics.
    tlsConfig:
      insecureSkipVerify: true
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: evenkeel-scraper
---
apiVersion: v1
kind: Secret
metadata:
  name: evenkeel-scraper
  annotations:
    kubernetes.io/service-account.name: evenkeel-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: evenkeel-scraper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: evenkeel-metrics-reader
subjects:
- kind: ServiceAccount
  name: evenkeel-scraper
