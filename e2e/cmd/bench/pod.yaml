# A service's pod with a sidecar. No scheduler takes it and nothing owns it, so
# it costs the control plane only its storage.
apiVersion: v1
kind: Pod
metadata:
  namespace: unrelated
  labels:
    app.kubernetes.io/name: shop
    app.kubernetes.io/instance: shop-production
    app.kubernetes.io/component: checkout
    app.kubernetes.io/version: 4.12.0
    pod-template-hash: 6f7c9d8b54
  annotations:
    checksum/config: 9b1f0c6de2a84b7f93d5e07a1c48f26b5d3e9a70c1b84f62d7e5a3908c4b1f6e
    prometheus.io/scrape: "true"
    prometheus.io/port: "9090"
spec:
  schedulerName: none
  securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
  containers:
  - name: app
    image: registry.example/shop/checkout:4.12.0
    args: [--config=/etc/shop/config.yaml, --listen=:8080, --metrics=:9090]
    ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9090}]
    env: &env
    - {name: LOG_LEVEL, value: info}
    - {name: DATABASE_HOST, value: orders.databases.svc.cluster.local}
    - {name: DATABASE_PASSWORD, valueFrom: {secretKeyRef: {name: orders, key: password}}}
    - {name: CACHE_HOST, value: sessions.caches.svc.cluster.local}
    - {name: TRACE_ENDPOINT, value: "collector.tracing.svc.cluster.local:4317"}
    - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    resources: &resources {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 512Mi}}
    readinessProbe: {httpGet: {path: /readyz, port: http}}
    livenessProbe: {httpGet: {path: /healthz, port: http}}
    volumeMounts: &mounts [{name: config, mountPath: /etc/shop}, {name: scratch, mountPath: /tmp}]
  - name: sidecar
    image: registry.example/mesh/sidecar:1.8.3
    env: *env
    resources: *resources
    volumeMounts: *mounts
  volumes:
  - {name: config, configMap: {name: shop}}
  - {name: scratch, emptyDir: {}}
