# What the kubernetes/autoscaler Balancer's CRD admits and stores: its fields, with no defaults and no rules across them.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: balancers.balancer.x-k8s.io
spec:
  group: balancer.x-k8s.io
  scope: Namespaced
  names: {kind: Balancer, plural: balancers}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [replicas, selector, targets, policy]
            properties:
              replicas: &count {type: integer, minimum: 0}
              selector: &anything {type: object, x-kubernetes-preserve-unknown-fields: true}
              targets:
                type: array
                minItems: 2
                items:
                  type: object
                  required: [name, scaleTargetRef]
                  properties: {name: {type: string}, scaleTargetRef: *anything, minReplicas: *count, maxReplicas: *count}
              policy:
                type: object
                required: [policyName]
                properties:
                  policyName: {type: string}
                  priorities: {type: object, properties: {targetOrder: {type: array, items: {type: string}}}}
                  proportions: {type: object, properties: {targetProportions: {type: object, additionalProperties: {type: integer}}}}
                  fallback: {type: object, properties: {startupTimeoutSeconds: *count}}
          status:
            type: object
            properties:
              replicas: {type: integer}
              selector: {type: string}
              conditions: {type: array, items: *anything}
