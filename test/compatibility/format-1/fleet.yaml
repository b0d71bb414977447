apiVersion: v1
data:
  a.yaml: |
    apiVersion: v1
    data:
      k: v
    kind: ConfigMap
    metadata:
      name: router
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-25T14:36:54Z"
  name: ingress
  namespace: default
  resourceVersion: "272"
  uid: c983f637-c5e3-4a12-8c06-8551caed2350
---
apiVersion: keelson.dev/v1alpha1
kind: Fleet
metadata:
  creationTimestamp: "2026-12-25T14:36:54Z"
  finalizers:
  - keelson.dev/finalizer
  generation: 1
  name: ingress
  namespace: default
  resourceVersion: "293"
  uid: 2c5a8d62-9ee8-43e4-a6f0-e5930226e6a8
spec:
  clusters:
    matchLabels:
      env: prod
  departure: Delete
  rollout:
    maxFailures: 0
    rollback: true
    soak: 0s
    waves:
    - 1
    - 100%
  suspend: false
  template:
    adopt: false
    createNamespace: true
    deleteData: false
    deletion: Delete
    drift: Correct
    healthChecks:
    - apiVersion: v1
      current: "true"
      failed: data.k == 'bad'
      inProgress: "false"
      kind: ConfigMap
    interval: 1h
    maxDeletes: 50%
    recreate: true
    source:
      configMap:
        name: ingress
    suspend: false
    timeout: 2m
    variables:
      region: eu
    wait: true
status:
  clusters: 1
  conditions:
  - lastTransitionTime: "2026-12-25T14:36:54Z"
    message: revision 9261eabe32c2 is ready on 1 of 1 clusters
    observedGeneration: 1
    reason: RolledOut
    status: "True"
    type: Ready
  failed: 0
  lastGoodRevision: 9261eabe32c2
  observedGeneration: 1
  progressing: 0
  ready: 1
  revision: 9261eabe32c2
  rollout:
    lastGoodUID: a7709616-1b7e-4158-8713-a7a7dfc45255
    openedWave: 1
    revisionUID: a7709616-1b7e-4158-8713-a7a7dfc45255
  state: Ready
  unreachable: 0
  waiting: 0
  wave: 1/1
---
apiVersion: v1
data:
  revision.json.gz: H4sIAAAAAAAAAz2Qy27bMBBFfyW4QJENG0i0pVoEsrK3LbLKpuhiRA4twnphSDkBBP17ISnxlrxz55yZ4UN/ZRkl9AkGsSFdlMa7SttTqfPqyPaXtnVZkPPlsdYnnxengy7rrMqPpbe6Ongim2WHU1kVlavI0zGDQuJubCkxzAxyw5hgPLWRFawwJf5DHceRLMMkmVjBccuJL5TokdyewtDD4LL9QsFJ8CvpeRBhm6DQMLWpOTdsbxHm7wwawztL3AfvORTsJMKb4LoLCp5Cyw4GjhK93J5eX5+ea3LPUAj9mwxX4RhhsIFA4RZ6ty3tfbj+phHLvzWZWO7UwiBvoNDR5465ThbZDygI77bfknGKI69VX4YpdDxMK5juoHAnCVS3a8EM4euuwBMWhQ8K6VEzTGK309oHkZnRU8cwCP2G/7Knfla6zJlqPmirsSzL8h+PeKFg9QEAAA==
immutable: true
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T14:36:54Z"
  labels:
    keelson.dev/fleet: ingress
    keelson.dev/revision: 9261eabe32c2
  name: ingress.revision-9261eabe32c2
  namespace: default
  ownerReferences:
  - apiVersion: keelson.dev/v1alpha1
    controller: true
    kind: Fleet
    name: ingress
    uid: 2c5a8d62-9ee8-43e4-a6f0-e5930226e6a8
  resourceVersion: "277"
  uid: a7709616-1b7e-4158-8713-a7a7dfc45255
type: keelson.dev/revision
---
apiVersion: v1
data:
  a.yaml: |
    apiVersion: v1
    data:
      k: v
    kind: ConfigMap
    metadata:
      name: router
immutable: true
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-25T14:36:54Z"
  labels:
    keelson.dev/fleet: ingress
    keelson.dev/revision: 9261eabe32c2
  name: ingress.source-9261eabe32c2
  namespace: default
  ownerReferences:
  - apiVersion: keelson.dev/v1alpha1
    controller: true
    kind: Fleet
    name: ingress
    uid: 2c5a8d62-9ee8-43e4-a6f0-e5930226e6a8
  resourceVersion: "275"
  uid: 5a84c1a6-97a6-4331-80f4-477c5100dd50
---
apiVersion: keelson.dev/v1alpha1
kind: Manifest
metadata:
  creationTimestamp: "2026-12-25T14:36:54Z"
  finalizers:
  - keelson.dev/finalizer
  generation: 1
  labels:
    keelson.dev/fleet: ingress
    keelson.dev/revision: 9261eabe32c2
    keelson.dev/selector: 3aea55da9861
  name: ingress.prod
  namespace: default
  ownerReferences:
  - apiVersion: keelson.dev/v1alpha1
    controller: true
    kind: Fleet
    name: ingress
    uid: 2c5a8d62-9ee8-43e4-a6f0-e5930226e6a8
  resourceVersion: "292"
  uid: 6b90f1d1-1e58-4fda-a7e5-ec9520f2dea3
spec:
  adopt: false
  cluster:
    secret: prod
  createNamespace: true
  deleteData: false
  deletion: Delete
  drift: Correct
  healthChecks:
  - apiVersion: v1
    current: "true"
    failed: data.k == 'bad'
    inProgress: "false"
    kind: ConfigMap
  interval: 1h
  maxDeletes: 50%
  recreate: true
  setName: ingress
  source:
    configMap:
      name: ingress.source-9261eabe32c2
  suspend: false
  timeout: 2m
  variables:
    region: eu
  wait: true
status:
  appliedDigest: sha256:34f5f11c4972f7e58f7220cac34417b50759f9314ecafcca92ce1b219b96f58b
  conditions:
  - lastTransitionTime: "2026-12-25T14:36:54Z"
    message: 1 object applied
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  observedGeneration: 1
  revision: sha256:678f7c73d9484ee3458fffcafb7ea2dc712a45cab0efdb9ef002039e8d2c3278
  state: Ready
