# A game mode with no idle server: one starts for each ReplicaClaim. See matchmaker.sh.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: duel
spec:
  scheduling: Packed
  template:
    metadata:
      labels: {game: duel}
    spec:
      ports:
      - {name: default, containerPort: 7654}
      template:
        spec:
          containers:
          - name: game
            image: game-server # Replace with your image.
---
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Balancer
metadata:
  name: duel
spec:
  targets:
  - name: duel
    scaleTargetRef: {apiVersion: agones.dev/v1, kind: Fleet, name: duel}
  sizing:
    demand: Allocations
    spare: 0
    maxReplicas: 50
