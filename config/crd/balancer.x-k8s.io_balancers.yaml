---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: balancers.balancer.x-k8s.io
spec:
  group: balancer.x-k8s.io
  names:
    kind: Balancer
    listKind: BalancerList
    plural: balancers
    shortNames:
    - bal
    singular: balancer
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.policy.policyName
      name: Policy
      type: string
    - jsonPath: .status.demand
      name: Demand
      type: integer
    - jsonPath: .status.desiredReplicas
      name: Total
      type: integer
    - jsonPath: .status.availableReplicas
      name: Available
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Ready')].status
      name: Ready
      type: string
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.placement
      name: Placement
      type: string
    - jsonPath: .status.cost.hourly
      name: Hourly
      priority: 1
      type: string
    - jsonPath: .status.cost.saving
      name: Saving
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Ready')].message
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
          Balancer spreads one workload's replicas over several scalable targets, and
          moves them between targets without losing availability.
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
            description: spec says how many replicas to run, where, and how to move
              them.
            properties:
              evacuation:
                description: |-
                  evacuation replaces the replicas on a node that is about to go, while
                  they still serve. {} takes the defaults. Left out, nodes are not looked at.
                properties:
                  cordon:
                    default: true
                    description: |-
                      cordon says whether a cordon starts the replacements where no eviction can wait for them:
                      with holdSeconds 0, with the webhook off, and for game servers. Elsewhere only the eviction does.
                    type: boolean
                  holdSeconds:
                    default: 300
                    description: |-
                      holdSeconds is the longest that an eviction waits for the pod's replacement. With 0, none waits.
                      The controller's --max-hold-seconds, which is 600 by default, has the last word.
                    format: int32
                    maximum: 86400
                    minimum: 0
                    type: integer
                  replaceIn:
                    default: SameTarget
                    description: |-
                      replaceIn applies to a reclaim. SameTarget asks the replica's own target
                      first. OtherTargets is for a pool whose nodes tend to go together.
                    enum:
                    - SameTarget
                    - OtherTargets
                    type: string
                  taints:
                    description: |-
                      taints are the keys of further taints that give notice of a reclaim. Those
                      of Kubernetes, Karpenter, the cluster autoscaler, AWS, GKE and AKS are always read.
                    items:
                      maxLength: 317
                      type: string
                      x-kubernetes-validations:
                      - message: must be a taint's key alone, such as example.com/maintenance,
                          with no value or effect
                        rule: self.matches('^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$')
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              paused:
                description: |-
                  paused stops moves. Changes in demand are still served, in proportion to
                  what each target requested when the pause began. So is fallback, after
                  which the replicas return to that split.
                type: boolean
              policy:
                description: policy says how replicas are placed and moved. A single
                  target needs none.
                properties:
                  easing:
                    description: easing paces moves. Left out, its fields' defaults
                      apply.
                    properties:
                      maxSurge:
                        anyOf:
                        - type: integer
                        - type: string
                        default: 25%
                        description: |-
                          maxSurge is how many replicas may be requested above the total: a count,
                          or a percent of the total, rounded up.
                        maxLength: 16
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a count from 0 to 2147483647, or a whole
                            percent from 0% to 9999%
                          rule: 'type(self) == int ? self >= 0 && self <= 2147483647
                            : self.matches(''^[0-9]{1,4}%$'')'
                      maxUnavailable:
                        anyOf:
                        - type: integer
                        - type: string
                        default: 0
                        description: |-
                          maxUnavailable is how far available replicas may be taken below the
                          total: a count, or a percent of the total, rounded down. For Fleets the
                          percent is of the servers that are not occupied. Unless maxSurge is 0, a
                          move does not go below sizing.minReplicas.
                        maxLength: 16
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: must be a count from 0 to 2147483647, or a whole
                            percent from 0% to 100%
                          rule: 'type(self) == int ? self >= 0 && self <= 2147483647
                            : self.matches(''^(100|0?[0-9]{1,2})%$'')'
                      progressDeadlineSeconds:
                        default: 600
                        description: |-
                          progressDeadlineSeconds is how long nothing may advance before the
                          Balancer reports Stalled. Stalled changes no replica and clears by itself.
                        format: int32
                        maximum: 2147483647
                        minimum: 1
                        type: integer
                        x-kubernetes-validations:
                        - message: must be a whole number
                          rule: type(self) == int
                      windows:
                        description: |-
                          windows are the times at which replicas may return to a target, or move
                          after a change of policy. Demand, fallback, evacuation, drains and bounds
                          never wait. Left out, moves may start at any time.
                        items:
                          description: Window is a time for moves that comes round
                            again and again.
                          properties:
                            durationSeconds:
                              description: durationSeconds is how long it stays open,
                                in time that really passes.
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                              x-kubernetes-validations:
                              - message: must be a whole number
                                rule: type(self) == int
                            start:
                              description: start is when it opens, as a cron schedule
                                such as "0 22 * * 1-5".
                              maxLength: 256
                              type: string
                              x-kubernetes-validations:
                              - message: must be a cron schedule of five fields, such
                                  as 0 22 * * 1-5, or a word such as @daily; a zone
                                  goes in timeZone
                                rule: self.matches('^ *(@(hourly|daily|midnight|weekly|monthly|yearly|annually)|[-0-9A-Za-z*?,/]+(
                                  +[-0-9A-Za-z*?,/]+){4}) *$')
                            timeZone:
                              description: timeZone is the IANA name of the zone that
                                start is in, such as Europe/Berlin. Left out, it is
                                UTC.
                              maxLength: 64
                              type: string
                          required:
                          - durationSeconds
                          - start
                          type: object
                        maxItems: 16
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .maxSurge
                      message: maxSurge and maxUnavailable must not both be 0, or
                        no replica could move
                      rule: '!(string(self.maxSurge).matches(''^0+%?$'') && string(self.maxUnavailable).matches(''^0+%?$''))'
                  fallback:
                    description: |-
                      fallback runs replicas elsewhere while a target cannot start them. Left
                      out, the Balancer waits for the target and reports Stalled, unless it is cheapest.
                    properties:
                      maxReturnAfterSeconds:
                        description: |-
                          maxReturnAfterSeconds lets that wait grow. A target that is blocked again
                          within this long of its last return waits twice as long as last time, at
                          least 5 s and at most this long. Left out, the wait does not grow.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        x-kubernetes-validations:
                        - message: must be a whole number
                          rule: type(self) == int
                      probeReplicas:
                        default: 1
                        description: |-
                          probeReplicas is how many replicas stay requested in a blocked target, to
                          notice when it can start them again. With 0, or under an HPA, it is tried only in rounds.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        x-kubernetes-validations:
                        - message: must be a whole number
                          rule: type(self) == int
                      returnAfterSeconds:
                        description: |-
                          returnAfterSeconds is how long a probe must stay available before
                          replicas return to its target.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        x-kubernetes-validations:
                        - message: must be a whole number
                          rule: type(self) == int
                      startupTimeoutSeconds:
                        description: |-
                          startupTimeoutSeconds is how long a replica may be requested and not
                          available, whatever the cause, before its target is blocked and a
                          substitute is requested elsewhere.
                        format: int64
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        x-kubernetes-validations:
                        - message: must be a whole number
                          rule: type(self) == int
                      unschedulableTimeoutSeconds:
                        description: |-
                          unschedulableTimeoutSeconds is how long a replica may have no node, and no
                          node autoscaler's promise of one. With it, a replica is also stuck at once
                          if an autoscaler cannot give it a node, or if its pod cannot be created.
                          Left out, only startupTimeoutSeconds applies, but under cheapest it is 30.
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        x-kubernetes-validations:
                        - message: must be a whole number
                          rule: type(self) == int
                    required:
                    - startupTimeoutSeconds
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .maxReturnAfterSeconds
                      message: maxReturnAfterSeconds must not be below returnAfterSeconds
                      rule: '!has(self.maxReturnAfterSeconds) || !has(self.returnAfterSeconds)
                        || self.returnAfterSeconds <= self.maxReturnAfterSeconds'
                  groups:
                    description: |-
                      groups are sets of targets, such as the pools of one zone. The policy names
                      a group as it would a target, and the group's own policy places its share.
                      A blocked target's replicas stay in its group while that has room.
                    items:
                      description: Group is the targets that its own policy names.
                        Each target is in at most one group.
                      properties:
                        name:
                          description: name identifies the group in the policy and
                            in a PoolDrain. No target may have the same.
                          maxLength: 253
                          minLength: 1
                          type: string
                        policyName:
                          description: |-
                            policyName is priority, which needs priorities, or proportional, which
                            needs proportions. Those name targets, and no other group.
                          enum:
                          - priority
                          - proportional
                          - cheapest
                          type: string
                        priorities:
                          description: priorities fills one of the group's targets
                            after another.
                          properties:
                            targetOrder:
                              description: |-
                                targetOrder lists names of targets or groups, the most preferred first. Each is filled
                                to its maxReplicas before the next. A target that is not listed gets only
                                its minReplicas.
                              items:
                                maxLength: 253
                                type: string
                              maxItems: 100
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - targetOrder
                          type: object
                        proportions:
                          description: proportions shares the group's replicas by
                            weight.
                          properties:
                            base:
                              additionalProperties:
                                format: int64
                                type: integer
                              description: |-
                                base maps some of those names to replicas that are placed first. The weights share the
                                rest. Unlike a minimum, a base never raises the total.
                              maxProperties: 100
                              type: object
                              x-kubernetes-validations:
                              - message: a base must be a whole number from 0 to 2147483647
                                rule: self.all(n, self[n] >= 0 && self[n] <= 2147483647)
                            rounding:
                              default: DHondt
                              description: |-
                                rounding is DHondt, which leans toward the heavier targets and breaks
                                ties by name, or Webster, which rounds to the nearest and breaks ties
                                differently for each Balancer, so that small ones do not share a favourite.
                              enum:
                              - DHondt
                              - Webster
                              type: string
                            targetProportions:
                              additionalProperties:
                                format: int64
                                type: integer
                              description: |-
                                targetProportions maps names of targets or groups to weights. One with no
                                weight, or weight 0, gets only its minimum and its base.
                              maxProperties: 100
                              minProperties: 1
                              type: object
                              x-kubernetes-validations:
                              - message: a weight must not be above 2147483647
                                rule: self.all(n, self[n] <= 2147483647)
                          required:
                          - targetProportions
                          type: object
                          x-kubernetes-validations:
                          - fieldPath: .base
                            message: each key must also have a weight in targetProportions,
                              which may be 0
                            rule: 'has(self.base) ? self.base.all(n, n in self.targetProportions)
                              : true'
                      required:
                      - name
                      - policyName
                      type: object
                      x-kubernetes-validations:
                      - fieldPath: .priorities
                        message: a group must list its targets in priorities when
                          policyName is priority, and only then
                        rule: has(self.priorities) == (self.policyName == 'priority')
                      - fieldPath: .proportions
                        message: a group must list its targets in proportions when
                          policyName is proportional, and only then
                        rule: has(self.proportions) == (self.policyName == 'proportional')
                      - fieldPath: .proportions.targetProportions
                        message: a weight must not be negative
                        rule: '!has(self.proportions) || self.proportions.targetProportions.all(n,
                          self.proportions.targetProportions[n] >= 0)'
                      - fieldPath: .proportions.targetProportions
                        message: 'all weights are zero: at least one must be above
                          0'
                        rule: '!has(self.proportions) || self.proportions.targetProportions.exists(n,
                          self.proportions.targetProportions[n] != 0)'
                      - fieldPath: .policyName
                        message: a group is priority or proportional
                        rule: self.policyName != 'cheapest'
                    maxItems: 50
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  policyName:
                    description: |-
                      policyName is priority, which needs priorities; proportional, which
                      needs proportions; or cheapest, which needs prices and implies fallback.
                    enum:
                    - priority
                    - proportional
                    - cheapest
                    type: string
                  priorities:
                    description: priorities fills one target after another.
                    properties:
                      targetOrder:
                        description: |-
                          targetOrder lists names of targets or groups, the most preferred first. Each is filled
                          to its maxReplicas before the next. A target that is not listed gets only
                          its minReplicas.
                        items:
                          maxLength: 253
                          type: string
                        maxItems: 100
                        minItems: 1
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - targetOrder
                    type: object
                  proportions:
                    description: proportions shares the replicas by weight.
                    properties:
                      base:
                        additionalProperties:
                          format: int64
                          type: integer
                        description: |-
                          base maps some of those names to replicas that are placed first. The weights share the
                          rest. Unlike a minimum, a base never raises the total.
                        maxProperties: 100
                        type: object
                        x-kubernetes-validations:
                        - message: a base must be a whole number from 0 to 2147483647
                          rule: self.all(n, self[n] >= 0 && self[n] <= 2147483647)
                      rounding:
                        default: DHondt
                        description: |-
                          rounding is DHondt, which leans toward the heavier targets and breaks
                          ties by name, or Webster, which rounds to the nearest and breaks ties
                          differently for each Balancer, so that small ones do not share a favourite.
                        enum:
                        - DHondt
                        - Webster
                        type: string
                      targetProportions:
                        additionalProperties:
                          format: int64
                          type: integer
                        description: |-
                          targetProportions maps names of targets or groups to weights. One with no
                          weight, or weight 0, gets only its minimum and its base.
                        maxProperties: 100
                        minProperties: 1
                        type: object
                        x-kubernetes-validations:
                        - message: a weight must not be above 2147483647
                          rule: self.all(n, self[n] <= 2147483647)
                    required:
                    - targetProportions
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .base
                      message: each key must also have a weight in targetProportions,
                        which may be 0
                      rule: 'has(self.base) ? self.base.all(n, n in self.targetProportions)
                        : true'
                required:
                - policyName
                type: object
                x-kubernetes-validations:
                - fieldPath: .priorities
                  message: priorities is required when policyName is priority
                  reason: FieldValueRequired
                  rule: has(self.priorities) || self.policyName != 'priority'
                - fieldPath: .proportions
                  message: proportions is required when policyName is proportional
                  reason: FieldValueRequired
                  rule: has(self.proportions) || self.policyName != 'proportional'
                - fieldPath: .proportions.targetProportions
                  message: a weight must not be negative
                  rule: 'has(self.proportions) && self.policyName == ''proportional''
                    ? self.proportions.targetProportions.all(n, self.proportions.targetProportions[n]
                    >= 0) : true'
                - fieldPath: .proportions.targetProportions
                  message: 'all weights are zero: at least one must be above 0'
                  rule: 'has(self.proportions) && self.policyName == ''proportional''
                    ? self.proportions.targetProportions.exists(n, self.proportions.targetProportions[n]
                    != 0) : true'
                - fieldPath: .groups
                  message: 'cheapest takes no groups: targets of one price already
                    share their replicas'
                  rule: 'has(self.groups) ? self.policyName != ''cheapest'' || size(self.groups)
                    == 0 : true'
              replicas:
                description: |-
                  replicas is the demand. An HPA, KEDA or a person owns it. When it is left
                  out, the controller sets it to the demand it last saw, or for a new
                  Balancer to what the targets already run. But a Balancer that has only
                  pools, no sizing and no autoscaler leaves it out, and follows the size of
                  its workload. It is ignored when sizing.demand is Allocations, Counter or List.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              selector:
                description: |-
                  selector matches the pods of all targets, and no others. It is published
                  on /scale, where an HPA reads it, and may be 64 KiB long. With workloadRef
                  it defaults to the workload's. Otherwise it is required, unless
                  sizing.demand is Allocations, Counter or List.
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
              sizing:
                description: |-
                  sizing turns the demand into the total number of replicas. When it is
                  left out, the total is spec.replicas.
                properties:
                  demand:
                    default: Replicas
                    description: |-
                      demand is Replicas, for spec.replicas. The others need every target to be
                      a Fleet. Allocations counts the Allocated and Reserved game servers. Counter
                      and List add up the counts, or the lengths, of key on all game servers.
                    enum:
                    - Replicas
                    - Allocations
                    - Counter
                    - List
                    type: string
                  key:
                    description: key names the counter or the list. Every Fleet's
                      template must have it.
                    maxLength: 253
                    minLength: 1
                    type: string
                  maxReplicas:
                    description: |-
                      maxReplicas is the most that the total may be. The targets' own minimums
                      outrank it. Left out, there is no limit.
                    format: int64
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    x-kubernetes-validations:
                    - message: must be a whole number
                      rule: type(self) == int
                  minReplicas:
                    description: minReplicas is the least that the total may be.
                    format: int64
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    x-kubernetes-validations:
                    - message: must be a whole number
                      rule: type(self) == int
                  minReplicasMode:
                    default: Always
                    description: |-
                      minReplicasMode is Always, or OnScaleIn: never shrink below minReplicas,
                      but do not grow to it either.
                    enum:
                    - Always
                    - OnScaleIn
                    type: string
                  minSpare:
                    description: minSpare is the least that the spare may be, in the
                      same units. It is of use with a percent.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    x-kubernetes-validations:
                    - message: must be a whole number
                      rule: type(self) == int
                  reserved:
                    description: |-
                      reserved is what a Reserved game server counts as: Demand, the default,
                      or Spare, which makes it part of the buffer as for a FleetAutoscaler.
                    enum:
                    - Demand
                    - Spare
                    type: string
                  scaleInDelaySeconds:
                    description: |-
                      scaleInDelaySeconds keeps the total at the highest that was asked for in
                      this long. Growth is never delayed, and neither is a lower maxReplicas.
                      Left out, there is no delay if demand is Replicas. With any other, a game
                      server that is left over stays for up to 3 minutes while matches come and go.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                    x-kubernetes-validations:
                    - message: must be a whole number
                      rule: type(self) == int
                  spare:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      spare is how many replicas run beyond the demand: a count, or a percent
                      of the total below 100%. With Counter or List it is free capacity, in the
                      key's units. Unless demand is Replicas, a percent keeps at least one.
                    maxLength: 16
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a count from 0 to 2147483647, or a whole percent
                        below 100% such as 20%
                      rule: 'type(self) == int ? self >= 0 && self <= 2147483647 :
                        self.matches(''^[0-9]{1,2}%$'')'
                type: object
                x-kubernetes-validations:
                - fieldPath: .minReplicas
                  message: minReplicas must not be above maxReplicas
                  rule: 'has(self.minReplicas) && has(self.maxReplicas) ? self.minReplicas
                    <= self.maxReplicas : true'
                - fieldPath: .key
                  message: key is required when demand is Counter or List, and not
                    allowed otherwise
                  rule: has(self.key) == (self.demand in ['Counter', 'List'])
                - fieldPath: .reserved
                  message: Spare needs a demand of Allocations, Counter or List
                  rule: '!has(self.reserved) || self.reserved == ''Demand'' || self.demand
                    != ''Replicas'''
              targets:
                description: |-
                  targets are the objects that run the replicas, all in the Balancer's
                  namespace. A target that is removed from the list keeps the size it has;
                  to empty it, first set its maxReplicas to 0. A pool's pods are moved to the others.
                items:
                  description: Target is one object, or one pool of the workload,
                    that runs some of the replicas.
                  properties:
                    maxPercent:
                      description: |-
                        maxPercent is a maximum in percent of the total, rounded down unless the
                        total would not fit. The lower of it and maxReplicas applies, but it never
                        goes below a minimum.
                      format: int32
                      maximum: 100
                      minimum: 0
                      type: integer
                      x-kubernetes-validations:
                      - message: must be a whole number
                        rule: type(self) == int
                    maxReplicas:
                      description: |-
                        maxReplicas is the most that this target is raised to. Lowering it starts
                        an eased move, so 0 drains the target. Replicas that no other target has room
                        for stay, unless every target's maximum is 0. Left out, there is no limit.
                      format: int64
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                      x-kubernetes-validations:
                      - message: must be a whole number
                        rule: type(self) == int
                    minPercent:
                      description: |-
                        minPercent is a minimum in percent of the total, rounded up. The higher
                        of it and minReplicas applies, but it never passes maxReplicas.
                      format: int32
                      maximum: 100
                      minimum: 0
                      type: integer
                      x-kubernetes-validations:
                      - message: must be a whole number
                        rule: type(self) == int
                    minReplicas:
                      description: |-
                        minReplicas is always requested of this target, even when the minimums
                        add up to more than the total or the policy leaves the target out.
                      format: int64
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                      x-kubernetes-validations:
                      - message: must be a whole number
                        rule: type(self) == int
                    name:
                      description: name identifies the target in the policy, the status
                        and the metrics.
                      maxLength: 253
                      minLength: 1
                      type: string
                    overlay:
                      description: |-
                        overlay, in place of scaleTargetRef, makes the target a pool: those pods
                        of spec.workloadRef that carry the overlay. {} leaves them as they are.
                      properties:
                        labels:
                          additionalProperties:
                            type: string
                          description: labels are added to the pods.
                          maxProperties: 64
                          type: object
                        nodeRequirements:
                          description: nodeRequirements are added to the workload's
                            required node affinity.
                          items:
                            description: NodeRequirement is a condition on a node's
                              label.
                            properties:
                              key:
                                description: key is the label's key.
                                maxLength: 317
                                type: string
                              operator:
                                description: operator is In, NotIn, Exists or DoesNotExist.
                                enum:
                                - In
                                - NotIn
                                - Exists
                                - DoesNotExist
                                type: string
                              values:
                                description: values are for In and NotIn.
                                items:
                                  maxLength: 63
                                  type: string
                                maxItems: 64
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          maxItems: 16
                          type: array
                          x-kubernetes-list-type: atomic
                        nodeSelector:
                          additionalProperties:
                            type: string
                          description: nodeSelector is merged over the workload's,
                            key by key.
                          maxProperties: 64
                          type: object
                        patch:
                          description: |-
                            patch is a strategic merge patch of the pod template, and is applied last.
                            It must leave the pods within the workload's selector, and may not change
                            their pod-template-hash, owners or nodeName.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        tolerations:
                          description: tolerations are added to the workload's.
                          items:
                            description: Toleration has the fields of a pod's.
                            properties:
                              effect:
                                description: effect is NoSchedule, PreferNoSchedule
                                  or NoExecute. Left out, it is any of them.
                                enum:
                                - ""
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                                type: string
                              key:
                                description: key is the taint's key. Left out, any
                                  key is tolerated.
                                maxLength: 317
                                type: string
                              operator:
                                description: operator is Equal, the default, or Exists
                                  for any value.
                                maxLength: 16
                                type: string
                              tolerationSeconds:
                                description: tolerationSeconds is how long a pod stays
                                  after a NoExecute taint. Left out, it stays.
                                format: int64
                                type: integer
                                x-kubernetes-validations:
                                - message: must be a whole number
                                  rule: type(self) == int
                              value:
                                description: value is the taint's value.
                                maxLength: 63
                                type: string
                            type: object
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    price:
                      description: price is that of one replica for an hour, such
                        as "0.012", in any one currency.
                      maxLength: 19
                      type: string
                      x-kubernetes-validations:
                      - message: must be a number in quotes, with at most 9 digits
                          on each side of a point, and no currency
                        rule: self.matches('^[0-9]{1,9}([.][0-9]{1,9})?$')
                    scaleTargetRef:
                      description: |-
                        scaleTargetRef points to a Deployment, a StatefulSet, an Agones Fleet or
                        any other object with a /scale subresource.
                      properties:
                        apiVersion:
                          default: v1
                          description: apiVersion is the object's API group and version,
                            such as apps/v1.
                          maxLength: 128
                          type: string
                        kind:
                          description: kind is the object's kind, such as Deployment.
                          maxLength: 63
                          minLength: 1
                          type: string
                        name:
                          description: name is the object's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                          x-kubernetes-validations:
                          - message: 'must name an object: not . or .., and without
                              / or %'
                            rule: self != '.' && self != '..' && !self.contains('/')
                              && !self.contains('%')
                      required:
                      - kind
                      - name
                      type: object
                    startupTimeoutSeconds:
                      description: |-
                        startupTimeoutSeconds replaces policy.fallback.startupTimeoutSeconds for
                        this target. It has no effect without policy.fallback.
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                      x-kubernetes-validations:
                      - message: must be a whole number
                        rule: type(self) == int
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .minReplicas
                    message: minReplicas must not be above maxReplicas
                    rule: 'has(self.minReplicas) && has(self.maxReplicas) ? self.minReplicas
                      <= self.maxReplicas : true'
                  - fieldPath: .minPercent
                    message: minPercent must not be above maxPercent
                    rule: 'has(self.minPercent) && has(self.maxPercent) ? self.minPercent
                      <= self.maxPercent : true'
                  - fieldPath: .scaleTargetRef
                    message: exactly one of scaleTargetRef and overlay is required
                    rule: has(self.scaleTargetRef) != has(self.overlay)
                  - fieldPath: .name
                    message: with an overlay it goes into a label, so it must be at
                      most 63 lower-case letters, digits and inner dashes
                    rule: 'has(self.overlay) ? self.name.matches(''^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$'')
                      : true'
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: 'duplicate target name: each name must be unique'
                  optionalOldSelf: true
                  rule: self == oldSelf.orValue([]) || self.all(a, self.exists_one(b,
                    a.name == b.name))
                - message: 'the same object is listed twice: each scaleTargetRef must
                    be unique'
                  optionalOldSelf: true
                  rule: 'self == oldSelf.orValue([]) || self.all(a, !has(a.scaleTargetRef)
                    || self.exists_one(b, has(b.scaleTargetRef) && a.scaleTargetRef.name
                    == b.scaleTargetRef.name && a.scaleTargetRef.kind == b.scaleTargetRef.kind
                    && (a.scaleTargetRef.apiVersion == b.scaleTargetRef.apiVersion
                    || (a.scaleTargetRef.apiVersion.contains(''/'') ? b.scaleTargetRef.apiVersion.startsWith(a.scaleTargetRef.apiVersion.substring(0,
                    a.scaleTargetRef.apiVersion.indexOf(''/'') + 1)) : !b.scaleTargetRef.apiVersion.contains(''/'')))))'
              workloadRef:
                description: |-
                  workloadRef names a Deployment whose pods are spread over the targets that
                  have an overlay. It keeps its replicas, its ReplicaSets and its rollouts.
                properties:
                  apiVersion:
                    default: apps/v1
                    description: apiVersion is apps/v1.
                    maxLength: 128
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be apps/v1: only a Deployment can be spread over
                        pools'
                      rule: self == 'apps/v1'
                  kind:
                    default: Deployment
                    description: kind is Deployment.
                    maxLength: 63
                    type: string
                    x-kubernetes-validations:
                    - message: 'must be Deployment: list any other kind under targets,
                        with a scaleTargetRef'
                      rule: self == 'Deployment'
                  name:
                    description: name is the Deployment's name.
                    maxLength: 240
                    minLength: 1
                    type: string
                required:
                - name
                type: object
            required:
            - targets
            type: object
            x-kubernetes-validations:
            - fieldPath: .selector
              message: a selector is required unless workloadRef is set or sizing.demand
                is Allocations, Counter or List
              reason: FieldValueRequired
              rule: has(self.selector) || has(self.workloadRef) || (has(self.sizing)
                && self.sizing.demand != 'Replicas')
            - fieldPath: .sizing.demand
              message: Allocations, Counter and List are read from game servers, so
                every target must be an agones.dev Fleet
              rule: 'has(self.sizing) ? self.sizing.demand == ''Replicas'' || !has(self.workloadRef)
                && self.targets.all(t, has(t.scaleTargetRef) && t.scaleTargetRef.kind
                == ''Fleet'' && has(t.scaleTargetRef.apiVersion) && t.scaleTargetRef.apiVersion.startsWith(''agones.dev/''))
                : true'
            - fieldPath: .workloadRef
              message: a target with an overlay needs a workload
              reason: FieldValueRequired
              rule: has(self.workloadRef) || size(self.targets.filter(t, has(t.overlay)))
                == 0
            - fieldPath: .policy
              message: a policy is required with more than one target
              reason: FieldValueRequired
              rule: has(self.policy) || size(self.targets) <= 1
            - fieldPath: .policy.priorities.targetOrder
              message: 'names an unknown target or group: each entry must be the name
                of one of spec.targets or spec.policy.groups'
              rule: 'has(self.policy) && has(self.policy.priorities) && self.policy.policyName
                == ''priority'' ? self.policy.priorities.targetOrder.all(n, self.targets.exists(t,
                t.name == n) || has(self.policy.groups) && self.policy.groups.exists(g,
                g.name == n)) : true'
            - fieldPath: .policy.proportions.targetProportions
              message: 'names an unknown target or group: each key must be the name
                of one of spec.targets or spec.policy.groups'
              rule: 'has(self.policy) && has(self.policy.proportions) && self.policy.policyName
                == ''proportional'' ? size(self.targets.filter(t, t.name in self.policy.proportions.targetProportions))
                + (has(self.policy.groups) ? size(self.policy.groups.filter(g, g.name
                in self.policy.proportions.targetProportions)) : 0) >= size(self.policy.proportions.targetProportions)
                : true'
            - fieldPath: .policy.groups
              message: 'a group has the name of a target: a policy could not tell
                them apart'
              rule: 'has(self.policy) && has(self.policy.groups) ? self.policy.groups.all(g,
                !self.targets.exists(t, t.name == g.name)) : true'
            - fieldPath: .policy.groups
              message: 'a group names an unknown target, or one twice: each member
                must be the name of one of spec.targets'
              rule: 'has(self.policy) && has(self.policy.groups) ? self.policy.groups.all(g,
                has(g.priorities) ? size(self.targets.filter(t, t.name in g.priorities.targetOrder))
                >= size(g.priorities.targetOrder) : !has(g.proportions) || size(self.targets.filter(t,
                t.name in g.proportions.targetProportions)) >= size(g.proportions.targetProportions))
                : true'
            - fieldPath: .policy.groups
              message: 'groups overlap: a target may be in one group, and the policy
                then names only that group'
              rule: 'has(self.policy) && has(self.policy.groups) ? self.targets.all(t,
                size(self.policy.groups.filter(g, has(g.priorities) ? t.name in g.priorities.targetOrder
                : has(g.proportions) && t.name in g.proportions.targetProportions))
                <= ((self.policy.policyName == ''priority'' ? has(self.policy.priorities)
                && t.name in self.policy.priorities.targetOrder : has(self.policy.proportions)
                && t.name in self.policy.proportions.targetProportions) ? 0 : 1))
                : true'
            - fieldPath: .targets
              message: every target needs a price when policyName is cheapest
              rule: 'has(self.policy) && self.policy.policyName == ''cheapest'' ?
                self.targets.all(t, has(t.price)) : true'
          status:
            default:
              observedGeneration: 0
            description: status says where the replicas are and what the controller
              waits for.
            properties:
              availableReplicas:
                description: availableReplicas is how many requested replicas are
                  available.
                format: int32
                type: integer
              balancerPolicy:
                description: balancerPolicy names the one that made the Balancer.
                maxLength: 63
                type: string
              conditions:
                description: |-
                  conditions are Balancing, Ready, Reconciling, Stalled, FallbackActive,
                  ScalingLimited, HeldAtMinimum, Conflict and, with spec.evacuation, Evacuating.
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
              cost:
                description: cost is set if every target has a price. It has hourly,
                  dearestHourly and saving.
                properties:
                  dearestHourly:
                    description: dearestHourly is what the total would cost at the
                      highest price.
                    pattern: ^[0-9]{1,30}([.][0-9]{1,9})?$
                    type: string
                  hourly:
                    description: hourly is for all the requested replicas but the
                      stuck. Pods in no pool count at the highest price.
                    pattern: ^[0-9]{1,30}([.][0-9]{1,9})?$
                    type: string
                  saving:
                    description: saving is how much less the former is, as in 67%.
                    maxLength: 64
                    type: string
                required:
                - dearestHourly
                - hourly
                - saving
                type: object
              deferredReplicas:
                description: deferredReplicas is how many replicas wait for a window
                  or a turn to move.
                format: int32
                type: integer
              demand:
                description: |-
                  demand is spec.replicas, or with Allocations the occupied game servers. With
                  Counter or List it is the sum over all game servers, and up to 30 s old.
                format: int32
                type: integer
              desiredReplicas:
                description: 'desiredReplicas is the total: the demand after sizing
                  and the targets'' bounds.'
                format: int32
                type: integer
              evacuation:
                description: evacuation is what the controller keeps while replicas
                  are evacuating.
                properties:
                  onTopReplicas:
                    description: onTopReplicas is how many more pods were not available
                      then, such as a rollout's surge.
                    format: int32
                    type: integer
                  rationed:
                    description: rationed is true once a pod could not be created,
                      as under a quota.
                    type: boolean
                  roomUntil:
                    description: roomUntil is then until when evictions wait for room
                      for one extra pod. It is absent while there is such a pod.
                    format: date-time
                    type: string
                  shortReplicas:
                    description: shortReplicas is how much of the total was not available
                      then.
                    format: int32
                    type: integer
                  since:
                    description: since is when it began. An older pod is no replacement,
                      so no eviction waits for one.
                    format: date-time
                    type: string
                required:
                - since
                type: object
              evictions:
                description: evictions are those that wait for a replacement, or lately
                  did.
                items:
                  description: 'Eviction is one that has been asked for: of all the
                    Balancer''s pods on a leaving node, or of one pod on a node that
                    stays.'
                  properties:
                    held:
                      description: held is how many pods wait for a replacement. It
                        is absent until the controller has seen them.
                      format: int32
                      type: integer
                    node:
                      description: node is where the pods run.
                      maxLength: 253
                      type: string
                    pod:
                      description: pod is the one pod, if the node stays.
                      maxLength: 253
                      type: string
                    queued:
                      description: queued is true while that pod waits for its turn
                        to be replaced.
                      type: boolean
                    released:
                      description: released names the pods that may be evicted now.
                      items:
                        maxLength: 253
                        type: string
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                    since:
                      description: since is when it was first asked for, or when its
                        turn began.
                      format: date-time
                      type: string
                    uid:
                      description: uid is that pod's.
                      maxLength: 128
                      type: string
                    until:
                      description: until is when the hold ends.
                      format: date-time
                      type: string
                  required:
                  - node
                  - since
                  - until
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              freeCapacity:
                description: |-
                  freeCapacity is, with Counter or List, how much more the available game
                  servers can hold. It is up to 30 s old.
                format: int32
                type: integer
              incidents:
                description: incidents has the last 5 in which replicas were short,
                  and the last 3 in which none was, oldest first.
                items:
                  description: Incident is a time in which replicas were short, or
                    their nodes were being reclaimed.
                  properties:
                    cause:
                      description: cause has the reason NodeLost, NodeLeaving, TargetBlocked,
                        Stalled or ReplicasLost.
                      properties:
                        message:
                          description: message gives the details, cut to 300 characters.
                          maxLength: 300
                          type: string
                        reason:
                          description: reason is one word, such as Unschedulable or
                            ImagePullBackOff.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - reason
                      type: object
                    deployments:
                      description: deployments is, in a policy, how many were hit.
                        The counts are then their sums, and the cause is the most
                        telling.
                      format: int32
                      type: integer
                    fewestAvailable:
                      description: fewestAvailable is how many were available then.
                      format: int32
                      type: integer
                    ongoing:
                      description: ongoing is true until it has ended.
                      type: boolean
                    replicaSecondsShort:
                      description: replicaSecondsShort counts up to until. Two replicas
                        that are missing for 10 s make 20.
                      format: int64
                      type: integer
                    shortReplicas:
                      description: shortReplicas is how many have been short since
                        until.
                      format: int32
                      type: integer
                    start:
                      description: start is when it began.
                      format: date-time
                      type: string
                    until:
                      description: until is when it ended. While it goes on, it is
                        when the counts last changed.
                      format: date-time
                      type: string
                    wantedReplicas:
                      description: wantedReplicas is how many should have been available
                        when the most were short.
                      format: int32
                      type: integer
                  required:
                  - cause
                  - fewestAvailable
                  - replicaSecondsShort
                  - start
                  - until
                  - wantedReplicas
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              neededTurn:
                description: neededTurn is what it asks of that policy.
                properties:
                  blockedPools:
                    description: blockedPools are those that it would return to, if
                      a probe showed that they work.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 201
                    type: array
                    x-kubernetes-list-type: atomic
                  movesTo:
                    description: movesTo are the pools that its move would fill, if
                      none is blocked and the pods come from other pools.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 201
                    type: array
                    x-kubernetes-list-type: atomic
                  moving:
                    description: moving is true during a move, which it would finish
                      in a turn that it already has.
                    type: boolean
                  probeUp:
                    description: probeUp is true while a probe is available in one
                      of those.
                    type: boolean
                  reason:
                    description: reason is Move or Probe. It is absent while the Balancer
                      asks for no new turn.
                    maxLength: 32
                    type: string
                type: object
              nextWindowTime:
                description: nextWindowTime is when the next window opens. It is set
                  while replicas wait for it.
                format: date-time
                type: string
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              pausedTotal:
                description: pausedTotal is the total at which the targets' pausedReplicas
                  were taken.
                format: int32
                type: integer
              placement:
                description: |-
                  placement is for people to read. It names the targets that have replicas, as in
                  spot=0/1,on-demand=10. Two numbers are the available and the requested replicas.
                maxLength: 512
                type: string
              progress:
                description: progress follows the move or resize that is under way.
                properties:
                  lastAdvanceTime:
                    description: lastAdvanceTime is when it last came closer. The
                      progress deadline counts from here.
                    format: date-time
                    type: string
                  moving:
                    description: moving is true once replicas have had to leave one
                      target for another.
                    type: boolean
                  remaining:
                    description: |-
                      remaining is the closest it has come: replicas still to become available
                      plus replicas still to remove.
                    format: int64
                    type: integer
                  startTime:
                    description: startTime is when the Balancer left its goal.
                    format: date-time
                    type: string
                required:
                - lastAdvanceTime
                - remaining
                - startTime
                type: object
              replicas:
                description: |-
                  replicas is how many replicas exist across the targets. While replicas are
                  starting, it may be up to 30 s old.
                format: int32
                type: integer
              scaleInDelay:
                description: scaleInDelay is set with sizing.scaleInDelaySeconds,
                  and while that is left out for game servers.
                properties:
                  asked:
                    description: asked is the size that is asked for now.
                    format: int64
                    type: integer
                  highs:
                    description: highs are the larger sizes that were asked for within
                      the delay, the largest first.
                    items:
                      description: High is a size that is no longer asked for.
                      properties:
                        endTime:
                          description: endTime is when it was last asked for.
                          format: date-time
                          type: string
                        size:
                          description: size is how large it was.
                          format: int64
                          type: integer
                      required:
                      - endTime
                      - size
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                  since:
                    description: since is when that last changed. It is set only while
                      scaleInDelaySeconds is left out.
                    format: date-time
                    type: string
                  unit:
                    description: unit is the counter or the list whose capacity the
                      sizes are. Left out, they are replicas.
                    maxLength: 300
                    type: string
                required:
                - asked
                type: object
              scaleReplicas:
                description: |-
                  scaleReplicas is the spec.replicas last observed. /scale reports it as the
                  current size, so that an HPA never mistakes a surge, a probe or a spare
                  for demand.
                format: int32
                type: integer
              selector:
                description: selector is spec.selector, or the workload's, as a string,
                  for /scale.
                maxLength: 65536
                type: string
              state:
                description: |-
                  state is the first of these that is true: Stalled, Conflict, MissingTarget,
                  TargetError, NoRoom, Fallback, Releasing, Evacuating, Paused, Moving, Waiting, Scaling, Ready.
                maxLength: 32
                type: string
              surplusReplicas:
                description: |-
                  surplusReplicas is how far above the total the requests are meant to be,
                  for a move's surge, probes, and stuck or evacuating replicas.
                format: int32
                type: integer
              targets:
                description: |-
                  targets has one entry for each of spec.targets. After those, named
                  deployment/NAME, come the workload's pods that are in no pool, and its retired copies.
                items:
                  description: TargetStatus describes one target.
                  properties:
                    availableReplicas:
                      description: availableReplicas is how many of the requested
                        replicas are available.
                      format: int32
                      type: integer
                    blocked:
                      description: blocked is set while the target is blocked.
                      properties:
                        awaited:
                          description: awaited is how many more replicas have a node
                            or the promise of one, and so get no substitute.
                          format: int32
                          type: integer
                        awaitedUntil:
                          description: awaitedUntil is when their start-up timeout
                            ends.
                          format: date-time
                          type: string
                        backedOff:
                          description: backedOff is true while the cluster autoscaler
                            is taken to back off from the target's nodes. No probe
                            then stands between rounds.
                          type: boolean
                        fullAt:
                          description: |-
                            fullAt is how many game servers a Fleet had when new ones could start only as matches
                            ended. While matches come and go, it stays blocked until it has more, or its share fits.
                          format: int32
                          type: integer
                        futile:
                          description: |-
                            futile is true while replicas run without being ready in every target that
                            can start them, as passive ones do. The target is then not probed.
                          type: boolean
                        needed:
                          description: needed is true while the target would get more
                            replicas if it worked. Only then is it probed.
                          type: boolean
                        phase:
                          description: phase is Resting, Open, Retrying or Returning.
                          maxLength: 32
                          type: string
                        probeTaken:
                          description: |-
                            probeTaken is true if a probe has been allocated, or is needed for the total,
                            while returnAfterSeconds runs. The wait goes on all the same.
                          type: boolean
                        probeUpSince:
                          description: probeUpSince is when a probe became available,
                            while returnAfterSeconds runs.
                          format: date-time
                          type: string
                        reason:
                          description: 'reason is what blocked it: StartupTimeout,
                            UnschedulableTimeout, Refused or NodeLeaving.'
                          maxLength: 64
                          type: string
                        replicasToReturn:
                          description: replicasToReturn is how many more replicas
                            must become available to complete a return.
                          format: int32
                          type: integer
                        retries:
                          description: retries counts the rounds since a probe last
                            came up. The rest between rounds grows with it.
                          format: int32
                          type: integer
                        room:
                          description: room is how many replicas the target has shown
                            that it can hold.
                          format: int32
                          type: integer
                        since:
                          description: since is when the target was blocked.
                          format: date-time
                          type: string
                        unready:
                          description: |-
                            unready is true if the stuck replicas all ran, without being ready, when the
                            block began or a round or a rest last ended.
                          type: boolean
                        until:
                          description: until is when the next round starts or, during
                            a round, when it is given up.
                          format: date-time
                          type: string
                        width:
                          description: width is how many probes the latest round keeps
                            in flight.
                          format: int32
                          type: integer
                      required:
                      - phase
                      - room
                      - since
                      - until
                      - width
                      type: object
                    cause:
                      description: cause is why replicas do not start, in the cluster's
                        own words.
                      properties:
                        message:
                          description: message gives the details, cut to 300 characters.
                          maxLength: 300
                          type: string
                        reason:
                          description: reason is one word, such as Unschedulable or
                            ImagePullBackOff.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - reason
                      type: object
                    drainedBy:
                      description: drainedBy is the PoolDrain that names the target
                        or its group, or the first by name if several do.
                      maxLength: 253
                      type: string
                    evacuatingReplicas:
                      description: |-
                        evacuatingReplicas is how many replicas are on leaving nodes. They are
                        requested on top of the goal, and are available for as long as they serve.
                      format: int32
                      type: integer
                    goalReplicas:
                      description: |-
                        goalReplicas is how many replicas the policy places here, given which
                        targets are blocked or missing.
                      format: int32
                      type: integer
                    group:
                      description: group is the group that the target is in.
                      maxLength: 253
                      type: string
                    image:
                      description: image is the image of a Deployment's first container.
                      maxLength: 300
                      type: string
                    leavingNodes:
                      description: leavingNodes are the nodes that those are on, the
                        first 8 by name.
                      items:
                        description: LeavingNode is a node that is about to go, with
                          some of a target's replicas on it.
                        properties:
                          name:
                            description: name is the node's name.
                            maxLength: 253
                            type: string
                          reason:
                            description: reason is the taint, condition or state that
                              says that it is leaving.
                            maxLength: 400
                            type: string
                          replicas:
                            description: replicas is how many of the target's replicas
                              are evacuating from it.
                            format: int32
                            type: integer
                        required:
                        - name
                        - reason
                        - replicas
                        type: object
                      maxItems: 8
                      type: array
                      x-kubernetes-list-type: atomic
                    memory:
                      description: memory is what the controller keeps about the target
                        between decisions.
                      properties:
                        creditLimit:
                          description: |-
                            creditLimit caps the replicas counted as available while the object's
                            status may still show some that were removed.
                          properties:
                            exceeded:
                              description: exceeded is true once the status has shown
                                more available.
                              type: boolean
                            replicas:
                              description: replicas is the most that count as available.
                              format: int32
                              type: integer
                          required:
                          - replicas
                          type: object
                        crowdedUntil:
                          description: crowdedUntil is when replacements that found
                            no room are next requested.
                          format: date-time
                          type: string
                        generation:
                          description: |-
                            generation is the oldest generation of the object that includes the
                            controller's last write. An older cached copy is not used.
                          format: int64
                          type: integer
                        hasPods:
                          description: |-
                            hasPods is true once the selector of a custom kind has found a pod. From
                            then on, to find none means that none serves.
                          type: boolean
                        heldReplicas:
                          description: heldReplicas is what the target had when a
                            move came to wait for a window.
                          format: int32
                          type: integer
                        idleSince:
                          description: |-
                            idleSince is when the target last gained a replica, while the Balancer
                            waits for it. The progress deadline also counts from here.
                          format: date-time
                          type: string
                        lostReplica:
                          description: |-
                            lostReplica is true while an available replica that was lost has not been
                            seen back. It may have crashed.
                          type: boolean
                        object:
                          description: object is the kind, group and name that the
                            target pointed to.
                          maxLength: 512
                          type: string
                        outdatedReplicas:
                          description: outdatedReplicas is how many replicas a rollout
                            had yet to replace.
                          format: int32
                          type: integer
                        overlay:
                          description: |-
                            overlay is a digest of a pool's overlay, once a dry run of a pod with it has
                            passed admission. Only then are new pods steered to the pool.
                          maxLength: 64
                          type: string
                        pausedReplicas:
                          description: pausedReplicas is the target's share while
                            the Balancer is paused.
                          format: int32
                          type: integer
                        play:
                          description: play is set while a Fleet has matches.
                          properties:
                            digest:
                              description: digest changes when a match begins or ends.
                              format: int32
                              type: integer
                            fullAt:
                              description: fullAt is the most game servers that have
                                had a node since then.
                              format: int32
                              type: integer
                            fullSince:
                              description: fullSince is since when the Fleet has had
                                some game server with no node.
                              format: date-time
                              type: string
                            refills:
                              description: refills is how many game servers are starting
                                because matches have begun or ended. No move waits
                                for those.
                              format: int32
                              type: integer
                            returned:
                              description: returned is true from the end of a block
                                until the matches have moved back.
                              type: boolean
                          type: object
                        reclaimedReplicas:
                          description: reclaimedReplicas is how many of evacuatingReplicas
                            are on nodes that are being reclaimed.
                          format: int32
                          type: integer
                        record:
                          description: record is what cheapest has learnt.
                          properties:
                            ageSeconds:
                              description: ageSeconds is how long it had held them
                                when the total last changed, or any target last failed
                                or returned.
                              format: int32
                              type: integer
                            heldReplicas:
                              description: heldReplicas is how many it should have
                                available.
                              format: int32
                              type: integer
                            losses:
                              description: losses is how often it has lost some.
                              format: int32
                              type: integer
                            shownReplicas:
                              description: shownReplicas is how many it is known to
                                have room for.
                              format: int32
                              type: integer
                            since:
                              description: since is when it got its first replica
                                or, while it has none, lost its last.
                              format: date-time
                              type: string
                            usualSeconds:
                              description: usualSeconds is how long it has lately
                                held replicas. It is absent until it has failed.
                              format: int32
                              type: integer
                          type: object
                        returnAfterSeconds:
                          description: returnAfterSeconds is the policy's, as it has
                            grown for this target.
                          format: int32
                          type: integer
                        returnTime:
                          description: returnTime is when replicas last returned to
                            the target, while that can make the wait grow.
                          format: date-time
                          type: string
                        rolledReplicas:
                          description: rolledReplicas is how many of a rollout's new
                            replicas are sure to be available.
                          format: int32
                          type: integer
                        rolledTime:
                          description: rolledTime is when that last rose, or the rollout
                            began.
                          format: date-time
                          type: string
                        selector:
                          description: selector finds the pods of a custom kind, whose
                            evictions are held.
                          maxLength: 1024
                          type: string
                        servingReplicas:
                          description: servingReplicas is how many of availableReplicas
                            are evacuating.
                          format: int32
                          type: integer
                        shrinkingFrom:
                          description: |-
                            shrinkingFrom is the request before a shrink whose result has not been
                            read yet. A target that cannot be read is frozen at it.
                          format: int32
                          type: integer
                        specReplicas:
                          description: specReplicas is the object's replicas field
                            as the controller left it.
                          format: int32
                          type: integer
                        starting:
                          description: starting lists the requested replicas that
                            are not available, oldest first.
                          items:
                            description: Batch is replicas that were requested, or
                              lost, at the same time.
                            properties:
                              replicas:
                                description: replicas is how many.
                                format: int32
                                type: integer
                              since:
                                description: since is when.
                                format: date-time
                                type: string
                            required:
                            - replicas
                            - since
                            type: object
                          maxItems: 8
                          type: array
                          x-kubernetes-list-type: atomic
                        stayUpSeconds:
                          description: stayUpSeconds is how long a replica must stay
                            up to count, while the target's replicas crash.
                          format: int32
                          type: integer
                        sureReplicas:
                          description: sureReplicas is its part of the total on proven
                            capacity, while replicas are missing.
                          format: int32
                          type: integer
                        template:
                          description: template is a digest of the pod template with
                            which that dry run was made.
                          maxLength: 64
                          type: string
                        uid:
                          description: uid identifies the object that the rest describes.
                          maxLength: 128
                          type: string
                      type: object
                    message:
                      description: message explains the state.
                      maxLength: 1000
                      type: string
                    name:
                      description: name is the target's name in spec.targets.
                      maxLength: 253
                      type: string
                    occupiedReplicas:
                      description: occupiedReplicas is how many game servers are Allocated
                        or Reserved, or how many of a pool's pods may not be moved.
                      format: int32
                      type: integer
                    overwrites:
                      description: overwrites is set once something else has changed
                        the target's replicas.
                      properties:
                        conflictUntil:
                          description: conflictUntil is when the conflict ends if
                            it does not happen again.
                          format: date-time
                          type: string
                        count:
                          description: count is how many times it has, each within
                            half an hour of the last.
                          format: int32
                          type: integer
                        lastTime:
                          description: lastTime is when it last did.
                          format: date-time
                          type: string
                        manager:
                          description: manager is the field manager that did it.
                          maxLength: 128
                          type: string
                      required:
                      - count
                      - lastTime
                      - manager
                      type: object
                    polled:
                      description: |-
                        polled is set while the controller lacks a right to the target's kind, and
                        so reads it on a timer. Its reason is WatchForbidden or ScaleOnly.
                      properties:
                        message:
                          description: message gives the details, cut to 300 characters.
                          maxLength: 300
                          type: string
                        reason:
                          description: reason is one word, such as Unschedulable or
                            ImagePullBackOff.
                          maxLength: 64
                          type: string
                      required:
                      - message
                      - reason
                      type: object
                    reason:
                      description: reason is the cause of the state in one word.
                      maxLength: 64
                      type: string
                    release:
                      description: release is set while a Deployment has yet to finish
                        rolling that version out.
                      properties:
                        availableReplicas:
                          description: availableReplicas is how many new pods are
                            sure to have been available.
                          format: int32
                          type: integer
                        followsStuck:
                          description: followsStuck is true if it replaces a rollout
                            that had left the target blocked.
                          type: boolean
                        lastAdvanceTime:
                          description: |-
                            lastAdvanceTime is when a new pod last became available. The Deployment's
                            progressDeadlineSeconds counts from here. It is absent while the rollout is not waited for.
                          format: date-time
                          type: string
                        startTime:
                          description: startTime is when the rollout was first seen.
                          format: date-time
                          type: string
                      required:
                      - startTime
                      type: object
                    requestedReplicas:
                      description: |-
                        requestedReplicas is how many replicas are asked of the target. It is
                        recorded just before the target is scaled.
                      format: int32
                      type: integer
                    state:
                      description: state is Steady, Filling, Draining, Waiting, Evacuating,
                        Blocked, Missing or Unknown.
                      maxLength: 32
                      type: string
                    stuckReplicas:
                      description: |-
                        stuckReplicas is how many requested replicas of a blocked target are not
                        available, probes included. It is 0 while replicas are returning.
                      format: int32
                      type: integer
                    version:
                      description: version is a digest of a Deployment's pod template.
                      maxLength: 64
                      type: string
                  required:
                  - availableReplicas
                  - goalReplicas
                  - name
                  - requestedReplicas
                  - state
                  type: object
                maxItems: 201
                type: array
                x-kubernetes-list-type: atomic
              workload:
                description: workload describes spec.workloadRef.
                properties:
                  anyPool:
                    description: |-
                      anyPool is set while a new pod only prefers the pool that it is steered to. It is Room while
                      pods have to find room with no scout, and Spread while the template's spread needs it.
                    maxLength: 32
                    type: string
                  emptyCopies:
                    description: emptyCopies names those that have been emptied. Their
                      owner can delete them.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  follows:
                    description: |-
                      follows is true while the demand is the Deployment's own spec.replicas.
                      Otherwise the Balancer sets that field.
                    type: boolean
                  hold:
                    description: hold is Rollout or RunsOnce while new pods are steered
                      and none is moved.
                    maxLength: 32
                    type: string
                  onTrial:
                    description: onTrial is true while the rest of the status describes
                      a turn in which the Balancer tries pools for its policy.
                    type: boolean
                  retired:
                    description: retired names the copies of the Deployment that an
                      earlier release made, while they are emptied into the pools.
                    items:
                      maxLength: 253
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  uid:
                    description: uid identifies the Deployment that the rest describes.
                    maxLength: 128
                    type: string
                  version:
                    description: version is the pod-template-hash of its newest ReplicaSet.
                    maxLength: 64
                    type: string
                  workingVersion:
                    description: |-
                      workingVersion is the latest of which a pod has been available. Until a
                      version has worked, only a lack of nodes lets its pods block a pool.
                    maxLength: 64
                    type: string
                required:
                - uid
                - version
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.scaleReplicas
      status: {}
