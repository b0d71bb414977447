apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2027-01-02T12:26:02Z"
  labels:
    kubernetes.io/metadata.name: kube-system
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
    manager: kube-apiserver
    operation: Update
    time: "2027-01-02T12:26:02Z"
  name: kube-system
  resourceVersion: "7"
  uid: b9a48c34-5671-4f63-a127-b32ce1604cb8
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2027-01-02T12:26:20Z"
  labels:
    kubernetes.io/metadata.name: stored
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:26:20Z"
  name: stored
  resourceVersion: "237"
  uid: d89551a9-bb02-4205-9002-7130f84207ae
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: keelson.dev/v1alpha1
kind: Fleet
metadata:
  annotations:
    keelson.dev/checkpoint: shop.rollout-8dc5aa53e269
    keelson.dev/reconcile-at: "1"
    keelson.dev/request: "promote 8a9df4cd0fba prod # sandbox-admin at 2027-01-02T12:26:55.094Z"
  creationTimestamp: "2027-01-02T12:26:38Z"
  finalizers:
  - keelson.dev/finalizer
  generation: 1
  managedFields:
  - apiVersion: keelson.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:keelson.dev/request: {}
    manager: keelson-fleet
    operation: Update
    time: "2027-01-02T12:26:55Z"
  - apiVersion: keelson.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/checkpoint: {}
          f:keelson.dev/reconcile-at: {}
        f:finalizers:
          .: {}
          v:"keelson.dev/finalizer": {}
      f:spec:
        .: {}
        f:clusters: {}
        f:departure: {}
        f:overrides: {}
        f:rollout:
          .: {}
          f:freezes: {}
          f:maxFailures: {}
          f:rollback: {}
          f:soak: {}
          f:stages: {}
          f:waves: {}
          f:windows: {}
        f:suspend: {}
        f:template:
          .: {}
          f:adopt: {}
          f:createNamespace: {}
          f:deleteData: {}
          f:deletion: {}
          f:drift: {}
          f:interval: {}
          f:recreate: {}
          f:source:
            .: {}
            f:chart:
              .: {}
              f:name: {}
              f:repo: {}
              f:version: {}
          f:suspend: {}
          f:targetNamespace: {}
          f:timeout: {}
          f:values:
            .: {}
            f:tier: {}
          f:valuesFrom: {}
          f:wait: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:27:06Z"
  - apiVersion: keelson.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:clusters: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"Reconciling"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"RolledOut"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:failed: {}
        f:history: {}
        f:lastGoodRevision: {}
        f:lastHandledReconcileAt: {}
        f:lastRequest:
          .: {}
          f:value: {}
        f:observedGeneration: {}
        f:observedSource: {}
        f:progressing: {}
        f:ready: {}
        f:revision: {}
        f:rollout:
          .: {}
          f:fleetUID: {}
          f:lastGoodUID: {}
          f:openedStage: {}
          f:openedWave: {}
          f:revisionUID: {}
          f:soakingSince: {}
        f:source:
          .: {}
          f:name: {}
          f:version: {}
        f:stages: {}
        f:state: {}
        f:unreachable: {}
        f:waiting: {}
        f:wave: {}
    manager: keelson
    operation: Update
    subresource: status
    time: "2027-01-02T12:27:14Z"
  name: shop
  namespace: stored
  resourceVersion: "356"
  uid: 05e65d82-3b0f-4fc4-a013-283c7348e9da
spec:
  clusters: {}
  departure: Orphan
  overrides:
  - clusters:
      matchLabels:
        size: large
    values:
      size: large
  rollout:
    freezes:
    - from: "2020-01-01T00:00:00Z"
      to: "2020-01-02T00:00:00Z"
    maxFailures: 0
    rollback: true
    soak: 0s
    stages:
    - clusters:
        matchLabels:
          ring: "0"
      name: canary
    - approval: Manual
      clusters: {}
      name: prod
    waves:
    - 1
    - 25%
    - 100%
    windows:
    - duration: 2h
      schedule: 0 * * * *
      timeZone: Europe/Berlin
  suspend: false
  template:
    adopt: false
    createNamespace: true
    deleteData: false
    deletion: Delete
    drift: Correct
    interval: 10m
    recreate: false
    source:
      chart:
        name: shop
        repo: http://charts.test
        version: 1.x
    suspend: false
    targetNamespace: stored-target
    timeout: 5m
    values:
      tier: web
    valuesFrom:
    - configMap: values
    wait: true
status:
  clusters: 2
  conditions:
  - lastTransitionTime: "2027-01-02T12:27:07Z"
    message: |-
      revision a5d9e599065f (shop 1.1.0) awaits approval for stage prod
      To give it: keelson fleet promote shop -n stored --revision a5d9e599065f --stage prod
    observedGeneration: 1
    reason: AwaitingApproval
    status: "False"
    type: Ready
  - lastTransitionTime: "2027-01-02T12:27:07Z"
    message: |-
      revision a5d9e599065f (shop 1.1.0) awaits approval for stage prod
      To give it: keelson fleet promote shop -n stored --revision a5d9e599065f --stage prod
    observedGeneration: 1
    reason: AwaitingApproval
    status: "True"
    type: Reconciling
  - lastTransitionTime: "2027-01-02T12:27:07Z"
    message: |-
      revision a5d9e599065f (shop 1.1.0) awaits approval for stage prod
      To give it: keelson fleet promote shop -n stored --revision a5d9e599065f --stage prod
    observedGeneration: 1
    reason: AwaitingApproval
    status: "False"
    type: RolledOut
  failed: 0
  history:
  - events:
    - message: the first revision
      time: "2027-01-02T12:26:42Z"
      type: Started
    - message: awaits approval for stage prod, and is ready on 1 of 2 clusters
      stage: prod
      time: "2027-01-02T12:26:51Z"
      type: AwaitingApproval
    - message: approved for stage prod on request (sandbox-admin at 2027-01-02T12:26:55.094Z)
      stage: prod
      time: "2027-01-02T12:26:55Z"
      type: Approved
    - message: passed every wave, and is ready on 2 of 2 clusters
      time: "2027-01-02T12:26:58Z"
      type: RolledOut
    number: 1
    outcome: RolledOut
    revision: 8a9df4cd0fba
    source:
      name: shop
      version: 1.0.0
  - events:
    - message: the spec or its source changed
      time: "2027-01-02T12:27:07Z"
      type: Started
    - message: awaits approval for stage prod, and is ready on 1 of 2 clusters
      stage: prod
      time: "2027-01-02T12:27:14Z"
      type: AwaitingApproval
    number: 2
    outcome: RollingOut
    revision: a5d9e599065f
    source:
      name: shop
      version: 1.1.0
  lastGoodRevision: 8a9df4cd0fba
  lastHandledReconcileAt: "1"
  lastRequest:
    value: "promote 8a9df4cd0fba prod # sandbox-admin at 2027-01-02T12:26:55.094Z"
  observedGeneration: 1
  observedSource: 2fbca507e5744cc9
  progressing: 0
  ready: 1
  revision: a5d9e599065f
  rollout:
    fleetUID: 05e65d82-3b0f-4fc4-a013-283c7348e9da
    lastGoodUID: 93911796-2154-4347-841d-6a1b5e0617e7
    openedStage: canary
    openedWave: 1
    revisionUID: 3a3643c8-7c19-4ba1-b123-d862067050ab
    soakingSince: "2027-01-02T12:27:14.771Z"
  source:
    name: shop
    version: 1.1.0
  stages:
  - clusters: 1
    name: canary
    ready: 1
    state: Done
    waves: 1
  - clusters: 1
    name: prod
    ready: 0
    state: AwaitingApproval
    waves: 1
  state: Processing
  unreachable: 0
  waiting: 1
  wave: 2/2
---
apiVersion: keelson.dev/v1alpha1
kind: Fleet
metadata:
  annotations:
    keelson.dev/checkpoint: site.rollout-3d3f48391d42
    keelson.dev/request: "promote 16dbeefd4ac3 prod # sandbox-admin at 2027-01-02T12:27:02.252Z"
  creationTimestamp: "2027-01-02T12:26:38Z"
  finalizers:
  - keelson.dev/finalizer
  generation: 1
  managedFields:
  - apiVersion: keelson.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/checkpoint: {}
        f:finalizers:
          .: {}
          v:"keelson.dev/finalizer": {}
      f:spec:
        .: {}
        f:clusters: {}
        f:departure: {}
        f:rollout:
          .: {}
          f:freezes: {}
          f:maxFailures: {}
          f:rollback: {}
          f:soak: {}
          f:stages: {}
          f:waves: {}
          f:windows: {}
        f:suspend: {}
        f:template:
          .: {}
          f:adopt: {}
          f:createNamespace: {}
          f:deleteData: {}
          f:deletion: {}
          f:drift: {}
          f:interval: {}
          f:recreate: {}
          f:source:
            .: {}
            f:git:
              .: {}
              f:path: {}
              f:secret: {}
              f:url: {}
          f:suspend: {}
          f:targetNamespace: {}
          f:timeout: {}
          f:wait: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:26:48Z"
  - apiVersion: keelson.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:keelson.dev/request: {}
    manager: keelson-fleet
    operation: Update
    time: "2027-01-02T12:27:02Z"
  - apiVersion: keelson.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:clusters: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
          k:{"type":"RolledOut"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:failed: {}
        f:history: {}
        f:lastGoodRevision: {}
        f:lastRequest:
          .: {}
          f:value: {}
        f:observedGeneration: {}
        f:progressing: {}
        f:ready: {}
        f:revision: {}
        f:rollout:
          .: {}
          f:approved: {}
          f:fleetUID: {}
          f:lastGoodUID: {}
          f:openedStage: {}
          f:openedWave: {}
          f:revisionUID: {}
        f:source:
          .: {}
          f:commit: {}
          f:name: {}
          f:ref: {}
          f:url: {}
          f:version: {}
        f:stages: {}
        f:state: {}
        f:unreachable: {}
        f:waiting: {}
        f:wave: {}
    manager: keelson
    operation: Update
    subresource: status
    time: "2027-01-02T12:27:04Z"
  name: site
  namespace: stored
  resourceVersion: "332"
  uid: 372056c1-8992-4132-8cf1-e0cd7e117d3c
spec:
  clusters: {}
  departure: Orphan
  rollout:
    freezes:
    - from: "2020-01-01T00:00:00Z"
      to: "2020-01-02T00:00:00Z"
    maxFailures: 0
    rollback: true
    soak: 0s
    stages:
    - clusters:
        matchLabels:
          ring: "0"
      name: canary
    - approval: Manual
      clusters: {}
      name: prod
    waves:
    - 1
    - 25%
    - 100%
    windows:
    - duration: 2h
      schedule: 0 * * * *
      timeZone: Europe/Berlin
  suspend: false
  template:
    adopt: false
    createNamespace: true
    deleteData: false
    deletion: Delete
    drift: Correct
    interval: 10m
    recreate: false
    source:
      git:
        path: deploy
        secret: git-ca
        url: https://git.test/public.git
    suspend: false
    targetNamespace: stored-target
    timeout: 5m
    wait: true
status:
  clusters: 2
  conditions:
  - lastTransitionTime: "2027-01-02T12:27:04Z"
    message: revision 16dbeefd4ac3 is ready on 2 of 2 clusters
    observedGeneration: 1
    reason: RolledOut
    status: "True"
    type: Ready
  - lastTransitionTime: "2027-01-02T12:27:04Z"
    message: the rollout is over
    observedGeneration: 1
    reason: RolledOut
    status: "True"
    type: RolledOut
  failed: 0
  history:
  - events:
    - message: the first revision
      time: "2027-01-02T12:26:48Z"
      type: Started
    - message: awaits approval for stage prod, and is ready on 1 of 2 clusters
      stage: prod
      time: "2027-01-02T12:26:51Z"
      type: AwaitingApproval
    - message: approved for stage prod on request (sandbox-admin at 2027-01-02T12:27:02.252Z)
      stage: prod
      time: "2027-01-02T12:27:02Z"
      type: Approved
    - message: passed every wave, and is ready on 2 of 2 clusters
      time: "2027-01-02T12:27:04Z"
      type: RolledOut
    number: 1
    outcome: RolledOut
    revision: 16dbeefd4ac3
    source:
      commit: 8ff3eb4be3e76b1e7a7a19383c4f07c7c764ac0f
      name: public/deploy
      ref: HEAD
      url: https://git.test/public.git
      version: main
  lastGoodRevision: 16dbeefd4ac3
  lastRequest:
    value: "promote 16dbeefd4ac3 prod # sandbox-admin at 2027-01-02T12:27:02.252Z"
  observedGeneration: 1
  progressing: 0
  ready: 2
  revision: 16dbeefd4ac3
  rollout:
    approved:
    - prod
    fleetUID: 372056c1-8992-4132-8cf1-e0cd7e117d3c
    lastGoodUID: 97b969f5-08c5-494b-8305-83c02df33426
    openedStage: prod
    openedWave: 1
    revisionUID: 97b969f5-08c5-494b-8305-83c02df33426
  source:
    commit: 8ff3eb4be3e76b1e7a7a19383c4f07c7c764ac0f
    name: public/deploy
    ref: HEAD
    url: https://git.test/public.git
    version: main
  stages:
  - clusters: 1
    name: canary
    ready: 1
    state: Done
    waves: 1
  - clusters: 1
    name: prod
    ready: 1
    state: Done
    waves: 1
  state: Ready
  unreachable: 0
  waiting: 0
  wave: 2/2
---
apiVersion: v1
data:
  values.yaml: |
    region: ${keelson.region}
immutable: true
kind: ConfigMap
metadata:
  annotations:
    keelson.dev/fleet-uid: 05e65d82-3b0f-4fc4-a013-283c7348e9da
  creationTimestamp: "2027-01-02T12:26:41Z"
  labels:
    keelson.dev/fleet: shop
    keelson.dev/revision: 8a9df4cd0fba
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:values.yaml: {}
      f:immutable: {}
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/fleet-uid: {}
        f:labels:
          .: {}
          f:keelson.dev/fleet: {}
          f:keelson.dev/revision: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:26:41Z"
  name: shop.values-0-8a9df4cd0fba
  namespace: stored
  resourceVersion: "258"
  uid: b71db99a-b2ed-4b6b-af6f-1d569ce47c2d
---
apiVersion: v1
data:
  values.yaml: |
    region: ${keelson.region}
immutable: true
kind: ConfigMap
metadata:
  annotations:
    keelson.dev/fleet-uid: 05e65d82-3b0f-4fc4-a013-283c7348e9da
  creationTimestamp: "2027-01-02T12:27:07Z"
  labels:
    keelson.dev/fleet: shop
    keelson.dev/revision: a5d9e599065f
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:values.yaml: {}
      f:immutable: {}
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/fleet-uid: {}
        f:labels:
          .: {}
          f:keelson.dev/fleet: {}
          f:keelson.dev/revision: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:27:07Z"
  name: shop.values-0-a5d9e599065f
  namespace: stored
  resourceVersion: "336"
  uid: 8720f356-197a-43d2-9ec6-b4549d133855
---
apiVersion: v1
data:
  values.yaml: |
    region: ${keelson.region}
kind: ConfigMap
metadata:
  creationTimestamp: "2027-01-02T12:26:38Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:values.yaml: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:26:38Z"
  name: values
  namespace: stored
  resourceVersion: "253"
  uid: ee487c0f-831b-4ec9-bdda-c942bde85738
---
apiVersion: v1
data:
  kubeconfig: YXBpVmVyc2lvbjogdjEKY2x1c3RlcnM6Ci0gY2x1c3RlcjoKICAgIGNlcnRpZmljYXRlLWF1dGhvcml0eS1kYXRhOiBBVVRIT1JJVFkKICAgIHNlcnZlcjogU0VSVkVSCiAgbmFtZTogY2FuYXJ5CmNvbnRleHRzOgotIGNvbnRleHQ6CiAgICBjbHVzdGVyOiBjYW5hcnkKICAgIHVzZXI6IGNhbmFyeQogIG5hbWU6IGNhbmFyeQpjdXJyZW50LWNvbnRleHQ6IGNhbmFyeQpraW5kOiBDb25maWcKdXNlcnM6Ci0gbmFtZTogY2FuYXJ5CiAgdXNlcjoKICAgIHRva2VuOiBUT0tFTgo=
kind: Secret
metadata:
  annotations:
    keelson.dev/account: "{\"account\":{\"namespace\":\"keelson-access\",\"name\":\"keelson-canary-6a3d48b07a\"},\"rights\":{\"roles\":[\"cluster-admin\"],\"namespaces\":[]},\"server\":\"https://127.0.0.1:24515\",\"clusterUid\":\"b9a48c34-5671-4f63-a127-b32ce1604cb8\",\"overridden\":[]}"
    variables.keelson.dev/region: eu
  creationTimestamp: "2027-01-02T12:26:28Z"
  labels:
    keelson.dev/cluster: ""
    ring: "0"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:kubeconfig: {}
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/account: {}
          f:variables.keelson.dev/region: {}
        f:labels:
          .: {}
          f:keelson.dev/cluster: {}
          f:ring: {}
      f:type: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:26:28Z"
  name: canary
  namespace: stored
  resourceVersion: "249"
  uid: 5ae09e7e-0cda-41ba-9639-8bdf76148621
type: Opaque
---
apiVersion: v1
data:
  kubeconfig: YXBpVmVyc2lvbjogdjEKY2x1c3RlcnM6Ci0gY2x1c3RlcjoKICAgIGNlcnRpZmljYXRlLWF1dGhvcml0eS1kYXRhOiBBVVRIT1JJVFkKICAgIHNlcnZlcjogU0VSVkVSCiAgbmFtZTogcHJvZApjb250ZXh0czoKLSBjb250ZXh0OgogICAgY2x1c3RlcjogcHJvZAogICAgdXNlcjogcHJvZAogIG5hbWU6IHByb2QKY3VycmVudC1jb250ZXh0OiBwcm9kCmtpbmQ6IENvbmZpZwp1c2VyczoKLSBuYW1lOiBwcm9kCiAgdXNlcjoKICAgIHRva2VuOiBUT0tFTgo=
kind: Secret
metadata:
  annotations:
    keelson.dev/account: "{\"account\":{\"namespace\":\"keelson-access\",\"name\":\"keelson-prod-affc59a405\"},\"rights\":{\"roles\":[\"cluster-admin\"],\"namespaces\":[]},\"server\":\"https://127.0.0.1:22919\",\"clusterUid\":\"dd3f6a6b-1b95-40aa-95b7-1775a7d99457\",\"overridden\":[]}"
    variables.keelson.dev/region: us
  creationTimestamp: "2027-01-02T12:26:37Z"
  labels:
    keelson.dev/cluster: ""
    ring: "1"
    size: large
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:kubeconfig: {}
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/account: {}
          f:variables.keelson.dev/region: {}
        f:labels:
          .: {}
          f:keelson.dev/cluster: {}
          f:ring: {}
          f:size: {}
      f:type: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:26:37Z"
  name: prod
  namespace: stored
  resourceVersion: "251"
  uid: 78f7824c-bd61-42f2-981a-df0379bb65d8
type: Opaque
---
apiVersion: v1
data:
  revision.json.gz: H4sIAAAAAAAAA12Ry47bMAxF/4VrJ2PZeljazqCrtj9QzIKSqESAX5DkDNDA/17I6aSD7kRe4pL36A4hzhdKa4pzAQP5ip2QRjDEIPpBaO5sUFz1wfVaWJKKMSV71THLdRi85L63tg3OCRQSrfBMkw3QQKKRMNM/T66F5kqKgStuA3O8l55L4p3vJZFW3ncqMBoYa9uhU52VvRPEOuzt0DuB0MC8TZYSGNZAoWkdsRCYO6Bf1gIm4JipAZcIC/3EifKKjsCUtFEDnkYq9IYFn5NHKy4zGHg7VGjApxgqiNclJXIFGohzoXTDEQywdjqSPVY8ffKWV5r9sy6YLlS+XAC5LIn86SFAAyVOtGx1j6iONxw3yjVKiTUffJCF/bP/LS0TmF93cMsc4uUHrgfUZT0/9FN7GlD7wJ1vg0XY3xv4wFg+k+dlS+4A5a6YSn3MONFfkyPQuoCBaymreXk5hvK5UK6X3ijlByJ2bs9tJRQvVXr+66D80DrtOqltP7Rs0E5bJE0q8M47L5gLOgjBg/ScGCphfacZEROOWutg3/cGlhulFH2lUJOOWy6UDiQTFnf9jpbGo8zxdz19rChh37/C+0963/8AlPfgX94CAAA=
immutable: true
kind: Secret
metadata:
  annotations:
    keelson.dev/fleet-uid: 05e65d82-3b0f-4fc4-a013-283c7348e9da
  creationTimestamp: "2027-01-02T12:26:41Z"
  labels:
    keelson.dev/fleet: shop
    keelson.dev/revision: 8a9df4cd0fba
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:revision.json.gz: {}
      f:immutable: {}
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/fleet-uid: {}
        f:labels:
          .: {}
          f:keelson.dev/fleet: {}
          f:keelson.dev/revision: {}
      f:type: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:26:41Z"
  name: shop.revision-8a9df4cd0fba
  namespace: stored
  resourceVersion: "259"
  uid: 93911796-2154-4347-841d-6a1b5e0617e7
type: keelson.dev/revision
---
apiVersion: v1
data:
  revision.json.gz: H4sIAAAAAAAAA12Ry47bMAxF/4VrJyNZT3s7g67a/kAxC1qiEgF+QZIzQAP/eyGnkw66E3mJS96jO4Q4XyitKc4FeshXbJXuW2c5GdeF0KHVXUCHRpkwtFxZEsJjkI6CsRY9OeblIITnJpD3VjPjCBpINBJm+ucprJIBXXBcc2p9J5S31jJNQXKjjWECufSDMdJLFKZrZZDIu6Ftg+64dtDAvE0DJejbBgpN64iFoL8D+mUt0AccMzXgEmGhnzhRXtER9CVt1ICnkQq9YcHn5NGKyww9vB0qNOBTDBXE65ISuQINxLlQuuEIPXA2HckeK54+ecsrzf5ZF0wXKl8ugFyWRP70EKCBEidatrpHVccbjhvlGqXEmg8+aID9s/8tLRP0v+7gljnEyw9cD6jLen7oJ3ZC5TtSXce0CrC/N/CBsXwmz8uW3AHKXTGV+phxor8mR6B1gR6upaz9y8sxlM+Fcr30Rik/EPEzP7NKKF6q9PxXxixTJKyUDjnTLVeDYEZKLyVJN3gvtGud7pTWzjEko51vFUohggqsY7DvewPLjVKKvlKoScctF0oHkgmLu37HgcajzPF3PX2sKGHfv8L7T3rf/wA1MKPW3gIAAA==
immutable: true
kind: Secret
metadata:
  annotations:
    keelson.dev/fleet-uid: 05e65d82-3b0f-4fc4-a013-283c7348e9da
  creationTimestamp: "2027-01-02T12:27:07Z"
  labels:
    keelson.dev/fleet: shop
    keelson.dev/revision: a5d9e599065f
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:revision.json.gz: {}
      f:immutable: {}
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/fleet-uid: {}
        f:labels:
          .: {}
          f:keelson.dev/fleet: {}
          f:keelson.dev/revision: {}
      f:type: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:27:07Z"
  name: shop.revision-a5d9e599065f
  namespace: stored
  resourceVersion: "337"
  uid: 3a3643c8-7c19-4ba1-b123-d862067050ab
type: keelson.dev/revision
---
apiVersion: v1
data:
  rollout.json.gz: H4sIAAAAAAAAA7VW227jNhD9FYF9aQErFUVSFPWWtmjQtOgGuWy2WeRhKA5tNbKoirSz2cD/XlByLs6tbYC+mjPnjM6cmfEtsW5YQiAVnREPazT7gVQkz3KZZjTN8lOaV7msKN9TVF2QGQkwzDH8Dkv0PdRIKuKDG9Ck0wOZER8grDypbsmA68Y3riMVAWEUCqWyQlgyIy34cOCcOX6IKEEZy2uTWQ1kRgbXtm4VIoxtEcPZLz+RimQCC2HKPGU6sym3NU8hoyzNS1ZLxktUZkzewk5JDFjBWV2msqYq5RpoqmnOUlMWeVbITGSgH9U0JSmmKJWqSHMqeMoZl2nJqUkLoFpgVlCJksyI67FDcxJgHqWooYPh5v7nc1jjpKyDq6abnzTdqNhL8kpJL8gmhq6GGHRLOliO8i5cT2ZkjcNWKLpH97IYumii9Dek+rwj9RMhu9VS47At45+xswnbrULtxphj17ZoPqxia3GNXfAjYbjp4+tJgCGgicZoli98W1HxPNpmid5PGoUFJrYZfEjua97M7vH2r6EJTTff7/vBraF9A1jQi8ltI2w/OLPDAxHJJ7AFSqwbkjE4iaGzBDqTND4ZEMxN4rqEJs4meVK3Kx9w8DtFjRhvfqUQbxezRXhSReQd8K8V+pB866Ez2n1JwSybLoGQvECylyl+8d3j2h6359Xiyt0W9OA9mgTXONwk17DG52rkT9W4jJyvD/Sdy/L/5OBdlzXd/L02k1Umn9vM91gnbkiiD6aqknoB3RzNuywX5/T/tdzl5nLaQ8eTKaKIa2hXW7alC5g8Hu/JRN8k/9o6ZLOZEdPM0YdxQ+/sitgpyEVRKcFUXcpCQ5lzLqnMqWU10yWvM1mrXFjGdC2VVRJVbbUFbrW1NstNUag6bp0de9wD54JiUWiqaQkoqSiQW1taa5gtpeIFL6WQWc6MMaioEJYLDZQzDjFYlNEz92pVt3f79pkbx8482YQPqWeN2c3WCnhZM56KQtKU24KlQHOZapbXSIuM17p8QDWG2QIKnVKtRMozgFQJLVMqpQBplOJCjpt8vIt3F26XkVZf6y9Hvy0O3Hl/ePXn4fWx+yQOlmyWVx9Os5MfWTOcU3bYHp/RH37+dGXCAz2t1lQWf3xcql/pwh8MR+XRxx6djpR9M/Gs+lM3zuJLYn2+JX46RFk0m8Z2fL5CbL3r9gyuv9+mkYrEY9p083h6I8EahgZ0i9vzPp/mGVdkE507VfhOfBonq/kard7GvxKv0618pNtsNn8DU1m5pL4IAAA=
kind: Secret
metadata:
  annotations:
    keelson.dev/fleet-uid: 05e65d82-3b0f-4fc4-a013-283c7348e9da
  creationTimestamp: "2027-01-02T12:26:43Z"
  labels:
    keelson.dev/fleet: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:rollout.json.gz: {}
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/fleet-uid: {}
        f:labels:
          .: {}
          f:keelson.dev/fleet: {}
      f:type: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:27:14Z"
  name: shop.rollout-8dc5aa53e269
  namespace: stored
  resourceVersion: "358"
  uid: 9e0188f6-e444-4cb0-8e84-1cde32673b41
type: keelson.dev/rollout
---
apiVersion: v1
data:
  values.yaml: cmVnaW9uOiAke2tlZWxzb24ucmVnaW9ufQo=
immutable: true
kind: Secret
metadata:
  annotations:
    keelson.dev/binary-keys: ""
    keelson.dev/fleet-uid: 05e65d82-3b0f-4fc4-a013-283c7348e9da
  creationTimestamp: "2027-01-02T12:26:44Z"
  labels:
    keelson.dev/fleet: shop
    keelson.dev/revision: 8a9df4cd0fba
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:values.yaml: {}
      f:immutable: {}
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/binary-keys: {}
          f:keelson.dev/fleet-uid: {}
        f:labels:
          .: {}
          f:keelson.dev/fleet: {}
          f:keelson.dev/revision: {}
      f:type: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:26:44Z"
  name: shop.values-0-8a9df4cd0fba
  namespace: stored
  resourceVersion: "266"
  uid: 03b75aba-5b2e-4ad4-9274-d42fabb82859
type: keelson.dev/source
---
apiVersion: v1
data:
  values.yaml: cmVnaW9uOiAke2tlZWxzb24ucmVnaW9ufQo=
immutable: true
kind: Secret
metadata:
  annotations:
    keelson.dev/binary-keys: ""
    keelson.dev/fleet-uid: 05e65d82-3b0f-4fc4-a013-283c7348e9da
  creationTimestamp: "2027-01-02T12:27:08Z"
  labels:
    keelson.dev/fleet: shop
    keelson.dev/revision: a5d9e599065f
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:values.yaml: {}
      f:immutable: {}
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/binary-keys: {}
          f:keelson.dev/fleet-uid: {}
        f:labels:
          .: {}
          f:keelson.dev/fleet: {}
          f:keelson.dev/revision: {}
      f:type: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:27:08Z"
  name: shop.values-0-a5d9e599065f
  namespace: stored
  resourceVersion: "342"
  uid: 375dd4bf-2402-42cf-a327-5aaeee23b112
type: keelson.dev/source
---
apiVersion: v1
data:
  revision.json.gz: H4sIAAAAAAAAA02R3Y7cIAxG38XX2R1ICCTcdq/3HYwxGaT8CZyuqlHfvWJWnZY7bDjfMTwg5X3hcpa8C3iod+xH6wNR0NEaIqWC6rUZmFIfgtNqDlapCXHuRzNop6zmeXRxdjSTUXGwk+0TdFB4Zaz8j6n1GEc99VPSs6NeT+gm43pMLvZszDyPijilPsWQZo52ctFYTsqNaRqG0UIH+7UFLuB1B8LbuaIw+AdgPE4Bn3Ct3AEVRuFP3LieSAxeysUdRF5Z+AMFXyefpXzs4OHj2YUOYsmpPcSPoxQmgQ7yLlx+4goetNqek31HvDj1qifv8bUXLAvLfwZQ5Sgc374b0IHkjY+r5YyN+IVZ/nrW4yr0HGtpxQecKHfwEPlcj1/QQW3x7eqS5Y0QOrhKk7uLnNXfbkuWd+Eqt/MKa6b3hmnSqcHo2LaGhSmlgYMJPLCzQbNDh3oepoFMUo4cOWuQVPvJUHCnprBh3uF3W38ALKIV9DcCAAA=
immutable: true
kind: Secret
metadata:
  annotations:
    keelson.dev/fleet-uid: 372056c1-8992-4132-8cf1-e0cd7e117d3c
  creationTimestamp: "2027-01-02T12:26:48Z"
  labels:
    keelson.dev/fleet: site
    keelson.dev/revision: 16dbeefd4ac3
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:revision.json.gz: {}
      f:immutable: {}
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/fleet-uid: {}
        f:labels:
          .: {}
          f:keelson.dev/fleet: {}
          f:keelson.dev/revision: {}
      f:type: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:26:48Z"
  name: site.revision-16dbeefd4ac3
  namespace: stored
  resourceVersion: "270"
  uid: 97b969f5-08c5-494b-8305-83c02df33426
type: keelson.dev/revision
---
apiVersion: v1
data:
  rollout.json.gz: H4sIAAAAAAAAA81VTW/cNhD9K8L0kgKSVxIpUeLNQIq2lxZwEhSw4cOQHK2JakVVpJRujf3vBaWNvxobTU+9kjNv3sx7Q95D56YDBpBFCh4XMpcBJJR5KbK8yPLyY1HKUsicX7CcX0MKAac9hV/wQH5ETSDBBzeRybYLSMEHDLMHeQ8TLdZbN4CEojaKqDMcNYMUevThR+fM1asRk+t7N4cI0/VE4dPP70ECE2Ve1brImrYtM16wMmt0V2SUayOoKIRhOiafYbekVqi2brsqyxtdZbzlKmtYXmUN03lpOsZ4WT/h9E1JOI6TW8iAvIFxcgZuU3AjDWQ+BNzH8aynXw5/w4VAFqcUvJunOL57GPCwxs2qt3pnaOzdEVJYaDpP5oB2gBS0OxxsVKfpOkaKK2IkalWQQIFFyxqmeZcLLbSoOeq8gxTmqQcJdyGMXu52exsuAvmw22pd7G1Yh9WBhJ9+uHwPpxTubNTzCPLmLf2G+aBo2lzzP23EzUG7ldCV63syv84xhhYagl+7C8cx3n4IOAWKEgW7hr8wfy15E41/IO83RcMdJZ2dfEgeBnRKH/AuP6MNdthfrs7A/g3gqrje9uWpUR7rYETyCZ6Bks5NyRqcxNA0wcEk1icToTkmbkiKxHVJmeh+9oEm/4zUF5u+RkbIvHybzBnhBYtYd6I/ZvIheedxMMr9maE52CHBkHylyEVZldffP+X2VJ5XyfHnEozoPZmEFpqOyWdc6J/TKF9O4/Z0uy351cY3WnbBfj63e3CBkqc23/r7LvnXXcHplIKxe/Jhff6e7YwEf4dlVUuqWYlNx41o2hKbGhvTUSU4422uheFV13ZctbninApG1FRcqbqqq5ZpYhyjtx+akvegccC4ry9XdFXwxelj6idrnmerFnmjGc+qWhQZ72qWYVGKTLFSU1HnXKvmEdUY1tVYq6xQbZXxHDFrKyWyQogKhWlbXolYbbTDWmYeP7r1tfga85t78HaIb0geBVLUr9e/E/XeDReGlt05DSTEPbfDHiTkscCCk0XV0/m/2W8PDc1wimpvbP8jfhHXwf4V7dHHv+31crOP5U6n09+JJubxTwcAAA==
kind: Secret
metadata:
  annotations:
    keelson.dev/fleet-uid: 372056c1-8992-4132-8cf1-e0cd7e117d3c
  creationTimestamp: "2027-01-02T12:26:48Z"
  labels:
    keelson.dev/fleet: site
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:rollout.json.gz: {}
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/fleet-uid: {}
        f:labels:
          .: {}
          f:keelson.dev/fleet: {}
      f:type: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:27:04Z"
  name: site.rollout-3d3f48391d42
  namespace: stored
  resourceVersion: "333"
  uid: 3f92a960-1a09-474f-967d-b49064f7d530
type: keelson.dev/rollout
---
apiVersion: keelson.dev/v1alpha1
kind: Manifest
metadata:
  annotations:
    keelson.dev/cluster-uid: b9a48c34-5671-4f63-a127-b32ce1604cb8
    keelson.dev/rollback-target: e1c65a648aec394a
    keelson.dev/stored-revisions: 1:zcxPLhGoWpJkjJwRoX5Gm3,2:OT0SC3irW13JlRU1BFXkdt
  creationTimestamp: "2027-01-02T12:26:43Z"
  finalizers:
  - keelson.dev/finalizer
  generation: 2
  labels:
    keelson.dev/fleet: shop
    keelson.dev/revision: a5d9e599065f
    keelson.dev/selector: 60f61caaff8a
  managedFields:
  - apiVersion: keelson.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/cluster-uid: {}
          f:keelson.dev/rollback-target: {}
          f:keelson.dev/stored-revisions: {}
        f:finalizers:
          .: {}
          v:"keelson.dev/finalizer": {}
        f:labels:
          .: {}
          f:keelson.dev/fleet: {}
          f:keelson.dev/revision: {}
          f:keelson.dev/selector: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"05e65d82-3b0f-4fc4-a013-283c7348e9da"}: {}
      f:spec:
        .: {}
        f:adopt: {}
        f:cluster:
          .: {}
          f:secret: {}
        f:createNamespace: {}
        f:deleteData: {}
        f:deletion: {}
        f:drift: {}
        f:interval: {}
        f:recreate: {}
        f:setName: {}
        f:source:
          .: {}
          f:chart:
            .: {}
            f:digest: {}
            f:name: {}
            f:repo: {}
            f:version: {}
        f:suspend: {}
        f:targetNamespace: {}
        f:timeout: {}
        f:values:
          .: {}
          f:tier: {}
        f:valuesFrom: {}
        f:variables:
          .: {}
          f:region: {}
        f:wait: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:27:13Z"
  - apiVersion: keelson.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:appliedDigest: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:objects: {}
        f:observedGeneration: {}
        f:observedSource: {}
        f:revision: {}
        f:setName: {}
        f:setNamespace: {}
        f:source:
          .: {}
          f:name: {}
          f:version: {}
        f:sourceRevision: {}
        f:state: {}
        f:storedRevisions: {}
    manager: keelson
    operation: Update
    subresource: status
    time: "2027-01-02T12:27:14Z"
  name: shop.canary
  namespace: stored
  ownerReferences:
  - apiVersion: keelson.dev/v1alpha1
    controller: true
    kind: Fleet
    name: shop
    uid: 05e65d82-3b0f-4fc4-a013-283c7348e9da
  resourceVersion: "355"
  uid: 40c4bfc6-da3f-47c4-9eec-e4c24fd16626
spec:
  adopt: false
  cluster:
    secret: canary
  createNamespace: true
  deleteData: false
  deletion: Orphan
  drift: Correct
  interval: 10m
  recreate: false
  setName: shop
  source:
    chart:
      digest: sha256:00805e3844ca106215b30744d44e4cbdd36c2c69566cc0ae76cd25a433f5f090
      name: shop
      repo: http://charts.test
      version: 1.1.0
  suspend: false
  targetNamespace: stored-target
  timeout: 5m
  values:
    tier: web
  valuesFrom:
  - configMap: shop.values-0-a5d9e599065f
  variables:
    region: eu
  wait: true
status:
  appliedDigest: sha256:873790232bd0e986d5e09f62bafcfdefaa782c78ce57b31106cb53510e5a459e
  conditions:
  - lastTransitionTime: "2027-01-02T12:26:50Z"
    message: 2 objects applied
    observedGeneration: 2
    reason: Ready
    status: "True"
    type: Ready
  objects: 2
  observedGeneration: 2
  observedSource: 1ee8971242e8916e
  revision: a5d9e599065f
  setName: shop
  setNamespace: stored-target
  source:
    name: shop
    version: 1.1.0
  sourceRevision: 1.1.0@sha256:00805e3844ca106215b30744d44e4cbdd36c2c69566cc0ae76cd25a433f5f090
  state: Ready
  storedRevisions: 1:zcxPLhGoWpJkjJwRoX5Gm3,2:OT0SC3irW13JlRU1BFXkdt
---
apiVersion: keelson.dev/v1alpha1
kind: Manifest
metadata:
  annotations:
    keelson.dev/cluster-uid: dd3f6a6b-1b95-40aa-95b7-1775a7d99457
    keelson.dev/stored-revisions: 1:v176YVm9K1hsGrP8PVpeob
  creationTimestamp: "2027-01-02T12:26:55Z"
  finalizers:
  - keelson.dev/finalizer
  generation: 1
  labels:
    keelson.dev/fleet: shop
    keelson.dev/revision: 8a9df4cd0fba
    keelson.dev/selector: 60f61caaff8a
  managedFields:
  - apiVersion: keelson.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/cluster-uid: {}
          f:keelson.dev/stored-revisions: {}
        f:finalizers:
          .: {}
          v:"keelson.dev/finalizer": {}
        f:labels:
          .: {}
          f:keelson.dev/fleet: {}
          f:keelson.dev/revision: {}
          f:keelson.dev/selector: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"05e65d82-3b0f-4fc4-a013-283c7348e9da"}: {}
      f:spec:
        .: {}
        f:adopt: {}
        f:cluster:
          .: {}
          f:secret: {}
        f:createNamespace: {}
        f:deleteData: {}
        f:deletion: {}
        f:drift: {}
        f:interval: {}
        f:recreate: {}
        f:setName: {}
        f:source:
          .: {}
          f:chart:
            .: {}
            f:digest: {}
            f:name: {}
            f:repo: {}
            f:version: {}
        f:suspend: {}
        f:targetNamespace: {}
        f:timeout: {}
        f:values:
          .: {}
          f:size: {}
          f:tier: {}
        f:valuesFrom: {}
        f:variables:
          .: {}
          f:region: {}
        f:wait: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:26:57Z"
  - apiVersion: keelson.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:appliedDigest: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:objects: {}
        f:observedGeneration: {}
        f:observedSource: {}
        f:revision: {}
        f:setName: {}
        f:setNamespace: {}
        f:source:
          .: {}
          f:name: {}
          f:version: {}
        f:sourceRevision: {}
        f:state: {}
        f:storedRevisions: {}
    manager: keelson
    operation: Update
    subresource: status
    time: "2027-01-02T12:26:58Z"
  name: shop.prod
  namespace: stored
  ownerReferences:
  - apiVersion: keelson.dev/v1alpha1
    controller: true
    kind: Fleet
    name: shop
    uid: 05e65d82-3b0f-4fc4-a013-283c7348e9da
  resourceVersion: "317"
  uid: 34362395-fcbc-4fa4-ab5a-e71274a3d26f
spec:
  adopt: false
  cluster:
    secret: prod
  createNamespace: true
  deleteData: false
  deletion: Orphan
  drift: Correct
  interval: 10m
  recreate: false
  setName: shop
  source:
    chart:
      digest: sha256:87d80c9c269b380189c9bae9e7f42dcd51cf9f554f6d4e1a75bd291ee15ce0bc
      name: shop
      repo: http://charts.test
      version: 1.0.0
  suspend: false
  targetNamespace: stored-target
  timeout: 5m
  values:
    size: large
    tier: web
  valuesFrom:
  - configMap: shop.values-0-8a9df4cd0fba
  variables:
    region: us
  wait: true
status:
  appliedDigest: sha256:dac2ea4af21447a4356d2a86c08aff9f211391aa2a52ef9236bfbfc6ab963532
  conditions:
  - lastTransitionTime: "2027-01-02T12:26:58Z"
    message: 2 objects applied
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  objects: 2
  observedGeneration: 1
  observedSource: 14bb08ae1970a50b
  revision: 8a9df4cd0fba
  setName: shop
  setNamespace: stored-target
  source:
    name: shop
    version: 1.0.0
  sourceRevision: 1.0.0@sha256:87d80c9c269b380189c9bae9e7f42dcd51cf9f554f6d4e1a75bd291ee15ce0bc
  state: Ready
  storedRevisions: 1:v176YVm9K1hsGrP8PVpeob
---
apiVersion: keelson.dev/v1alpha1
kind: Manifest
metadata:
  annotations:
    keelson.dev/cluster-uid: b9a48c34-5671-4f63-a127-b32ce1604cb8
  creationTimestamp: "2027-01-02T12:26:48Z"
  finalizers:
  - keelson.dev/finalizer
  generation: 1
  labels:
    keelson.dev/fleet: site
    keelson.dev/revision: 16dbeefd4ac3
    keelson.dev/selector: 60f61caaff8a
  managedFields:
  - apiVersion: keelson.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/cluster-uid: {}
        f:finalizers:
          .: {}
          v:"keelson.dev/finalizer": {}
        f:labels:
          .: {}
          f:keelson.dev/fleet: {}
          f:keelson.dev/revision: {}
          f:keelson.dev/selector: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"372056c1-8992-4132-8cf1-e0cd7e117d3c"}: {}
      f:spec:
        .: {}
        f:adopt: {}
        f:cluster:
          .: {}
          f:secret: {}
        f:createNamespace: {}
        f:deleteData: {}
        f:deletion: {}
        f:drift: {}
        f:interval: {}
        f:recreate: {}
        f:setName: {}
        f:source:
          .: {}
          f:git:
            .: {}
            f:path: {}
            f:ref:
              .: {}
              f:branch: {}
              f:commit: {}
            f:secret: {}
            f:url: {}
        f:suspend: {}
        f:targetNamespace: {}
        f:timeout: {}
        f:variables:
          .: {}
          f:region: {}
        f:wait: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:26:48Z"
  - apiVersion: keelson.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:appliedDigest: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:objects: {}
        f:observedGeneration: {}
        f:observedSource: {}
        f:revision: {}
        f:setName: {}
        f:setNamespace: {}
        f:source:
          .: {}
          f:commit: {}
          f:name: {}
          f:ref: {}
          f:url: {}
          f:version: {}
        f:sourceRevision: {}
        f:state: {}
        f:storedRevisions: {}
    manager: keelson
    operation: Update
    subresource: status
    time: "2027-01-02T12:26:51Z"
  name: site.canary
  namespace: stored
  ownerReferences:
  - apiVersion: keelson.dev/v1alpha1
    controller: true
    kind: Fleet
    name: site
    uid: 372056c1-8992-4132-8cf1-e0cd7e117d3c
  resourceVersion: "298"
  uid: fce9a2af-34c9-4d1d-ac15-6653f346656a
spec:
  adopt: false
  cluster:
    secret: canary
  createNamespace: true
  deleteData: false
  deletion: Orphan
  drift: Correct
  interval: 10m
  recreate: false
  setName: site
  source:
    git:
      path: deploy
      ref:
        branch: main
        commit: 8ff3eb4be3e76b1e7a7a19383c4f07c7c764ac0f
      secret: git-ca
      url: https://git.test/public.git
  suspend: false
  targetNamespace: stored-target
  timeout: 5m
  variables:
    region: eu
  wait: true
status:
  appliedDigest: sha256:e386df4eb6d7d5c00accf192b1e484f71ec253a40f446ab9645856b2ba8a725c
  conditions:
  - lastTransitionTime: "2027-01-02T12:26:51Z"
    message: 1 object applied
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  objects: 1
  observedGeneration: 1
  observedSource: 1aa7ae11c07c4476
  revision: 16dbeefd4ac3
  setName: site
  setNamespace: stored-target
  source:
    commit: 8ff3eb4be3e76b1e7a7a19383c4f07c7c764ac0f
    name: public/deploy
    ref: refs/heads/main
    url: https://git.test/public.git
    version: main
  sourceRevision: main@sha1:8ff3eb4be3e76b1e7a7a19383c4f07c7c764ac0f
  state: Ready
  storedRevisions: 1:2ilW5dGcxDh1FLv7_uMFBI
---
apiVersion: keelson.dev/v1alpha1
kind: Manifest
metadata:
  annotations:
    keelson.dev/cluster-uid: dd3f6a6b-1b95-40aa-95b7-1775a7d99457
  creationTimestamp: "2027-01-02T12:27:02Z"
  finalizers:
  - keelson.dev/finalizer
  generation: 1
  labels:
    keelson.dev/fleet: site
    keelson.dev/revision: 16dbeefd4ac3
    keelson.dev/selector: 60f61caaff8a
  managedFields:
  - apiVersion: keelson.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:keelson.dev/cluster-uid: {}
        f:finalizers:
          .: {}
          v:"keelson.dev/finalizer": {}
        f:labels:
          .: {}
          f:keelson.dev/fleet: {}
          f:keelson.dev/revision: {}
          f:keelson.dev/selector: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"372056c1-8992-4132-8cf1-e0cd7e117d3c"}: {}
      f:spec:
        .: {}
        f:adopt: {}
        f:cluster:
          .: {}
          f:secret: {}
        f:createNamespace: {}
        f:deleteData: {}
        f:deletion: {}
        f:drift: {}
        f:interval: {}
        f:recreate: {}
        f:setName: {}
        f:source:
          .: {}
          f:git:
            .: {}
            f:path: {}
            f:ref:
              .: {}
              f:branch: {}
              f:commit: {}
            f:secret: {}
            f:url: {}
        f:suspend: {}
        f:targetNamespace: {}
        f:timeout: {}
        f:variables:
          .: {}
          f:region: {}
        f:wait: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:27:02Z"
  - apiVersion: keelson.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:appliedDigest: {}
        f:conditions:
          .: {}
          k:{"type":"Ready"}:
            .: {}
            f:lastTransitionTime: {}
            f:message: {}
            f:observedGeneration: {}
            f:reason: {}
            f:status: {}
            f:type: {}
        f:objects: {}
        f:observedGeneration: {}
        f:observedSource: {}
        f:revision: {}
        f:setName: {}
        f:setNamespace: {}
        f:source:
          .: {}
          f:commit: {}
          f:name: {}
          f:ref: {}
          f:url: {}
          f:version: {}
        f:sourceRevision: {}
        f:state: {}
        f:storedRevisions: {}
    manager: keelson
    operation: Update
    subresource: status
    time: "2027-01-02T12:27:03Z"
  name: site.prod
  namespace: stored
  ownerReferences:
  - apiVersion: keelson.dev/v1alpha1
    controller: true
    kind: Fleet
    name: site
    uid: 372056c1-8992-4132-8cf1-e0cd7e117d3c
  resourceVersion: "331"
  uid: dad2cf77-1e31-4f91-b235-7207bc14b52c
spec:
  adopt: false
  cluster:
    secret: prod
  createNamespace: true
  deleteData: false
  deletion: Orphan
  drift: Correct
  interval: 10m
  recreate: false
  setName: site
  source:
    git:
      path: deploy
      ref:
        branch: main
        commit: 8ff3eb4be3e76b1e7a7a19383c4f07c7c764ac0f
      secret: git-ca
      url: https://git.test/public.git
  suspend: false
  targetNamespace: stored-target
  timeout: 5m
  variables:
    region: us
  wait: true
status:
  appliedDigest: sha256:68c9f7c3571703d057dbb06e09abf342000959077946e98e8e32618c40397019
  conditions:
  - lastTransitionTime: "2027-01-02T12:27:03Z"
    message: 1 object applied
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  objects: 1
  observedGeneration: 1
  observedSource: a49def96798e9ca4
  revision: 16dbeefd4ac3
  setName: site
  setNamespace: stored-target
  source:
    commit: 8ff3eb4be3e76b1e7a7a19383c4f07c7c764ac0f
    name: public/deploy
    ref: refs/heads/main
    url: https://git.test/public.git
    version: main
  sourceRevision: main@sha1:8ff3eb4be3e76b1e7a7a19383c4f07c7c764ac0f
  state: Ready
  storedRevisions: 1:l0V0jFvt8qh8sLsun9sLMm
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2027-01-02T12:26:48Z"
  labels:
    kubernetes.io/metadata.name: stored-target
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:kubernetes.io/metadata.name: {}
    manager: keelson-namespace
    operation: Update
    time: "2027-01-02T12:26:48Z"
  name: stored-target
  resourceVersion: "272"
  uid: 9735d69e-24f7-4d66-91f1-2d547a61f71b
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
data:
  values: "{\"region\":\"eu\",\"size\":\"small\",\"tier\":\"web\"}"
  version: 1.1.0
kind: ConfigMap
metadata:
  creationTimestamp: "2027-01-02T12:26:50Z"
  labels:
    applyset.kubernetes.io/part-of: applyset-JN2fRmNmsycjhbxHIeitpDCrSQY52PoGZQcXIX7is5Q-v1
    keelson.dev/name: shop
    keelson.dev/namespace: stored-target
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:values: {}
        f:version: {}
      f:metadata:
        f:labels:
          f:applyset.kubernetes.io/part-of: {}
          f:keelson.dev/name: {}
          f:keelson.dev/namespace: {}
    manager: keelson
    operation: Apply
    time: "2027-01-02T12:27:14Z"
  name: shop
  namespace: stored-target
  resourceVersion: "352"
  uid: f2cfb1fd-6129-43e3-bda4-4847e4d68d3e
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    keelson.dev/hook-run: 7565353dc0ed pre-upgrade 0
  creationTimestamp: "2027-01-02T12:27:13Z"
  labels:
    keelson.dev/hook-of: applyset-JN2fRmNmsycjhbxHIeitpDCrSQY52PoGZQcXIX7is5Q-v1
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:helm.sh/hook: {}
          f:keelson.dev/hook-run: {}
        f:labels:
          f:keelson.dev/hook-of: {}
    manager: keelson
    operation: Apply
    time: "2027-01-02T12:27:13Z"
  name: shop-hook
  namespace: stored-target
  resourceVersion: "350"
  uid: bcf1d54f-842a-4d9b-aa12-75e1bd202014
---
apiVersion: v1
data:
  region: eu
kind: ConfigMap
metadata:
  creationTimestamp: "2027-01-02T12:26:50Z"
  labels:
    applyset.kubernetes.io/part-of: applyset-l6kzvXqBlfBjAEFtN9DnOx9Q6wwvuks25FYo85v2RZI-v1
    keelson.dev/name: site
    keelson.dev/namespace: stored-target
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:region: {}
      f:metadata:
        f:labels:
          f:applyset.kubernetes.io/part-of: {}
          f:keelson.dev/name: {}
          f:keelson.dev/namespace: {}
    manager: keelson
    operation: Apply
    time: "2027-01-02T12:26:50Z"
  name: site
  namespace: stored-target
  resourceVersion: "295"
  uid: e7db7255-a997-40c3-9eaf-a76bdc07e753
---
apiVersion: v1
data:
  inventory: H4sIAAAAAAAAA52UXW/cKBSG/8roXMPUYAzGd/1IN6k2arRpq92McoHh4PHGYzsGTzaJ8t8rPBltVmpaaW/8cTjnwPPywiM00zCPUMENYheGfu1wDwRsZ9qd6SNUcG761mOIqxCHCd2bsB3GtTW9me6BwLZN4XuoHmFCO0wuQLVJ3/s2tEMPFSPQOqjAulw7CQRiu0OogGdc0YzRjH9hvOKyEmqtVX4FBOaA0y8nDsM82dQohVdsna0zILDDEEyTwkDAtQ2GhHBxGq74KT6cNf3ZR/qJAoE2vN+aKUIVpxkJhBEtVIDMysJIURq0uRYGCAxztMOy4lM0XdzewxN5ycef+ZSXtqhf5VMV42tV6v/Nx37C57Xfym3TfdPN3WXz5eFVPpYJldXM1M5rmzH7Y75rAl27ayNULHsiENBOGL8ulKXnnDklqLbeUWExp3WhPPVYcM5KUaul6dE+HzCatgvJHWZsv+F00Oyl2d7smenGrWFAYMIj9SPMy3wis6L2VlJnck+FsoJqREtRWC68Y1Ly5Ck7oYno3sYfGmsxle/wCJEVKAtXcprXmafCW0FNxnLKy9yqXJSonYGn55LnHVhWtxsiHhW13RwiToeOtTaitLmghVSMCi9zahhXtM65RSYzYesydXwpwgb2iXnP4JrATdu7FLpctAYC74fet825GdNob3YYRpOE2cDBLTSaqVky//v/nL0kHpa9vK7JQdANlDVThfA11VbnVOS+oJrzklpU3CgtDAqf5OLW18w7KhnXVORpo50RVJRCoXCydDmmrkcPbqA8v7i8+p19uKhPPs2/xT+AQPfnyeeTt+/2Hz+fn/H9X+9SwXGPX+jAyxII5AVP4w32OJl4GOrnriPpkbCGiIfLxbfYpXsG2Gjd7T/jShd3XXOzYndGe5xWrH8YhiiXg/pv7t+mz+Ttiu1Cf1uKV2uun74D5rzVIRQFAAA=
  version: Mg==
kind: Secret
metadata:
  annotations:
    applyset.kubernetes.io/additional-namespaces: ""
    applyset.kubernetes.io/contains-group-kinds: ConfigMap,Secret
    applyset.kubernetes.io/tooling: keelson/v2
    keelson.dev/deleted: "false"
    keelson.dev/members: "2"
    keelson.dev/updated: "2027-01-02T12:27:14.343Z"
  creationTimestamp: "2027-01-02T12:26:48Z"
  labels:
    applyset.kubernetes.io/id: applyset-JN2fRmNmsycjhbxHIeitpDCrSQY52PoGZQcXIX7is5Q-v1
    keelson.dev/inventory: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:version: {}
      f:metadata:
        f:annotations:
          f:applyset.kubernetes.io/additional-namespaces: {}
          f:applyset.kubernetes.io/contains-group-kinds: {}
          f:applyset.kubernetes.io/tooling: {}
          f:keelson.dev/deleted: {}
          f:keelson.dev/members: {}
        f:labels:
          f:applyset.kubernetes.io/id: {}
          f:keelson.dev/inventory: {}
      f:type: {}
    manager: keelson
    operation: Apply
    time: "2027-01-02T12:26:48Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:inventory: {}
      f:metadata:
        f:annotations:
          f:keelson.dev/updated: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:27:14Z"
  name: keelson.shop
  namespace: stored-target
  resourceVersion: "353"
  uid: 8f221d74-9cfd-4ce3-b57f-fe522184b71c
type: keelson.dev/inventory
---
apiVersion: v1
data:
  content: H4sIAAAAAAAEA6WSTY/UMAyG/4vP6dDvNrmyQosEJwRC2pmDk7jTMJ2kStIZtKP+d5QysCsh7YWbE8v268fvDQJOEQT0PNdKY5+1Q62yuq151mPXZLVq21L3fVkhAQPlbCQbQdzAyR+kYgDxdAOczTfywTgLAi4FMDgZq0HAF1KeIjA4U0SNEVOlxTOBgDC6GVYGIXpjjw/35IwhXJ1PxfQTz/NEWff9w/zRL49N9/AJ1pW9Me+9s4M5fsb57ZF/lFz+ii52+S4HBhecFgog4LYHT0fj7B7EHmjZA9tDMM+0vcMZp2n7iob89nUluYf1//Vlo3MnYIDWuojROBsStJGm8y6M77asgNlTZmyIOE0sxct89KgJ1nU9MBgxPDp3CiCiX4iBGtFvR3uNnsG/62tzpJD8EEYsm1b0ne5zxVXZcln1edFzxSUSp26oS610U6iBD01TD62uqcCukbrkBVHRKMqlekX0dueZDrsAgwQOBFxJbiYgG0w0FwLxdGCgcEZpJhNNOsYNToukF4cVu6pOhGaT7HdgcPRume/xYvGCZkI5bb1WBp4mwkCpj6eL+W3TgoEJX+/UxIBToJWB8nprk8IlRHc2z9sJXoioXpe6I9JDP/R1Waiu6nRR8op43XRV2+YaOSlZV6qUXSllN/S64KXSfUG8rNOyVxPHkSadxK+/ALQQkFyDAwAA
  header: eyJmb3JtYXQiOjEsInBhcnRzIjoxLCJzZWNyZXRzRGlnZXN0Ijoic2hhMjU2OjA1OTM4NzI4OWU2ZDIzY2E5MjZkMGRmMzdmYjQ4MDhiOTE2NDM5YTZlYjQwODgyYWFmZjMzNGQ0OTQxYTE4ODAifQ==
kind: Secret
metadata:
  annotations:
    keelson.dev/record: "{\"revision\":1,\"id\":\"cd39d6\",\"time\":\"2027-01-02T12:26:47.973Z\",\"user\":\"Manifest stored/shop.canary\",\"source\":\"shop 1.0.0\",\"message\":\"\",\"digest\":\"PHsZ2HezIgnIF-J-\",\"isChart\":true,\"spec\":\"e1c65a648aec394a\"}"
  creationTimestamp: "2027-01-02T12:26:48Z"
  labels:
    keelson.dev/history: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:content: {}
        f:header: {}
      f:metadata:
        f:annotations:
          f:keelson.dev/record: {}
        f:labels:
          f:keelson.dev/history: {}
      f:type: {}
    manager: keelson
    operation: Apply
    time: "2027-01-02T12:26:48Z"
  name: keelson.shop.v1.cd39d6
  namespace: stored-target
  resourceVersion: "279"
  uid: 32294c11-39f9-4f10-a681-0bba0285c4b2
type: keelson.dev/revision
---
apiVersion: v1
data:
  content: H4sIAAAAAAAEA6WSTY/UMAyG/4vP6dCm6eeVFVokOCEQ0s4cnMSdhukkVZLOoB31v6OUgV0JaS/cnFi2Xz9+bxBwitCD1NQNVc0zXaoiE1jXGTZFmRW6IdGpGmU5AAPlbCQbob+Bkz9IxQD90w1wNt/IB+Ms9HApgMHJWA09fCHlKQKDM0XUGDFVWjwT9BBGN8PKIERv7PHhnpwxhKvzqZh+4nmeKGu+f5g/+uWxah4+wbqyN+a9d3Ywx884vz3yj5LLX9HFrtjlwOCC00IBerjtwdPROLuHfg+07IHtIZhn2t7hjNO0fUVDfvu6ktzD+v/6stG5EzBAa13EaJwNCdpI03kXxndbtofZU2ZsiDhNLMXLfPSoCdZ1PTAYMTw6dwrQR78QAzWi3472Gj2Df9fX5kgh+SGMyKu6z/M2r6hshVBY5DUvKlnmjRBaCBJKal3Wiqu6q+paqRypqZXmFYqyHKoh714Tvd15psMuwCCBgx6uJDcTkA0mmgtB/3RgoHBGaSYTTTrGDU6LpBeHFbtSJEKzSfY7MDh6t8z3eLF4QTOhnLZeKwNPE2Gg1MfTxfy2KWdgwtc7tQ3TykB5vXVJ4RKiO5vn7QIvQFSruW6I9NAOreCFaspGF7wrqRNVU9Z1rrEjJUWpuGy4lM3Q6qLjSrcFdVykXa8mjiNNOmlffwEbHKHbggMAAA==
  header: eyJmb3JtYXQiOjEsInBhcnRzIjoxLCJzZWNyZXRzRGlnZXN0Ijoic2hhMjU2OjA1OTM4NzI4OWU2ZDIzY2E5MjZkMGRmMzdmYjQ4MDhiOTE2NDM5YTZlYjQwODgyYWFmZjMzNGQ0OTQxYTE4ODAifQ==
kind: Secret
metadata:
  annotations:
    keelson.dev/record: "{\"revision\":2,\"id\":\"7f6c5b\",\"time\":\"2027-01-02T12:27:12.789Z\",\"user\":\"Manifest stored/shop.canary\",\"source\":\"shop 1.1.0\",\"message\":\"\",\"digest\":\"f9fh6hglV9gwSgTz\",\"isChart\":true,\"spec\":\"10470b1abdf9c01c\"}"
  creationTimestamp: "2027-01-02T12:27:13Z"
  labels:
    keelson.dev/history: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:content: {}
        f:header: {}
      f:metadata:
        f:annotations:
          f:keelson.dev/record: {}
        f:labels:
          f:keelson.dev/history: {}
      f:type: {}
    manager: keelson
    operation: Apply
    time: "2027-01-02T12:27:13Z"
  name: keelson.shop.v2.7f6c5b
  namespace: stored-target
  resourceVersion: "345"
  uid: 824f9770-4ae8-43f6-a93c-4d152c28ecd4
type: keelson.dev/revision
---
apiVersion: v1
data:
  inventory: H4sIAAAAAAAAA4VTTWsbMRD9K2bOq0RafVl7akgLhcaHQtNAjA9aadYWWe9uJa2DG/zfi+wafCj0Js0bzbz3ZvQB2zjOEzTwhtincbjzeIAKXG/D3g4ZGljZIXSY8iLlMaK/TyHjnbODjUeoYBdK+AjNB0R0Y/QJmnU5H0IK4wANqyB4aEC3Fr2ECnLYIzRQ01oTygitf7C6qVUj6R0T9StUMCeM/22cxjm6Umia2z64e49TPx4XexuGT8uu49gKqGCPKdltSYMKfNhiKpK+PL0++qcZV4m00mlVyk3ooAHGGJfcUGkl5wJbqGCcsxvPlL+i7fPuCKdNBX3YhwwNo6cKErqI+fkscylNzTuKRCrjiPBOEeOEI4x2jirNWy3Mjb+fMdvQp2KfncJPjBfTbqdxf2C2n3aWQQURr7I/YD736xwaW9uOcOEMEZ55Yh2TRCnJOy6UksqWfhFtRv+Q/+W8WBbXux6vIriuqVSOkaUxNRGM12TpOkaQOq+RMe25g9PfJ9BAmcyZ3X7MCE2OMxaJc8oYLxVbY8XScUGk0oyITnFiWa1Jy2uHTFHh2mWpeGvCGg4MNhW8hcGX2+M4dGG7slMJDnaPabLFijVcFoRkG7eYr+gZKMQ21cWrNaD2ra6lJNYYTQR1nBi0HbFatd5RjVrykn5dlDVwuhrZi56/vzx8e27pU0GvQ7ghWhtZkC0OGG2+BIe57wuVMePlT3QB+/I9gB3sr3cRFka+99u3BXu3psO4YMPvccwKTpvTHwZZArWXAwAA
  version: Mg==
kind: Secret
metadata:
  annotations:
    applyset.kubernetes.io/additional-namespaces: ""
    applyset.kubernetes.io/contains-group-kinds: ConfigMap
    applyset.kubernetes.io/tooling: keelson/v2
    keelson.dev/deleted: "false"
    keelson.dev/members: "1"
    keelson.dev/updated: "2027-01-02T12:26:50.821Z"
  creationTimestamp: "2027-01-02T12:26:50Z"
  labels:
    applyset.kubernetes.io/id: applyset-l6kzvXqBlfBjAEFtN9DnOx9Q6wwvuks25FYo85v2RZI-v1
    keelson.dev/inventory: site
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:version: {}
      f:metadata:
        f:annotations:
          f:applyset.kubernetes.io/additional-namespaces: {}
          f:applyset.kubernetes.io/contains-group-kinds: {}
          f:applyset.kubernetes.io/tooling: {}
          f:keelson.dev/deleted: {}
          f:keelson.dev/members: {}
        f:labels:
          f:applyset.kubernetes.io/id: {}
          f:keelson.dev/inventory: {}
      f:type: {}
    manager: keelson
    operation: Apply
    time: "2027-01-02T12:26:50Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:inventory: {}
      f:metadata:
        f:annotations:
          f:keelson.dev/updated: {}
    manager: keelson
    operation: Update
    time: "2027-01-02T12:26:50Z"
  name: keelson.site
  namespace: stored-target
  resourceVersion: "296"
  uid: 85923f0e-569c-4dc6-9c4c-10fc0673b749
type: keelson.dev/inventory
---
apiVersion: v1
data:
  content: H4sIAAAAAAAEAzXMsQ6CMBRG4Xf55zYRBIGuzqwuhKGlF6hCS+hVB9J3N8a4nuQ7B6JeGApVWeelqQqZmUspi9FW0pzHWg5ZQyfKiRqyEBiCZ/IMdSCYOw0coboDenM32qMLHgqvDAIP5y0UrsGPbmr1BoGVWFvN+ou9XgkK0TEhCfzzTtPvQU+k1CeBt+N5psVCdX36AAErdwCuAAAA
  header: eyJmb3JtYXQiOjEsInBhcnRzIjoxLCJzZWNyZXRzRGlnZXN0Ijoic2hhMjU2OjRmNTNjZGExOGMyYmFhMGMwMzU0YmI1ZjlhM2VjYmU1ZWQxMmFiNGQ4ZTExYmE4NzNjMmYxMTE2MTIwMmI5NDUifQ==
kind: Secret
metadata:
  annotations:
    keelson.dev/record: "{\"revision\":1,\"id\":\"7baed5\",\"time\":\"2027-01-02T12:26:50.142Z\",\"user\":\"Manifest stored/site.canary\",\"source\":\"public/deploy main@8ff3eb4\",\"message\":\"\",\"digest\":\"ELZCdLueMs-b5c76\",\"spec\":\"111353905a5334eb\"}"
  creationTimestamp: "2027-01-02T12:26:50Z"
  labels:
    keelson.dev/history: site
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:content: {}
        f:header: {}
      f:metadata:
        f:annotations:
          f:keelson.dev/record: {}
        f:labels:
          f:keelson.dev/history: {}
      f:type: {}
    manager: keelson
    operation: Apply
    time: "2027-01-02T12:26:50Z"
  name: keelson.site.v1.7baed5
  namespace: stored-target
  resourceVersion: "291"
  uid: e1acd902-591b-4dd7-bbe6-63f9565f56d2
type: keelson.dev/revision
---
apiVersion: v1
data:
  password: ZXhhbXBsZS03WEZwSXJ1SDU3REw=
kind: Secret
metadata:
  creationTimestamp: "2027-01-02T12:26:50Z"
  labels:
    applyset.kubernetes.io/part-of: applyset-JN2fRmNmsycjhbxHIeitpDCrSQY52PoGZQcXIX7is5Q-v1
    keelson.dev/name: shop
    keelson.dev/namespace: stored-target
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:password: {}
      f:metadata:
        f:labels:
          f:applyset.kubernetes.io/part-of: {}
          f:keelson.dev/name: {}
          f:keelson.dev/namespace: {}
    manager: keelson
    operation: Apply
    time: "2027-01-02T12:26:50Z"
  name: shop
  namespace: stored-target
  resourceVersion: "288"
  uid: 8b1754fb-9c93-43f5-9228-ce72a794ae4f
type: Opaque
