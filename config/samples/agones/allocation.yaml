# Takes a free server from the Fleets of spot-buffer.yaml, on spot if there is one. Use kubectl create.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  selectors:
  - matchLabels: {agones.dev/fleet: arena-spot}
  - matchLabels: {game: arena}
