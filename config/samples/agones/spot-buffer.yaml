# Four free game servers over two Fleets: on spot nodes while those last, otherwise on demand.
# The Fleets leave replicas out, so that applying this file again does not resize them.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: arena-spot
spec:
  scheduling: Packed
  template:
    metadata:
      labels: {game: arena}
    spec:
      ports:
      - {name: default, containerPort: 7654}
      template:
        spec:
          nodeSelector: {pool: spot}
          containers:
          - name: game
            image: game-server # Replace with your image.
---
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: arena-on-demand
spec:
  scheduling: Packed
  template:
    metadata:
      labels: {game: arena}
    spec:
      ports:
      - {name: default, containerPort: 7654}
      template:
        spec:
          nodeSelector: {pool: on-demand}
          containers:
          - name: game
            image: game-server # Replace with your image.
---
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  name: arena
spec:
  targets:
  - name: spot
    scaleTargetRef: {apiVersion: agones.dev/v1, kind: Fleet, name: arena-spot}
    maxReplicas: 80
  - name: on-demand
    scaleTargetRef: {apiVersion: agones.dev/v1, kind: Fleet, name: arena-on-demand}
  evacuation:
    replaceIn: OtherTargets
  policy:
    policyName: priority
    priorities:
      targetOrder: [spot, on-demand]
    fallback:
      startupTimeoutSeconds: 180
      unschedulableTimeoutSeconds: 30
      returnAfterSeconds: 30
  sizing:
    demand: Allocations
    spare: 4
    maxReplicas: 200
