apiVersion: v2
name: evenkeel
description: Spreads a workload's replicas over several targets and moves them without losing availability
type: application
version: 0.3.0
# The image's default tag, which is the one that `make image` gives. `make dist` packages the chart with the release's own.
appVersion: dev
# The webhook's matchConditions and the CRD's validation ratcheting need 1.30.
kubeVersion: ">=1.30.0-0"
