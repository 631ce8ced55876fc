---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: replicaclaims.balancer.x-k8s.io
spec:
  group: balancer.x-k8s.io
  names:
    kind: ReplicaClaim
    listKind: ReplicaClaimList
    plural: replicaclaims
    shortNames:
    - rclaim
    singular: replicaclaim
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.balancerName
      name: Balancer
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.address
      name: Address
      type: string
    - jsonPath: .status.ports[0].port
      name: Port
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Bound')].reason
      name: Reason
      type: string
    - jsonPath: .status.gameServerName
      name: Server
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          ReplicaClaim asks a Balancer of Agones Fleets for one game server, which is
          started if none is free and is not replaced when its session ends.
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
            description: spec names the Balancer, the time limits and what to pass
              to the game server. It cannot be changed.
            properties:
              balancerName:
                description: balancerName is a Balancer in the claim's namespace whose
                  sizing.demand is Allocations, Counter or List.
                maxLength: 253
                minLength: 1
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              metadata:
                description: metadata is put on the game server in the same write
                  that allocates it.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: annotations are added to the game server's. Their
                      values may have 60,000 characters in all.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: each key must be a name of at most 63 letters, digits
                        and inner -_. with an optional DNS prefix, such as example.com/mode
                      rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')
                        && !k.matches('^[^/]{254}'))
                    - message: keys under balancer.x-k8s.io/ and agones.dev/ belong
                        to the controllers; only agones.dev/sdk- may be set
                      rule: self.all(k, !k.startsWith('balancer.x-k8s.io/') && (!k.startsWith('agones.dev/')
                        || k.startsWith('agones.dev/sdk-')))
                    - message: the values may have at most 60000 characters in all
                      rule: self.map(k, size(self[k])).sum() <= 60000
                  labels:
                    additionalProperties:
                      description: LabelValue is the value of a label.
                      maxLength: 63
                      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$
                      type: string
                    description: labels are added to the game server's.
                    maxProperties: 64
                    type: object
                    x-kubernetes-validations:
                    - message: each key must be a name of at most 63 letters, digits
                        and inner -_. with an optional DNS prefix, such as example.com/mode
                      rule: self.all(k, k.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')
                        && !k.matches('^[^/]{254}'))
                    - message: keys under balancer.x-k8s.io/ and agones.dev/ belong
                        to the controllers; only agones.dev/sdk- may be set
                      rule: self.all(k, !k.startsWith('balancer.x-k8s.io/') && (!k.startsWith('agones.dev/')
                        || k.startsWith('agones.dev/sdk-')))
                type: object
              timeoutSeconds:
                default: 300
                description: timeoutSeconds is how long to wait for a game server
                  before the claim expires.
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
                x-kubernetes-validations:
                - message: must be a whole number
                  rule: type(self) == int
              ttlSecondsAfterFinished:
                default: 300
                description: ttlSecondsAfterFinished is how long a Finished or Expired
                  claim is kept.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
                x-kubernetes-validations:
                - message: must be a whole number
                  rule: type(self) == int
            required:
            - balancerName
            type: object
            x-kubernetes-validations:
            - message: 'spec is immutable: create another claim'
              rule: self == oldSelf
          status:
            description: status holds the game server's address once there is one.
            properties:
              address:
                description: address is where players connect.
                maxLength: 253
                type: string
              allocationTime:
                description: |-
                  allocationTime is set while an allocation for this claim may be in
                  flight. No second one is tried until that can no longer succeed.
                format: date-time
                type: string
              conditions:
                description: conditions holds Bound, whose reason says what a Pending
                  claim waits for.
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
              finishTime:
                description: finishTime is when the claim became Finished or Expired.
                format: date-time
                type: string
              gameServerName:
                description: gameServerName is the allocated GameServer.
                maxLength: 253
                type: string
              phase:
                description: phase is Pending, Bound, Finished or Expired.
                maxLength: 32
                type: string
              ports:
                description: ports are the game server's ports at that address.
                items:
                  description: Port is one port of a game server.
                  properties:
                    name:
                      description: name is the port's name in the Fleet's template.
                      maxLength: 253
                      type: string
                    port:
                      description: port is the number to connect to.
                      format: int32
                      type: integer
                  required:
                  - port
                  type: object
                maxItems: 1024
                type: array
                x-kubernetes-list-type: atomic
              readyTime:
                description: readyTime is when the claim got its game server.
                format: date-time
                type: string
              target:
                description: target is the Balancer's name for the Fleet that holds
                  the game server.
                maxLength: 253
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
