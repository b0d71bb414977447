apiVersion: v1
data:
  app.json: '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"app"},"data":{"k":"bad"}}'
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-29T05:28:46Z"
  name: files
  namespace: platform
  resourceVersion: "255"
  uid: 4949c130-3fa6-4963-8382-7f5065a50c9f
---
apiVersion: keelson.dev/v1alpha1
kind: Fleet
metadata:
  annotations:
    keelson.dev/checkpoint: shop.rollout-fbfec8f78fa3
  creationTimestamp: "2026-12-29T05:28:46Z"
  finalizers:
  - keelson.dev/finalizer
  generation: 1
  name: shop
  namespace: platform
  resourceVersion: "282"
  uid: d4f5a480-dcc9-4d42-b3af-0e32282e4bba
spec:
  clusters:
    matchLabels:
      env: prod
  departure: Orphan
  rollout:
    maxFailures: 0
    rollback: true
    soak: 0s
    waves:
    - 1
    - 2
  suspend: false
  template:
    adopt: false
    createNamespace: true
    deleteData: false
    deletion: Delete
    drift: Correct
    healthChecks:
    - apiVersion: v1
      current: data.k != 'slow'
      failed: data.k == 'bad'
      kind: ConfigMap
    interval: 10m
    recreate: false
    source:
      configMap:
        name: files
    suspend: false
    timeout: 5m
    wait: true
status:
  clusters: 3
  conditions:
  - lastTransitionTime: "2026-12-29T05:29:03Z"
    message: |-
      revision ba0b4bae330b gave way to 850660876faa until the template or source changes: failed on c0: 1 object is not healthy
        ConfigMap/platform/app: failed: the check's failed expression is true
    observedGeneration: 1
    reason: RolledBack
    status: "False"
    type: Ready
  - lastTransitionTime: "2026-12-29T05:29:08Z"
    message: |-
      revision ba0b4bae330b gave way to 850660876faa until the template or source changes: failed on c0: 1 object is not healthy
        ConfigMap/platform/app: failed: the check's failed expression is true
    observedGeneration: 1
    reason: RolledBack
    status: "True"
    type: Stalled
  failed: 0
  lastGoodRevision: 850660876faa
  observedGeneration: 1
  progressing: 0
  ready: 3
  revision: ba0b4bae330b
  rollout:
    fleetUID: d4f5a480-dcc9-4d42-b3af-0e32282e4bba
    lastGoodUID: 9a12641a-9395-406a-b089-c912c4298aa1
    openedWave: 1
    rejection: |-
      failed on c0: 1 object is not healthy
        ConfigMap/platform/app: failed: the check's failed expression is true
    revisionUID: f389c48b-2b3a-447b-be62-d4bea3ed25a9
  state: Error
  unreachable: 0
  waiting: 0
  wave: 1/3
---
apiVersion: v1
data:
  revision.json.gz: H4sIAAAAAAAAA0VRu27DMBD7lZRLFjWw1Vi2BWRK1nbsUnS4SKdEiF+Q5GQI/O+FnTYd70iC5N0dzncnDkPwXYJGPJMslC4N2zeV17XKVOlyVcutJVNz7qR0UlXKmCLbyqrmoqi2MivLaltJqUqV1/boLAQSt0NDiaHvINsPCdpRE1nABKbEH9RyHMgwdAojC1huOPGBEj2Zy8r3HTQOCwoBG7ybk+77ENgkCJyZmnTen9lcIvTXHTT4Tw7xIbzmEDBjCLwUtJRoc1m97Fbr2PS3NQQc+YbtP7bbrdZHsjN08Z1dvDrnT+80YPoW8F3icKUGGnnWQiDwo9IzdxzjwLPyd06+5X6c7YuZfyOf/lrHfgxmOZJ5mug7Omp5eUc/bB6U16rIlMqqUjkiTNM0/QBDoDWzvAEAAA==
immutable: true
kind: Secret
metadata:
  annotations:
    keelson.dev/fleet-uid: d4f5a480-dcc9-4d42-b3af-0e32282e4bba
  creationTimestamp: "2026-12-29T05:28:49Z"
  labels:
    keelson.dev/fleet: shop
    keelson.dev/revision: 850660876faa
  name: shop.revision-850660876faa
  namespace: platform
  resourceVersion: "223"
  uid: 9a12641a-9395-406a-b089-c912c4298aa1
type: keelson.dev/revision
---
apiVersion: v1
data:
  revision.json.gz: H4sIAAAAAAAAA0VRu27DMAz8lZRLFrWQIz8FZErWduxSdKAkKhbihyDJyWD43ws7bTqSd4e7I2ewbrhQ8MENCSTEFg9FKZWwyghhypofDsLauim50aUpKquRVySwFE2u6qIRhmcVp6YSTVXnubEmy2wFDBL1vsNEIGdAM/oE0mIXiYEOhIk+sKfoURPIFCZiYKijRGdM+GRuKzcOIOG8ocDABGfXpKcxBNIJGLSEXWpPLelrBPk1A3r3SSE+hLcMGOgpBNoKGkz4dt29HHf72I33PTCw6Doy/9jxuNsrNCt0dYPZvAbrLu/oYflm4IZE4YYdSMh4DwwCPSo9c8cpelqVv3NyPY3Tal+s/Du69Nc6jlPQ25H000TOMGBP2ztG//agvCrkKldIQnAFy7IsP7KGaoS8AQAA
immutable: true
kind: Secret
metadata:
  annotations:
    keelson.dev/fleet-uid: d4f5a480-dcc9-4d42-b3af-0e32282e4bba
  creationTimestamp: "2026-12-29T05:29:03Z"
  labels:
    keelson.dev/fleet: shop
    keelson.dev/revision: ba0b4bae330b
  name: shop.revision-ba0b4bae330b
  namespace: platform
  resourceVersion: "259"
  uid: f389c48b-2b3a-447b-be62-d4bea3ed25a9
type: keelson.dev/revision
---
apiVersion: v1
data:
  rollout.json.gz: H4sIAAAAAAAAA22ST4/UMAzFv0rkC5eGzf8muSGQEAcuCISEuDiJsy2UtmozI9BqvjvqzApY4Pri97P9nAeoy/YNG0TZwY5nKi8aRFBCOS4VV+G9sFGFKNxz4/pP0MHesJ12iA+w0Xncx2WGCAlFMglJa5Gggwn39npZyrvfFd4K54TvXUWEDrZlmpZTOzB1Imof3ryCCMVUi8YLXnIO3BSjeNJYuSCtlFdkUrqaH7E3U9U+ZOMTV0kjN6ZPPJFTvJhEqKkoi+GPmW6mgFI5I5EHHSw3wiFPwgeeg1TZqOAR5bXTF8rttkHFcaLClpllEZlkSzre2LizeWlsIJza8OPzzNjLZa7j/Vtc79YJ25HvHa5rZDdAZG0glgfKX5/tjxqj7+tG+7HTwWvbiaCDZaWZykc8E0R5uXRQxnva2zX7J3FG2AdU1sWae22CtrWn3iIarwVq3dfeaiRrZJFCa51z6k31mTChQJWcd8YqL/1xuieX/AVWWkkrszEFkRCd0zW5pL2mYpPXRKqUakhY21sva0aJWYiQMVuvhK9w6SBPp73Rdh0/i3+/RJb/0dTf2uXyExbk2aSzAgAA
kind: Secret
metadata:
  annotations:
    keelson.dev/fleet-uid: d4f5a480-dcc9-4d42-b3af-0e32282e4bba
  creationTimestamp: "2026-12-29T05:28:50Z"
  labels:
    keelson.dev/fleet: shop
  name: shop.rollout-fbfec8f78fa3
  namespace: platform
  resourceVersion: "273"
  uid: 5841eef2-a21f-4656-a415-7954100620b6
type: keelson.dev/rollout
---
apiVersion: v1
data:
  app.json: eyJhcGlWZXJzaW9uIjoidjEiLCJraW5kIjoiQ29uZmlnTWFwIiwibWV0YWRhdGEiOnsibmFtZSI6ImFwcCJ9LCJkYXRhIjp7ImsiOiJ2MSJ9fQ==
immutable: true
kind: Secret
metadata:
  annotations:
    keelson.dev/binary-keys: ""
    keelson.dev/fleet-uid: d4f5a480-dcc9-4d42-b3af-0e32282e4bba
  creationTimestamp: "2026-12-29T05:28:51Z"
  labels:
    keelson.dev/fleet: shop
    keelson.dev/revision: 850660876faa
  name: shop.source-850660876faa
  namespace: platform
  resourceVersion: "229"
  uid: e52a261d-0160-49bd-a042-d810cffebc1f
type: keelson.dev/source
---
apiVersion: v1
data:
  app.json: eyJhcGlWZXJzaW9uIjoidjEiLCJraW5kIjoiQ29uZmlnTWFwIiwibWV0YWRhdGEiOnsibmFtZSI6ImFwcCJ9LCJkYXRhIjp7ImsiOiJiYWQifX0=
immutable: true
kind: Secret
metadata:
  annotations:
    keelson.dev/binary-keys: ""
    keelson.dev/fleet-uid: d4f5a480-dcc9-4d42-b3af-0e32282e4bba
  creationTimestamp: "2026-12-29T05:29:04Z"
  labels:
    keelson.dev/fleet: shop
    keelson.dev/revision: ba0b4bae330b
  name: shop.source-ba0b4bae330b
  namespace: platform
  resourceVersion: "264"
  uid: 4b098362-8d01-4437-90b4-6f170b48994e
type: keelson.dev/source
