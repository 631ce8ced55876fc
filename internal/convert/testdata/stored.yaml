apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata: {name: web}
spec:
  replicas: 40
  selector: {matchLabels: {app: web}}
  targets:
  - name: spot
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-spot}
status:
  desiredReplicas: 40
  pausedTotal: 38
  progress: {startTime: "2026-01-01T00:00:01.000250Z", lastAdvanceTime: "2026-01-01T00:00:02.000250Z", remaining: 7, moving: true}
  targets:
  - name: spot
    goalReplicas: 15
    blocked:
      since: "2026-01-01T00:00:06.000250Z"
      room: 14
      phase: Retrying
      until: "2026-01-01T00:00:07.000250Z"
      width: 4
      retries: 2
      probeUpSince: "2026-01-01T00:00:08.000250Z"
    memory:
      outdatedReplicas: 3
      pausedReplicas: 0
      creditLimit: {replicas: 12, since: "2026-01-01T00:00:03.000250Z", exceeded: true}
      starting:
      - {replicas: 2, since: "2026-01-01T00:00:04.000250Z"}
      - {replicas: 1, since: "2026-01-01T00:00:05.000250Z"}
