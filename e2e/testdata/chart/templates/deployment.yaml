apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
    team: shop
    helm.sh/chart: web-0.1.0
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/managed-by: {{ .Release.Service }}
    kustomize.toolkit.fluxcd.io/name: web
  annotations:
    argocd.argoproj.io/tracking-id: web:apps/Deployment:shop/web
spec:
  {{- with .Values.replicas }}
  replicas: {{ . }}
  {{- end }}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: evenkeel-e2e-web:dev
        resources: {requests: {cpu: 0.01}}
