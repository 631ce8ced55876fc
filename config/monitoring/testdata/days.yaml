# As alerts.yaml, for what takes days.
rule_files: [rules.yaml]
evaluation_interval: 1h
tests:
# A weekly window is no trouble.
- interval: 1h
  input_series:
  - {series: 'evenkeel_deferred_replicas{namespace="shop", balancer="bad"}', values: 5+0x200}
  - {series: 'evenkeel_deferred_replicas{namespace="shop", balancer="good"}', values: 5+0x168 0+0x32}
  promql_expr_test:
  - {expr: 'ALERTS{alertname="BalancerMoveDeferred", alertstate="firing"}', eval_time: 7d23h}
  - expr: sum by (severity, namespace, balancer, target) (ALERTS{alertname="BalancerMoveDeferred", alertstate="firing"})
    eval_time: 8d
    exp_samples: [{labels: '{severity="info", namespace="shop", balancer="bad"}', value: 1}]
