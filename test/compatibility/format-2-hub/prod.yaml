apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2027-01-02T12:25:20Z"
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
    time: "2027-01-02T12:25:20Z"
  name: kube-system
  resourceVersion: "3"
  uid: dd3f6a6b-1b95-40aa-95b7-1775a7d99457
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
kind: Namespace
metadata:
  creationTimestamp: "2027-01-02T12:26:57Z"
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
    time: "2027-01-02T12:26:57Z"
  name: stored-target
  resourceVersion: "974"
  uid: f0463f3c-0be0-4e23-8927-1b1d18ab807d
spec:
  finalizers:
  - kubernetes
status:
  phase: Active
---
apiVersion: v1
data:
  values: "{\"region\":\"us\",\"size\":\"large\",\"tier\":\"web\"}"
  version: 1.0.0
kind: ConfigMap
metadata:
  creationTimestamp: "2027-01-02T12:26:58Z"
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
    time: "2027-01-02T12:26:58Z"
  name: shop
  namespace: stored-target
  resourceVersion: "982"
  uid: dddfe209-0eb4-445a-844d-b81dd1606617
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    keelson.dev/hook-run: dd5ac7e49e5e pre-install 0
  creationTimestamp: "2027-01-02T12:26:58Z"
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
    time: "2027-01-02T12:26:58Z"
  name: shop-hook
  namespace: stored-target
  resourceVersion: "979"
  uid: fa6b7a21-4671-4ae0-890d-206557e94bcd
---
apiVersion: v1
data:
  region: us
kind: ConfigMap
metadata:
  creationTimestamp: "2027-01-02T12:27:03Z"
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
    time: "2027-01-02T12:27:03Z"
  name: site
  namespace: stored-target
  resourceVersion: "1038"
  uid: e15205df-e114-4873-bb11-2fb0061b33be
---
apiVersion: v1
data:
  inventory: H4sIAAAAAAAAA4WTWY/TMBDHv0o1z3axHSeO84YAcWgLy7VCVPswiSdt2DTJ2k45Vv3uyO1WKhKIlxxz/GfmN/YDbPw4T1DBHVEfxmHpaA8Mmh67HQ4RKljh0LUU4iLE0ZN7ErbjtJz86IDBtkvGn1A9gKdm9C5AtU7f+y504wCVZNA5qKC1TjkBDGK3I6hACWW4kFyoT1JVqqhys9Sm+AoM5kD+P2XDOPsmySTjQi7FMknvKATcJDMwcN2GQmpfGLd/Qxt73axuVlfSAIMuPNuij1BFPxODMFEDFRSiLnWOlnSmlDUWGIxzbMZjv68I+7j9CYdbBn236yJUUhwYBGo8xc/HGRWSc61tuawVcm1lwzHTJc9J1U0pMHOyvkD7nCJ2fUjscOpuyJ+IXS7iyV5iP21RAgNP56kfYD7Wy3RWqMzmvG3qhusWNcc6R05GKqMxc6poUz1PGMk9jX/FnifkbU/nIURORe5KxbNatFy3jeYoZMZVmTUm0yVZh3B4THncwLG73RjpTLTp5xDJnxSdy9oCi5rL2uZcC0Ru89pwaUyOxlmrc5MULyGsYZ9m3ku4ZXDXDS6ZPh5ZA4Nn49B2mxVOyTvgjsKECcwaTmeFR/SbY+Sf/4/Rx8BT28fXLTsBXYPNC92QtBwlKq6dFNzWOuO1MRKNUUrr1JZzriUlLBdUa651jrzU2vG6lM7JQhSFNEn1fAbXUK6uP369ks+v6xdv5pfxAzD48Pr96y834q17p4ermztKCecdX3CwZapoS5X8GxrIYzy5hrnvWXqkscZIp6vXdtSnWwhyatz9j2lh8+/95m4hv6NtyS/k8GscYwEHdhn7DQdR3C/kLgz3pf5nzu3hN1AGF7QwBAAA
  version: Mg==
kind: Secret
metadata:
  annotations:
    applyset.kubernetes.io/additional-namespaces: ""
    applyset.kubernetes.io/contains-group-kinds: ConfigMap,Secret
    applyset.kubernetes.io/tooling: keelson/v2
    keelson.dev/deleted: "false"
    keelson.dev/members: "2"
    keelson.dev/updated: "2027-01-02T12:26:58.420Z"
  creationTimestamp: "2027-01-02T12:26:57Z"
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
    time: "2027-01-02T12:26:57Z"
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
    time: "2027-01-02T12:26:58Z"
  name: keelson.shop
  namespace: stored-target
  resourceVersion: "983"
  uid: 2aeddf9f-1b2a-491c-a348-5e2bc80a3d1b
type: keelson.dev/inventory
---
apiVersion: v1
data:
  content: H4sIAAAAAAAEA6WSsY7bMAyG34WznNqWFEdae0OHFh2KFgUuN1ASbatxLEOSk+ICv3thN+0dUOCWbpQIkj8//jdIOGTQoJwwSpEquBJlISw3hTFYFYcDqdpxaagxwMCGMdOYQd8gmB9kcwL9eAOc/DeKyYcRNFwqYHDyowMNX8hGysDgTBkdZlwrRzwTaEh9mGBhkHL0Y/dwT06Y0jXEtZh+4nkaqPiMU5If+xK/7x9gWdgb896HsfXdJ5zeHvlHyeWv6GpX7kpgcMFhpgQabkeI1PkwHkEfYU5HYEdI/pm294Cxo+0re4rb15XMEZb/11f0IZyAAY5jyJh9GNMKrafhvEv9uy2rYYpU+DFlHAa2xvPURXQEy7I8MegxfQjhlEDnOBMD22PcjvYaPYN/13e+o7T6IfVYy70+NO5QWmXrvTL8UFYHZZVBUtS0onbWycq2qpVStHsnqMJGGleriqiSlkpjXxG93XmChjkB21iCho0kMFg5goYrmc0TNCaf/YVAPz4xsDih8YPPfr3NDU6zoRfDVTsuVmCTX934xKCLYZ7u8TziBf2AZth6LQwiDYSJ1j6RLv63aysGPn29Q9QtDokWBja6rc0azimHs3/eLvICSMhaCF4Z1yplakfKoaptI42Qylm+R9PysjGq5U4KJxvecCHr0nHDTcWFW5e9+tz3NLhV/PILXF2s25IDAAA=
  header: eyJmb3JtYXQiOjEsInBhcnRzIjoxLCJzZWNyZXRzRGlnZXN0Ijoic2hhMjU2OjZmNGJkMjU3MWZjZjRlMjA0YTY5NzBlMmU5ZTA2MTY5MWU5ZGZmYWYyZDFmOTY4ODAxNmVjM2FkNDg3YTI2MTYifQ==
kind: Secret
metadata:
  annotations:
    keelson.dev/record: "{\"revision\":1,\"id\":\"f9d2d0\",\"time\":\"2027-01-02T12:26:57.476Z\",\"user\":\"Manifest stored/shop.prod\",\"source\":\"shop 1.0.0\",\"message\":\"\",\"digest\":\"07dvJeg9PcMVML17\",\"isChart\":true,\"spec\":\"60b845a9e4322979\"}"
  creationTimestamp: "2027-01-02T12:26:57Z"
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
    time: "2027-01-02T12:26:57Z"
  name: keelson.shop.v1.f9d2d0
  namespace: stored-target
  resourceVersion: "977"
  uid: c34cefd0-74ad-4408-a5a5-69653e79f2c5
type: keelson.dev/revision
---
apiVersion: v1
data:
  inventory: H4sIAAAAAAAAA4VT22obMRD9FTPPq0SjvWh3nxraQptSaKFtIMYPusw6avYWSetgB/97kV2DHwp9k+aMZs45M3qDrZ+WGVp4JurDNN5Y2kEGplduUGOEFr6q0XUU4irEyZO9DS7SzewnCxk8uRTcQ/sGnszkbYB2nc47F9w0QosZOAstVCI3WkIG0Q0ELQguJOPIuPiBohWy5flN0RSPkMESyP+nbZgWb1KZedG9M7eW5n7arwblxnd11+WkC8hgoBDUNqVBBtZtKSQ5L+Fwj1/kizz8HrDgH1O5mQy0YCutGqkt13XTaZXYTks004nwJ1J9fNrDcZNB7wYXoUV+zCCQ8RR/nkVqg1XRCCYpt6yQDWe1qmomeWXLKi9R1vbK2w8UletDMk/N7hf5s2XXk7jdoernJ4WQgaeL7DdYTv2sssJ0UjKkHFnRNci0yEsmBZfaYKFLYVI/TyqSvYv/9F0kz7ueLiJyKXhZGWR10whWYC5YbTpkxI2VhChtbuD49wm0kOZyYjdMkaCNfqEkcQmR/LmitXlXqUoz1E3JCq4Ua0otGUpZKmmbpihlqnhtwhp2CJsMnt1o0+39NHZu+1XNKTiqgcKskhVrOK8Hi8pvKV7QE5CIbbKzV2sgLAUvbccIsWBFLXOmNSITnea8Qp3n+pR+WZQ1fL/b3zff7g8Pjw+4+8z7hF6GcEUUeV4naEsjeRXP0XHp+8RlinT+Ep2jPv0OwJ16eS3cqilf++3zCl9V05Ff4XiYpljBcXP8A0ia2CWUAwAA
  version: Mg==
kind: Secret
metadata:
  annotations:
    applyset.kubernetes.io/additional-namespaces: ""
    applyset.kubernetes.io/contains-group-kinds: ConfigMap
    applyset.kubernetes.io/tooling: keelson/v2
    keelson.dev/deleted: "false"
    keelson.dev/members: "1"
    keelson.dev/updated: "2027-01-02T12:27:03.718Z"
  creationTimestamp: "2027-01-02T12:27:03Z"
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
    time: "2027-01-02T12:27:03Z"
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
    time: "2027-01-02T12:27:03Z"
  name: keelson.site
  namespace: stored-target
  resourceVersion: "1043"
  uid: 6bc16492-7e3d-4790-8a68-706d5635178d
type: keelson.dev/inventory
---
apiVersion: v1
data:
  content: H4sIAAAAAAAEAzXMsQ6CMBRG4Xf55zLUIIWuzq4uhOG2vUAVWkKrDqTvboxxPcl3DiRaMjSYlewU2eps2rqqOyUrstRWphmtrJvxZJyCgI0hc8jQB6K5s80Juj9Am7/xnnwM0HhJCDx8cNC4xDD66UobBFbO5CjTFwdaGRrJZ0YR+Oedp9/jmVDKUATePs8zLw66H8oH70yzHK4AAAA=
  header: eyJmb3JtYXQiOjEsInBhcnRzIjoxLCJzZWNyZXRzRGlnZXN0Ijoic2hhMjU2OjRmNTNjZGExOGMyYmFhMGMwMzU0YmI1ZjlhM2VjYmU1ZWQxMmFiNGQ4ZTExYmE4NzNjMmYxMTE2MTIwMmI5NDUifQ==
kind: Secret
metadata:
  annotations:
    keelson.dev/record: "{\"revision\":1,\"id\":\"623cb7\",\"time\":\"2027-01-02T12:27:03.494Z\",\"user\":\"Manifest stored/site.prod\",\"source\":\"public/deploy main@8ff3eb4\",\"message\":\"\",\"digest\":\"qszJ1K7q7zjm140E\",\"spec\":\"d6ba97bd0b89fba7\"}"
  creationTimestamp: "2027-01-02T12:27:03Z"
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
    time: "2027-01-02T12:27:03Z"
  name: keelson.site.v1.623cb7
  namespace: stored-target
  resourceVersion: "1036"
  uid: 1057e078-ece7-42be-948f-e50cda1c1720
type: keelson.dev/revision
---
apiVersion: v1
data:
  password: ZXhhbXBsZS1PYXBzNUxoMGFYNkQ=
kind: Secret
metadata:
  creationTimestamp: "2027-01-02T12:26:58Z"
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
    time: "2027-01-02T12:26:58Z"
  name: shop
  namespace: stored-target
  resourceVersion: "981"
  uid: 9564ce19-a1a2-4d10-9b43-b771a7722441
type: Opaque
