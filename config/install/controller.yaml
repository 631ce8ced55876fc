# Generated from config/chart by make generate. Do not edit.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: evenkeel-controller
  namespace: evenkeel-system
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/instance: evenkeel
      app.kubernetes.io/name: evenkeel
---
apiVersion: v1
kind: Service
metadata:
  name: evenkeel-metrics
  namespace: evenkeel-system
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
spec:
  selector:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
  ports:
  - name: metrics
    port: 8443
    targetPort: metrics
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: evenkeel-controller
  namespace: evenkeel-system
  labels:
    app.kubernetes.io/instance: evenkeel
    app.kubernetes.io/name: evenkeel
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/instance: evenkeel
      app.kubernetes.io/name: evenkeel
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: evenkeel
        app.kubernetes.io/name: evenkeel
    spec:
      serviceAccountName: evenkeel-controller
      automountServiceAccountToken: true
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: controller
        image: "evenkeel:dev"
        args:
        - --leader-elect
        - --leader-election-namespace=evenkeel-system
        - --health-probe-bind-address=:8081
        - --metrics-bind-address=:8443
        - --webhook-bind-address=:9443
        - --webhook-namespace=evenkeel-system
        - --webhook-name=evenkeel-webhook
        ports:
        - {name: health, containerPort: 8081}
        - {name: metrics, containerPort: 8443}
        - {name: webhook, containerPort: 9443}
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          periodSeconds: 20
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
        # API servers keep sending requests here until the Service has dropped the pod.
        lifecycle:
          preStop:
            sleep: {seconds: 5}
        resources:
          limits:
            memory: 512Mi
          requests:
            cpu: 50m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        volumeMounts:
        - {name: tmp, mountPath: /tmp}
      volumes:
      - name: tmp
        emptyDir: {medium: Memory, sizeLimit: 1Mi}
      # Losing one node or zone is when the controller is needed most.
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/instance: evenkeel
            app.kubernetes.io/name: evenkeel
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      - labelSelector:
          matchLabels:
            app.kubernetes.io/instance: evenkeel
            app.kubernetes.io/name: evenkeel
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
