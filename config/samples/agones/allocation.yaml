# Takes a free server from the Fleets of spot-buffer.yaml. Use kubectl create. The first selector that matches a server wins.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  selectors:
  # On spot, on a node that stays.
  - matchLabels: {agones.dev/fleet: arena-spot}
    matchExpressions: [{key: balancer.x-k8s.io/leaving, operator: DoesNotExist}]
  # On any node that stays.
  - matchLabels: {game: arena}
    matchExpressions: [{key: balancer.x-k8s.io/leaving, operator: DoesNotExist}]
  # On a node that someone wants to drain, which waits for its matches.
  - matchLabels: {game: arena, balancer.x-k8s.io/leaving: notice}
  # On a node that is being reclaimed. Remove this selector if your players would rather wait than lose a match.
  - matchLabels: {game: arena}
