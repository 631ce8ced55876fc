{{- $e := include "evenkeel.settings" . | fromYaml -}}
{{- $health := (.Values.health).port | default 8081 -}}
{{- $metrics := (.Values.metrics).port | default 8443 -}}
apiVersion: apps/v1
kind: Deployment
{{ include "evenkeel.metadata" (list $ "controller") }}
spec:
  replicas: {{ .Values.replicas }}
  {{- with include "evenkeel.given" (list $ "strategy" "revisionHistoryLimit") }}{{ trim . | nindent 2 }}{{ end }}
  {{- if and .Values.hostNetwork (not .Values.strategy) }}
  # A new pod may need the ports of the one that it replaces.
  strategy:
    rollingUpdate: {maxUnavailable: 1}
  {{- end }}
  selector:
    matchLabels:
      {{- toYaml $e.selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge dict $e.selector (.Values.podLabels | default dict) (.Values.additionalLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ toYaml $e.account }}
      automountServiceAccountToken: true
      securityContext:
        {{- include "evenkeel.podSecurityContext" . | nindent 8 }}
      containers:
      - name: controller
        image: {{ include "evenkeel.image" . | quote }}
        {{- with and (kindIs "map" .Values.image) .Values.image.pullPolicy }}
        imagePullPolicy: {{ . }}
        {{- end }}
        args:
        - --leader-elect
        - --leader-election-namespace={{ $e.namespace }}
        - --health-probe-bind-address=:{{ $health }}
        - --metrics-bind-address=:{{ $metrics }}
        {{- if $e.webhook }}
        - --webhook-bind-address=:{{ $e.webhookPort }}
        - --webhook-namespace={{ $e.namespace }}
        - --webhook-name={{ $e.name }}-webhook
        {{- if $e.certManager }}
        - --webhook-secret={{ $e.name }}-webhook-tls
        {{- end }}
        {{- end }}
        {{- with .Values.watchNamespace }}
        - --namespace={{ . }}
        {{- end }}
        {{- if not (kindIs "invalid" .Values.maxHoldSeconds) }}
        - --max-hold-seconds={{ int .Values.maxHoldSeconds }}
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
        {{- with include "evenkeel.given" (list $ "env" "envFrom") }}{{ trim . | nindent 8 }}{{ end }}
        ports:
        - {name: health, containerPort: {{ $health }}}
        - {name: metrics, containerPort: {{ $metrics }}}
        {{- if $e.webhook }}
        - {name: webhook, containerPort: {{ $e.webhookPort }}}
        {{- end }}
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          periodSeconds: 20
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
        {{- if $e.webhook }}
        # API servers keep sending requests here until the Service has dropped the pod.
        lifecycle:
          preStop:
            sleep: {seconds: 5}
        {{- end }}
        resources:
          {{- toYaml .Values.resources | nindent 10 }}
        securityContext:
          {{- include "evenkeel.securityContext" . | nindent 10 }}
        volumeMounts:
        - {name: tmp, mountPath: /tmp}
        {{- with .Values.extraVolumeMounts }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      volumes:
      - name: tmp
        emptyDir: {medium: Memory, sizeLimit: 1Mi}
      {{- with .Values.extraVolumes }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      {{- $spread := .Values.topologySpreadConstraints }}
      {{- if not (kindIs "slice" $spread) }}
      {{- $spread = list }}
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      {{- $spread = append $spread (dict "topologyKey" . "maxSkew" 1 "whenUnsatisfiable" "ScheduleAnyway") }}
      {{- end }}
      # Losing one node or zone is when the controller is needed most.
      {{- end }}
      {{- with $spread }}
      topologySpreadConstraints:
      {{- range . }}
      {{- list (set (deepCopy .) "labelSelector" (dig "labelSelector" (dict "matchLabels" $e.selector) .)) | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if and .Values.hostNetwork (not .Values.dnsPolicy) }}
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- with include "evenkeel.given" (list $ "imagePullSecrets" "affinity" "nodeSelector" "tolerations" "priorityClassName" "runtimeClassName" "schedulerName"
        "terminationGracePeriodSeconds" "hostNetwork" "dnsPolicy" "dnsConfig" "hostAliases") }}{{ trim . | nindent 6 }}{{ end }}
{{- if and (hasPrefix "system-" (.Values.priorityClassName | default "")) (ne $e.namespace "kube-system") }}
---
# GKE admits such pods outside kube-system only under a quota for their class. This one is too large to limit anything.
apiVersion: v1
kind: ResourceQuota
{{ include "evenkeel.metadata" (list $ "critical-pods") }}
spec:
  hard: {pods: 1G}
  scopeSelector:
    matchExpressions:
    - {scopeName: PriorityClass, operator: In, values: [{{ quote .Values.priorityClassName }}]}
{{- end }}
{{- $budget := .Values.podDisruptionBudget | default dict }}
{{- if dig "enabled" true $budget }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "evenkeel.metadata" (list $ "controller") }}
spec:
  {{- if kindIs "invalid" $budget.minAvailable }}
  maxUnavailable: {{ ternary 1 $budget.maxUnavailable (kindIs "invalid" $budget.maxUnavailable) }}
  {{- else if kindIs "invalid" $budget.maxUnavailable }}
  minAvailable: {{ $budget.minAvailable }}
  {{- else }}
  {{- fail "podDisruptionBudget: set minAvailable or maxUnavailable, not both" }}
  {{- end }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- toYaml $e.selector | nindent 6 }}
{{- end }}
---
apiVersion: v1
kind: Service
{{ include "evenkeel.metadata" (list $ "metrics") }}
spec:
  selector:
    {{- toYaml $e.selector | nindent 4 }}
  ports:
  - name: metrics
    port: 8443
    targetPort: metrics
