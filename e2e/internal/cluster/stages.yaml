# How kwok plays the kubelet. A pod is ready 2 s after it reaches a node, unless it
# has a fault. The fault is the pod's label e2e.evenkeel.test/fault or, failing
# that, what follows the dot in its node's name. Package fixture sets both.
# The annotation e2e.evenkeel.test/start gives a pod another time than 2 s.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: node-ready}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
    - jq: {key: '.status.conditions[]? | select(.type == "Ready") | .status', operator: NotIn, values: ["True"]}
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        {{ $room := or .status.capacity (dict "cpu" "1k" "memory" "1Ti" "pods" "100k") }}
        capacity: {{ toJson $room }}
        allocatable: {{ toJson (or .status.allocatable $room) }}
        addresses: [{type: InternalIP, address: 127.0.0.1}]
        conditions:
        - {type: Ready, status: "True", reason: KubeletReady, lastHeartbeatTime: {{ Now | Quote }}, lastTransitionTime: {{ Now | Quote }}}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-gone}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    # A pod with no grace period goes by itself. kwok deletes by name, so it could hit a StatefulSet's next pod.
    - jq: {key: 'if (.metadata.deletionGracePeriodSeconds // 0) > 0 then "yes" else "no" end', operator: In, values: ["yes"]}
  # A pod that lingers uses all of its grace period, as a program that is slow to stop does.
  delay:
    durationMilliseconds: 0
    durationFrom:
      jq: {expression: 'if .metadata.labels["e2e.evenkeel.test/lingers"] then .metadata.deletionTimestamp else "0s" end'}
  steps:
  - delete: true
---
# The kubelet of a node whose name ends in ".rejects" fails every pod after a second.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-rejected}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - jq: {key: 'if (.spec.nodeName | endswith(".rejects")) and .status.phase != "Failed" and .metadata.deletionTimestamp == null then "yes" else "no" end', operator: In, values: ["yes"]}
  delay:
    durationMilliseconds: 1000
  steps:
  - patch:
      subresource: status
      root: status
      template: |
        phase: Failed
        reason: UnexpectedAdmissionError
        message: "Pod was rejected: Allocate failed due to no healthy devices present, which is unexpected"
        startTime: {{ Now | Quote }}
---
# One stage serves every other fault: it plays whenever the status shows another state
# than the fault calls for.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: pod-status}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
    - jq: {key: .metadata.deletionTimestamp, operator: DoesNotExist}
    - jq:
        key: >-
          if (.spec.nodeName | endswith(".rejects")) or (.metadata.labels["e2e.evenkeel.test/fault"] // (.spec.nodeName | split(".")[1]) // "none") ==
            (.status.containerStatuses[0] |
              if . == null then "new"
              elif .ready then "none"
              elif .state.running then "unready"
              else {CrashLoopBackOff: "crashloop", ImagePullBackOff: "imagepull", ContainerCreating: "hang"}[.state.waiting.reason]
              end)
          then "same" else "differs" end
        operator: In
        values: [differs]
  delay:
    durationMilliseconds: 2000
    durationFrom:
      jq: {expression: 'if .status.containerStatuses[0].ready then "0s" else (.metadata.annotations["e2e.evenkeel.test/start"] // "2s") end'}
  steps:
  - patch:
      subresource: status
      root: status
      type: strategic
      template: |
        {{ $now := Now | Quote }}
        {{ $label := get (or .metadata.labels dict) "e2e.evenkeel.test/fault" }}
        {{ $fault := or $label (.spec.nodeName | splitList "." | rest | first) "none" }}
        {{ $ready := eq $fault "none" }}
        phase: {{ if has $fault (list "imagepull" "hang") }}Pending{{ else }}Running{{ end }}
        startTime: {{ with .status.startTime }}{{ Quote . }}{{ else }}{{ $now }}{{ end }}
        conditions:
        {{ range list "ContainersReady" "Ready" }}
        - type: {{ . }}
          lastTransitionTime: {{ $now }}
          {{ if $ready }}
          status: "True"
          reason: null
          message: null
          {{ else }}
          status: "False"
          reason: ContainersNotReady
          message: "containers with unready status: [{{ (first $.spec.containers).name }}]"
          {{ end }}
        {{ end }}
        containerStatuses:
        {{ range .spec.containers }}
        - name: {{ Quote .name }}
          image: {{ Quote .image }}
          ready: {{ $ready }}
          restartCount: {{ if eq $fault "crashloop" }}3{{ else }}0{{ end }}
          {{ if eq $fault "crashloop" }}
          state: {waiting: {reason: CrashLoopBackOff, message: "back-off 40s restarting failed container={{ .name }} pod={{ $.metadata.name }}_{{ $.metadata.namespace }}({{ $.metadata.uid }})"}}
          lastState: {terminated: {reason: Error, exitCode: 1, startedAt: {{ $now }}, finishedAt: {{ $now }}}}
          {{ else if eq $fault "imagepull" }}
          state: {waiting: {reason: ImagePullBackOff, message: 'Back-off pulling image "{{ .image }}"'}}
          {{ else if eq $fault "hang" }}
          state: {waiting: {reason: ContainerCreating}}
          {{ else }}
          state: {running: {startedAt: {{ $now }}}}
          {{ end }}
        {{ end }}
