# Teaches Argo CD the health of Balancers and BalancerPolicies. Merge it into the existing ConfigMap:
#   kubectl -n argocd patch configmap argocd-cm --patch-file argocd-health.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
data:
  resource.customizations.health.balancer.x-k8s.io_Balancer: &health |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation or status.conditions == nil then
      return {status = "Progressing", message = "Waiting for the controller"}
    end
    local health = {status = "Progressing"}
    for _, condition in ipairs(status.conditions) do
      if condition.type == "Stalled" and condition.status == "True" then
        return {status = "Degraded", message = condition.message}
      end
      if condition.type == "Ready" then
        health.message = condition.message
        if condition.status == "True" then
          health.status = "Healthy"
        elseif condition.reason == "Paused" or obj.spec.paused then
          health.status = "Suspended"
        end
      end
    end
    return health
  resource.customizations.health.balancer.x-k8s.io_BalancerPolicy: *health
