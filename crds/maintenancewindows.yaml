---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: maintenancewindows.nodetriage.dev
spec:
  group: nodetriage.dev
  scope: Namespaced
  names:
    kind: MaintenanceWindow
    plural: maintenancewindows
    singular: maintenancewindow
    shortNames:
    - ntmw
    categories:
    - nodetriage
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Active
      type: boolean
      jsonPath: .status.active
      priority: 0
    - name: Hosts
      type: integer
      jsonPath: .status.hostCount
      priority: 0
    - name: Until
      type: string
      jsonPath: .status.activeUntil
      priority: 0
    - name: Next
      type: string
      jsonPath: .status.nextStart
      priority: 0
    - name: Ready
      type: string
      jsonPath: .status.conditions[?(@.type=="Ready")].status
      priority: 0
    - name: Reason
      type: string
      jsonPath: .spec.reason
      priority: 0
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
      priority: 0
    schema:
      openAPIV3Schema:
        description: A time during which matching alerts are suppressed and not investigated.
        properties:
          metadata:
            type: object
          status:
            description: Whether the window is in force.
            properties:
              observedGeneration:
                type: integer
                description: The generation of the spec that this status describes.
              conditions:
                description: Ready, and Reconciling or Stalled while they hold.
                items:
                  properties:
                    type:
                      description: Ready is always present. Reconciling and Stalled are present only while true.
                      type: string
                    status:
                      description: Whether the condition holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why, in one word.
                      type: string
                    message:
                      description: Why, for a person.
                      type: string
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this describes.
                      type: integer
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  type: object
                type: array
              active:
                type: boolean
                description: Whether it suppresses alerts now.
              hostCount:
                type: integer
                description: How many Hosts and Nodes it covers.
              coversFleet:
                type: boolean
                description: True if those are all that there are, and more than one.
              activeUntil:
                format: date-time
                type: string
                description: When it stops being active. Absent if it is inactive or open-ended.
              nextStart:
                format: date-time
                type: string
                description: When it next becomes active.
              nodes:
                description: For followNodes, the Nodes that carry the mark or have just lost it.
                items:
                  properties:
                    name:
                      description: The host's name.
                      type: string
                    since:
                      description: When it was first seen with the mark.
                      format: date-time
                      type: string
                    until:
                      description: When its cover ends.
                      format: date-time
                      type: string
                    marked:
                      description: False during the grace period.
                      type: boolean
                  required:
                  - name
                  - since
                  - until
                  - marked
                  type: object
                type: array
            type: object
            x-kubernetes-map-type: atomic
          spec:
            description: Which alerts to suppress, and when. Every selector that is given must match.
            properties:
              hosts:
                items:
                  maxLength: 253
                  type: string
                  x-kubernetes-validations:
                  - message: must be one name or glob, with no spaces or commas, and a glob with no port
                    rule: self.matches(r'^([^\s,:]+|[^\s,*?]+|[^\s,]*:[^\s,]*:[^\s,]*)$')
                maxItems: 1024
                type: array
                description: Names, aliases or addresses, or globs over them such as gpu-r12-*, in any letter case.
              hostSelector:
                properties:
                  matchLabels:
                    additionalProperties:
                      maxLength: 63
                      type: string
                    description: Labels that must all be equal.
                    maxProperties: 32
                    type: object
                  matchExpressions:
                    description: Requirements that must all hold.
                    items:
                      properties:
                        key:
                          description: The label.
                          maxLength: 253
                          minLength: 1
                          type: string
                        operator:
                          description: How the label relates to the values.
                          enum:
                          - In
                          - NotIn
                          - Exists
                          - DoesNotExist
                          type: string
                        values:
                          description: The values, for In and NotIn.
                          items:
                            maxLength: 63
                            type: string
                          maxItems: 256
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                      x-kubernetes-validations:
                      - message: In and NotIn need values; Exists and DoesNotExist take none
                        rule: (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)
                    maxItems: 32
                    type: array
                type: object
                x-kubernetes-validations:
                - message: must not be empty, which would select every host; give matchLabels or matchExpressions
                  rule: (has(self.matchLabels) && size(self.matchLabels) > 0) || (has(self.matchExpressions) && size(self.matchExpressions)
                    > 0)
                description: Selects Hosts and Nodes by their labels.
              alertNames:
                items:
                  maxLength: 253
                  minLength: 1
                  type: string
                maxItems: 128
                type: array
                description: Alert names or globs, in any letter case.
              followNodes:
                description: Covers each Node only while it carries this mark.
                properties:
                  taint:
                    maxLength: 253
                    minLength: 1
                    type: string
                    description: The key of the taint, such as node.kubernetes.io/unschedulable.
                  annotation:
                    maxLength: 253
                    minLength: 1
                    type: string
                    description: The key of the annotation, such as weave.works/kured-reboot-in-progress.
                  limit:
                    description: The longest that one Node is covered, so that one which never comes back is triaged.
                    maxLength: 24
                    type: string
                    x-kubernetes-validations:
                    - message: must be like 45m or 2h30m
                      rule: self.matches(r'^(0*[1-9][0-9]{0,3}[dhms]([0-9]{1,4}[hms]){0,3})$')
                  grace:
                    description: How long a Node stays covered after it has lost the mark, within the limit. 10m by default.
                    maxLength: 24
                    type: string
                    x-kubernetes-validations:
                    - message: must be like 45m or 2h30m
                      rule: self.matches(r'^(0*[1-9][0-9]{0,3}[dhms]([0-9]{1,4}[hms]){0,3})$')
                required:
                - limit
                type: object
                x-kubernetes-validations:
                - message: give either taint or annotation
                  rule: has(self.taint) != has(self.annotation)
              start:
                format: date-time
                type: string
                description: When it begins. The default is at once.
              end:
                format: date-time
                type: string
                description: When it ends. Without it, the window lasts until it is deleted.
              schedule:
                maxLength: 128
                type: string
                x-kubernetes-validations:
                - message: must be cron's five fields (minute hour day month weekday), like '0 2 * * sat'
                  rule: self.matches(r'^((\*|([0-5]?[0-9])(-([0-5]?[0-9]))?)(/[1-9][0-9]?)?(,(\*|([0-5]?[0-9])(-([0-5]?[0-9]))?)(/[1-9][0-9]?)?)*
                    +(\*|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[1-9][0-9]?)?(,(\*|([01]?[0-9]|2[0-3])(-([01]?[0-9]|2[0-3]))?)(/[1-9][0-9]?)?)*
                    +(\*|(0?[1-9]|[12][0-9]|3[01]|L)(-(0?[1-9]|[12][0-9]|3[01]|L))?)(/[1-9][0-9]?)?(,(\*|(0?[1-9]|[12][0-9]|3[01]|L)(-(0?[1-9]|[12][0-9]|3[01]|L))?)(/[1-9][0-9]?)?)*
                    +(\*|(0?[1-9]|1[0-2]|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))(-(0?[1-9]|1[0-2]|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)))?)(/[1-9][0-9]?)?(,(\*|(0?[1-9]|1[0-2]|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))(-(0?[1-9]|1[0-2]|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)))?)(/[1-9][0-9]?)?)*
                    +(\*|(([0-7]|(?i:sun|mon|tue|wed|thu|fri|sat))(L|#[1-5])?)(-(([0-7]|(?i:sun|mon|tue|wed|thu|fri|sat))(L|#[1-5])?))?)(/[1-9][0-9]?)?(,(\*|(([0-7]|(?i:sun|mon|tue|wed|thu|fri|sat))(L|#[1-5])?)(-(([0-7]|(?i:sun|mon|tue|wed|thu|fri|sat))(L|#[1-5])?))?)(/[1-9][0-9]?)?)*)$')
                description: When each occurrence begins, in cron's five fields. start and end, if given, bound the series.
              duration:
                maxLength: 24
                type: string
                x-kubernetes-validations:
                - message: must be like 45m or 2h30m
                  rule: self.matches(r'^(0*[1-9][0-9]{0,3}[dhms]([0-9]{1,4}[hms]){0,3})$')
                description: How long each occurrence lasts, in elapsed time, such as 2h30m.
              timeZone:
                maxLength: 64
                type: string
                description: The IANA time zone of the schedule. The default is UTC.
                x-kubernetes-validations:
                - message: must be an IANA time zone, such as Europe/Berlin
                  rule: self.matches('^[A-Za-z]') && self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self) >=
                    0
              reason:
                description: What is being done. It appears in the report of each suppressed alert.
                maxLength: 1024
                type: string
            type: object
            x-kubernetes-validations:
            - message: 'say what the window covers: give hosts, hostSelector, alertNames or followNodes'
              rule: has(self.hosts) || has(self.hostSelector) || has(self.alertNames) || has(self.followNodes)
            - message: hosts must not be empty
              rule: '!has(self.hosts) || size(self.hosts) > 0'
            - message: alertNames must not be empty
              rule: '!has(self.alertNames) || size(self.alertNames) > 0'
            - message: a window over every host must have an end; give end, or narrow it with hosts or hostSelector
              rule: has(self.end) || has(self.schedule) || has(self.followNodes) || (has(self.hosts) && !self.hosts.exists(h,
                h.matches(r'^([*?.-]|\[[^\]]*\])*$'))) || (has(self.hostSelector) && ((has(self.hostSelector.matchLabels)
                && size(self.hostSelector.matchLabels) > 0) || (has(self.hostSelector.matchExpressions) && self.hostSelector.matchExpressions.exists(e,
                e.operator in ['In', 'Exists']))))
            - message: end must be after start
              rule: '!has(self.start) || !has(self.end) || self.end > self.start'
            - message: schedule and duration go together
              rule: has(self.schedule) == has(self.duration)
            - message: timeZone is for schedule; start and end carry their own
              rule: '!has(self.timeZone) || has(self.schedule)'
          apiVersion:
            type: string
          kind:
            type: string
        required:
        - spec
        type: object
