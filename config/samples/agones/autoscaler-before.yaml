# The starting point for autoscaler-after.yaml: a Fleet that a FleetAutoscaler sizes.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: lobby
spec:
  scheduling: Packed
  template:
    metadata:
      labels: {game: lobby}
    spec:
      ports:
      - {name: default, containerPort: 7654}
      template:
        spec:
          containers:
          - name: game
            image: game-server # Replace with your image.
---
apiVersion: autoscaling.agones.dev/v1
kind: FleetAutoscaler
metadata:
  name: lobby-buffer
spec:
  fleetName: lobby
  policy:
    type: Buffer
    buffer:
      bufferSize: 2
      minReplicas: 3
      maxReplicas: 20
