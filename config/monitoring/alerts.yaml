apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: evenkeel
spec:
  groups:
  - name: evenkeel
    rules:
    - alert: EvenkeelNoLeader
      expr: absent(leader_election_master_status{name="evenkeel"} == 1)
      for: 5m
      labels: {severity: critical}
      annotations:
        summary: No Evenkeel controller is leading, or none can be scraped.
        description: Without a leader, targets keep their sizes, and neither demand nor fallback is served.
    - alert: BalancerShort
      expr: |
        sum by (namespace, balancer) (max by (namespace, balancer, target) (evenkeel_target_available_replicas))
          < 0.75 * max by (namespace, balancer) (evenkeel_total_replicas)
      for: 15m
      labels: {severity: critical}
      annotations:
        summary: Balancer {{ $labels.namespace }}/{{ $labels.balancer }} has under 75% of its total available.
        description: Run kubectl balancer status -n {{ $labels.namespace }} {{ $labels.balancer }}
    - alert: BalancerStalled
      expr: max by (namespace, balancer) (evenkeel_condition{type="Stalled"}) == 1
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: Balancer {{ $labels.namespace }}/{{ $labels.balancer }} is not advancing.
        description: Run kubectl balancer status -n {{ $labels.namespace }} {{ $labels.balancer }}
    - alert: BalancerAtMaximum
      expr: max by (namespace, balancer) (evenkeel_limited{direction="up"}) == 1
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: A maximum holds Balancer {{ $labels.namespace }}/{{ $labels.balancer }} below what was asked.
        description: Its ScalingLimited condition names the maximum and the numbers.
    - alert: BalancerConflict
      expr: max by (namespace, balancer, target) (evenkeel_target_conflict) == 1
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: Something else scales target {{ $labels.target }} of Balancer {{ $labels.namespace }}/{{ $labels.balancer }}.
        description: Its Conflict condition names the other party and the remedy.
    - alert: BalancerWritesFailing
      expr: sum by (namespace, balancer) (rate(evenkeel_scale_writes_total{result="error"}[10m])) > 0
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: Balancer {{ $labels.namespace }}/{{ $labels.balancer }} cannot scale a target.
        description: Its events quote the API server's answer.
    - alert: BalancerStatusWritesFailing
      expr: sum by (namespace, balancer) (rate(evenkeel_status_write_failures_total[5m])) > 0
      for: 10m
      labels: {severity: critical}
      annotations:
        summary: Balancer {{ $labels.namespace }}/{{ $labels.balancer }} scales nothing, because its status cannot be written.
        description: Its StatusWriteFailed events quote the API server's answer.
    - alert: BalancerTargetBlocked
      expr: max by (namespace, balancer, target) (evenkeel_target_blocked) == 1
      for: 1h
      labels: {severity: info}
      annotations:
        summary: Target {{ $labels.target }} of Balancer {{ $labels.namespace }}/{{ $labels.balancer }} has been blocked for an hour.
        description: The target's status says why its replicas do not start.
