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
    - alert: BalancerTargetMissing
      expr: max by (namespace, balancer, target) (evenkeel_target_missing) == 1
      for: 10m
      labels: {severity: warning}
      annotations:
        summary: Target {{ $labels.target }} of Balancer {{ $labels.namespace }}/{{ $labels.balancer }} does not exist.
        description: The other targets run its share. Check its scaleTargetRef.
    - alert: BalancerTargetError
      expr: max by (namespace, balancer) (evenkeel_state{state="TargetError"}) == 1
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: A target of Balancer {{ $labels.namespace }}/{{ $labels.balancer }} cannot be read or written.
        description: Run kubectl balancer status -n {{ $labels.namespace }} {{ $labels.balancer }}
    - alert: BalancerCannotSeeNodes
      expr: max by (namespace, balancer) (evenkeel_nodes_unreadable) == 1
      for: 15m
      labels: {severity: warning}
      annotations:
        summary: Balancer {{ $labels.namespace }}/{{ $labels.balancer }} asks for evacuation, and the controller cannot watch nodes.
        description: No notice is seen. Its Evacuating condition says why.
    - alert: BalancerDrainUnfinished
      expr: |
        max by (namespace, balancer, target) (evenkeel_target_requested_replicas) > 0
          and max by (namespace, balancer, target) (evenkeel_target_drained) == 1
      for: 30m
      labels: {severity: warning}
      annotations:
        summary: A PoolDrain has not emptied target {{ $labels.target }} of Balancer {{ $labels.namespace }}/{{ $labels.balancer }}.
        description: Run kubectl describe pooldrains
    - alert: BalancerNoFreeCapacity
      expr: |
        max by (namespace, balancer) (evenkeel_free_capacity) == 0
          and max by (namespace, balancer) (evenkeel_demand_replicas) > 0
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: Every game server of Balancer {{ $labels.namespace }}/{{ $labels.balancer }} is full.
        description: Run kubectl balancer status -n {{ $labels.namespace }} {{ $labels.balancer }}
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
      expr: |
        max by (namespace, balancer, target) (evenkeel_target_blocked) == 1
          unless on (namespace, balancer) evenkeel_made_by_policy
      for: 1h
      labels: {severity: info}
      annotations:
        summary: Target {{ $labels.target }} of Balancer {{ $labels.namespace }}/{{ $labels.balancer }} has been blocked for an hour.
        description: The target's status says why its replicas do not start.
    - alert: BalancerEvacuationUnfinished
      expr: max by (namespace, balancer, target) (evenkeel_target_evacuating_replicas) > 0
      for: 1h
      labels: {severity: info}
      annotations:
        summary: Target {{ $labels.target }} of Balancer {{ $labels.namespace }}/{{ $labels.balancer }} has had replicas on leaving nodes for an hour.
        description: They run beside their replacements. Drain those nodes, or uncordon them.
    - alert: BalancerReleaseUnfinished
      expr: max by (namespace, balancer, target) (evenkeel_target_releasing) == 1
      for: 1h
      labels: {severity: info}
      annotations:
        summary: Target {{ $labels.target }} of Balancer {{ $labels.namespace }}/{{ $labels.balancer }} has been rolling out for an hour.
        description: Run kubectl balancer status -n {{ $labels.namespace }} {{ $labels.balancer }}
    - alert: BalancerMoveDeferred
      expr: max by (namespace, balancer) (evenkeel_deferred_replicas) > 0
      for: 8d
      labels: {severity: info}
      annotations:
        summary: A move of Balancer {{ $labels.namespace }}/{{ $labels.balancer }} has waited for a window or a turn for eight days.
        description: Its windows may be too rare, or shorter than its pods take to start.
    - alert: BalancerPolicyStalled
      expr: max by (policy) (evenkeel_policy_condition{type="Stalled"}) == 1
      for: 5m
      labels: {severity: warning}
      annotations:
        summary: The template of BalancerPolicy {{ $labels.policy }} does not reach its Deployments.
        description: Run kubectl balancer status policy/{{ $labels.policy }}
    - alert: BalancerPolicyPoolBlocked
      expr: max by (policy, pool) (evenkeel_policy_pool_blocked_deployments) > 0
      for: 1h
      labels: {severity: info}
      annotations:
        summary: Pool {{ $labels.pool }} has been blocked for an hour, for {{ $value }} Deployments of BalancerPolicy {{ $labels.policy }}.
        description: Run kubectl balancer status policy/{{ $labels.policy }}
