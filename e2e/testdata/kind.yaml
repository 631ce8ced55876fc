# Room for the pods of several scenarios at once.
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
nodes: [{role: control-plane}, {role: worker}, {role: worker}, {role: worker}]
kubeadmConfigPatches:
- |
  kind: KubeletConfiguration
  maxPods: 250
