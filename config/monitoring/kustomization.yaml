# Needs the Prometheus Operator's CRDs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: evenkeel-system
resources:
- servicemonitor.yaml
- alerts.yaml
configMapGenerator:
- name: evenkeel-dashboard
  files: [evenkeel.json=dashboard.json]
  options:
    disableNameSuffixHash: true
    labels: {grafana_dashboard: "1"}
