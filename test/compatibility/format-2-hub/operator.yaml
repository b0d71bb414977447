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
  creationTimestamp: "2027-01-02T12:27:19Z"
  labels:
    kubernetes.io/metadata.name: stored-operator
  name: stored-operator
  resourceVersion: "360"
  uid: baf58209-e95b-4e0b-baa5-d320266f28cb
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: stored.example.com/v1
kind: Widget
metadata:
  creationTimestamp: "2027-01-02T12:27:21Z"
  finalizers:
  - example.com/finalizer
  generation: 1
  managedFields:
  - apiVersion: stored.example.com/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        .: {}
        f:k: {}
    manager: kubectl
    operation: Update
    time: "2027-01-02T12:27:21Z"
  - apiVersion: stored.example.com/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:finalizers:
          .: {}
          v:"example.com/finalizer": {}
    manager: operator
    operation: Update
    time: "2027-01-02T12:27:21Z"
  - apiVersion: stored.example.com/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:appliedDigest: {}
        f:conditions: {}
        f:objects: {}
        f:observedGeneration: {}
        f:ownedObjects: {}
        f:revision: {}
        f:setName: {}
        f:setNamespace: {}
        f:state: {}
        f:storedRevisions: {}
    manager: operator
    operation: Update
    subresource: status
    time: "2027-01-02T12:27:22Z"
  name: w
  namespace: stored-operator
  resourceVersion: "374"
  uid: 3e3a6ecc-094a-423a-92bf-13142a451f48
spec:
  k: v
status:
  appliedDigest: sha256:a9d0923fbf7f5326e0a8c13626ee084817707b43863ded5ac3912f43a979a9e6
  conditions:
  - lastTransitionTime: "2027-01-02T12:27:22Z"
    message: 2 objects applied
    observedGeneration: 1
    reason: Ready
    status: "True"
    type: Ready
  objects: 2
  observedGeneration: 1
  ownedObjects: 2
  revision: sha256:ffe5287cdbf607d14e7a62cd02285322494f9e9399be9cdbcb95f5e6677cdfeb
  setName: widget-w-c47c57fc
  setNamespace: stored-operator
  state: Ready
  storedRevisions: 1:oHbcB4ZXvOCS_ipNEGvoBD
---
apiVersion: v1
data:
  k: v
kind: ConfigMap
metadata:
  creationTimestamp: "2027-01-02T12:27:22Z"
  labels:
    applyset.kubernetes.io/part-of: applyset-y0H1mDCxUGZwn4GfCeDB_ksIQhGxqS8UxXbf9vVfuCE-v1
    example.com/name: widget-w-c47c57fc
    example.com/namespace: stored-operator
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:k: {}
      f:metadata:
        f:labels:
          f:applyset.kubernetes.io/part-of: {}
          f:example.com/name: {}
          f:example.com/namespace: {}
        f:ownerReferences:
          k:{"uid":"3e3a6ecc-094a-423a-92bf-13142a451f48"}: {}
    manager: operator
    operation: Apply
    time: "2027-01-02T12:27:22Z"
  name: app
  namespace: stored-operator
  ownerReferences:
  - apiVersion: stored.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Widget
    name: w
    uid: 3e3a6ecc-094a-423a-92bf-13142a451f48
  resourceVersion: "370"
  uid: 33cc4832-ec9a-484a-a419-e102b5899803
---
apiVersion: v1
kind: Secret
metadata:
  creationTimestamp: "2027-01-02T12:27:22Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:ownerReferences:
          .: {}
          k:{"uid":"3e3a6ecc-094a-423a-92bf-13142a451f48"}: {}
      f:type: {}
    manager: operator
    operation: Update
    time: "2027-01-02T12:27:22Z"
  name: keelson.owner.3e3a6ecc-094a-423a-92bf-13142a451f48
  namespace: stored-operator
  ownerReferences:
  - apiVersion: stored.example.com/v1
    kind: Widget
    name: w
    uid: 3e3a6ecc-094a-423a-92bf-13142a451f48
  resourceVersion: "373"
  uid: a0ca12a4-cbb6-4760-b4be-969e66d49acb
type: keelson.dev/owner
---
apiVersion: v1
data:
  inventory: H4sIAAAAAAAAA6WTS0/cMBSF/8rorm2IHyGPHYIFReqDUqjKiMWNc5NxJ4mDk3mi+e+VM0WiqGpVdRNFx/Y953xOnqH2btVDDrTFtm/oxLgWGJgGbYvdCDl8tWVN42wYnaeSu548js6fboDBwgZ1B/kzeDLOlwPk8/C+toN1HeSCgS0hh1SmhY6BwWhbghxkJBMeCR7JL0LmMsmlPFFKPgCD1UD+z66DW3kTprjiO5lxAAYtDQPWQQMGpa1pCMkvv+w/7MT62+3iCYvLCwMM3Go0bopwRdiMix0cHhk0trUj5CI6MBjIeBrvptgmU1SqJOVlmqZcozS8oLLgQmRKZxTFWCavYF3SiLYZAg7s7T35IwQ4ljh5Rfh0LYCBp5cqz7CaDBUpPCNjeJRp5Foq5JksKi6U0BJ1LCqdBkNPOFJ5Pv4WpXiAw4H9EmEOk+FawCODpe3KIF24rrL1e+yBwe3UOqx22NLQY0g1hzf4A/w3ys8TYTP2YVLjatsFeWo0B6WM0amSnEyGXKcaOWqRcRKRLOI0y9JIAQMyiSiLKOFCInKdoOJZFGMAkemiSoSMZZj6crlz+PT5ZifMfbXfRdfX7+72wODeXtmt/pg2N08PG4Xn4cAL5FcsVBIBA5VMNGrqQpXjUrdqGhYeoZYb6fg9u01H/u5fLqiy1ISfAc4EZdlylsWbpl7OdpRsFm4mfJfqbj8TC79dVggH9l8eojfl07b/m8nj4Qf6vHs57QMAAA==
  version: Mg==
kind: Secret
metadata:
  annotations:
    applyset.kubernetes.io/additional-namespaces: ""
    applyset.kubernetes.io/contains-group-kinds: ConfigMap,Secret
    applyset.kubernetes.io/tooling: keelson/v2
    keelson.dev/deleted: "false"
    keelson.dev/members: "2"
    keelson.dev/updated: "2027-01-02T12:27:22.563Z"
  creationTimestamp: "2027-01-02T12:27:22Z"
  labels:
    applyset.kubernetes.io/id: applyset-y0H1mDCxUGZwn4GfCeDB_ksIQhGxqS8UxXbf9vVfuCE-v1
    keelson.dev/inventory: widget-w-c47c57fc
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
    manager: operator
    operation: Apply
    time: "2027-01-02T12:27:22Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:inventory: {}
      f:metadata:
        f:annotations:
          f:keelson.dev/updated: {}
    manager: operator
    operation: Update
    time: "2027-01-02T12:27:22Z"
  name: keelson.widget-w-c47c57fc
  namespace: stored-operator
  resourceVersion: "372"
  uid: c93ed378-d888-4a2c-bedb-119349e05ad7
type: keelson.dev/inventory
---
apiVersion: v1
data:
  content: H4sIAAAAAAAEA32OsU7EMBBE/2VqR+J8ETm5hZYKieZ0xcZeEnO5tWUvXBH535El6BDtaN6b2VFpUzhM9mCPJ38cfJjsMBLPw2z9OAT7OJ7myT9M4QADn0RZFG5Hmj/Ya4U776Ac37jUmAQOX714jRLg8JTkPS4vlGFwY6VASh0WujEcKGc0g9/02mm0Zv4xvrIvrH/rtrRE6cKqJcry/DOWqdZ7Kv3P+inKxVq0dmkG96jryluAO1/aN3UCFHwMAQAA
  header: eyJmb3JtYXQiOjEsInBhcnRzIjoxLCJzZWNyZXRzRGlnZXN0Ijoic2hhMjU2OmYyYzMxMzYyMzk2MzE4YTQxMjBhOWIwYjQ1Y2VmODM1NjViNTk4MGE4YTVlYjQ1NjdhYmU4ZmU1MTlmMmI3OTQifQ==
kind: Secret
metadata:
  annotations:
    keelson.dev/record: "{\"revision\":1,\"id\":\"828b45\",\"time\":\"2027-01-02T12:27:22.332Z\",\"user\":\"Widget stored-operator/w\",\"source\":\"objects\",\"message\":\"\",\"digest\":\"DTzNy1vYShqabDCc\"}"
  creationTimestamp: "2027-01-02T12:27:22Z"
  labels:
    keelson.dev/history: widget-w-c47c57fc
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
    manager: operator
    operation: Apply
    time: "2027-01-02T12:27:22Z"
  name: keelson.widget-w-c47c57fc.v1.828b45
  namespace: stored-operator
  resourceVersion: "369"
  uid: 15fdb5a9-8672-4c80-9ba4-56958c92546d
type: keelson.dev/revision
---
apiVersion: v1
data:
  password: aHVudGVyMjI=
kind: Secret
metadata:
  creationTimestamp: "2027-01-02T12:27:22Z"
  labels:
    applyset.kubernetes.io/part-of: applyset-y0H1mDCxUGZwn4GfCeDB_ksIQhGxqS8UxXbf9vVfuCE-v1
    example.com/name: widget-w-c47c57fc
    example.com/namespace: stored-operator
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:password: {}
      f:metadata:
        f:labels:
          f:applyset.kubernetes.io/part-of: {}
          f:example.com/name: {}
          f:example.com/namespace: {}
        f:ownerReferences:
          k:{"uid":"3e3a6ecc-094a-423a-92bf-13142a451f48"}: {}
    manager: operator
    operation: Apply
    time: "2027-01-02T12:27:22Z"
  name: login
  namespace: stored-operator
  ownerReferences:
  - apiVersion: stored.example.com/v1
    blockOwnerDeletion: true
    controller: true
    kind: Widget
    name: w
    uid: 3e3a6ecc-094a-423a-92bf-13142a451f48
  resourceVersion: "371"
  uid: ec71db07-12aa-47a3-905a-09494bf71252
type: Opaque
