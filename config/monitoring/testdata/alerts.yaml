# For promtool. Each alert must be silent until its time is up, and then fire for the Balancer "bad" alone.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
- interval: 1m
  input_series:
  - {series: 'leader_election_master_status{name="evenkeel", pod="a"}', values: 1+0x9 0+0x10}
  - {series: 'leader_election_master_status{name="evenkeel", pod="b"}', values: 0+0x20}
  alert_rule_test:
  - {alertname: EvenkeelNoLeader, eval_time: 14m}
  - alertname: EvenkeelNoLeader
    eval_time: 15m
    exp_alerts:
    - exp_labels: {severity: critical}
      exp_annotations:
        summary: No Evenkeel controller is leading, or none can be scraped.
        description: Without a leader, targets keep their sizes, and neither demand nor fallback is served.
# Around a change of leader, two pods report the same replicas.
- interval: 1m
  input_series:
  - {series: 'evenkeel_total_replicas{namespace="shop", balancer="bad"}', values: 100+0x20}
  - {series: 'evenkeel_target_available_replicas{namespace="shop", balancer="bad", target="spot", pod="a"}', values: 74+0x20}
  - {series: 'evenkeel_target_available_replicas{namespace="shop", balancer="bad", target="spot", pod="b"}', values: 74+0x20}
  - {series: 'evenkeel_total_replicas{namespace="shop", balancer="good"}', values: 100+0x20}
  - {series: 'evenkeel_target_available_replicas{namespace="shop", balancer="good", target="spot"}', values: 40+0x20}
  - {series: 'evenkeel_target_available_replicas{namespace="shop", balancer="good", target="on-demand"}', values: 35+0x20}
  - {series: 'evenkeel_total_replicas{namespace="shop", balancer="idle"}', values: 0+0x20}
  - {series: 'evenkeel_target_available_replicas{namespace="shop", balancer="idle", target="spot"}', values: 0+0x20}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerShort", alertstate="firing"}', eval_time: 14m}
  - expr: sum by (severity, namespace, balancer, target) (ALERTS{alertname="BalancerShort", alertstate="firing"})
    eval_time: 15m
    exp_samples: [{labels: '{severity="critical", namespace="shop", balancer="bad"}', value: 1}]
- interval: 1m
  input_series:
  - {series: 'evenkeel_condition{namespace="shop", balancer="bad", type="Stalled"}', values: 1+0x10}
  - {series: 'evenkeel_condition{namespace="shop", balancer="good", type="Stalled"}', values: 1+0x3 0+0x6}
  - {series: 'evenkeel_condition{namespace="shop", balancer="good", type="Ready"}', values: 1+0x10}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerStalled", alertstate="firing"}', eval_time: 4m}
  - expr: sum by (severity, namespace, balancer, target) (ALERTS{alertname="BalancerStalled", alertstate="firing"})
    eval_time: 5m
    exp_samples: [{labels: '{severity="warning", namespace="shop", balancer="bad"}', value: 1}]
- interval: 1m
  input_series:
  - {series: 'evenkeel_limited{namespace="shop", balancer="bad", direction="up"}', values: 1+0x20}
  - {series: 'evenkeel_limited{namespace="shop", balancer="good", direction="up"}', values: 1+0x13 0+0x6}
  - {series: 'evenkeel_limited{namespace="shop", balancer="good", direction="down"}', values: 1+0x20}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerAtMaximum", alertstate="firing"}', eval_time: 14m}
  - expr: sum by (severity, namespace, balancer, target) (ALERTS{alertname="BalancerAtMaximum", alertstate="firing"})
    eval_time: 15m
    exp_samples: [{labels: '{severity="warning", namespace="shop", balancer="bad"}', value: 1}]
- interval: 1m
  input_series:
  - {series: 'evenkeel_target_conflict{namespace="shop", balancer="bad", target="spot"}', values: 1+0x15}
  - {series: 'evenkeel_target_conflict{namespace="shop", balancer="good", target="spot"}', values: 1+0x8 0+0x6}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerConflict", alertstate="firing"}', eval_time: 9m}
  - expr: sum by (severity, namespace, balancer, target) (ALERTS{alertname="BalancerConflict", alertstate="firing"})
    eval_time: 10m
    exp_samples: [{labels: '{severity="warning", namespace="shop", balancer="bad", target="spot"}', value: 1}]
- interval: 1m
  input_series:
  - {series: 'evenkeel_target_missing{namespace="shop", balancer="bad", target="spot"}', values: 1+0x15}
  - {series: 'evenkeel_target_missing{namespace="shop", balancer="good", target="spot"}', values: 1+0x8 0+0x6}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerTargetMissing", alertstate="firing"}', eval_time: 9m}
  - expr: sum by (severity, namespace, balancer, target) (ALERTS{alertname="BalancerTargetMissing", alertstate="firing"})
    eval_time: 10m
    exp_samples: [{labels: '{severity="warning", namespace="shop", balancer="bad", target="spot"}', value: 1}]
- interval: 1m
  input_series:
  - {series: 'evenkeel_state{namespace="shop", balancer="bad", state="TargetError"}', values: 1+0x20}
  - {series: 'evenkeel_state{namespace="shop", balancer="good", state="Ready"}', values: 1+0x20}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerTargetError", alertstate="firing"}', eval_time: 14m}
  - expr: sum by (severity, namespace, balancer, target) (ALERTS{alertname="BalancerTargetError", alertstate="firing"})
    eval_time: 15m
    exp_samples: [{labels: '{severity="warning", namespace="shop", balancer="bad"}', value: 1}]
- interval: 1m
  input_series:
  - {series: 'evenkeel_nodes_unreadable{namespace="shop", balancer="bad"}', values: 1+0x20}
  - {series: 'evenkeel_nodes_unreadable{namespace="shop", balancer="good"}', values: 1+0x13 0+0x6}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerCannotSeeNodes", alertstate="firing"}', eval_time: 14m}
  - expr: sum by (severity, namespace, balancer, target) (ALERTS{alertname="BalancerCannotSeeNodes", alertstate="firing"})
    eval_time: 15m
    exp_samples: [{labels: '{severity="warning", namespace="shop", balancer="bad"}', value: 1}]
- interval: 1m
  input_series:
  - {series: 'evenkeel_target_drained{namespace="shop", balancer="bad", target="spot"}', values: 1+0x35}
  - {series: 'evenkeel_target_requested_replicas{namespace="shop", balancer="bad", target="spot"}', values: 3+0x35}
  - {series: 'evenkeel_target_drained{namespace="shop", balancer="good", target="spot"}', values: 1+0x35}
  - {series: 'evenkeel_target_requested_replicas{namespace="shop", balancer="good", target="spot"}', values: 3 2 1 0+0x35}
  - {series: 'evenkeel_target_drained{namespace="shop", balancer="good", target="on-demand"}', values: 0+0x35}
  - {series: 'evenkeel_target_requested_replicas{namespace="shop", balancer="good", target="on-demand"}', values: 3+0x35}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerDrainUnfinished", alertstate="firing"}', eval_time: 29m}
  - expr: sum by (severity, namespace, balancer, target) (ALERTS{alertname="BalancerDrainUnfinished", alertstate="firing"})
    eval_time: 30m
    exp_samples: [{labels: '{severity="warning", namespace="shop", balancer="bad", target="spot"}', value: 1}]
- interval: 1m
  input_series:
  - {series: 'evenkeel_free_capacity{namespace="shop", balancer="bad"}', values: 0+0x10}
  - {series: 'evenkeel_demand_replicas{namespace="shop", balancer="bad"}', values: 400+0x10}
  - {series: 'evenkeel_free_capacity{namespace="shop", balancer="good"}', values: 1+0x10}
  - {series: 'evenkeel_demand_replicas{namespace="shop", balancer="good"}', values: 400+0x10}
  - {series: 'evenkeel_free_capacity{namespace="shop", balancer="idle"}', values: 0+0x10}
  - {series: 'evenkeel_demand_replicas{namespace="shop", balancer="idle"}', values: 0+0x10}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerNoFreeCapacity", alertstate="firing"}', eval_time: 4m}
  - expr: sum by (severity, namespace, balancer, target) (ALERTS{alertname="BalancerNoFreeCapacity", alertstate="firing"})
    eval_time: 5m
    exp_samples: [{labels: '{severity="warning", namespace="shop", balancer="bad"}', value: 1}]
- interval: 1m
  input_series:
  - {series: 'evenkeel_scale_writes_total{namespace="shop", balancer="bad", result="error"}', values: 0+4x20}
  - {series: 'evenkeel_scale_writes_total{namespace="shop", balancer="good", result="error"}', values: 0 1+0x20}
  - {series: 'evenkeel_scale_writes_total{namespace="shop", balancer="good", result="conflict"}', values: 0+4x20}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerWritesFailing", alertstate="firing"}', eval_time: 15m}
  - expr: sum by (severity, namespace, balancer, target) (ALERTS{alertname="BalancerWritesFailing", alertstate="firing"})
    eval_time: 16m
    exp_samples: [{labels: '{severity="warning", namespace="shop", balancer="bad"}', value: 1}]
- interval: 1m
  input_series:
  - {series: 'evenkeel_status_write_failures_total{namespace="shop", balancer="bad"}', values: 0+6x15}
  - {series: 'evenkeel_status_write_failures_total{namespace="shop", balancer="good"}', values: 0 1+0x15}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerStatusWritesFailing", alertstate="firing"}', eval_time: 10m}
  - expr: sum by (severity, namespace, balancer, target) (ALERTS{alertname="BalancerStatusWritesFailing", alertstate="firing"})
    eval_time: 11m
    exp_samples: [{labels: '{severity="critical", namespace="shop", balancer="bad"}', value: 1}]
- interval: 1m
  input_series:
  - {series: 'evenkeel_target_blocked{namespace="shop", balancer="bad", target="spot"}', values: 1+0x65}
  - {series: 'evenkeel_target_blocked{namespace="shop", balancer="good", target="spot"}', values: 1+0x58 0+0x6}
  - {series: 'evenkeel_target_blocked{namespace="shop", balancer="one-of-many", target="spot"}', values: 1+0x65}
  - {series: 'evenkeel_made_by_policy{namespace="shop", balancer="one-of-many", policy="all"}', values: 1+0x65}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerTargetBlocked", alertstate="firing"}', eval_time: 59m}
  - expr: sum by (severity, namespace, balancer, target) (ALERTS{alertname="BalancerTargetBlocked", alertstate="firing"})
    eval_time: 60m
    exp_samples: [{labels: '{severity="info", namespace="shop", balancer="bad", target="spot"}', value: 1}]
- interval: 1m
  input_series:
  - {series: 'evenkeel_target_evacuating_replicas{namespace="shop", balancer="bad", target="spot"}', values: 1+0x65}
  - {series: 'evenkeel_target_evacuating_replicas{namespace="shop", balancer="good", target="spot"}', values: 1+0x58 0+0x6}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerEvacuationUnfinished", alertstate="firing"}', eval_time: 59m}
  - expr: sum by (severity, namespace, balancer, target) (ALERTS{alertname="BalancerEvacuationUnfinished", alertstate="firing"})
    eval_time: 60m
    exp_samples: [{labels: '{severity="info", namespace="shop", balancer="bad", target="spot"}', value: 1}]
- interval: 1m
  input_series:
  - {series: 'evenkeel_target_releasing{namespace="shop", balancer="bad", target="spot"}', values: 1+0x65}
  - {series: 'evenkeel_target_releasing{namespace="shop", balancer="good", target="spot"}', values: 1+0x58 0+0x6}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerReleaseUnfinished", alertstate="firing"}', eval_time: 59m}
  - expr: sum by (severity, namespace, balancer, target) (ALERTS{alertname="BalancerReleaseUnfinished", alertstate="firing"})
    eval_time: 60m
    exp_samples: [{labels: '{severity="info", namespace="shop", balancer="bad", target="spot"}', value: 1}]
- interval: 1m
  input_series:
  - {series: 'evenkeel_policy_condition{policy="bad", type="Stalled"}', values: 1+0x10}
  - {series: 'evenkeel_policy_condition{policy="good", type="Stalled"}', values: 1+0x3 0+0x6}
  - {series: 'evenkeel_policy_condition{policy="good", type="Ready"}', values: 1+0x10}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerPolicyStalled", alertstate="firing"}', eval_time: 4m}
  - expr: sum by (severity, policy) (ALERTS{alertname="BalancerPolicyStalled", alertstate="firing"})
    eval_time: 5m
    exp_samples: [{labels: '{severity="warning", policy="bad"}', value: 1}]
- interval: 1m
  input_series:
  - {series: 'evenkeel_policy_pool_blocked_deployments{policy="bad", pool="spot"}', values: 300+0x65}
  - {series: 'evenkeel_policy_pool_blocked_deployments{policy="good", pool="spot"}', values: 300+0x58 0+0x6}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerPolicyPoolBlocked", alertstate="firing"}', eval_time: 59m}
  - expr: sum by (severity, policy, pool) (ALERTS{alertname="BalancerPolicyPoolBlocked", alertstate="firing"})
    eval_time: 60m
    exp_samples: [{labels: '{severity="info", policy="bad", pool="spot"}', value: 1}]
