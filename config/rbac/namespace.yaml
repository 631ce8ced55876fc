apiVersion: v1
kind: Namespace
metadata:
  name: evenkeel-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
