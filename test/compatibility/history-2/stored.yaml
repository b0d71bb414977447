apiVersion: v1
items:
- apiVersion: v1
  data:
    k: v
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-02T13:09:05Z"
    labels:
      applyset.kubernetes.io/part-of: applyset-Qlhc01dWJJONXxiCXGwjroEdtpbDNSxL0jp2j5kDarc-v1
      keelson.dev/name: notes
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
      time: "2027-01-02T13:09:05Z"
    name: notes-same
    namespace: default
    resourceVersion: "1645"
    uid: e6d5f71b-0102-44e2-be92-b8b18d2e9095
- apiVersion: v1
  data:
    k: "2"
  kind: ConfigMap
  metadata:
    creationTimestamp: "2027-01-02T13:09:05Z"
    labels:
      applyset.kubernetes.io/part-of: applyset-Qlhc01dWJJONXxiCXGwjroEdtpbDNSxL0jp2j5kDarc-v1
      keelson.dev/name: notes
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
      time: "2027-01-02T13:09:06Z"
    name: notes-edited
    namespace: default
    resourceVersion: "1651"
    uid: c739e295-0848-4c40-be52-3f7fecf8e2ef
- apiVersion: v1
  data:
    content: H4sIAAAAAAAEA03OvU7DMBSG4Vuxvtke8kNpz8rMytJ0OLFPqElzXGErHSLfO4oQFfMrPXo3ZL4VEI4je//Ck2PfjK5v5eTGvnt1Rz81h747hU5aWPikRbSANqTxS3zJoDP4Hj/kO8ekZNZm0DlqIPOWdIqf73wfdJHCgQvToMYoL0JGU5HsMi8y6DPNZNZBYbd/JAhrA4sdBeGpwuKP3Xd2FYRfVkIsElAtdnrPMwgtar1Ui0cs16vcAuh8qT+X0VRlAgEAAA==
    header: eyJmb3JtYXQiOjIsInBhcnRzIjoxLCJzZWNyZXRzRGlnZXN0Ijoic2hhMjU2OjRmNTNjZGExOGMyYmFhMGMwMzU0YmI1ZjlhM2VjYmU1ZWQxMmFiNGQ4ZTExYmE4NzNjMmYxMTE2MTIwMmI5NDUifQ==
  kind: Secret
  metadata:
    annotations:
      keelson.dev/record: '{"revision":2,"id":"f33da3","time":"2027-01-02T13:09:06.086Z","user":"sandbox-admin","source":"input.yaml","message":"","digest":"W8M_NzpXhRPcXaAj"}'
    creationTimestamp: "2027-01-02T13:09:06Z"
    labels:
      keelson.dev/history: notes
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
      time: "2027-01-02T13:09:06Z"
    name: keelson.notes.v2.f33da3
    namespace: default
    resourceVersion: "1649"
    uid: 2dc1952f-a293-4a77-8331-2c8f5d1876b7
  type: keelson.dev/revision
- apiVersion: v1
  data:
    content: H4sIAAAAAAAEA6XMvQ7CIBiF4Xs5MyTakCKszq4ujQM/n4ptoZEvOjTcu+ng4up48uY8K6qbGBZeB31QppPaeC2VCr00RnnZh6hV53eK+h0EQslMmWFXFP+gwBV2WOGWdKZnTSXD4rWHwJhyhMWx5Gu6ndwCgZnYRcduO2c3EyxyYaqybqMJfOO4IWhN/AtTTEzxl96jtUsTeCe+32mKsMOlfQBc11+TCQEAAA==
    header: eyJmb3JtYXQiOjIsInBhcnRzIjoxLCJzZWNyZXRzRGlnZXN0Ijoic2hhMjU2OjRmNTNjZGExOGMyYmFhMGMwMzU0YmI1ZjlhM2VjYmU1ZWQxMmFiNGQ4ZTExYmE4NzNjMmYxMTE2MTIwMmI5NDUifQ==
  kind: Secret
  metadata:
    annotations:
      keelson.dev/record: '{"revision":1,"id":"fc0713","time":"2027-01-02T13:09:05.627Z","user":"sandbox-admin","source":"input.yaml","message":"","digest":"fzqxWFFhvD-ECWWS"}'
    creationTimestamp: "2027-01-02T13:09:05Z"
    labels:
      keelson.dev/history: notes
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
      time: "2027-01-02T13:09:05Z"
    name: keelson.notes.v1.fc0713
    namespace: default
    resourceVersion: "1643"
    uid: 4f144761-9704-4fff-864c-1c52565f528c
  type: keelson.dev/revision
- apiVersion: v1
  data:
    inventory: H4sIAAAAAAAAA61SS08bMRD+K2jOdmR733uj0MABKkhbFhpFyLs7Tkw262XtzQvlv1cOQeJQ9VD1Mpr3983jDea9GTrIYYnYWNOOalwDgYW2zvQ7yN+gx8r0tYV86vW1ttq0kHMCuoYcVMUSHgABp1cIOQgmEso4ZeIHD3KW5SwaxSL5BQQGiz3kYGVbl2ZLZb3SLRCwZugrX6rbbnCjnVw1QGCF1sq5dwOBWs/ROo+2f90W4/FifUm/XhTFdyBgBleZI/Q1ysYtdnAgn4mKD6JBUMu/Eo1HLI3/E9EivX3+tu8eF5O76lGev/yZ6IxAo1faQc7ZgYDFqkf380hXVjxQdYQ0iBSjYZZENFUyo0IlaVQGSRVFCARkpx+wf590CmsOxIsZgaVua++6MK3S81vZAfmkzwi0coW2k36gKdSo5NA4P8FJO2X4YGscWmq9RU4G1tph7ZMGfYTBuI5UwkvKOBM0DFHQEjNBy7TkaS0wY1kEBKokyFBkEWVpmNKwChktMRI0UInCSqUoUPmuH3ucwrabXLO4G1eTydPNpLS+ydNyZTb3Gu9e7h+KL9IX9Ph+nU/L4HHoIXkcHRcyxxZ76d6D7dA0xIvZaaLjdyuNjX90iDlm2fIsizbNfHnGNzJT2J/xdm+Mi/0L4dZdfpwaHc92/Wbx+uTGz4ldHP/v31pd2ZsrKs51mKjC6uIKDrPDb6oec1miAwAA
    version: Mg==
  kind: Secret
  metadata:
    annotations:
      applyset.kubernetes.io/additional-namespaces: ""
      applyset.kubernetes.io/contains-group-kinds: ConfigMap
      applyset.kubernetes.io/tooling: keelson/v2
      keelson.dev/deleted: "false"
      keelson.dev/members: "2"
      keelson.dev/updated: "2027-01-02T13:09:06.147Z"
    creationTimestamp: "2027-01-02T13:09:05Z"
    labels:
      applyset.kubernetes.io/id: applyset-Qlhc01dWJJONXxiCXGwjroEdtpbDNSxL0jp2j5kDarc-v1
      keelson.dev/inventory: notes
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
      time: "2027-01-02T13:09:05Z"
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
      time: "2027-01-02T13:09:06Z"
    name: keelson.notes
    namespace: default
    resourceVersion: "1653"
    uid: ac13fd5e-35f0-4975-8fa9-2f785b37c55e
  type: keelson.dev/inventory
kind: List
metadata:
  resourceVersion: ""
