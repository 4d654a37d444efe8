# One object of each kind with every field that can be set, as it was first released, digests included.
# Never regenerate these: a change that they do not survive breaks an upgrade.
---
apiVersion: nodetriage.dev/v1alpha1
kind: Host
metadata:
  name: node-7
  labels:
    rack: r1
spec:
  address: 127.0.0.1
  aliases:
  - node-7.example.com
  services:
  - node_exporter
  gpus: 8
  ssh:
    port: 2222
    user: triage
    secretName: ssh
    hostKey: ssh-ed25519 AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
    knownHostsSecretName: known-hosts
    jumpHost:
      address: 127.0.0.2
      port: 2200
      user: jump
      secretName: bastion
      hostKey: ssh-ed25519 AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
  bmc:
    url: redfish://127.0.0.1:8443
    secretName: bmc
    certificateSha256: abababababababababababababababababababababababababababababababab
    caBundle: '-----BEGIN CERTIFICATE-----'
  disabledProbes:
  - ping
status:
  observedGeneration: 1
  conditions:
  - type: Ready
    status: 'True'
    reason: InInventory
    message: Alerts that name this host are triaged on it
    lastTransitionTime: '2026-03-04T14:31:00Z'
    observedGeneration: 1
  ssh:
    result: Unreachable
    message: no answer
    since: '2026-03-04T14:31:00Z'
  bmc:
    result: Denied
    message: there is no Secret bmc
    since: '2026-03-04T14:31:00Z'
---
apiVersion: nodetriage.dev/v1alpha1
kind: Alert
metadata:
  name: node-7-down
  annotations:
    nodetriage.dev/retriage: '1'
spec:
  alertName: InstanceDown
  host: node-7:9100
  severity: critical
  summary: node-7 is down
  description: No scrape for 5 minutes – café rack
  startsAt: '2026-03-04T14:30:00Z'
  endsAt: '2099-01-01T00:00:00Z'
  labels:
    job: node
    team: metal
  annotations:
    dashboard: https://grafana.example.com/d/1
  expression: up == 0
status:
  observedGeneration: 1
  conditions:
  - type: Ready
    status: 'True'
    reason: Triaged
    message: The host does not answer, and its BMC could not be read
    lastTransitionTime: '2026-03-04T14:31:00Z'
    observedGeneration: 1
  phase: Triaged
  state: Firing
  category: need_investigation
  assessment: Valid
  confidence: Low
  summary: The host does not answer, and its BMC could not be read
  findings:
  - rule: host-unreachable
    category: network_connectivity
    component: node-7
    summary: It does not answer
    evidence: ssh
    explainsAlert: true
  report: '**The host does not answer, and its BMC could not be read**

    '
  escalation: node-7-unknown-3dbed8-1
  referrals:
  - name: node-7-unknown-3dbed8-1
    category: need_investigation
    severity: SEV2
    summary: The host does not answer, and its BMC could not be read
    probes:
    - ssh
    cause: host-unreachable
    host: node-7
    domain: rack r1
  host: node-7
  window: rack-9
  investigation:
    decidedBy: model
    steps:
    - 'collect: ssh'
    - 'rules: need_investigation'
    gaps:
    - ipmi_chassis
    modelFailure: it answered HTTP 503
    modelCalls: 1
    promptTokens: 900
    completionTokens: 60
    milliseconds: 4200
  triagedAt: '2026-03-04T14:31:00Z'
  lastHandledRetriage: '1'
  specDigest: 55a4cf56eeaacf69
  hostDigest: b35d9f3babb4d7f1
  refusedSecrets:
  - bmc@
---
apiVersion: nodetriage.dev/v1alpha1
kind: Escalation
metadata:
  name: node-7-unknown-3dbed8-1
  labels:
    nodetriage.dev/key: node-7-unknown-3dbed8
spec:
  host: node-7
  domain: rack r1
  hosts:
  - node-7
  - node-8
  category: need_investigation
  severity: SEV2
  summary: The host does not answer, and its BMC could not be read
  nextStep: Look at the rack.
  probes:
  - ssh
  acknowledged: true
  resolved: true
status:
  observedGeneration: 1
  conditions:
  - type: Ready
    status: 'True'
    reason: Resolved
    message: A person resolved it
    lastTransitionTime: '2026-03-04T14:31:00Z'
    observedGeneration: 1
  phase: Resolved
  alerts:
  - node-7-down
  alertCount: 1
  firingCount: 1
  acknowledgedAt: '2026-03-04T14:35:00Z'
  resolvedAt: '2026-03-04T14:50:00Z'
  resolvedBy: Person
  deliveries:
  - receiver: primary
    change: Resolved
    state: Failing
    severity: SEV2
    phase: Acknowledged
    since: '2026-03-04T14:50:00Z'
    sentAt: '2026-03-04T14:35:00Z'
    keys:
    - node-7-unknown-3dbed8-1/0a1b2c3d
    backlog: true
    message: it answers HTTP 503
---
apiVersion: nodetriage.dev/v1alpha1
kind: MaintenanceWindow
metadata:
  name: rack-9
spec:
  hosts:
  - r9-*
  hostSelector:
    matchLabels:
      rack: r9
    matchExpressions:
    - key: pool
      operator: In
      values:
      - batch
  alertNames:
  - Node*
  followNodes:
    taint: node.kubernetes.io/unschedulable
    limit: 2h
    grace: 5m
  start: '2026-03-04T14:10:00Z'
  end: '2099-01-01T00:00:00Z'
  schedule: 0 2 * * sat
  duration: 2h30m
  timeZone: Europe/Berlin
  reason: Firmware
status:
  observedGeneration: 1
  conditions:
  - type: Ready
    status: 'True'
    reason: Active
    message: Covers 1 of the known hosts
    lastTransitionTime: '2026-03-04T14:31:00Z'
    observedGeneration: 1
  active: true
  hostCount: 1
  activeUntil: '2026-03-04T14:59:00Z'
  nextStart: '2026-03-07T01:00:00Z'
  nodes:
  - name: r9-1
    since: '2026-03-04T14:10:00Z'
    until: '2026-03-04T14:59:00Z'
    marked: true
---
apiVersion: nodetriage.dev/v1alpha1
kind: Runbook
metadata:
  name: cart
spec:
  alertNames:
  - Cart*
  hosts:
  - r9-*
  hostSelector:
    matchLabels:
      rack: r9
    matchExpressions:
    - key: pool
      operator: In
      values:
      - batch
  findings:
  - service-*
  workload:
    namespace: shop
    kind: StatefulSet
    name: cart
  dependencies:
  - namespace: shop
    kind: DaemonSet
    name: cache
  fix:
    action: RollWorkload
    workload:
      namespace: shop
      kind: StatefulSet
      name: cart
    message: The cart is slow.
    title: Slow cart
    state: identified
    severity: SEV3
  guidance: Roll it.
  url: https://wiki.example.com/cart
status:
  observedGeneration: 1
  conditions:
  - type: Ready
    status: 'True'
    reason: Known
    message: It is in use
    lastTransitionTime: '2026-03-04T14:31:00Z'
    observedGeneration: 1
---
apiVersion: nodetriage.dev/v1alpha1
kind: Remediation
metadata:
  name: restart-unit-node-7
spec:
  proposal:
    fix:
      action: RestartUnit
      unit: node_exporter
      message: The cart is slow.
      title: Slow cart
      state: identified
      severity: SEV3
    target: node-7
    pins:
    - kind: Host
      name: node-7
      uid: 0a1b2c3d
      generation: 1
    plan:
    - Over SSH, restart node_exporter
    disturbs:
    - shop/statefulset/cart
    reason: Its exporter has failed
    symptom:
      rule: service-failed
      component: node_exporter
      probe: systemctl_status
    alert: node-7-down
    escalation: node-7-unknown-3dbed8-1
    origin: Escalation/node-7-unknown-3dbed8-1
    deadline: '2026-03-04T14:59:00Z'
    dryRun: true
    guard: 0123456789abcdef
  decision:
    approved: true
    by: admin
    comment: Go ahead
status:
  observedGeneration: 1
  conditions:
  - type: Ready
    status: 'True'
    reason: NotFixed
    message: 'After 10m: it has failed again'
    lastTransitionTime: '2026-03-04T14:31:00Z'
    observedGeneration: 1
  phase: Failed
  decidedAt: '2026-03-04T14:36:00Z'
  startedAt: '2026-03-04T14:37:00Z'
  actedAt: '2026-03-04T14:38:00Z'
  finishedAt: '2026-03-04T14:48:00Z'
  result: It exited with status 0
  evidence:
  - probe: journal
    text: 'node_exporter.service: Failed'
  escalation: failed-restart-page-0a1b2c
---
apiVersion: nodetriage.dev/v1alpha1
kind: Conversation
metadata:
  name: about-node-7
spec:
  subject: node-7-down
  turns:
  - id: a
    text: /restart node-7 node_exporter
    by: admin
status:
  observedGeneration: 1
  conditions:
  - type: Ready
    status: 'True'
    reason: Answered
    message: Every turn has been answered
    lastTransitionTime: '2026-03-04T14:31:00Z'
    observedGeneration: 1
  phase: Waiting
  activity: thinking
  answered:
  - a
  entries:
  - number: 1
    turn: a
    kind: Proposal
    title: RestartUnit node-7
    text: It waits for approval.
    step: 0a1b2c3d
    remediation: restart-unit-node-7
  reported:
  - restart-unit-node-7
  updatedAt: '2026-03-04T14:48:00Z'
---
apiVersion: nodetriage.dev/v1alpha1
kind: Postmortem
metadata:
  name: node-7
spec:
  logs:
  - path: /var/log/shop
    host: node-7
  pods:
  - namespace: shop
    name: cart-0
    container: app
  - namespace: shop
    selector: app=cart
  repository: /srv/shop
  deployLog:
    path: /var/log/deploys.csv
    host: node-7
  timeZone: Europe/Berlin
  escalation: node-7-unknown-3dbed8-1
  description: The cart was slow from 14:30
  requester: admin
status:
  observedGeneration: 1
  conditions:
  - type: Ready
    status: 'True'
    reason: Written
    message: 'Likely cause: commit 3f2a9c1'
    lastTransitionTime: '2026-03-04T14:31:00Z'
    observedGeneration: 1
  phase: Complete
  steps:
  - name: analysis
    result: '{"lines":12}'
  summary: 'Likely cause: commit 3f2a9c1'
  onset: '2026-03-04T14:30:00Z'
  cause:
    kind: commit
    name: 3f2a9c1
    confidence: High
  review: Passed
  score: 0.85
  modelCalls: 3
  report: '# Postmortem

    '
---
apiVersion: nodetriage.dev/v1alpha1
kind: Recording
metadata:
  name: node-7-3a6afac7bbeade7a
  labels:
    nodetriage.dev/expires: 'true'
spec:
  host: node-7
  takenAt: '2026-03-04T14:31:00Z'
  body: H4sIAAAAAAAAA32QQUsEMQyF/0oIeOvIiAdlf4QXj64stY1j3J12SNJhYZn/bgqLrBdvzfvC68u7IK2cqSTC3dsFj1wy7nDhMmHA2izV2QkKxeyC0dl8GoYBSs00PEHfBLVorMZJwdG+PMIS05FMwSQWndmMcoARhBLx2t8P43h33YJTVd0X3MLv/7zMfNAsfzJ4SqabFPZFQsDqUeCVkrjTx5ycC302pe7T5xvb79qkxNO/l8FLBSomTP0YjxUwytRm15wnqeVeSVb2wgKm5qJJo+094FVWLxJ7Owc6L1WMBB1OS3PwvP0AK78uLXABAAA=
---
apiVersion: nodetriage.dev/v1alpha1
kind: Correction
metadata:
  name: node-7-earlier
spec:
  alert: node-7-earlier
  category: hardware
  reason: A supply had failed
  by: admin
status:
  observedGeneration: 1
  conditions:
  - type: Ready
    status: 'True'
    reason: Overturned
    message: The dismissal is overturned
    lastTransitionTime: '2026-03-04T14:31:00Z'
    observedGeneration: 1
  outcome: Overturned
  verdict:
    uid: 0b1f6a52-6c0e-4c57-9d0a-3f6f1d2e7a10
    alert:
      alertName: IpmiPowerSupplyState
      host: node-7
      severity: warning
    host: node-7
    category: false_positive
    summary: Everything reads healthy
    triagedAt: '2026-03-04T14:30:00Z'
    recording: node-7-3a6afac7bbeade7a
  correctedAt: '2026-03-04T14:31:00Z'
  escalation: node-7-hardware-5d41aa-1
