---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: balancerpolicies.balancer.x-k8s.io
spec:
  group: balancer.x-k8s.io
  names:
    kind: BalancerPolicy
    listKind: BalancerPolicyList
    plural: balancerpolicies
    shortNames:
    - balpol
    singular: balancerpolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.matchedDeployments
      name: Matched
      type: integer
    - jsonPath: .status.readyDeployments
      name: Ready
      type: integer
    - jsonPath: .status.movingDeployments
      name: Moving
      type: integer
    - jsonPath: .status.waitingDeployments
      name: Waiting
      type: integer
    - jsonPath: .status.troubledDeployments
      name: Trouble
      type: integer
    - jsonPath: .status.skippedDeployments
      name: Skipped
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Ready')].reason
      name: State
      type: string
    - jsonPath: .status.placement
      name: Placement
      type: string
    - jsonPath: .spec.priority
      name: Priority
      priority: 1
      type: integer
    - jsonPath: .status.cost.hourly
      name: Hourly
      priority: 1
      type: string
    - jsonPath: .status.cost.saving
      name: Saving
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
          BalancerPolicy gives each selected Deployment a Balancer of the same name, which spreads
          its pods over pools. It has only a few of them move at a time.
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
            description: spec says which Deployments get which Balancer.
            properties:
              maxConcurrentMoves:
                default: 10
                description: maxConcurrentMoves is how many Balancers have a turn
                  at once.
                format: int32
                maximum: 1000
                minimum: 1
                type: integer
                x-kubernetes-validations:
                - message: must be a whole number
                  rule: type(self) == int
              namespaceSelector:
                description: |-
                  namespaceSelector picks namespaces by their labels. Left out, it picks all.
                  kube-system and the controller's own are picked only by name.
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
              priority:
                description: priority decides between policies that pick one Deployment.
                  The highest wins, then the first name.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
                x-kubernetes-validations:
                - message: must be a whole number
                  rule: type(self) == int
              template:
                description: |-
                  template has metadata.labels for the Balancers, and a spec with their targets, policy,
                  evacuation and paused. Every target is a pool. As JSON it may be 128 KiB long.
                properties:
                  metadata:
                    description: metadata is given to each Balancer.
                    properties:
                      labels:
                        additionalProperties:
                          type: string
                        description: labels are added to each Balancer.
                        maxProperties: 64
                        type: object
                    type: object
                  spec:
                    description: spec is a Balancer's, with pools only.
                    properties:
                      evacuation:
                        description: evacuation replaces the pods on a node that is
                          about to go, while they still serve.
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
                        description: paused pauses all the Balancers at once, and
                          gives none a turn.
                        type: boolean
                      policy:
                        description: policy says how replicas are placed and moved.
                          A single pool needs none.
                        properties:
                          easing:
                            description: easing paces moves. Left out, its fields'
                              defaults apply.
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
                                - message: must be a count from 0 to 2147483647, or
                                    a whole percent from 0% to 9999%
                                  rule: 'type(self) == int ? self >= 0 && self <=
                                    2147483647 : self.matches(''^[0-9]{1,4}%$'')'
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
                                - message: must be a count from 0 to 2147483647, or
                                    a whole percent from 0% to 100%
                                  rule: 'type(self) == int ? self >= 0 && self <=
                                    2147483647 : self.matches(''^(100|0?[0-9]{1,2})%$'')'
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
                                  description: Window is a time for moves that comes
                                    round again and again.
                                  properties:
                                    durationSeconds:
                                      description: durationSeconds is how long it
                                        stays open, in time that really passes.
                                      format: int32
                                      maximum: 2147483647
                                      minimum: 1
                                      type: integer
                                      x-kubernetes-validations:
                                      - message: must be a whole number
                                        rule: type(self) == int
                                    start:
                                      description: start is when it opens, as a cron
                                        schedule such as "0 22 * * 1-5".
                                      maxLength: 256
                                      type: string
                                      x-kubernetes-validations:
                                      - message: must be a cron schedule of five fields,
                                          such as 0 22 * * 1-5, or a word such as
                                          @daily; a zone goes in timeZone
                                        rule: self.matches('^ *(@(hourly|daily|midnight|weekly|monthly|yearly|annually)|[-0-9A-Za-z*?,/]+(
                                          +[-0-9A-Za-z*?,/]+){4}) *$')
                                    timeZone:
                                      description: timeZone is the IANA name of the
                                        zone that start is in, such as Europe/Berlin.
                                        Left out, it is UTC.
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
                              message: maxSurge and maxUnavailable must not both be
                                0, or no replica could move
                              rule: '!(string(self.maxSurge).matches(''^0+%?$'') &&
                                string(self.maxUnavailable).matches(''^0+%?$''))'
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
                              description: Group is the targets that its own policy
                                names. Each target is in at most one group.
                              properties:
                                name:
                                  description: name identifies the group in the policy
                                    and in a PoolDrain. No target may have the same.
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
                                  description: priorities fills one of the group's
                                    targets after another.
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
                                  description: proportions shares the group's replicas
                                    by weight.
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
                                      - message: a base must be a whole number from
                                          0 to 2147483647
                                        rule: self.all(n, self[n] >= 0 && self[n]
                                          <= 2147483647)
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
                                    rule: 'has(self.base) ? self.base.all(n, n in
                                      self.targetProportions) : true'
                              required:
                              - name
                              - policyName
                              type: object
                              x-kubernetes-validations:
                              - fieldPath: .priorities
                                message: a group must list its targets in priorities
                                  when policyName is priority, and only then
                                rule: has(self.priorities) == (self.policyName ==
                                  'priority')
                              - fieldPath: .proportions
                                message: a group must list its targets in proportions
                                  when policyName is proportional, and only then
                                rule: has(self.proportions) == (self.policyName ==
                                  'proportional')
                              - fieldPath: .proportions.targetProportions
                                message: a weight must not be negative
                                rule: '!has(self.proportions) || self.proportions.targetProportions.all(n,
                                  self.proportions.targetProportions[n] >= 0)'
                              - fieldPath: .proportions.targetProportions
                                message: 'all weights are zero: at least one must
                                  be above 0'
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
                                - message: a base must be a whole number from 0 to
                                    2147483647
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
                          message: 'all weights are zero: at least one must be above
                            0'
                          rule: 'has(self.proportions) && self.policyName == ''proportional''
                            ? self.proportions.targetProportions.exists(n, self.proportions.targetProportions[n]
                            != 0) : true'
                        - fieldPath: .groups
                          message: 'cheapest takes no groups: targets of one price
                            already share their replicas'
                          rule: 'has(self.groups) ? self.policyName != ''cheapest''
                            || size(self.groups) == 0 : true'
                      targets:
                        description: targets are the pools.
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
                              description: name identifies the target in the policy,
                                the status and the metrics.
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
                                    description: NodeRequirement is a condition on
                                      a node's label.
                                    properties:
                                      key:
                                        description: key is the label's key.
                                        maxLength: 317
                                        type: string
                                      operator:
                                        description: operator is In, NotIn, Exists
                                          or DoesNotExist.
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
                                        description: key is the taint's key. Left
                                          out, any key is tolerated.
                                        maxLength: 317
                                        type: string
                                      operator:
                                        description: operator is Equal, the default,
                                          or Exists for any value.
                                        maxLength: 16
                                        type: string
                                      tolerationSeconds:
                                        description: tolerationSeconds is how long
                                          a pod stays after a NoExecute taint. Left
                                          out, it stays.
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
                              description: price is that of one replica for an hour,
                                such as "0.012", in any one currency.
                              maxLength: 19
                              type: string
                              x-kubernetes-validations:
                              - message: must be a number in quotes, with at most
                                  9 digits on each side of a point, and no currency
                                rule: self.matches('^[0-9]{1,9}([.][0-9]{1,9})?$')
                            scaleTargetRef:
                              description: |-
                                scaleTargetRef points to a Deployment, a StatefulSet, an Agones Fleet or
                                any other object with a /scale subresource.
                              properties:
                                apiVersion:
                                  default: v1
                                  description: apiVersion is the object's API group
                                    and version, such as apps/v1.
                                  maxLength: 128
                                  type: string
                                kind:
                                  description: kind is the object's kind, such as
                                    Deployment.
                                  maxLength: 63
                                  minLength: 1
                                  type: string
                                name:
                                  description: name is the object's name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                  x-kubernetes-validations:
                                  - message: 'must name an object: not . or .., and
                                      without / or %'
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
                            rule: 'has(self.minReplicas) && has(self.maxReplicas)
                              ? self.minReplicas <= self.maxReplicas : true'
                          - fieldPath: .minPercent
                            message: minPercent must not be above maxPercent
                            rule: 'has(self.minPercent) && has(self.maxPercent) ?
                              self.minPercent <= self.maxPercent : true'
                          - fieldPath: .scaleTargetRef
                            message: exactly one of scaleTargetRef and overlay is
                              required
                            rule: has(self.scaleTargetRef) != has(self.overlay)
                          - fieldPath: .name
                            message: with an overlay it goes into a label, so it must
                              be at most 63 lower-case letters, digits and inner dashes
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
                        - message: 'a BalancerPolicy has only pools: give each target
                            an overlay, and no scaleTargetRef'
                          rule: self.all(t, !has(t.scaleTargetRef))
                    required:
                    - targets
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .policy
                      message: a policy is required with more than one target
                      reason: FieldValueRequired
                      rule: has(self.policy) || size(self.targets) <= 1
                    - fieldPath: .policy.priorities.targetOrder
                      message: 'names an unknown target or group: each entry must
                        be the name of one of spec.targets or spec.policy.groups'
                      rule: 'has(self.policy) && has(self.policy.priorities) && self.policy.policyName
                        == ''priority'' ? self.policy.priorities.targetOrder.all(n,
                        self.targets.exists(t, t.name == n) || has(self.policy.groups)
                        && self.policy.groups.exists(g, g.name == n)) : true'
                    - fieldPath: .policy.proportions.targetProportions
                      message: 'names an unknown target or group: each key must be
                        the name of one of spec.targets or spec.policy.groups'
                      rule: 'has(self.policy) && has(self.policy.proportions) && self.policy.policyName
                        == ''proportional'' ? size(self.targets.filter(t, t.name in
                        self.policy.proportions.targetProportions)) + (has(self.policy.groups)
                        ? size(self.policy.groups.filter(g, g.name in self.policy.proportions.targetProportions))
                        : 0) >= size(self.policy.proportions.targetProportions) :
                        true'
                    - fieldPath: .policy.groups
                      message: 'a group has the name of a target: a policy could not
                        tell them apart'
                      rule: 'has(self.policy) && has(self.policy.groups) ? self.policy.groups.all(g,
                        !self.targets.exists(t, t.name == g.name)) : true'
                    - fieldPath: .policy.groups
                      message: 'a group names an unknown target, or one twice: each
                        member must be the name of one of spec.targets'
                      rule: 'has(self.policy) && has(self.policy.groups) ? self.policy.groups.all(g,
                        has(g.priorities) ? size(self.targets.filter(t, t.name in
                        g.priorities.targetOrder)) >= size(g.priorities.targetOrder)
                        : !has(g.proportions) || size(self.targets.filter(t, t.name
                        in g.proportions.targetProportions)) >= size(g.proportions.targetProportions))
                        : true'
                    - fieldPath: .policy.groups
                      message: 'groups overlap: a target may be in one group, and
                        the policy then names only that group'
                      rule: 'has(self.policy) && has(self.policy.groups) ? self.targets.all(t,
                        size(self.policy.groups.filter(g, has(g.priorities) ? t.name
                        in g.priorities.targetOrder : has(g.proportions) && t.name
                        in g.proportions.targetProportions)) <= ((self.policy.policyName
                        == ''priority'' ? has(self.policy.priorities) && t.name in
                        self.policy.priorities.targetOrder : has(self.policy.proportions)
                        && t.name in self.policy.proportions.targetProportions) ?
                        0 : 1)) : true'
                    - fieldPath: .targets
                      message: every target needs a price when policyName is cheapest
                      rule: 'has(self.policy) && self.policy.policyName == ''cheapest''
                        ? self.targets.all(t, has(t.price)) : true'
                required:
                - spec
                type: object
              workloadSelector:
                description: workloadSelector picks Deployments by their own labels.
                  {} picks all.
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
            - template
            - workloadSelector
            type: object
          status:
            default:
              observedGeneration: 0
            description: status says how far they have come.
            properties:
              conditions:
                description: conditions are Ready, Reconciling and Stalled.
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
                description: cost is the sum of the Balancers', up to 10 s ago.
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
              ignoredOverrides:
                description: ignoredOverrides names the first 100 Deployments whose
                  overrides are invalid, and says why. They get the template as it
                  is.
                items:
                  description: Skip is a Deployment that a policy picks, and that
                    does not get what it asks for.
                  properties:
                    deployment:
                      description: deployment is NAMESPACE/NAME.
                      maxLength: 317
                      type: string
                    message:
                      description: message gives the details, cut to 300 characters.
                      maxLength: 300
                      type: string
                    reason:
                      description: reason is one word, such as Unschedulable or ImagePullBackOff.
                      maxLength: 64
                      type: string
                  required:
                  - deployment
                  - message
                  - reason
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              incidents:
                description: |-
                  incidents adds up those of the Balancers that began together, up to 10 s ago. It has the last 5 that
                  left several Deployments short, and the last 3 others, oldest first.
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
              matchedDeployments:
                description: matchedDeployments is how many the selectors pick. Each
                  is in one of the other counts.
                format: int32
                type: integer
              memory:
                description: memory is what the controller keeps between passes.
                properties:
                  failedMoves:
                    description: failedMoves names the Deployments whose last turn
                      to move got nowhere. They count as troubled, and try again after
                      the others.
                    items:
                      maxLength: 317
                      type: string
                    maxItems: 1000
                    type: array
                    x-kubernetes-list-type: atomic
                  lastTurn:
                    description: lastTurn is the Deployment that was last given one.
                      The next namespace in order of name comes first.
                    maxLength: 317
                    type: string
                  making:
                    description: making names the Deployments whose Balancers are
                      being created.
                    items:
                      maxLength: 317
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  proven:
                    description: proven is the last template that passed its trial.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              movingDeployments:
                description: movingDeployments is how many are taking their turn.
                format: int32
                type: integer
              observedGeneration:
                description: observedGeneration is the generation of the spec that
                  this status describes.
                format: int64
                type: integer
              pausedDeployments:
                description: pausedDeployments is how many their owners have paused.
                format: int32
                type: integer
              placement:
                description: placement is for people to read, as a Balancer's is.
                maxLength: 512
                type: string
              pools:
                description: pools sums each pool over the Balancers.
                items:
                  description: PoolStatus is one pool in all the Balancers of a policy.
                  properties:
                    availableReplicas:
                      description: availableReplicas is how many of its pods are available,
                        up to 10 s ago.
                      format: int32
                      type: integer
                    backSince:
                      description: backSince is when a probe showed that it works
                        again. It is absent once another Balancer has found that it
                        does not.
                      format: date-time
                      type: string
                    blockedDeployments:
                      description: blockedDeployments is how many have the pool blocked.
                      format: int32
                      type: integer
                    name:
                      description: name is the pool's. The pods that are in none are
                        under "(none)".
                      maxLength: 253
                      type: string
                  required:
                  - availableReplicas
                  - name
                  type: object
                maxItems: 201
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              readyDeployments:
                description: readyDeployments is how many have no pod to move.
                format: int32
                type: integer
              skipped:
                description: skipped says why, for the first 100.
                items:
                  description: Skip is a Deployment that a policy picks, and that
                    does not get what it asks for.
                  properties:
                    deployment:
                      description: deployment is NAMESPACE/NAME.
                      maxLength: 317
                      type: string
                    message:
                      description: message gives the details, cut to 300 characters.
                      maxLength: 300
                      type: string
                    reason:
                      description: reason is one word, such as Unschedulable or ImagePullBackOff.
                      maxLength: 64
                      type: string
                  required:
                  - deployment
                  - message
                  - reason
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              skippedDeployments:
                description: skippedDeployments is how many get no Balancer.
                format: int32
                type: integer
              trial:
                description: trial is set while only a few Deployments have the template.
                properties:
                  deployments:
                    description: deployments are those that try it, as NAMESPACE/NAME.
                    items:
                      maxLength: 317
                      type: string
                    maxItems: 3
                    type: array
                    x-kubernetes-list-type: atomic
                  excused:
                    description: excused are namespaces in which no pod could be created,
                      as under a quota. No pool waits for them to be its second.
                    items:
                      maxLength: 63
                      type: string
                    maxItems: 30
                    type: array
                    x-kubernetes-list-type: atomic
                  obstacle:
                    description: obstacle is why the trial is stalled, if it is.
                    maxLength: 1000
                    type: string
                  passedOver:
                    description: passedOver are the last Deployments that tried it,
                      and gave way to others.
                    items:
                      maxLength: 317
                      type: string
                    maxItems: 30
                    type: array
                    x-kubernetes-list-type: atomic
                  rounds:
                    description: rounds is how many have ended since the trial last
                      advanced. Each is twice as long as the last, up to an hour.
                    format: int32
                    type: integer
                  since:
                    description: since is when the present round began. After it,
                      other Deployments try. It is absent while none may move.
                    format: date-time
                    type: string
                  template:
                    description: template is a digest of it.
                    maxLength: 64
                    type: string
                  untriedPools:
                    description: untriedPools have a new overlay, with which no pod
                      has been available yet.
                    items:
                      maxLength: 63
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  witnesses:
                    additionalProperties:
                      type: string
                    description: witnesses has, for an untried pool, the namespace
                      whose pod has run there, if that needs a second to bear it out.
                    maxProperties: 100
                    type: object
                required:
                - template
                type: object
              troubledDeployments:
                description: troubledDeployments is how many have a Balancer in trouble
                  or on its fallback, or have invalid overrides.
                format: int32
                type: integer
              turns:
                description: turns names the Balancers that may move or probe now.
                items:
                  description: Turn lets one Balancer of a policy move or probe.
                  properties:
                    deployment:
                      description: deployment is NAMESPACE/NAME.
                      maxLength: 317
                      type: string
                    heldSince:
                      description: heldSince is when the Deployment got the turn,
                        if that was earlier and for something else.
                      format: date-time
                      type: string
                    pools:
                      description: pools are those that it tries, probes or returns
                        to.
                      items:
                        maxLength: 63
                        type: string
                      maxItems: 10
                      type: array
                      x-kubernetes-list-type: atomic
                    reason:
                      description: reason is Trial, Move, Probe or Return.
                      maxLength: 32
                      type: string
                    since:
                      description: since is when it began with this reason and these
                        pools.
                      format: date-time
                      type: string
                  required:
                  - deployment
                  - reason
                  - since
                  type: object
                maxItems: 1000
                type: array
                x-kubernetes-list-type: atomic
              waitingDeployments:
                description: waitingDeployments is how many wait for a turn, a window
                  or the trial.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name goes into a label, so it must be at most 63 characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
