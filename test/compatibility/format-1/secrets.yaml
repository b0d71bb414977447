apiVersion: v1
items:
- apiVersion: v1
  data:
    password: aHVudGVyMjI=
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-29T05:54:34Z"
    labels:
      applyset.kubernetes.io/part-of: applyset-E0vp6lq8_Q3tW03W8VN0mLg0lo-YxUoOO-ZEUHM6aRI-v1
      keelson.dev/name: vault
      keelson.dev/namespace: default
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
      time: "2026-12-29T05:54:34Z"
    name: login
    namespace: default
    resourceVersion: "220"
    uid: 67b01007-8842-4ae8-9470-32c37c9d5755
  type: Opaque
- apiVersion: v1
  data:
    k: v
  kind: ConfigMap
  metadata:
    creationTimestamp: "2026-12-29T05:54:34Z"
    labels:
      applyset.kubernetes.io/part-of: applyset-E0vp6lq8_Q3tW03W8VN0mLg0lo-YxUoOO-ZEUHM6aRI-v1
      keelson.dev/name: vault
      keelson.dev/namespace: default
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:data:
          f:k: {}
        f:metadata:
          f:labels:
            f:applyset.kubernetes.io/part-of: {}
            f:keelson.dev/name: {}
            f:keelson.dev/namespace: {}
      manager: keelson
      operation: Apply
      time: "2026-12-29T05:54:34Z"
    name: settings
    namespace: default
    resourceVersion: "221"
    uid: 49b31e5e-8c43-47d8-8965-04457db0262b
- apiVersion: v1
  data:
    inventory: H4sIAAAAAAAAA02QwWrDMBBE/2XPUpFlKbJ8LQR6KCkthJaQgyythYgiGcvOxeTfi9IWehmWfbMDOxv4Oa8T9HBBjCWnJ4c3IGCmcMS5hJygP8GtAVLlTOASkqurD7QzLkDgOacx+FczVZrMFctkLFaLw9GssXr+pl9HhTH7kIBAwWUJyZfK1vCI3qmBNYwp2nWCU2Gwo1ooRltuW2W1k0pKICD00DYokXZWtFQo19FO7yRlQkjlBsZ3fKipLngsSw22h72WjRrpZ3zZ36wGAq3+iteDUEcl6Jt7v9SDGUteZ4v/CuCcAQHOHxV4TDib5QelNUZSpf6WFyzQn7Y72e7n+zdxyQonXAEAAA==
    version: MQ==
  kind: Secret
  metadata:
    annotations:
      applyset.kubernetes.io/additional-namespaces: ""
      applyset.kubernetes.io/contains-group-kinds: ConfigMap,Secret
      applyset.kubernetes.io/tooling: keelson/v1
      keelson.dev/members: "2"
      keelson.dev/updated: "2026-12-29T05:54:35.056Z"
    creationTimestamp: "2026-12-29T05:54:34Z"
    labels:
      applyset.kubernetes.io/id: applyset-E0vp6lq8_Q3tW03W8VN0mLg0lo-YxUoOO-ZEUHM6aRI-v1
      keelson.dev/inventory: vault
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
            f:keelson.dev/members: {}
          f:labels:
            f:applyset.kubernetes.io/id: {}
            f:keelson.dev/inventory: {}
        f:type: {}
      manager: keelson
      operation: Apply
      time: "2026-12-29T05:54:34Z"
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
      time: "2026-12-29T05:54:35Z"
    name: keelson.vault
    namespace: default
    resourceVersion: "223"
    uid: e7c7be77-1f5b-4977-bc49-06b75e9186fe
  type: keelson.dev/inventory
kind: List
metadata:
  resourceVersion: ""
