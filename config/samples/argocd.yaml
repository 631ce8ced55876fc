# Deploys a folder that holds priority.yaml. Set repoURL and path to your own.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: web
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/apps.git
    targetRevision: main
    path: web
  destination:
    server: https://kubernetes.default.svc
    namespace: default
  # Needed only for manifests that set replicas, such as a chart that you cannot change.
  # Keep the Balancer's entry only if an autoscaler drives it.
  ignoreDifferences:
  - {group: apps, kind: Deployment, name: web-spot, jsonPointers: [/spec/replicas]}
  - {group: apps, kind: Deployment, name: web-on-demand, jsonPointers: [/spec/replicas]}
  - {group: balancer.x-k8s.io, kind: Balancer, name: web, jsonPointers: [/spec/replicas]}
  syncPolicy:
    automated: {selfHeal: true}
    syncOptions: [RespectIgnoreDifferences=true]
