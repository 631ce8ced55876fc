apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations: {owner: shop}
spec:
  {{- if not (kindIs "invalid" .Values.replicas) }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  selector:
    matchLabels: {app: web, target: web}
  template:
    metadata:
      labels: {app: web, target: web, e2e.evenkeel.test/fault: {{ .Values.fault | default "none" }}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
      - name: app
        image: evenkeel-e2e-web:dev
        env: [{name: VERSION, value: {{ .Values.version | default "v1" }}}]
        resources: {requests: {cpu: 100m}}
