---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: pooldrains.balancer.x-k8s.io
spec:
  group: balancer.x-k8s.io
  names:
    kind: PoolDrain
    listKind: PoolDrainList
    plural: pooldrains
    singular: pooldrain
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.names
      name: Names
      type: string
    - jsonPath: .status.matchedBalancers
      name: Balancers
      type: integer
    - jsonPath: .status.doneBalancers
      name: Done
      type: integer
    - jsonPath: .status.stalledBalancers
      name: Stalled
      type: integer
    - jsonPath: .status.remainingReplicas
      name: Left
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Drained')].reason
      name: Reason
      type: string
    - jsonPath: .status.expireTime
      name: Expires
      type: string
    - jsonPath: .status.conditions[?(@.type=='Drained')].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          PoolDrain empties the targets or groups of some names in every selected
          Balancer, in eased moves and without editing any. It never lowers a total:
          replicas with nowhere to go stay, and are reported. When it ends, they come back.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec says what to empty, in which Balancers, and for how
              long.
            properties:
              balancerSelector:
                description: balancerSelector picks Balancers by their own labels.
                  Left out, it picks all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - fieldPath: .matchExpressions
                  message: operator must be In or NotIn with values, or Exists or
                    DoesNotExist with none
                  rule: '!has(self.matchExpressions) || self.matchExpressions.all(e,
                    e.operator in (has(e.values) && size(e.values) > 0 ? [''In'',
                    ''NotIn''] : [''Exists'', ''DoesNotExist'']))'
              durationSeconds:
                description: |-
                  durationSeconds is how long after its creation the drain expires. Left
                  out, it lasts until it is deleted.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
                x-kubernetes-validations:
                - message: must be a whole number
                  rule: type(self) == int
              names:
                description: names are the targets or groups to empty, whatever their
                  minimums.
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              namespaceSelector:
                description: namespaceSelector picks namespaces by their labels. Left
                  out, it picks all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - fieldPath: .matchExpressions
                  message: operator must be In or NotIn with values, or Exists or
                    DoesNotExist with none
                  rule: '!has(self.matchExpressions) || self.matchExpressions.all(e,
                    e.operator in (has(e.values) && size(e.values) > 0 ? [''In'',
                    ''NotIn''] : [''Exists'', ''DoesNotExist'']))'
            required:
            - names
            type: object
          status:
            description: status says how far the Balancers have come.
            properties:
              conditions:
                description: |-
                  conditions holds Drained. While that is False, its reason is Draining,
                  Stalled, NoMatch, Expired or InvalidSpec.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              doneBalancers:
                description: doneBalancers is how many of those request no replica
                  there.
                format: int32
                type: integer
              expireTime:
                description: expireTime is when durationSeconds ends.
                format: date-time
                type: string
              matchedBalancers:
                description: matchedBalancers is how many selected Balancers have
                  a target or a group of one of the names.
                format: int32
                type: integer
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              remainingReplicas:
                description: remainingReplicas is how many replicas are still requested
                  there.
                format: int32
                type: integer
              stalledBalancers:
                description: stalledBalancers is how many cannot finish as things
                  stand.
                format: int32
                type: integer
              stalls:
                description: stalls describes the stalled Balancers, the first 20
                  by namespace and name.
                items:
                  description: Stall is a Balancer that cannot finish a drain.
                  properties:
                    message:
                      description: message is what the Balancer says of it, cut to
                        300 characters.
                      maxLength: 300
                      type: string
                    name:
                      description: name is the Balancer's.
                      maxLength: 253
                      type: string
                    namespace:
                      description: namespace is the Balancer's.
                      maxLength: 63
                      type: string
                    reason:
                      description: reason is the cause in one word, such as NoRoom
                        or Paused.
                      maxLength: 64
                      type: string
                    replicas:
                      description: replicas is how many it has left in the drained
                        targets.
                      format: int32
                      type: integer
                  required:
                  - message
                  - name
                  - namespace
                  - reason
                  - replicas
                  type: object
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
