apiVersion: v2
name: evenkeel
description: Spreads a workload's replicas over several targets and moves them without losing availability
type: application
version: 0.1.0
# The webhook's matchConditions and the CRD's validation ratcheting need 1.30.
kubeVersion: ">=1.30.0-0"
