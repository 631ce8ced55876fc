# Keeps 20% of the seats free, and at least 150, in servers for 100 on spot or for 40 on on-demand.
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  name: plaza
spec:
  targets:
  - name: spot
    scaleTargetRef: {apiVersion: agones.dev/v1, kind: Fleet, name: plaza-spot}
  - name: on-demand
    scaleTargetRef: {apiVersion: agones.dev/v1, kind: Fleet, name: plaza-on-demand}
  policy:
    policyName: priority
    priorities:
      targetOrder: [spot, on-demand]
    fallback:
      startupTimeoutSeconds: 180
  sizing:
    demand: Counter
    key: players
    spare: 20%
    minSpare: 150
    maxReplicas: 200
    scaleInDelaySeconds: 300
---
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: plaza-spot
spec:
  template:
    metadata:
      labels: {game: plaza}
    spec:
      counters:
        players: {capacity: 100}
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
  name: plaza-on-demand
spec:
  template:
    metadata:
      labels: {game: plaza}
    spec:
      counters:
        players: {capacity: 40}
      ports:
      - {name: default, containerPort: 7654}
      template:
        spec:
          nodeSelector: {pool: on-demand}
          containers:
          - name: game
            image: game-server # Replace with your image.
